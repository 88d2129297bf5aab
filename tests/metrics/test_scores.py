import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage as ndi
from scipy.optimize import linear_sum_assignment

import cellgauge as cg
from cellgauge.core.reference import Origin

seeds = st.integers(0, 10_000)


def boxes(*placed, shape=(40, 60), dtype=np.int32):
    labels = np.zeros(shape, dtype)
    for value, where in placed:
        labels[where] = value
    return labels


def random_pair(seed, shape=(30, 36)):
    """Overlapping rectangles, and a mask of them moved, cut, joined and dropped at random."""
    random = np.random.default_rng(seed)
    mask, reference = np.zeros((2, *shape), int)
    for cell in range(1, 9):
        start = random.integers(0, np.array(shape) - 2)
        stop = start + random.integers(2, 12, len(shape))
        reference[tuple(map(slice, start, stop))] = 3 * cell
        for _ in range(random.integers(0, 3)):
            moved = np.maximum(np.array([start, stop]) + random.integers(-2, 3, (2, len(shape))), 0)
            mask[tuple(map(slice, *moved))] = random.integers(1, 14)
    for labels in (mask, reference):  # Neither side is binary.
        labels.flat[:2] = 50, 51
    return mask, reference


def ids(labels):
    return np.unique(labels[labels > 0])


def most_overlapped(labels, region, with_background):
    counts = np.bincount(labels[region])
    counts[0] *= with_background
    return counts.argmax()


def contour(region):
    return region & ~ndi.binary_erosion(region)


@given(seeds, st.sampled_from([(30, 36), (6, 14, 16)]))
def test_cell_scores_equal_their_definitions(seed, shape):
    mask, reference = random_pair(seed, shape)
    cells = cg.evaluate(mask, reference).cells
    assert cells.label.tolist() == ids(reference).tolist()
    for row in cells.itertuples():
        cell = reference == row.label
        closest = most_overlapped(mask, cell, False)
        inside = [one for one in ids(mask) if cell[mask == one].mean() > 0.5]
        estimate = np.isin(mask, [closest, *inside]) & (mask > 0)
        best = (mask == closest) & (mask > 0)
        shared = (cell & estimate).sum()
        assert row.tet == shared / cell.sum()
        assert row.tee == (shared / estimate.sum() if estimate.any() else 1)
        assert row.d_seg == pytest.approx(np.hypot(1 - row.tet, 1 - row.tee))
        assert row.match_error == pytest.approx(1 - (cell & best).sum() / (cell | best).sum())
        assert row.area_bias == pytest.approx((estimate.sum() - cell.sum()) / cell.sum())
        assert row.border == (cell[..., 1:-1, 1:-1].sum() < cell.sum())
        assert (row.row, row.column) == pytest.approx(ndi.center_of_mass(cell)[-2:])


@given(seeds, st.sampled_from([(30, 36), (6, 14, 16)]))
def test_image_scores_equal_their_definitions(seed, shape):
    mask, reference = random_pair(seed, shape)
    spacing = (2.0, 0.5, 0.25)[-len(shape) :]
    figures = cg.evaluate(mask, reference, spacing=spacing).summary.as_dict()
    s, r = mask > 0, reference > 0
    to_cell = {one: most_overlapped(reference, mask == one, True) for one in ids(mask)}
    to_object = {one: most_overlapped(mask, reference == one, True) for one in ids(reference)}
    expected = {
        "jaccard": 100 * (r & s).sum() / (r | s).sum(),
        "dice_fp": 200 * (s & ~r).sum() / (r.sum() + s.sum()),
        "dice_fn": 200 * (r & ~s).sum() / (r.sum() + s.sum()),
        "added": list(to_cell.values()).count(0),
        "missing": list(to_object.values()).count(0),
        "split": (np.bincount(list(to_cell.values()))[1:] > 1).sum(),
        "merged": (np.bincount(list(to_object.values()))[1:] > 1).sum(),
    }
    for suffix, sampling in (("", 1), ("_units", spacing)):
        distances = [
            ndi.distance_transform_edt(~contour(reference == cell), sampling)[contour(mask == one)]
            for one, cell in to_cell.items()
            if cell
        ]
        expected["hausdorff" + suffix] = np.mean([one.max() for one in distances])
        expected["mad" + suffix] = np.mean([one.mean() for one in distances])
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


