"""What must hold for every splitter in the registry."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks.datasets import load
from cellgauge.core.progress import monitored
from cellgauge.core.settings import specs
from cellgauge.imaging.components import label, label_pieces
from cellgauge.imaging.plane import Plane
from cellgauge.methods.registry import SPLITTERS

every_splitter = pytest.mark.parametrize("name", [name for name in SPLITTERS if name != "none"])
ROWS, COLUMNS = np.indices((96, 96))


def discs(*centres, radius=12):
    return np.any([np.hypot(ROWS - r, COLUMNS - c) <= radius for r, c in centres], axis=0)


def ellipse(row, column, angle=0.0, half_axes=(20, 8)):
    along = (COLUMNS - column) * np.cos(angle) + (ROWS - row) * np.sin(angle)
    across = (ROWS - row) * np.cos(angle) - (COLUMNS - column) * np.sin(angle)
    return np.hypot(along / half_axes[0], across / half_axes[1]) <= 1


def split(mask, name, **settings):
    cells = cg.split(mask, np.where(mask, 3000, 100).astype(np.uint16), name, **settings)
    assert np.array_equal(cells > 0, mask)
    return cells


def count(cells):
    return len(np.unique(cells[cells > 0]))


@every_splitter
@pytest.mark.parametrize("angle", np.radians([0, 20, 45, 90, 125]))
@pytest.mark.parametrize("centre", [(48, 48), (4, 48), (48, 90)])
def test_an_ellipse_is_one_cell(name, centre, angle):
    assert count(split(ellipse(*centre, angle), name)) == 1


@every_splitter
@pytest.mark.parametrize(
    "centres",
    [
        [(48, 38), (48, 58)],
        [(38, 48), (58, 48)],
        [(40, 40), (52, 56)],
        [(41, 41), (55, 55)],
        [(11, 38), (11, 58)],
        [(5, 38), (5, 58)],
        [(0, 38), (0, 58)],
        [(38, 95), (58, 95)],
        [(48, 6), (48, 26)],
        [(8, 8), (8, 28)],
    ],
    ids=str,
)
def test_two_discs_are_two_cells_at_the_border_too(name, centres):
    cells = split(discs(*centres), name)
    assert count(cells) == 2
    for centre, other in (centres, centres[::-1]):
        alone = discs(centre) & ~discs(other)
        assert np.mean(cells[alone] == cells[centre]) > 0.97


@every_splitter
@pytest.mark.parametrize(
    "centres",
    [
        [(48, 28), (48, 48), (48, 68)],
        [(38, 37), (38, 59), (57, 48)],
        [(38, 38), (38, 59), (59, 38), (59, 59)],
        [
            (48 + round(22 * np.sin(a)), 48 + round(22 * np.cos(a)))
            for a in np.arange(6) * np.pi / 3
        ],
    ],
    ids=["chain", "triangle", "square", "ring with a gap"],
)
def test_clusters_of_discs_come_apart(name, centres):
    cells = split(discs(*centres), name, diameter=24)
    assert count(cells) == len({cells[centre] for centre in centres}) == len(centres)


@every_splitter
@pytest.mark.parametrize("angle", np.radians([0, 15, 30, 45, 70]))
def test_blurred_noisy_discs_beside_an_ellipse_are_three_cells(name, angle):
    offset = 10 * np.array([np.sin(angle), np.cos(angle)])
    mask = discs(30 + offset, 30 - offset) | ellipse(76, 64)
    noise = np.random.default_rng(0).normal(0, 30, mask.shape)
    image = ndi.gaussian_filter(100 + 2900.0 * mask, 1) + noise
    assert count(cg.segment(image, "otsu", name)) == 3


@every_splitter
def test_a_nucleolus_does_not_cause_a_cut(name):
    mask = discs((48, 48), radius=16) & ~discs((46, 45), radius=4)
    assert count(split(mask, name, diameter=32)) == 1


@every_splitter
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 2), (30, 30)])
@pytest.mark.parametrize("value", [False, True])
def test_empty_and_full_masks_stay_as_they_are(name, shape, value):
    assert count(split(np.full(shape, value), name)) == value


@every_splitter
@given(
    seed=st.integers(0, 10_000),
    grain=st.sampled_from([0.0, 0.8, 2.0, 4.0]),
    cover=st.floats(0.2, 0.8),
    diameter=st.sampled_from([3.0, 8.0, 20.0]),
)
def test_splitting_only_relabels(name, seed, grain, cover, diameter):
    rng = np.random.default_rng(seed)
    field = ndi.gaussian_filter(rng.random(rng.integers(8, 64, 2), np.float32), grain)
    halves = 1 + (np.indices(field.shape)[1] > field.shape[1] // 2)
    objects = label_pieces(halves * (field < np.quantile(field, cover)))
    before = objects.copy()
    recipe = cg.Recipe.create(split=name)

    cells = recipe.split_objects(objects, Plane(field, diameter))

    assert np.array_equal(objects, before)
    assert cells.dtype == np.int32
    assert np.array_equal(cells > 0, objects > 0)
    pairs = np.unique(np.stack([cells.ravel(), objects.ravel()]), axis=1)
    assert pairs.shape[1] == len(np.unique(cells)), "a cell spans two objects"
    assert label_pieces(cells).max() == count(cells), "a cell is in pieces"
    assert np.array_equal(cells, recipe.split_objects(objects, Plane(field, diameter)))


@every_splitter
def test_simulated_clumps_are_mostly_cured(name):
    image, truth = cg.simulate(shape=(384, 384), clustering=0.5, seed=4)
    before = cg.evaluate(label(truth > 0), truth).summary
    after = cg.evaluate(cg.split(truth > 0, image, name), truth).summary
    assert before.merged >= 5
    assert after.f1 > max(before.f1, 0.85)


@every_splitter
def test_splitting_can_be_cancelled(name):
    mask, recipe = discs((48, 38), (48, 58)), cg.Recipe.create(split=name)
    asked = iter([False])
    with pytest.raises(cg.Cancelled), monitored(None, lambda: next(asked, True)):
        recipe.split_objects(label(mask), Plane(mask.astype(np.float32), 24))


@every_splitter
def test_tuning_includes_the_default_and_changes_the_result(name):
    image, truth = cg.simulate(shape=(384, 384), clustering=0.6, overlap=0.25, lobed=0.5, seed=2)
    tuned = [spec for spec in specs(SPLITTERS[name].settings) if spec.tune]
    assert all(spec.default in spec.tune for spec in tuned)
    first = tuned[0]
    ends = [cg.split(truth > 0, image, name, **{first.name: first.tune[i]}) for i in (0, -1)]
    assert count(ends[0]) != count(ends[1])


@every_splitter
def test_real_merges_are_cured_with_few_false_cuts(name, data_folder):
    merged = left = false_cuts = 0
    for _, image, reference in load("bbbc039", every=5):
        summary = cg.evaluate(cg.split(reference > 0, image, name), reference).summary
        merged += cg.evaluate(label(reference > 0), reference).summary.merged
        left, false_cuts = left + summary.merged, false_cuts + summary.split
    assert merged - left >= 0.4 * merged
    assert false_cuts < merged - left
