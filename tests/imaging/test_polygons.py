import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage as ndi
from skimage.measure import points_in_poly

from cellgauge.imaging.polygons import fill_rings, trace_polygons


def painted(rings, shape):
    top, left, inside = fill_rings(rings, shape)
    mask = np.zeros(shape, bool)
    mask[top : top + inside.shape[0], left : left + inside.shape[1]] = inside
    return mask


@given(
    arrays(
        np.int32,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.integers(0, 2),
        fill=st.nothing(),
    )
)
def test_each_piece_is_one_valid_polygon_with_its_holes(labels):
    cells = trace_polygons(labels)
    assert list(cells) == np.unique(labels[labels > 0]).tolist()
    for cell, polygons in cells.items():
        pieces, count = ndi.label(labels == cell)
        assert len(polygons) == count
        for number, polygon in enumerate(polygons, 1):
            assert np.array_equal(painted(polygon, labels.shape), pieces == number)
            shell = painted(polygon[:1], labels.shape)
            assert np.array_equal(shell, ndi.binary_fill_holes(pieces == number))
            assert all(len(np.unique(ring, axis=0)) == len(ring) for ring in polygon)


@given(st.integers(0, 1000))
def test_filling_takes_the_pixels_whose_centres_are_inside(seed):
    ring = np.random.default_rng(seed).uniform(-5, 25, (7, 2))
    centres = np.argwhere(np.ones((20, 17))) + 0.5
    assert np.array_equal(painted([ring], (20, 17)).ravel(), points_in_poly(centres, ring))
