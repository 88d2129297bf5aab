"""Compiling the kernels in the background, before the first click needs them."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np

import cellgauge as cg
from cellgauge.core.errors import InputError
from cellgauge.core.progress import checkpoint
from cellgauge.editing.corrections import cut, split_clump
from cellgauge.editing.outline import outline
from cellgauge.plots.stamps import compile_stamps
from cellgauge.widgets.common.controls import GETTING_READY
from cellgauge.widgets.common.runner import Runner


def warm_up(runner: Runner, on_end: Callable[[], object] | None = None) -> None:
    """Compile the kernels, with a line that says so. Any request to the runner replaces this."""
    if not compile_kernels.cache_info().currsize:
        runner.submit(compile_kernels, lambda _: None, GETTING_READY, on_end)


@cache
def compile_kernels() -> None:
    """Do what the docks do, on a tiny image and in the order in which a user would."""
    rows, columns = np.ogrid[:96, :96]
    clump = (np.hypot(rows - 48, np.abs(columns - 48) - 10) < 12).astype(np.int32)
    image = clump + np.random.default_rng(0).normal(0, 0.02, clump.shape)
    for job in (
        lambda: cg.evaluate(cg.segment(image), clump),
        compile_stamps,
        lambda: outline(image, 0 * clump, (48, 38), 48, 1),
        lambda: cut(image, clump, (42, 48), (54, 48), 2),
        lambda: split_clump(image, clump, (48, 38), 24, 2),
    ):
        checkpoint()
        with suppress(InputError):
            job()
