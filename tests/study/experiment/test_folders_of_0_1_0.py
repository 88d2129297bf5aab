"""The archive holds what release 0.1.0 wrote for ``segment images -o out`` and ``evaluate``.

Its n4.tif was corrected and then measured by a second run. Its n3.tif was corrected after that,
with a program that keeps the TIFF tags.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cellgauge.study.experiment import Results, evaluate_files, segment_files
from tests.study.experiment.plates import RECIPE, WIDER, contents, counts, save, squares

CELLS = {"n2.tif": 2, "n3.tif": 2, "n4.tif": 3, "n5.tif": 5}


@pytest.fixture
def images(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("written_by_0.1.0.zip"), tmp_path)
    return tmp_path / "images"


@pytest.mark.parametrize("recipe", [RECIPE, WIDER])
def test_a_run_keeps_the_corrections_and_redoes_the_rest(images, out, recipe):
    before = contents(out)
    run = segment_files(recipe, images, out, channel="DAPI")
    assert (run.segmented, run.kept, run.failures) == (2, 2, ())
    after = contents(out)
    assert [after[name] == before[name] for name in CELLS] == [False, True, True, False]
    assert counts(out) == CELLS
    assert pd.read_csv(out / "summary.csv").corrected.tolist() == [False, True, True, False]
    assert after["_removed/written by 0.1.0/summary.csv"] == before["summary.csv"]


def test_an_image_can_be_added(images, out):
    pixels = np.array([squares(1), squares(7)])
    save(images / "new.tif", pixels, imagej=True, metadata={"Labels": ["GFP", "DAPI"]})
    assert segment_files(RECIPE, images / "new.tif", out, channel="DAPI").failures == ()
    assert counts(out) == CELLS | {"new.tif": 7}


def test_a_correction_is_not_measured_on_another_image(images, out):
    shutil.copy(images / "n5.tif", images / "n3.tif")
    before = (out / "n3.tif").read_bytes()
    assert segment_files(RECIPE, images, out, channel="DAPI").failures[0].name == "n3.tif"
    assert (out / "n3.tif").read_bytes() == before and "n3.tif" not in counts(out)


def test_it_opens_without_a_run(images, out):
    (results := Results(out)).update()
    assert counts(out) == CELLS
    assert results.read(results.images[0].record).image.channel_names == ("GFP", "DAPI")
    assert segment_files(RECIPE, images, out, channel="DAPI").segmented == 2


def test_scores_are_written_again(images, out, tmp_path):
    evaluate_files(out / "n5.tif", out / "n5.tif", tmp_path / "scores")
    assert len(pd.read_csv(tmp_path / "scores/cells.csv")) == 5
