"""Keeping the jobs that run together within the machine's memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Condition

import psutil

from cellgauge.core.image import Image
from cellgauge.core.progress import checkpoint

#: The rest is left to other programs, and covers estimates that are too low.
_USABLE = 0.7
#: Measured peaks, rounded up. Planes beyond this size are worked on in tiles.
_WORKING_BYTES_PER_PIXEL, _LARGEST_PLANE = 120, 20_000_000
_LABEL_BYTES_PER_PIXEL = 16
_CGROUPS = Path("/sys/fs/cgroup")


class MemoryBudget:
    """The memory that is free now, shared out among threads."""

    def __init__(self) -> None:
        self._total = self._free = max(int(_USABLE * available_memory()), 1)
        self._changed = Condition()

    @contextmanager
    def reserve(self, size: int) -> Iterator[float]:
        """Wait until so many bytes are free, and yield the fraction of the budget that they are.

        A job that needs more than there is runs alone.
        """
        size = min(size, self._total)
        with self._changed:
            while not self._changed.wait_for(lambda: size <= self._free, timeout=0.1):
                checkpoint()
            self._free -= size
        try:
            yield size / self._total
        finally:
            with self._changed:
                self._free += size
                self._changed.notify_all()


def memory_to_segment(image: Image) -> int:
    """Estimate the peak bytes for segmenting and measuring an image, from its header."""
    pixels = math.prod(image.shape)
    plane = min(math.prod(sorted(image.shape)[-2:]), _LARGEST_PLANE)
    return plane * _WORKING_BYTES_PER_PIXEL + pixels * (
        image.dtype.itemsize + _LABEL_BYTES_PER_PIXEL
    )


def memory_to_score(labels: Image) -> int:
    """Estimate the peak bytes for scoring a mask of this size against its reference."""
    return 2 * math.prod(labels.shape) * _LABEL_BYTES_PER_PIXEL


def available_memory() -> int:
    """Return the free bytes, or fewer where a container or a cluster job sets a limit."""
    limits = [psutil.virtual_memory().available]
    for file in _limit_files():
        with suppress(OSError, ValueError):  # "max" means no limit.
            limits.append(int(file.read_text()) - psutil.Process().memory_info().rss)
    return int(min(limits))


def _limit_files() -> Iterator[Path]:
    """Yield the files in which Linux's control groups, version 2 or 1, would state a limit."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            for level in (group, *group.parents):
                yield _CGROUPS / level / "memory.max"
                yield _CGROUPS / "memory" / level / "memory.limit_in_bytes"
