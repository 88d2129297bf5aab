"""The one way in which numba kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from numba import njit


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function on first use, free of the GIL and cached on disk where that is possible.

    Kernels are never ``parallel=True``: napari runs parallel kernels of its own, and two at once
    abort the process under numba's workqueue layer. Use :mod:`cellgauge.imaging.threads`.
    """
    return _compile(function, fastmath=False)


def vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile like :func:`kernel`, but let float sums reorder and fuse so that loops vectorise."""
    return _compile(
        function, fastmath={"reassoc", "contract", "arcp", "nsz", "afn", "nnan", "ninf"}
    )


def _compile[F: Callable[..., Any]](function: F, fastmath: Any) -> F:
    compiler = partial(njit, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return cast(F, compiler(cache=True)(function))
    except RuntimeError:  # Neither the install nor the home folder can be written.
        return cast(F, compiler()(function))
