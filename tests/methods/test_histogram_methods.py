from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans

import cellgauge as cg
from cellgauge.methods.thresholds.clustering import exact_clusters, lloyd_clusters
from cellgauge.methods.thresholds.rules import RULES

#: Written by scripts/record_imagej_thresholds.py.
IMAGEJ = np.loadtxt(Path(__file__).with_name("imagej_thresholds.txt"), dtype=np.int64)
IMAGEJ_COLUMNS = ["otsu", "isodata", "max_entropy"]


def foreground(image, method, **settings):
    return cg.segment(image, method, "none", min_area=0, fill_holes=False, **settings) > 0


def skewed_image(seed, dtype=np.uint16, scale=400):
    values = np.random.default_rng(seed).gamma(1.5, scale, (60, 70))
    return np.minimum(values, np.iinfo(dtype).max).astype(dtype)


@pytest.mark.parametrize("name", IMAGEJ_COLUMNS)
def test_rules_equal_imagej(name):
    ours = [RULES[name](row[3:]) for row in IMAGEJ]
    assert ours == IMAGEJ[:, IMAGEJ_COLUMNS.index(name)].tolist()


@pytest.mark.parametrize("name", IMAGEJ_COLUMNS)
def test_a_full_range_8_bit_image_is_cut_where_imagej_cuts_it(name):
    rows = [row for row in IMAGEJ if row[3] and row[-1] > 50 and row[3:].sum() == 5000]
    assert rows
    for row in rows:
        image = np.repeat(np.arange(256, dtype=np.uint8), row[3:]).reshape(50, 100)
        assert np.array_equal(foreground(image, name), image > row[IMAGEJ_COLUMNS.index(name)])


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_threshold_keeps_what_is_strictly_above_the_level(dtype, log):
    image = 7 + skewed_image(0, dtype, np.iinfo(dtype).max / 16) // 2
    for level in np.quantile(image, np.linspace(0, 1, 25), method="nearest"):
        assert np.array_equal(foreground(image, "threshold", level=level, log=log), image > level)


def test_threshold_takes_levels_beyond_the_image_and_defaults_to_the_mean():
    image = 100 + skewed_image(1)
    assert foreground(image, "threshold", level=0).all()
    assert not foreground(image, "threshold", level=1e9).any()
    assert np.array_equal(foreground(image, "threshold"), image > image.mean())


def best_cluster_ends(values, weights, k):
    """Find the least sum of squares by trying every start for the last cluster."""
    mass, first, second = (np.r_[0, np.cumsum(weights * values**power)] for power in range(3))
    starts, ends = np.triu_indices(len(mass), 1)
    cost = np.full((len(mass), len(mass)), np.inf)
    cost[starts, ends] = second[ends] - second[starts]
    cost[starts, ends] -= (first[ends] - first[starts]) ** 2 / (mass[ends] - mass[starts])
    least, choices = cost[0], []
    for _ in range(k - 1):
        totals = least[:, None] + cost
        least = totals.min(axis=0)
        choices.append(totals.argmin(axis=0))
    found = [len(values)]
    for choice in reversed(choices):
        found.insert(0, int(choice[found[0]]))
    return found


@pytest.mark.parametrize("k", [2, 3, 4, 5, 9])
def test_exact_clusters_have_the_least_sum_of_squares(k):
    rng = np.random.default_rng(k)
    for count in [k, k + 1, *rng.integers(k, 700, 25)]:
        values, weights = np.sort(rng.lognormal(0, 1, count)), rng.uniform(1, 500, count)
        assert exact_clusters(values, weights, k).tolist() == best_cluster_ends(values, weights, k)


@pytest.mark.parametrize("k", [2, 3, 4, 5])
def test_kmeans_keeps_all_but_the_lowest_cluster_of_a_16_bit_image(k):
    image = skewed_image(k)
    values, counts = np.unique(image, return_counts=True)
    lowest_kept = values[best_cluster_ends(values.astype(float), counts, k)[0]]
    assert np.array_equal(foreground(image, "kmeans", k=k), image >= lowest_kept)


@pytest.mark.parametrize("seed", range(5))
def test_lloyd_equals_scikit_learn_from_the_same_start(seed):
    values = np.arange(200.0)
    weights = np.random.default_rng(1).uniform(1, 50, 200) * np.exp(-values / 40)
    start = np.sort(np.random.default_rng(seed).uniform(0, 199, 3))
    fitted = KMeans(3, init=start[:, None], tol=0).fit(values[:, None], sample_weight=weights)
    expected = np.cumsum(np.bincount(fitted.labels_))
    assert lloyd_clusters(values, weights, 3, seed).tolist() == expected.tolist()


@pytest.mark.parametrize("solver", ["exact", "lloyd"])
@pytest.mark.parametrize("k", [3, 4, 5])
def test_spare_clusters_do_not_cut_a_lone_background_level(k, solver):
    levels = np.full((64, 64), 100)
    levels[5:25, 5:25], levels[35:60, 35:60] = 20_000, 60_000
    image = np.random.default_rng(0).normal(levels, 20).astype(np.uint16)
    assert np.array_equal(foreground(image, "kmeans", k=k, solver=solver), levels > 100)
