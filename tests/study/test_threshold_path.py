import numpy as np
import pytest

import cellgauge as cg
from cellgauge.study.examples import ReadOptions, Source
from cellgauge.study.threshold_path import threshold_path

IMAGE, LABELS = cg.simulate("spread", shape=(256, 256), diameter=40, seed=3)
RULES = {"Otsu": ("otsu", {}), "IsoData": ("isodata", {}), "Maximum entropy": ("max_entropy", {})}
RULES |= {f"k = {k}": ("kmeans", {"k": k}) for k in (2, 3, 4, 5)}


def path_of(image, labels):
    return threshold_path(next(Source("a", image, labels).examples(ReadOptions())))


@pytest.mark.parametrize("image", [IMAGE, (IMAGE // 16).astype(np.uint8), IMAGE / 4095])
def test_each_mark_lies_where_its_method_scores(image):
    path = path_of(image, LABELS)
    assert path.marks.keys() == RULES.keys()
    for name, (method, settings) in RULES.items():
        mask, index = cg.segment(image, method, **settings), path.marks[name]
        summary = cg.evaluate(mask, LABELS).summary
        assert (path.tet[index], path.tee[index]) == (summary.mean_tet, summary.mean_tee)
        assert np.array_equal(path.recipe(index).run(image), mask)


def test_the_path_runs_from_too_large_to_too_small():
    path = path_of(IMAGE, LABELS)
    assert path.tee[0] < 0.8 and path.tet[-1] < 0.1 and path.tet.max() > 0.9


def test_it_needs_a_cell():
    with pytest.raises(cg.InputError, match="needs a reference cell"):
        path_of(IMAGE, 0 * LABELS)
