"""Progress and cancelling for long calls.

A public call opens :func:`monitored` with its ``progress`` and ``cancel`` arguments. Code at any
depth below it then calls :func:`checkpoint` between bounded pieces of work.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from cellgauge.core.errors import Cancelled

#: Called with the fraction done, from 0 to 1.
Progress = Callable[[float], object]
#: Returns True once the work should stop; ``threading.Event().is_set`` is one.
Cancel = Callable[[], bool]


@dataclass(frozen=True)
class _Monitor:
    progress: Progress | None = None
    cancel: Cancel | None = None
    start: float = 0.0
    width: float = 1.0


_UNMONITORED = _Monitor()
_monitor = ContextVar("monitor", default=_UNMONITORED)


@contextmanager
def _using(monitor: _Monitor) -> Iterator[None]:
    token = _monitor.set(monitor)
    try:
        yield
    finally:
        _monitor.reset(token)


@contextmanager
def monitored(progress: Progress | None, cancel: Cancel | None) -> Iterator[None]:
    """Send the block's checkpoints to these callbacks; ``None`` keeps the outer call's."""
    outer = _monitor.get()
    monitor = _Monitor(progress) if progress else outer
    with _using(replace(monitor, cancel=cancel or outer.cancel)):
        checkpoint()
        yield
        _report(1.0)


def span(start: float, stop: float) -> AbstractContextManager[None]:
    """Map the block's fractions onto one part of the enclosing work."""
    outer = _monitor.get()
    return _using(
        replace(outer, start=outer.start + start * outer.width, width=(stop - start) * outer.width)
    )


def unreported() -> AbstractContextManager[None]:
    """Let the block be cancelled, but keep it from reporting progress."""
    return _using(replace(_monitor.get(), progress=None))


def checkpoint(fraction: float | None = None) -> None:
    """Raise :class:`Cancelled` if the caller asked to stop, and report the fraction done."""
    cancel = _monitor.get().cancel
    if cancel and cancel():
        raise Cancelled
    if fraction is not None:
        _report(fraction)


def steps[T](items: Collection[T]) -> Iterator[T]:
    """Iterate with a checkpoint before each item."""
    for done, item in enumerate(items):
        checkpoint(done / len(items))
        yield item


def _report(fraction: float) -> None:
    monitor = _monitor.get()
    if monitor.progress:
        monitor.progress(monitor.start + fraction * monitor.width)
