import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage as ndi
from scipy.sparse import csgraph

import cellgauge as cg
from cellgauge.methods.splitters.geodesic_path import geodesic_path

points = st.tuples(st.integers(0, 11), st.integers(0, 11))


@given(points, points)
def test_the_path_on_a_flat_image_is_straight(start, end):
    path = geodesic_path(np.full((12, 12), 7), start, end)
    down, right = np.subtract(end, start)
    assert (tuple(path[0]), tuple(path[-1])) == (start, end)
    assert len(path) == max(abs(down), abs(right)) + 1
    assert np.abs((path - start) @ (right, -down)).max() <= 0.5 * np.hypot(down, right)


@given(st.integers(0, 1000), points, points)
def test_the_path_is_the_shortest_under_the_published_metric(seed, start, end):
    pixels = np.random.default_rng(seed).random((12, 12))
    scaled = (pixels - pixels.min()) / np.ptp(pixels)
    grid = np.indices(pixels.shape).reshape(2, -1).T
    channels = scaled.ravel(), ndi.uniform_filter(scaled, 3, mode="nearest").ravel()
    surface = np.column_stack([grid / np.sqrt(50), *channels])
    costs = np.linalg.norm(surface[:, None] - surface, axis=2)
    costs[np.abs(grid[:, None] - grid).max(2) > 1] = 0

    path = geodesic_path(pixels, start, end, extent=50, darkness=0) @ (12, 1)

    shortest = csgraph.dijkstra(costs, indices=path[0])[path[-1]]
    assert costs[path[:-1], path[1:]].sum() == pytest.approx(shortest, rel=2e-3)


def test_the_path_keeps_inside_where_it_can_and_arrives_where_it_cannot():
    inside = np.ones((12, 12), bool)
    inside[:9, 6] = False
    assert inside[tuple(geodesic_path(np.zeros((12, 12)), (2, 2), (2, 10), inside).T)].all()
    inside[:, 6] = False
    assert geodesic_path(np.zeros((12, 12)), (2, 2), (2, 10), inside)[-1].tolist() == [2, 10]


def test_a_cut_follows_a_curved_dark_seam():
    rows, columns = np.indices((100, 140))
    mask = (np.hypot(rows - 50, columns - 48) <= 30) | (np.hypot(rows - 50, columns - 92) <= 30)
    beyond_seam = columns - 70 - 7 * (1 - ((rows - 50) / 20) ** 2).clip(0)
    image = 100 + mask * (2000 - 1200 * np.exp(-((beyond_seam / 1.5) ** 2)))

    cells = cg.split(mask, image, "geodesic", diameter=60)

    assert np.all(cells[mask & (beyond_seam < -1.5)] == cells[50, 40])
    assert np.all(cells[mask & (beyond_seam > 1.5)] == cells[50, 100])
    assert cells[50, 40] != cells[50, 100]


def test_a_shallow_waist_is_cut_only_where_a_seam_shows():
    rows, columns = np.indices((100, 140))
    mask = (np.hypot(rows - 50, columns - 56) <= 30) | (np.hypot(rows - 50, columns - 84) <= 30)
    plain = 100 + mask * (2000 + 200 * np.sin(rows / 3))
    seamed = plain - 1400 * mask * np.exp(-(((columns - 70) / 2) ** 2))
    assert cg.split(mask, plain, "geodesic", diameter=60).max() == 1
    assert cg.split(mask, seamed, "geodesic", diameter=60).max() == 2
