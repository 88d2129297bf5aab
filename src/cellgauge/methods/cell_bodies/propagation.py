"""Sharing pixels out among seeds by the cheapest path (Dijkstra's search with Dial's buckets)."""

from typing import Any

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel

#: Whole-number lengths of a straight and of a diagonal step.
_STRAIGHT, _DIAGONAL = 5, 7
_LONGEST_STEP = 16 * _STRAIGHT
#: More than the dearest step costs, so that one turn of the buckets holds every waiting pixel.
_BUCKETS = 2**15


def propagate(
    seeds: IntArray,
    cost: IntArray,
    signal: FloatArray,
    levels: FloatArray,
    reaches: FloatArray,
    z_step: float,
) -> IntArray:
    """Give each pixel to the seed that gets there at least cost.

    Parameters
    ----------
    seeds : (planes, rows, columns) array
        Small ids, 0 elsewhere.
    cost : uint8 array of that shape
        What a pixel's length of path costs at each place, from 1 up.
    signal, levels
        A seed spreads only where ``signal`` exceeds ``levels[id]``.
    reaches
        The longest path of each id, in pixels.
    z_step
        The distance between planes, in pixels.
    """
    # A closed frame around the arrays spares the search all checks of its bounds.
    is_deep = int(len(seeds) > 1)
    frame = [(is_deep,) * 2, (1, 1), (1, 1)]
    labels = np.pad(seeds.astype(np.int32, copy=False), frame)
    _, height, width = labels.shape
    steps = [(offset, _STRAIGHT, offset, offset) for offset in (1, -1, width, -width)]
    steps += [
        (down + right, _DIAGONAL, down, right) for down in (width, -width) for right in (1, -1)
    ]
    if is_deep:
        length = int(np.clip(round(_STRAIGHT * z_step), 1, _LONGEST_STEP))
        steps += [(offset, length, offset, offset) for offset in (height * width, -height * width)]
    _search(
        labels.reshape(-1),
        np.pad(cost, frame).reshape(-1),
        np.pad(signal.astype(np.float32, copy=False), frame, constant_values=-np.inf).reshape(-1),
        levels.astype(np.float32),
        np.minimum(_STRAIGHT * reaches, 2**16 - 1).astype(np.int64),
        np.array(steps),
    )
    return labels[is_deep : is_deep + len(seeds), 1:-1, 1:-1]


@kernel
def _search(
    labels: IntArray,
    cost: IntArray,
    signal: FloatArray,
    levels: FloatArray,
    reaches: IntArray,
    steps: IntArray,
) -> None:
    """Spread labels in place. A step is an offset, a length and the two pixels that flank it."""
    total = np.full(len(labels), 2**31 - 1, np.int32)
    path = np.zeros(len(labels), np.uint16)
    # Each bucket is a ring of pixels, linked both ways through a head that follows all pixels.
    heads = len(labels)
    after, before = np.empty(heads + _BUCKETS, np.int32), np.empty(heads + _BUCKETS, np.int32)
    after[heads:] = before[heads:] = np.arange(heads, heads + _BUCKETS)
    waiting = now = 0
    for seed in range(len(labels)):
        if labels[seed]:
            total[seed] = 0
            is_rim = False
            for step in range(len(steps)):
                is_rim |= labels[seed + steps[step, 0]] == 0
            if is_rim:
                _link(seed, heads, after, before)
                waiting += 1
    while waiting > 0:
        head = heads + now % _BUCKETS
        pixel = after[head]
        if pixel == head:
            now += 1
            continue
        _unlink(pixel, after, before)
        waiting -= 1
        label = labels[pixel]
        level, room = levels[label], reaches[label] - path[pixel]
        for step in range(len(steps)):
            target, length = np.uint32(pixel + steps[step, 0]), steps[step, 1]
            arrival = now + length * cost[target]
            if arrival >= total[target] or length > room or not signal[target] > level:
                continue
            if max(signal[pixel + steps[step, 2]], signal[pixel + steps[step, 3]]) <= level:
                continue  # A cell is not joined by corners alone.
            waiting += labels[target] == 0
            if labels[target]:
                _unlink(target, after, before)
            labels[target], total[target], path[target] = label, arrival, path[pixel] + length
            _link(target, heads + arrival % _BUCKETS, after, before)


@kernel
def _link(pixel: Any, head: int, after: IntArray, before: IntArray) -> None:
    last = np.uint32(before[np.uint32(head)])
    after[np.uint32(pixel)], before[np.uint32(pixel)] = head, last
    after[last] = before[np.uint32(head)] = pixel


@kernel
def _unlink(pixel: Any, after: IntArray, before: IntArray) -> None:
    previous, following = np.uint32(before[np.uint32(pixel)]), np.uint32(after[np.uint32(pixel)])
    after[previous], before[following] = following, previous
