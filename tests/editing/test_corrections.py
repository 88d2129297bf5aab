import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage as ndi

from cellgauge.core.errors import InputError
from cellgauge.editing.corrections import (
    accept,
    cut,
    cut_between,
    delete,
    extend_cut,
    fill,
    merge,
    split_clump,
)
from cellgauge.editing.edit import cell_at
from tests.fields import NINE, discs, photograph


def applied(labels, edit):
    result = labels.astype(np.int64)
    result[edit.box] = edit.patch
    return result


@given(st.integers(0, 10**6))
def test_the_cell_under_a_click_is_its_connected_piece(seed):
    random = np.random.default_rng(seed)
    labels = (ndi.gaussian_filter(random.normal(size=(200, 260)), 5) > 0) * 2**40
    point = tuple(random.choice(np.argwhere(labels)))
    pieces = ndi.label(labels, np.ones((3, 3)))[0]
    whole = (slice(0, 200), slice(0, 260))
    assert np.array_equal(cell_at(labels, point).within(whole), pieces == pieces[point])


@given(st.floats(0, np.pi), st.floats(16, 26), st.booleans())
def test_a_cut_across_a_cell_only_relabels_it(angle, reach, has_image):
    labels = discs((70, 70), [(35, 35)], 20) * 255
    step = reach * np.array([np.sin(angle), np.cos(angle)])
    ends = (tuple(np.rint(35 + sign * step).astype(int)) for sign in (1, -1))
    image = photograph(labels) if has_image else None
    result = applied(labels, cut(image, labels.astype(np.uint8), *ends, 256))
    assert np.array_equal(result > 0, labels > 0)
    assert 0.25 * (labels > 0).sum() < (result == 256).sum() <= (result == 255).sum()
    assert ndi.label(result == 255)[1] == ndi.label(result == 256)[1] == 1


def test_a_cut_follows_a_curved_seam():
    labels = discs((70, 70), [(35, 35)], 25)
    rows, columns = np.indices(labels.shape)
    side = columns - 35 - 7 * np.sin((rows - 10) / 50 * np.pi)
    image = photograph(labels) * np.where(np.abs(side) < 1, 0.6, 1)
    result = applied(labels, cut(image, labels, (10, 35), (60, 35), 2))
    assert (result[(labels > 0) & (side > 2)] == 2).all()
    assert (result[(labels > 0) & (side < -2)] == 1).all()


def test_one_click_splits_only_its_own_clump():
    cells = discs((90, 110), [(25, 30), (25, 50), (25, 70), (65, 30), (65, 50)], 12)
    labels = np.digitize(cells, [1, 4])
    result = applied(labels, split_clump(photograph(cells), labels, (25, 30), 24, 10))
    assert set(result[25, [30, 50, 70]]) == {1, 10, 11}
    assert np.array_equal(result == 2, labels == 2)
    assert np.array_equal(result > 0, labels > 0)


def test_merge_closes_a_watershed_line_but_no_wider_gap():
    labels = np.zeros((12, 30), int)
    labels[2:10, 2:8], labels[2:10, 9:15], labels[2:10, 22:28] = 1, 2, 3
    assert (applied(labels, merge(labels, (5, 5), (5, 10)))[2:10, 2:15] == 1).all()
    apart = applied(labels, merge(labels, (5, 10), (5, 25)))
    assert np.array_equal(apart, np.where(labels == 3, 2, labels))


def test_fill_spares_the_cells_within():
    ring = discs((50, 50), [(25, 25)], 20) - discs((50, 50), [(25, 25)], 18)
    labels = 4 * ring + 9 * discs((50, 50), [(25, 15)], 3)
    expected = np.where(labels == 9, 9, 4 * discs((50, 50), [(25, 25)], 20))
    for point in ((25, 30), (25, 44), (25, 5)):
        assert np.array_equal(applied(labels, fill(labels, point)), expected)
    labels[:, 30:33] = 0
    with pytest.raises(InputError, match="closed"):
        fill(labels, (25, 25))


def test_accept_leaves_drawn_cells_alone():
    labels = np.roll(NINE == 5, 15, axis=1) * 3
    result = applied(labels, accept(labels, NINE, (75, 75), 4))
    assert np.array_equal(result, np.where(labels, 3, 4 * (NINE == 5)))


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: delete(NINE, (0, 0)), "no cell"),
        (lambda: delete(NINE, (-25, -30)), "outside"),
        (lambda: merge(NINE, (25, 30), (26, 30)), "another cell"),
        (lambda: accept(NINE, NINE, (25, 30), 10), "already"),
        (lambda: cut(None, NINE, (0, 0), (0, 90), 10), "crosses no cell"),
        (lambda: cut(None, NINE, (13, 30), (13, 30), 10), "does not divide"),
        (lambda: split_clump(photograph(NINE), NINE, (25, 30), 24, 10), "one cell"),
    ],
)
def test_edits_that_cannot_be_made_say_why(action, cause):
    with pytest.raises(InputError, match=cause):
        action()


def stacked_pair():
    """Two balls on top of each other, the upper one a little to the side."""
    return discs((32, 40, 40), [(9, 20, 18), (23, 20, 22)], 9)


def test_delete_accept_and_merge_take_the_whole_3d_cell():
    pair = stacked_pair()
    assert np.array_equal(applied(pair, delete(pair, (5, 20, 18))), pair * (pair == 2))
    assert np.array_equal(
        applied(0 * pair, accept(0 * pair, pair, (25, 20, 22), 7)), 7 * (pair == 2)
    )
    merged = applied(pair, merge(pair, (5, 20, 18), (25, 20, 22)))
    assert set(merged[pair > 0]) == {1}
    assert np.count_nonzero(merged) < 1.02 * np.count_nonzero(pair)


@pytest.mark.parametrize("has_image", [True, False])
@pytest.mark.parametrize("clicks", [[(9, 20, 18), (23, 20, 22)], [(4, 22, 17), (19, 19, 24)]])
def test_cells_on_top_of_each_other_part_at_the_waist(has_image, clicks):
    pair = stacked_pair()
    clump = 5 * (pair > 0)
    result = applied(clump, cut_between(photograph(pair) if has_image else None, clump, *clicks, 6))
    assert np.array_equal(result > 0, pair > 0)
    for cell, click in enumerate(clicks, 1):
        assert np.mean((result == result[click])[pair == cell]) > 0.93


def test_a_column_with_no_waist_is_cut_midway():
    column = np.repeat(discs((30, 30), [(15, 15)], 10)[None], 12, axis=0)
    result = applied(column, cut_between(None, column, (1, 15, 15), (6, 15, 15), 2))
    assert result[:, 15, 15].tolist() == [2] * 4 + [1] * 8


def test_a_cut_in_one_plane_runs_through_the_cell():
    pair = discs((24, 40, 60), [(12, 20, 21), (12, 20, 39)], 11)
    clump = 1 * (pair > 0)
    made = cut(None, clump[12], (13, 30), (27, 30), 2)
    result = applied(clump, extend_cut(None, clump, 12, made, 2))
    assert np.array_equal(result > 0, pair > 0)
    for cell, centre in enumerate([(12, 20, 21), (12, 20, 39)], 1):
        assert np.mean((result == result[centre])[pair == cell]) > 0.95
