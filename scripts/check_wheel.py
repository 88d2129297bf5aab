"""Unpack the newest wheel in a folder, and run it from there, away from the checkout."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECK = """
import pathlib, npe2, cellgauge as cg, cellgauge_manifest

here = pathlib.Path.cwd().resolve()
assert here in pathlib.Path(cg.__file__).resolve().parents, cg.__file__
assert here in pathlib.Path(cellgauge_manifest.__path__[0]).resolve().parents
manifest = npe2.PluginManifest.from_distribution("napari-cellgauge")
names = {widget.display_name for widget in manifest.contributions.widgets}
assert names >= {"Segment", "Metrics", "Reference", "Compare", "Experiment"}, names
image, truth = cg.simulate(shape=(200, 200))
assert cg.evaluate(cg.segment(image), truth).summary.f1 > 0.8
"""


def main() -> None:
    wheel = max(Path(sys.argv[1]).glob("*.whl"), key=lambda path: path.stat().st_mtime)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        environment = {**os.environ, "PYTHONPATH": folder}
        subprocess.run([sys.executable, "-c", CHECK], cwd=folder, env=environment, check=True)
    print(f"{wheel.name} works outside the checkout.")


if __name__ == "__main__":
    main()
