"""A bounded store of stage results, owned by whoever runs many recipes on the same images."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, cast

import numpy as np

from cellgauge.imaging.plane import Plane

#: A plane also holds what methods derived from it.
_PLANE_OVERHEAD = 4


class StageCache:
    """Keeps recent stage results, so that a changed setting redoes only the stages after it.

    Images are told apart by identity: pass the same object each time, and use a new cache once
    its pixels change. It is safe to share between threads.
    """

    def __init__(self, max_bytes: int = 1_000_000_000) -> None:
        self.max_bytes = max_bytes
        self._entries: OrderedDict[Hashable, tuple[Any, int, object]] = OrderedDict()
        self._bytes = 0
        self._lock = Lock()

    def get[T](self, source: object, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result stored for this source and key, computing it if there is none."""
        full_key = (id(source), key)
        with self._lock:
            if full_key in self._entries:
                self._entries.move_to_end(full_key)
                return cast(T, self._entries[full_key][0])
        result = compute()
        with self._lock:
            if full_key not in self._entries:
                # Holding the source keeps its id from being reused.
                self._entries[full_key] = (result, size := _size(result), source)
                self._bytes += size
            while self._bytes > self.max_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][1]
        return result


@dataclass(frozen=True)
class Memo:
    """A key into a :class:`StageCache`, which each stage extends with what it depends on."""

    cache: StageCache
    source: object
    key: tuple[Hashable, ...] = ()

    def then(self, *parts: Hashable) -> Memo:
        """Return the key of the next stage."""
        return replace(self, key=(*self.key, parts))

    @property
    def is_stored(self) -> bool:
        """Whether results outlive the call, so that whoever writes to one must copy it first."""
        return self.cache.max_bytes > 0

    def get[T](self, compute: Callable[[], T]) -> T:
        """Return the result stored under this key, computing it if need be."""
        return self.cache.get(self.source, self.key, compute)


def _size(result: object) -> int:
    if isinstance(result, Plane):
        return _PLANE_OVERHEAD * result.pixels.nbytes
    return result.nbytes if isinstance(result, np.ndarray) else 1000
