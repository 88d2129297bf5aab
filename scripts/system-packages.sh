#!/bin/sh
# Installs what Qt, OpenGL and Xvfb need and this Debian or Ubuntu machine lacks.
set -eu
command -v apt-get >/dev/null || exit 0

missing=""
for package in xvfb xauth libgl1 libegl1 libglx-mesa0 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 \
    libfontconfig1 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 \
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 fonts-dejavu-core; do
    # Newer releases add "t64" to some names.
    dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -q 'ok installed' || missing="$missing $package"
done
"${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
if [ "$(id -u)" = 0 ]; then as_root=""; else as_root="sudo"; fi
# shellcheck disable=SC2086
$as_root apt-get update -qq &&
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing ||
    echo "They could not be installed, so napari's window may not open. The commands still work." >&2
