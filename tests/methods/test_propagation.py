import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from cellgauge.methods.cell_bodies.propagation import propagate


@given(st.integers(0, 10_000), st.sampled_from([1, 3]))
def test_each_pixel_goes_to_the_seed_that_scipy_finds_nearest(seed, planes):
    random = np.random.default_rng(seed)
    cost = random.integers(1, 256, (planes, 9, 11), np.uint8)
    starts = random.choice(cost.size, 4, replace=False)
    seeds = np.zeros(cost.shape, np.int32)
    seeds.flat[starts] = 1, 2, 3, 4
    cells = propagate(seeds, cost, np.ones(cost.shape), np.zeros(5), np.full(5, 1000), 2)

    places = np.argwhere(cost)
    dz, dy, dx = np.abs(places[:, None] - places).T
    lengths = np.select(
        [(dz == 1) & (dy + dx == 0), dz > 0, dy + dx == 1, (dy == 1) & (dx == 1)], [10, 0, 5, 7]
    )
    distances = dijkstra(coo_array(lengths * cost.ravel()), indices=starts)
    assert np.array_equal(distances[cells.ravel() - 1, np.arange(cost.size)], distances.min(axis=0))


def test_each_seed_stops_at_its_own_level_and_reach():
    seeds = np.zeros((1, 1, 20), np.int32)
    seeds[..., [0, 19]] = 1, 2
    signal = np.linspace(19, 0, 20).reshape(seeds.shape)
    levels, reaches = np.array([0, 15.5, -np.inf]), np.array([0, 100, 5])
    cells = propagate(seeds, np.ones(seeds.shape, np.uint8), signal, levels, reaches, 1)
    assert cells.ravel().tolist() == [1] * 4 + [0] * 10 + [2] * 6