@given(seeds)
def test_f1_equals_that_of_the_best_one_to_one_matching(seed):
    mask, reference = random_pair(seed)
    cells, objects = (ids(side)[:, None] == side.ravel() for side in (reference, mask))
    shared = cells.astype(int) @ objects.T
    union = cells.sum(axis=1)[:, None] + objects.sum(axis=1) - shared
    scores = []
    for twentieths in range(10, 19):
        is_hit = 20 * shared > twentieths * union
        hits = is_hit[linear_sum_assignment(is_hit, maximize=True)].sum()
        scores.append(2 * hits / (len(cells) + len(objects)))
    summary = cg.evaluate(mask, reference).summary
    assert (summary.f1, summary.mean_f1) == pytest.approx((scores[0], np.mean(scores)))


def test_seg_and_counts_of_a_worked_example():
    reference, mask = [[1, 1, 1, 1, 0, 2, 2, 2, 2, 0]], [[1, 1, 1, 1, 1, 1, 1, 1, 0, 2]]
    summary = cg.evaluate(mask, reference).summary
    assert summary.seg == pytest.approx(5 / 12)
    assert (summary.merged, summary.added, summary.split, summary.missing) == (1, 1, 0, 0)


@pytest.mark.parametrize(
    ("status", "objects"),
    [
        ("good", [np.s_[10:18, 10:20]]),
        ("under", [np.s_[10:17, 10:20]]),
        ("over", [np.s_[10:23, 10:20]]),
        ("dislocated", [np.s_[13:23, 10:20]]),
        ("split", [np.s_[10:15, 10:20], np.s_[15:20, 10:20]]),
        ("missed", [np.s_[10:13, 10:13]]),
    ],
)
def test_statuses(status, objects):
    result = cg.evaluate(boxes(*enumerate(objects, 1)), boxes((1, np.s_[10:20, 10:20])))
    assert result.cells.status.tolist() == [status]
    assert result.summary.statuses[status] == 1


def test_two_cells_under_one_object_are_merged_and_no_hit():
    reference = boxes((1, np.s_[10:20, 10:20]), (2, np.s_[10:20, 20:30]))
    result = cg.evaluate(boxes((1, np.s_[10:20, 10:30])), reference)
    assert result.cells[["tet", "tee", "status"]].values.tolist() == [[1, 0.5, "merged"]] * 2
    assert result.summary.f1 == 0


THREE = np.s_[5:15, 5:15], np.s_[5:15, 15:25], np.s_[25:35, 30:40]
APART = np.s_[5:15, 5:15], np.s_[5:15, 20:30], np.s_[25:35, 30:40]


def test_shattered_merged_and_speckled_masks_rank_below_the_intact_one():
    reference = boxes(*enumerate(THREE, 1))
    shattered = np.where(reference == 3, np.arange(60) + 10, reference)
    merged = np.where(reference == 2, 1, reference)
    speckled = reference + boxes((9, np.s_[20:22, 50:52]))
    assert cg.evaluate(reference, reference).summary.match_error == 0
    assert cg.evaluate(shattered, reference).summary.mean_d_seg == 0
    errors = [cg.evaluate(m, reference).summary.match_error for m in (shattered, merged, speckled)]
    assert errors == pytest.approx([0.9 / 3, 1 / 3, 1 / 4])


def test_ids_are_only_names():
    cells = cg.evaluate(boxes(*enumerate(THREE, 1)), boxes(*enumerate(THREE, 4))).cells
    assert cells[["label", "d_seg", "identical"]].values.tolist() == [
        [i, 0, True] for i in (4, 5, 6)
    ]
    huge = boxes((7, np.s_[:4]), (2**40, np.s_[4:]), shape=(8, 8), dtype=np.uint64)
    assert cg.evaluate(huge, huge).cells.label.tolist() == [7, 2**40]


def test_empty_masks_and_references():
    nothing, two = boxes(), boxes(*enumerate(APART[:2], 1))
    missed = cg.evaluate(nothing, two)
    assert missed.cells[["tet", "tee", "d_seg"]].values.tolist() == [[0, 1, 1]] * 2
    assert (missed.summary.f1, missed.summary.hausdorff) == (0, None)
    empty = cg.evaluate(nothing, nothing, image=nothing, second_reference=nothing)
    assert empty.cells.empty
    assert (empty.summary.match_error, empty.summary.as_dict()["jaccard"]) == (None, None)
    assert cg.evaluate(two, nothing).summary.match_error == 1


def test_border_cells_and_objects_count_only_by_request():
    reference = boxes((1, np.s_[0:10, 5:15]), (2, np.s_[20:30, 20:30]))
    mask = boxes((2, np.s_[20:30, 20:30]), (3, np.s_[35:40, 40:45]))
    usual = cg.evaluate(mask, reference).summary
    assert (usual.match_error, usual.mean_d_seg, usual.statuses["missed"]) == (0, 0, 0)
    assert (usual.border_cells, usual.f1, usual.added, usual.missing) == (1, 0.5, 1, 1)
    every = cg.evaluate(mask, reference, include_border=True)
    assert every.match_errors.tolist() == [1, 0, 1]
    assert every.summary.mean_d_seg == 0.5


