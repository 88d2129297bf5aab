"""Compiling the kernels in the background, before the first click needs them."""

from collections.abc import Callable
from functools import cache

import numpy as np

import cellgauge as cg
from cellgauge.widgets.common.controls import GETTING_READY
from cellgauge.widgets.common.runner import Runner


def warm_up(runner: Runner, on_end: Callable[[], object] | None = None) -> None:
    """Run the usual job on a tiny image, with a line that says so. Any request replaces it."""
    if not _run_tiny_job.cache_info().currsize:
        runner.submit(_run_tiny_job, lambda _: None, GETTING_READY, on_end)


@cache
def _run_tiny_job() -> None:
    rows, columns = np.ogrid[:96, :96]
    clump = np.hypot(rows - 48, np.abs(columns - 48) - 10) < 12
    labels = cg.segment(clump + np.random.default_rng(0).normal(0, 0.02, clump.shape))
    cg.evaluate(labels, labels)
