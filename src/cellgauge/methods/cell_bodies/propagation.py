"""Sharing pixels out among seeds by the cheapest path (Dijkstra's search with Dial's buckets)."""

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
    # Each bucket is a linked list of entries, numbered from 1. A pixel is entered again only when
    # a shorter kind of step reaches it, so at most three times.
    newest = np.zeros(_BUCKETS, np.uint32)
    pixels, older = np.empty((2, 3 * len(labels) + 1), np.uint32)
    entered = taken = now = 0
    for seed in range(len(labels)):
        if labels[seed]:
            total[seed] = 0
            is_rim = False
            for step in range(len(steps)):
                is_rim |= labels[np.uint32(seed + steps[step, 0])] == 0
            if is_rim:
                entered += 1
                pixels[entered], older[entered], newest[0] = seed, newest[0], entered
    while taken < entered:
        entry = newest[now & (_BUCKETS - 1)]
        if entry == 0:
            now += 1
            continue
        pixel, newest[now & (_BUCKETS - 1)] = pixels[entry], older[entry]
        taken += 1
        if total[pixel] < now:
            continue
        label = np.uint32(labels[pixel])
        level, room = levels[label], reaches[label] - path[pixel]
        for step in range(len(steps)):
            target, length = np.uint32(pixel + steps[step, 0]), steps[step, 1]
            arrival = now + length * cost[target]
            if not (arrival < total[target]) & (signal[target] > level) & (length <= room):
                continue
            left, right = np.uint32(pixel + steps[step, 2]), np.uint32(pixel + steps[step, 3])
            if max(signal[left], signal[right]) > level:  # Corners alone do not join a cell.
                labels[target], total[target], path[target] = label, arrival, path[pixel] + length
                bucket = arrival & (_BUCKETS - 1)
                entered += 1
                pixels[entered], older[entered], newest[bucket] = target, newest[bucket], entered
