"""How a run's time grows with pixels, cells and files, and falls with workers.

Run ``python -m benchmarks.scaling`` on a quiet machine. Every figure covers the whole job, from
image files to masks, tables and the contact sheet, but not the start of the process.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import tifffile
from threadpoolctl import threadpool_limits

import cellgauge as cg
from benchmarks.speed.timing import duration, peak_memory
from cellgauge.study.experiment import evaluate_files, segment_files

USUAL = (1030, 1349)
Job = Callable[[Path], object]


def folder(root: Path, name: str, field: tuple, copies: int) -> Path:
    for kind, pixels in zip(("images", "references"), field, strict=True):
        (root / name / kind).mkdir(parents=True)
        for number in range(copies):
            path = root / name / kind / f"{number}.tif"
            tifffile.imwrite(path, np.asarray(pixels), compression="zlib")
    return root / name


def tiled(field: tuple, rows: int, columns: int) -> tuple:
    image, labels = map(np.asarray, field)
    offsets = np.arange(rows * columns).reshape(rows, columns) * int(labels.max())
    labels = np.block([[(labels + offset) * (labels > 0) for offset in row] for row in offsets])
    return np.tile(image, (rows, columns)), labels.astype(np.uint32)


def segmenting(inputs: Path, workers: int = 1) -> Job:
    return lambda out: segment_files(cg.Recipe.create(), inputs / "images", out, workers=workers)


def scoring(inputs: Path, workers: int = 1) -> Job:
    references = inputs / "references"
    return lambda out: evaluate_files(references, references, out, workers=workers)


def compare(title: str, first: Job, second: Job, rounds: int, clock: Callable[[], float]) -> str:
    def run(job: Job) -> float:
        with tempfile.TemporaryDirectory() as out:
            start = clock()
            job(Path(out))
            return clock() - start

    memory = [peak_memory(lambda job=job: run(job)) / 1e6 for job in (first, second)]
    times = [(run(first), run(second)) for _ in range(rounds)]
    before, after = map(median, zip(*times, strict=True))
    return (
        f"| {title} | {duration(before)} | {duration(after)} | {after / before:.2f}× "
        f"| {memory[0]:,.0f} → {memory[1]:,.0f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="time growth in CPU seconds")
    options = parser.parse_args()
    growth_clock = time.process_time if options.cpu else time.perf_counter
    usual = tuple(cg.simulate(shape=USUAL, diameter=60))
    sparse, crowded = (cg.simulate(shape=USUAL, diameter=14, count=n) for n in (200, 2000))
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        root = Path(scratch)
        few, many = folder(root, "few", usual, 10), folder(root, "many", usual, 100)
        tenfold = {
            "pixels": (folder(root, "1", usual, 3), folder(root, "10", tiled(usual, 2, 5), 3)),
            "cells": (folder(root, "sparse", sparse, 5), folder(root, "crowded", crowded, 5)),
            "files": (few, many),
        }
        print("| Work | Before | After | Time ratio | Peak memory |\n|---|---|---|---|---|")
        for name, job in (("segment", segmenting), ("evaluate", scoring)):
            for what, sizes in tenfold.items():
                title = f"`{name}`, ten times the {what} (at most 12×)"
                print(compare(title, *map(job, sizes), options.rounds, growth_clock), flush=True)
            title = f"`{name}`, from two workers to one (at least 1.7×)"
            jobs = job(many, 2), job(many, 1)
            print(compare(title, *jobs, options.rounds, time.perf_counter), flush=True)


if __name__ == "__main__":
    main()
