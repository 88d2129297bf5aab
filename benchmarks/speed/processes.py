"""The commands as whole processes, and how long starting takes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import tifffile

import cellgauge as cg
from benchmarks.speed.fields import Field
from benchmarks.speed.timing import Row, race, timed

PEER_LOOP = """
import sys, pathlib, tifffile
from benchmarks.peers import skimage_recipe

for path in sorted(pathlib.Path(sys.argv[1]).glob("*.tif")):
    labels = skimage_recipe(tifffile.imread(path), float(sys.argv[3]))
    tifffile.imwrite(pathlib.Path(sys.argv[2], path.name), labels)
"""
PEER_SCORING = """
import sys, pathlib, tifffile
from stardist.matching import matching

for path in sorted(pathlib.Path(sys.argv[2]).glob("*.tif")):
    matching(tifffile.imread(path), tifffile.imread(pathlib.Path(sys.argv[1], path.name)))
"""
PEER_IMPORT = "from skimage.measure import regionprops"
FIRST_RESULT = "import sys, tifffile, cellgauge as cg; cg.segment(tifffile.imread(sys.argv[1]))"


def commands(fields: list[Field]) -> Iterator[Row]:
    usual = fields[1]
    with tempfile.TemporaryDirectory() as name:
        images, references, masks = (Path(name, part) for part in ("in", "truth", "out"))
        images.mkdir()
        for seed in range(100):
            field = cg.simulate(shape=usual.image.shape, count=40, diameter=90, seed=seed)
            tifffile.imwrite(images / f"{seed}.tif", field.image)
            cg.write_labels(references / f"{seed}.tif", field.labels)

        def segment() -> None:
            with tempfile.TemporaryDirectory() as fresh:  # Or the second run would resume.
                _python("-m", "cellgauge", "segment", images, "-o", fresh)

        _python("-m", "cellgauge", "segment", images, "-o", masks)
        ours = partial(_python, "-m", "cellgauge", "evaluate", masks, references, "-o", f"{name}/s")
        ours()
        times = race(ours, partial(_python, "-c", PEER_SCORING, masks, references))
        yield Row("`cellgauge evaluate` / `stardist` loop", "100 images of 1.4 Mpx", *times)
        times = race(segment, partial(_python, "-c", PEER_LOOP, images, masks, usual.diameter))
        yield Row("`cellgauge segment` / scikit-image loop", "100 images of 1.4 Mpx", *times, 3)


def start_up(fields: list[Field]) -> Iterator[Row]:
    """Race against fixed allowances, since no peer compiles anything."""
    with tempfile.TemporaryDirectory() as name:
        tifffile.imwrite(image := Path(name, "a.tif"), fields[1].image)
        first = partial(_python, "-c", FIRST_RESULT, image, NUMBA_CACHE_DIR=f"{name}/kernels")
        yield Row("First result after installing / allowance", "1.4 Mpx", timed(first), 15, 1)
        yield Row("First result in a later process / allowance", "1.4 Mpx", *race(first), 2, 1)
    times = race(partial(_python, "-m", "cellgauge", "--help"), partial(_python, "-c", PEER_IMPORT))
    yield Row("`cellgauge --help` / importing `skimage.measure`", "", *times)


def _python(*arguments: object, **environment: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, **environment})