@given(seeds)
def test_a_cell_scores_the_same_whichever_others_are_drawn(seed):
    mask, reference = random_pair(seed)
    names = ["label", "tet", "tee", "match_error"]
    whole = cg.evaluate(mask, reference).cells
    some = cg.evaluate(mask, reference * (reference > 12), partial=True)
    assert some.cells[names].values.tolist() == whole[whole.label > 12][names].values.tolist()
    assert (some.summary.added, some.summary.f1, some.summary.jaccard) == (None, None, None)
    assert len(some.match_errors) == some.summary.counted


def test_only_complete_boxes_show_added_objects():
    false_inside, undrawn_outside = np.s_[20:24, 5:10], np.s_[20:30, 45:55]
    straddling = np.s_[25:35, 28:38]
    drawn = [(1, APART[0]), (2, straddling)]
    mask = boxes(*drawn, (3, false_inside), (4, undrawn_outside))
    reference = cg.Reference(boxes(*drawn), complete=(np.s_[0:40, 0:20], np.s_[0:40, 10:30]))
    result = cg.evaluate(mask, reference, partial=True)
    assert result.added_objects.mask_label.tolist() == [3]
    assert result.match_errors.tolist() == [0, 0, 1]
    assert result.summary.f1 == pytest.approx(2 / 3)
    assert result.summary.jaccard == pytest.approx(100 * 120 / 140)


@pytest.mark.parametrize(("value", "dtype"), [(True, bool), (255, "u1"), (1, "i4"), (65535, "f4")])
def test_a_binary_reference_is_labelled_and_judges_only_foreground(value, dtype):
    reference = boxes(*((value, where) for where in APART), dtype=dtype)
    mask = boxes(*enumerate(APART, 1), (9, np.s_[5:10, 5:15]))
    result = cg.evaluate(mask, reference)
    assert result.cells.status.tolist() == ["good"] * 3
    assert result.summary.binary_reference
    assert "binary mask" in result.notes[0]
    assert cg.evaluate(mask, reference, judge_splits=True).summary.split == 1


def test_a_binary_mask_is_labelled_four_connected():
    diagonal = boxes((1, np.s_[5:10, 5:10]), (2, np.s_[10:15, 10:15]))
    summary = cg.evaluate(diagonal > 0, diagonal).summary
    assert (summary.f1, summary.binary_mask, summary.binary_reference) == (1, True, False)


def test_a_lone_id_is_one_cell():
    ones = np.ones((8, 8), int)
    whole = cg.evaluate(ones, ones)
    assert (whole.cells.d_seg.tolist(), whole.notes) == ([0], ())

    first_drawn = boxes((1, np.s_[5:15, 5:25]), (1, np.s_[15, 25]))  # With a stray pixel.
    result = cg.evaluate(boxes(*enumerate(THREE, 1)), first_drawn, partial=True)
    assert (result.cells.status.tolist(), result.summary.binary_reference) == (["split"], False)


def test_copied_cells_are_counted_by_their_source():
    labels = boxes(*enumerate(THREE, 1))
    origins = {
        1: Origin("copied", "otsu"),
        2: Origin("copied", "auto"),
        8: Origin("copied", "otsu"),
    }
    result = cg.evaluate(labels, cg.Reference(labels, origins=origins))
    assert result.copied_from("otsu").tolist() == [True, False, False]
    assert result.cells.origin.tolist() == ["copied", "copied", "drawn"]


def test_a_result_outlives_edits_to_its_arrays_and_pickles():
    mask, reference = random_pair(3)
    expected = cg.evaluate(mask, reference).summary.as_dict()
    result = cg.evaluate(mask, reference)
    mask[:], reference[:] = 0, 0
    assert pickle.loads(pickle.dumps(result)).summary.as_dict() == expected


@given(seeds)
def test_rescoring_after_edits_equals_scoring_afresh(seed):
    mask, reference = random_pair(seed)
    random, result = np.random.default_rng(seed), cg.evaluate(mask, reference)
    for edited in (mask, reference, mask):
        box = tuple(slice(start, start + 6) for start in random.integers(0, 24, 2))
        edited[box] = random.integers(0, 9)
        result = result.after_edit(mask, reference, box)
    fresh = cg.evaluate(mask, reference)
    pd.testing.assert_frame_equal(result.cells, fresh.cells)
    assert result.summary == fresh.summary
