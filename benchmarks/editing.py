"""Accuracy and latency of the one-click tools: ``python -m benchmarks.editing [--every N]``."""

import argparse
import contextlib
import time
from collections.abc import Callable, Iterator

import numpy as np
import skimage as ski
from scipy import ndimage as ndi

from benchmarks.datasets import load
from benchmarks.held_out import is_fitted
from cellgauge.core.errors import InputError
from cellgauge.editing.corrections import accept, cut, delete, split_clump
from cellgauge.editing.edit import Edit, Point, Region, corner, joint_box
from cellgauge.editing.outline import outline
from cellgauge.editing.survey import survey
from cellgauge.editing.trace import live_wire, trace

OUTLINE_TARGETS = {"dsb2018": 0.65, "tissue": 0.75, "bbbc039": 0.9, "kromp": None}
OUTLINE_TARGETS |= {"u2os": 0.9, "nih3t3": 0.8}
TRACE_CLICKS = 12
#: Micronuclei and debris, on which one pixel of edge decides the IoU.
SPECK_AREA = 60


def inner_cells(reference: np.ndarray) -> Iterator[Region]:
    """Yield the cells that do not touch the image's border."""
    for cell_id, box in enumerate(ndi.find_objects(reference), 1):
        if box and all(0 < s.start < s.stop < n for s, n in zip(box, reference.shape, strict=True)):
            yield Region(box, reference[box] == cell_id)


def random_point(cell: Region, random: np.random.Generator) -> Point:
    """Pick any pixel of a cell, those on its edge included."""
    return tuple(random.choice(np.argwhere(cell.mask)) + corner(cell.box))


def iou(cell: Region, other: Region) -> float:
    box = joint_box(cell.box, other.box)
    first, second = cell.within(box), other.within(box)
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def added(edit: Edit, new_id: int) -> Region:
    return Region(edit.box, edit.patch == new_id)


def outline_scores(image: np.ndarray, reference: np.ndarray, seed: int) -> list[tuple[float, ...]]:
    """Click once in each cell, each time on an empty layer.

    Return each outline's IoU, the cell's true area, and the outline's area.
    """
    random, diameter = np.random.default_rng(seed), survey(image).diameter
    empty, scores = np.zeros(image.shape, np.int32), []
    for cell in inner_cells(reference):
        try:
            found = added(outline(image, empty, random_point(cell, random), diameter, 1), 1)
            scores.append((iou(cell, found), cell.mask.sum(), found.mask.sum()))
        except InputError:
            scores.append((0.0, cell.mask.sum(), 0))
    return scores


def trace_scores(image: np.ndarray, reference: np.ndarray, seed: int) -> list[float]:
    """Click at even distances along each true edge, from a random start."""
    random, empty, scores = np.random.default_rng(seed), np.zeros(image.shape, np.int32), []
    for cell in inner_cells(reference):
        edge = max(ski.measure.find_contours(np.pad(cell.mask, 1), 0.5), key=len) - 1
        stops = (np.arange(TRACE_CLICKS) + random.random()) * len(edge) / TRACE_CLICKS
        clicks = np.rint(edge[stops.astype(int)] + corner(cell.box)).astype(int)
        scores.append(iou(cell, added(trace(image, empty, list(map(tuple, clicks)), 1), 1)))
    return scores


def report_accuracy(every: int, seed: int, fitted: bool) -> None:
    print("| Outline | Cells | IoU ≥ 0.8 | Target | Less specks | Median IoU | Median area |")
    print("|---|---|---|---|---|---|---|")
    for name, target in OUTLINE_TARGETS.items():
        pairs = enumerate(load(name))
        chosen = [p for i, p in pairs if fitted or not is_fitted(name, i, p.name, final=False)]
        rows = [
            score
            for index, pair in enumerate(chosen[::every])
            for score in outline_scores(pair.image, pair.reference, seed + index)
        ]
        scores, areas, outlined = np.array(rows).T
        good = scores >= 0.8
        print(
            f"| `{name}` | {len(good)} | {good.mean():.1%} | {f'{target:.0%}' if target else ''} "
            f"| {good[areas >= SPECK_AREA].mean():.1%} | {np.median(scores):.3f} "
            f"| {np.median(outlined / areas) - 1:+.1%} |",
            flush=True,
        )
    traced = [s for _, *pair in load("neuroblastoma", every) for s in trace_scores(*pair, seed)]
    print(
        f"\nTrace, {TRACE_CLICKS} clicks on each of {len(traced)} neuroblastoma cells: "
        f"median IoU {np.median(traced):.3f} (target 0.9)\n"
    )


def click_times(image: np.ndarray, labels: np.ndarray, cells: list[Region]) -> dict[str, float]:
    """Return each tool's median milliseconds per click."""
    diameter, empty = survey(image).diameter, np.zeros_like(labels)
    tools: dict[str, Callable[[Point, Point, Point], object]] = {
        "Outline": lambda inner, left, right: outline(image, empty, inner, diameter, 1),
        "Trace": lambda inner, left, right: live_wire(image, left, right),
        "Accept": lambda inner, left, right: accept(empty, labels, inner, 1),
        "Cut, two clicks": lambda inner, left, right: cut(image, labels, left, right, 999),
        "Cut, one click": lambda inner, left, right: split_clump(
            image, labels, inner, diameter, 999
        ),
        "Delete": lambda inner, left, right: delete(labels, inner),
    }
    times: dict[str, list[float]] = {name: [] for name in tools}
    for cell in cells:
        row = len(cell.mask) // 2
        across = np.flatnonzero(cell.mask[row])
        points = [
            tuple(np.add(corner(cell.box), (row, across[i]))) for i in (len(across) // 2, 0, -1)
        ]
        for name, tool in tools.items():
            start = time.perf_counter()
            with contextlib.suppress(InputError):  # A single cell is no clump.
                tool(*points)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: float(np.median(values)) for name, values in times.items()}


def report_latency() -> None:
    _, image, reference = load("u2os", 25)[0]
    cells = list(inner_cells(reference))
    usual = click_times(image, reference, cells)
    large = click_times(np.tile(image, (2, 5)), np.tile(reference, (2, 5)), cells)
    print("| Click | 1.4 Mpx | 14 Mpx |\n|---|---|---|")
    for name in usual:
        print(f"| {name} | {usual[name]:.1f} ms | {large[name]:.1f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use every n-th image")
    parser.add_argument("--seed", type=int, default=0, help="seed of the click points")
    parser.add_argument("--fitted", action="store_true", help="add the images that were fitted to")
    parser.add_argument("--only", choices=["accuracy", "latency"])
    options = parser.parse_args()
    if options.only != "latency":
        report_accuracy(options.every, options.seed, options.fitted)
    if options.only != "accuracy":
        report_latency()


if __name__ == "__main__":
    main()
