"""Each test needs a process of its own, since this one has imported everything."""

import os
import subprocess
import sys

import pytest


def run(code, **environment):
    command = [sys.executable, "-c", code]
    ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "from cellgauge.cli.app import app; app(['--help'], standalone_mode=False)",
            "numpy numba",
        ),
        ("import npe2; npe2.PluginManifest.from_distribution('napari-cellgauge')", "numba napari"),
        (
            "import cellgauge as cg; cg.segment(cg.simulate(shape=(99, 99)).image)",
            "napari qtpy pandas matplotlib",
        ),
    ],
    ids=["help", "discovery", "segment"],
)
def test_nothing_heavy_is_imported(code, unwanted):
    modules = run(f"{code}; import sys; print(); print(*sys.modules)").splitlines()[-1].split()
    assert not set(unwanted.split()) & set(modules)


def test_kernels_run_where_no_cache_can_be_written():
    # Permissions do not bind root, so numba's own check of a cache folder is made to fail.
    code = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse

import numpy as np
from cellgauge.imaging.components import find_runs, label
print(label(np.eye(3)).max(), find_runs.stats.cache_path)
"""
    assert run(code).split() == ["3", "None"]
