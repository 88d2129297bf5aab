import os
from types import SimpleNamespace

# The OpenMP layer would hide a kernel that clashes with napari's own parallel ones.
os.environ["NUMBA_THREADING_LAYER"] = "workqueue"

import pytest
from hypothesis import settings

from benchmarks.datasets import DATA
from cellgauge.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The real images and files, which are not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the real image sets are absent; point CELLGAUGE_DATA at them")
    return DATA


@pytest.fixture
def run_command(capsys):
    """Run ``cellgauge ARGUMENTS...`` in this process; gives ``code``, ``out`` and ``err``."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run
