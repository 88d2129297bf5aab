import numpy as np
import pytest
from scipy import stats

from cellgauge.core.errors import InputError
from cellgauge.editing.edit import cell_at
from cellgauge.editing.patches import copy_cells, empty_box, holds, next_patch, score_patches
from tests.fields import NINE, discs, same_partition


def test_patches_cover_every_pixel_once():
    random, boxes, covered = np.random.default_rng(0), [], np.zeros((103, 250), int)
    for _ in range(10):
        boxes.append(next_patch(covered.shape, 50, boxes, random))
        covered[boxes[-1]] += 1
    assert (covered == 1).all()
    with pytest.raises(InputError, match="Every patch"):
        next_patch(covered.shape, 50, boxes, random)


def test_every_patch_is_as_likely():
    random = np.random.default_rng(0)
    starts = [next_patch((10, 50), 10, [], random)[1].start for _ in range(500)]
    assert stats.chisquare(np.bincount(starts)[::10]).pvalue > 0.01


def test_the_interval_counts_misses_and_false_objects_within_patches():
    rows = [(slice(top, top + 50), slice(0, 160)) for top in (0, 50)]
    mask = NINE * np.isin(NINE, [1, 2, 3, 4])
    reference = NINE * (NINE != 3)
    score = score_patches([(mask, reference, rows)])
    expected = stats.ttest_1samp([1 / 3, 2 / 3], 0).confidence_interval(0.95)
    assert score.cells == 5
    assert score.interval == pytest.approx((0.5, max(expected.low, 0), min(expected.high, 1)))
    assert score_patches([(mask, reference, rows[:1])]).interval is None


def test_a_patch_takes_whole_cells_that_reach_into_it_and_are_undecided():
    labels = 50 * (NINE == 1)
    box, decided = (slice(20, 70), slice(25, 75)), (slice(70, 80), slice(25, 35))
    edit = copy_cells(labels, NINE, box, [decided], 51)
    labels[edit.box] = edit.patch
    assert same_partition(labels, NINE * np.isin(NINE, [1, 2, 5]))
    assert set(np.unique(labels)) == {0, 50, 51, 52}


def test_a_false_object_s_box_holds_its_centre_and_no_other_cell():
    mask = discs((60, 80), [(30, 30), (36, 46)], 12)
    box = empty_box(cell_at(mask, (30, 30)), mask)
    assert set(np.unique(mask[box])) == {0, 1}
    assert np.count_nonzero(mask[box]) > 0.65 * np.count_nonzero(mask == 1)
    assert holds(box, (30, 30))
