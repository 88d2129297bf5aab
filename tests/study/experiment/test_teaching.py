import numpy as np
import pandas as pd
import pytest

import cellgauge as cg
from cellgauge.study.experiment import Results, save_correction, segment_files, teaching
from tests.study.experiment.plates import RECIPE, WIDER, contents


def test_patches_teach_and_their_masks_take_the_new_cells_elsewhere(images, out, monkeypatch):
    segment_files(RECIPE, images, out)
    with pytest.raises(cg.InputError, match="No patch is complete"):
        teaching.learn_from_corrections(Results(out), RECIPE)
    ids = cg.read_labels(out / "n4.tif").data
    ids[ids == 4] = 0
    save_correction(out / "n4.tif", cg.Reference(ids, ((slice(0, 40), slice(0, 10)),)))
    before, lessons = (out / "n4.tif").read_bytes(), []

    def learn(images, references, start):
        lessons.extend(references)
        return WIDER

    monkeypatch.setattr(teaching, "learn", learn)
    segment_files(teaching.learn_from_corrections(Results(out), RECIPE), images, out)
    assert [np.unique(lesson.data).tolist() for lesson in lessons] == [[0, 1]]
    areas = pd.read_csv(out / "measurements.csv").groupby("image").area.agg(list)
    wider = areas["n2.tif"][1]
    assert areas["n4.tif"] == [100, wider, wider] and wider > 100
    assert before in contents(out / "_removed").values()
