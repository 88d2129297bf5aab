"""One budget of workers, and the thread pool that spends it."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import TypeVar

from cellgauge.core.progress import checkpoint, unreported

T = TypeVar("T")
R = TypeVar("R")

#: Below this many pixels a band, starting a thread costs more than it saves.
_MIN_BAND_PIXELS = 100_000

_budget: ContextVar[int | None] = ContextVar("workers", default=None)


def available_cores() -> int:
    """Count the cores that this process may use, which a cluster job can restrict."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def worker_count() -> int:
    """Return the number of threads that the current call may use."""
    return _budget.get() or available_cores()


@contextmanager
def worker_budget(workers: int | None) -> Iterator[None]:
    """Limit the block to this many threads; ``None`` keeps the present budget."""
    token = _budget.set(workers or _budget.get())
    try:
        yield
    finally:
        _budget.reset(token)


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply a function to each item on the budget's threads, keeping the order.

    Each item is a point at which the work can be cancelled. Items report no progress of their
    own, and share out the budget, so nested calls do not multiply it.
    """
    work = list(items)
    threads = min(worker_count(), len(work))
    share = worker_count() // max(threads, 1)

    def run(item: T) -> R:
        with worker_budget(share), unreported():
            checkpoint()
            return function(item)

    if threads <= 1:
        return [run(item) for item in work]
    pool = ThreadPoolExecutor(threads, "cellgauge")
    try:
        futures = [pool.submit(copy_context().run, run, item) for item in work]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def over_row_bands(function: Callable[[int, int], R], shape: tuple[int, ...]) -> list[R]:
    """Call ``function(start, stop)`` on bands of rows that cover a plane, one band a thread."""
    rows, columns = shape[:2]
    bands = max(1, min(worker_count(), rows, rows * columns // _MIN_BAND_PIXELS))
    edges = [rows * band // bands for band in range(bands + 1)]
    return parallel_map(lambda band: function(*band), pairwise(edges))
