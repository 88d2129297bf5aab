"""One budget of workers, and the thread pool that spends it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise

from cellgauge.core.progress import checkpoint, unreported

#: Below this many pixels a band, waking a thread costs more than it saves.
_MIN_BAND_PIXELS = 100_000

_budget: ContextVar[int | None] = ContextVar("workers", default=None)
#: Threads start when first needed and then stay, since starting one takes as long as a small job.
_pool = ThreadPoolExecutor(256, "cellgauge")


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


def parallel_map[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply a function to each item on the budget's threads, keeping the order.

    Each item is a point at which the work can be cancelled. Items report no progress of their
    own, and share out the budget, so nested calls do not multiply it.
    """
    work = list(items)
    threads = min(worker_count(), len(work))
    share = worker_count() // max(threads, 1)
    waiting = deque(enumerate(work))
    results: dict[int, R] = {}

    def take_turns() -> None:
        with worker_budget(share), unreported():
            try:
                while turn := _next_or_none(waiting):
                    checkpoint()
                    results[turn[0]] = function(turn[1])
            finally:
                waiting.clear()  # After an error, the other threads start nothing new.

    # The caller works too, so nested calls cannot starve, however busy the pool is.
    others = [_pool.submit(copy_context().run, take_turns) for _ in range(threads - 1)]
    try:
        take_turns()
    finally:
        started = [future for future in others if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    return [results[index] for index in range(len(work))]


def over_row_bands[R](function: Callable[[int, int], R], shape: tuple[int, ...]) -> list[R]:
    """Call ``function(start, stop)`` on bands of rows that cover a plane, one band a thread."""
    rows, columns = shape[:2]
    bands = max(1, min(worker_count(), rows, rows * columns // _MIN_BAND_PIXELS))
    if bands == 1:
        return [function(0, rows)]
    edges = [rows * band // bands for band in range(bands + 1)]
    return parallel_map(lambda band: function(*band), pairwise(edges))


def _next_or_none[T](queue: deque[T]) -> T | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
