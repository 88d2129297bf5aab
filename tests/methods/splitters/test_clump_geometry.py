"""Contours, pockets, bottlenecks and symmetry against their definitions."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import ndimage as ndi
from scipy.spatial import ConvexHull

from cellgauge.methods.splitters.bottlenecks import bottlenecks
from cellgauge.methods.splitters.clumps import make_clump
from cellgauge.methods.splitters.contours import running_totals, stays_inside
from cellgauge.methods.splitters.cutting import whole_piece
from cellgauge.methods.splitters.geodesic import GeodesicSettings, is_clump
from cellgauge.methods.splitters.pockets import on_hull
from cellgauge.methods.splitters.symmetry import centroid, symmetry_centre

ROWS, COLUMNS = np.indices((70, 70))
seeds = st.integers(0, 10_000)


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) <= radius


def piece_of(mask, diameter=24.0):
    return whole_piece(make_clump(mask, mask.astype(np.float32), diameter), 1.0)


def blob(seed, grain):
    field = ndi.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 40)), grain)
    objects = ndi.label(field > np.median(field))[0]
    return piece_of(objects == np.bincount(objects[objects > 0]).argmax(), 40.0)


@given(seeds, st.sampled_from([0.7, 2.5]))
def test_a_contour_is_a_closed_walk_over_the_boundary_pixels(seed, grain):
    piece = blob(seed, grain)
    boundary = piece.clump.mask & ~ndi.binary_erosion(piece.clump.mask)
    walked = np.zeros_like(boundary)
    walked[tuple(piece.contour.T)] = True
    assert np.array_equal(walked, boundary)
    assert np.array_equal(piece.contour[0], piece.contour[-1])
    assert np.all(np.abs(np.diff(piece.contour, axis=0)).max(1) == 1)


@given(seeds)
@example(931)
def test_the_hull_equals_qhulls(seed):
    contour = blob(seed, 2.5).contour
    area = running_totals(contour[on_hull(contour)])[1][-1]
    assert area == pytest.approx(ConvexHull(contour).volume)


def test_two_discs_have_two_pockets_of_the_depth_that_geometry_gives():
    piece = piece_of(disc(35, 25, 12.4) | disc(35, 45, 12.4))
    assert piece.depths == pytest.approx([12.4 - np.sqrt(12.4**2 - 100)] * 2, abs=1)
    _, first, second = bottlenecks(piece, 0.5)[0]
    assert piece.contour[[first, second], 1].tolist() == [35, 35]
    assert piece.smaller_part(first, second) == pytest.approx(piece.area / 2)


@given(seeds)
def test_the_best_bottleneck_is_no_worse_than_any_pair_of_pocket_points(seed):
    piece = blob(seed, 3.0)
    inner = [range(first + 1, last) for first, _, last in piece.pockets]
    best = 0.5
    for a, b in ((a, b) for i, p in enumerate(inner) for q in inner[:i] for a in p for b in q):
        along = piece.lengths[a] - piece.lengths[b]
        cost = np.hypot(*(piece.contour[a] - piece.contour[b])) / min(
            along, piece.lengths[-1] - along
        )
        if cost < best and stays_inside(piece.uncut, piece.contour, a, b):
            best = cost
    assert min([cost for cost, *_ in bottlenecks(piece, 0.5)], default=0.5) <= best + 1e-9


def test_a_disc_is_symmetric_about_its_centroid_and_so_no_clump():
    piece = piece_of(disc(30, 41, 12))
    assert centroid(piece.contour, piece.swept) == pytest.approx((30, 41))
    assert symmetry_centre(piece.contour, 24) == pytest.approx((30, 41), abs=1.2)
    assert not is_clump(piece, GeodesicSettings())


def test_symmetry_finds_a_clump_that_solidity_misses():
    piece = piece_of(disc(35, 30, 12) | disc(35, 42, 12))
    assert not is_clump(piece, GeodesicSettings(offset=10))
    assert is_clump(piece, GeodesicSettings())
