"""Making an iterative method agree across the tiles and planes of one image.

The method passes every whole-image statistic, and every decision to stop, through ``shared``. It
runs first on the image's sample, which records those values; a tile gets the same values back in
the same order, whatever it measured itself.
"""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

from cellgauge.core.progress import unreported
from cellgauge.imaging.plane import Plane


class Shared(Protocol):
    """Swaps a statistic of this plane for the same statistic of the whole image."""

    def __call__[T](self, value: T, /) -> T:
        """Return the whole image's value."""


def unshared[T](value: T, /) -> T:
    """Serve as ``shared`` for a plane that is the whole image."""
    return value


def with_shared_statistics[R](find: Callable[..., R]) -> Callable[..., R]:
    """Turn ``find(plane, settings, shared, *options)`` into ``run(plane, settings, *options)``.

    How often ``find`` calls ``shared`` may depend on shared values only.
    """

    def run(plane: Plane, settings: Any, *options: Hashable) -> R:
        if plane.sample is plane:
            return find(plane, settings, unshared, *options)
        recorded = iter(plane.sample.derive(_record, find, settings, *options))
        return find(plane, settings, lambda _: next(recorded), *options)

    return run


def _record(sample: Plane, find: Callable[..., object], settings: Any, *options: Any) -> list[Any]:
    values: list[Any] = []

    def keep[T](value: T, /) -> T:
        values.append(value)
        return value

    with unreported():
        find(sample, settings, keep, *options)
    return values
