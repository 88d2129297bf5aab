import numpy as np
import pytest
import skimage as ski
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage as ndi

from cellgauge.imaging.components import fill_own_holes, label, label_pieces, object_boxes
from cellgauge.imaging.outlines import move_outlines

shapes = array_shapes(min_dims=2, max_dims=2, max_side=12)
masks = arrays(bool, shapes, fill=st.nothing())
label_images = arrays(np.int32, shapes, elements=st.integers(0, 3))


@given(masks, st.booleans())
def test_label_equals_scipy(mask, fill):
    expected = ndi.label(ndi.binary_fill_holes(mask) if fill else mask)[0]
    assert np.array_equal(label(mask, fill_holes=fill), expected)


@given(label_images, st.integers(1, 4))
def test_pieces_equal_scikit_images(labels, min_area):
    pieces = ski.measure.label(labels, connectivity=1)
    pieces[np.bincount(pieces.ravel())[pieces] < min_area] = 0
    assert np.array_equal(label_pieces(labels, min_area), ski.measure.label(pieces, connectivity=1))


@given(label_images)
def test_boxes_equal_scipys(labels):
    found = enumerate(ndi.find_objects(labels), 1)
    assert object_boxes(labels) == {i: box for i, box in found if box}


def test_only_a_hole_within_one_object_is_filled():
    labels = np.array([[1, 1, 1, 2, 2, 2], [1, 0, 1, 2, 0, 2], [1, 1, 1, 2, 3, 2]])
    assert fill_own_holes(labels)[1].tolist() == [1, 1, 1, 2, 0, 2]


def test_ninety_thousand_dots_keep_their_ids():
    dots = np.zeros((600, 600), bool)
    dots[::2, ::2] = True
    assert label(dots).max() == 90_000


@pytest.mark.parametrize("radius", [0.5, 1, 2.3, 4])
@given(label_images)
def test_outlines_move_by_euclidean_distance(radius, labels):
    ids = np.unique(labels[labels > 0])
    shrunk, grown = move_outlines(labels, -radius), move_outlines(labels, radius)
    to_any = ndi.distance_transform_edt(labels == 0) if ids.size else np.full(labels.shape, np.inf)
    assert np.array_equal(grown > 0, to_any <= radius)
    for i in ids:
        own = labels == i
        assert np.array_equal(shrunk == i, own.all() | (ndi.distance_transform_edt(own) > radius))
        assert np.allclose(ndi.distance_transform_edt(~own)[grown == i], to_any[grown == i])
