from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import cellgauge as cg
from cellgauge.metrics import overlap
from cellgauge.metrics.overlap import overlap_table


def counts(table):
    pairs = zip(
        table.cell_ids[table.cell].tolist(), table.object_ids[table.object].tolist(), strict=True
    )
    return dict(zip(pairs, table.pairs.area.tolist(), strict=True))


def counted_by_hand(mask, reference):
    return Counter(zip(reference.ravel().tolist(), mask.ravel().tolist(), strict=True))


@st.composite
def label_pairs(draw):
    shape = draw(array_shapes(min_dims=2, max_dims=5, max_side=4))
    ids = st.sampled_from([0, 1, 2, 900, 2**40, 2**64 - 1])
    return [draw(arrays(np.uint64, shape, elements=ids)) for _ in range(2)]


@given(label_pairs())
def test_counts_equal_a_count_by_hand_in_any_dimension(pair):
    mask, reference = pair
    table = overlap_table(mask, reference)
    assert counts(table) == counted_by_hand(mask, reference)
    assert np.array_equal(table.paint(table.cell_ids[table.cell]), reference)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i4", ">i8", "u8", "f2", ">f4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_dtype_and_memory_layout_do_not_matter(dtype, order):
    mask, reference = np.random.default_rng(0).integers(0, 5, (2, 9, 7))
    table = overlap_table(mask.astype(dtype, order=order), reference.astype(dtype)[::-1][::-1])
    assert counts(table) == counted_by_hand(mask, reference)


def test_bands_join_and_an_edit_reads_only_its_own(monkeypatch):
    monkeypatch.setattr(overlap, "_BAND_PIXELS", 60)
    mask, reference = np.random.default_rng(1).integers(0, 6, (2, 40, 20))
    table = overlap_table(mask, reference)
    assert counts(table) == counted_by_hand(mask, reference)
    assert table.updated(mask, reference, np.s_[0:40, 0:20]) is table

    mask[10:14, 3:9] = 77
    expected = counted_by_hand(mask, reference)
    mask[30:] = 99  # Outside the box, so it must go unread.
    assert counts(table.updated(mask, reference, np.s_[10:14, 3:9])) == expected


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (np.full((4, 4), 0.5), "not whole numbers"),
        (np.full((4, 4), np.nan), "not whole numbers"),
        (np.full((4, 4), -1), "negative"),
        (np.full((4, 4), "a"), "whole numbers"),
        (np.zeros((4, 5)), "4×5 but the reference is 4×4"),
        (np.zeros((0, 4)), "no pixels"),
        (None, "at least two axes"),
    ],
)
def test_bad_masks_are_named(mask, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.evaluate(mask, np.zeros((4, 4), int))
