"""From a file's raw pixels to an :class:`Image`: its colours, axes, names and sizes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.geometry import MICROMETRE
from cellgauge.core.image import Image, Spacing, as_image, check_axes
from cellgauge.imaging.polarity import looks_inverted
from cellgauge.io.channel_stack import stack_channels
from cellgauge.io.formats.raw_image import RawImage, named_axes

_COLOURS = ("red", "green", "blue")
#: Neighbouring entries of a lookup table such as Fire or viridis differ by less than this.
_MAX_TABLE_STEP = 16


def as_intensities(raw: RawImage, axes: str | None = None, spacing: Spacing | None = None) -> Image:
    """Return the image, with a note wherever ``axes`` or ``spacing`` (in µm) contradict it."""
    raw = _without_alpha(_with_dark_background(_without_palette(raw)))
    if axes is None and {"C", "S"} <= set(raw.axes):
        raw = _with_colours_as_channels(raw)
    stated, notes = named_axes(raw.axes), raw.notes
    if axes is None:
        _check_usable(raw)
    elif (axes := check_axes(axes, raw.data.shape)) != stated and stated:
        notes += (f"It gives its axes as {stated}; {axes} was used, as asked.",)
    axes = axes or stated
    count = raw.data.shape[axes.index("C")] if axes and "C" in axes else 1
    names = _distinct(raw.channel_names) if len(raw.channel_names) == count else ()
    if axes and stated and axes.find("C") != stated.find("C"):
        names = ()
    elif "S" in raw.axes and count == 3:
        names = names or _COLOURS
    has_depth = "Z" in axes if axes else raw.data.ndim > 2
    sizes = raw.spacing and raw.spacing[-3 if has_depth else -2 :]
    image = Image(raw.data, axes, sizes, raw.unit, names, notes)
    return image if spacing is None else _with_spacing(image, spacing)


def with_polarity_note(image: Image) -> Image:
    """Warn of an image in which every channel has dark cells on a bright background."""
    axes = image.axes or "Q" * (image.ndim - 2) + "YX"
    middle = [slice(None) if a in "CYX" else n // 2 for a, n in zip(axes, image.shape, strict=True)]
    planes, axes = image.data[tuple(middle)], "".join(axis for axis in axes if axis in "CYX")
    channels = np.moveaxis(planes, axes.index("C"), 0) if "C" in axes else [planes]
    if image.dtype.kind not in "uif" or not all(map(looks_inverted, channels)):
        return image
    note = "It looks inverted, with dark objects on a bright background; cells must be bright."
    return replace(image, notes=(*image.notes, note))


def _with_spacing(image: Image, spacing: Spacing) -> Image:
    given = replace(as_image(image, spacing=spacing), unit=MICROMETRE)
    if not (image.spacing and image.unit and given.spacing):
        return given
    if image.unit == MICROMETRE and image.z_step and "Z" in str(given.axes) and not given.z_step:
        given = replace(given, spacing=(image.z_step, *given.spacing))
    pairs = zip(image.spacing[::-1], (given.spacing or ())[::-1], strict=False)
    if image.unit == MICROMETRE and all(abs(own / asked - 1) < 0.01 for own, asked in pairs):
        return given
    own, asked = (" × ".join(f"{n:.4g}" for n in each.spacing or ()) for each in (image, given))
    note = f"It gives its pixel size as {own} {image.unit}; {asked} µm was used, as asked."
    return replace(given, notes=(*given.notes, note))


def _check_usable(raw: RawImage) -> None:
    if not {"Y", "X"} <= set(raw.axes):
        raise InputError("It is a line scan or a side view, with no plane of Y and X.")
    for axis, size in zip(raw.axes, raw.data.shape, strict=True):
        if axis not in "TZCYXSQ":
            free = next((letter for letter in "CTZ" if letter not in raw.axes), "")
            example = named_axes(raw.axes.replace(axis, free)) if free else None
            raise InputError(
                f"It has an axis that cellgauge has no use for: {raw.axis_names.get(axis, axis)}, "
                f"with {size} steps. Save one step or a projection"
                + (f", or give the axes as {example}." if example else ".")
            )


def _distinct(names: Sequence[str | None]) -> tuple[str, ...]:
    """Add its index to each name that is blank or repeated."""
    plain = [str(name or "").strip() for name in names]
    counts = Counter(name.casefold() for name in plain)
    if not any(plain) or len(counts) == 1 < len(plain):
        return ()
    return tuple(
        name if name and counts[name.casefold()] == 1 else f"{name} {index}".strip()
        for index, name in enumerate(plain)
    )


def _without_alpha(raw: RawImage) -> RawImage:
    if not raw.has_alpha:
        return raw
    return raw.at("S", 0) if raw.data.shape[-1] == 2 else replace(raw, data=raw.data[..., :-1])


def _with_colours_as_channels(raw: RawImage) -> RawImage:
    """Give each colour of each channel a channel of its own, as a colour camera needs."""
    count, colours = (raw.data.shape[raw.axes.index(axis)] for axis in "CS")
    names = _distinct(raw.channel_names) if len(raw.channel_names) == count else ()
    tints = _COLOURS if colours == 3 else range(colours)
    images = {
        f"{name} {tint}": as_intensities(raw.at("C", channel).at("S", colour))
        for channel, name in enumerate(names or range(count))
        for colour, tint in enumerate(tints)
    }
    return stack_channels(images)


def _without_palette(raw: RawImage) -> RawImage:
    """Look up the colours, unless the indices are themselves the intensities or ids."""
    if raw.palette is None:
        return raw
    indices, palette = np.asarray(raw.data), raw.palette.astype(int)
    brightness = palette.sum(axis=1)
    is_grey = bool((palette == palette[:, :1]).all())
    if len(palette) == 256 and np.abs(np.diff(palette, axis=0)).max() < _MAX_TABLE_STEP:
        return replace(raw, data=indices, white=255 if brightness[0] > brightness[-1] else None)
    if not is_grey and not brightness[0] and _is_flat(indices):
        return replace(raw, data=indices)
    colours = palette.astype(np.uint8)
    if is_grey:
        return replace(raw, data=colours[:, 0][indices])
    return replace(raw, data=colours[indices], axes=raw.axes + "S")


def _is_flat(indices: Array) -> bool:
    """Tell patches of one value, as in labels, from the shading of a photograph."""
    left, right = indices[..., :-1], indices[..., 1:]
    return bool(4 * np.count_nonzero(left != right) < np.count_nonzero(left))


def _with_dark_background(raw: RawImage) -> RawImage:
    """Invert a file that shows zero as white, unless its values already have bright cells.

    ImageJ saves that way to show fluorescence as a negative, and scanners to mean it.
    """
    if raw.white is None:
        return raw
    middle: Any = tuple(size // 2 for size in raw.data.shape[:-2])
    if not looks_inverted(raw.data[middle]):
        return raw
    note = "It stores white as zero, so its values were inverted."
    return replace(raw, data=raw.white - np.asarray(raw.data), notes=(*raw.notes, note))
