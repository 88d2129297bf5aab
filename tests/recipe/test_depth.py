import numpy as np
import pytest
import skimage as ski
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.imaging.basins import peak_basins
from cellgauge.imaging.components import label_pieces
from cellgauge.recipe import depth, tiles
from cellgauge.simulation.stacks import simulate_stack
from tests.fields import discs, photograph, same_partition

# Two balls on top of each other, two side by side, and one alone.
CENTRES = [(18, 20, 20), (39, 20, 20), (30, 60, 25), (32, 60, 46), (28, 22, 62)]
BALLS = discs((64, 84, 84), CENTRES, 12)


@pytest.mark.parametrize("step", [1, 2, 4])
@pytest.mark.parametrize("method", ["auto", "otsu"])
def test_touching_balls_part_at_any_z_step(method, step):
    labels = cg.segment(photograph(BALLS)[::step], method, spacing=(step, 1, 1))
    assert cg.evaluate(labels, BALLS[::step]).summary.f1 == 1
    assert not labels[0].any()


def test_large_cells_are_joined_on_a_coarser_grid():
    truth = BALLS[::3].repeat(3, axis=1).repeat(3, axis=2)[:, :-1, :-2]
    labels = cg.segment(photograph(truth), "otsu", spacing=(9, 1, 1))
    assert cg.evaluate(labels, truth).summary.seg > 0.85


def test_dim_nuclei_are_found_beside_bright_ones():
    centres = [(24, 25 + 50 * (k // 5), 25 + 50 * (k % 5)) for k in range(20)]
    truth = discs((48, 200, 250), centres, 10)[::3]
    levels = np.array([0] + [250 if k % 3 == 0 else 1000 for k in range(20)], float)
    stack = np.random.default_rng(0).normal(
        300 + ndi.gaussian_filter(levels[truth], (0.5, 1, 1)), 10
    )
    assert cg.evaluate(cg.segment(stack, spacing=(3, 1, 1)), truth).summary.f1 == 1


def test_copies_of_a_plane_keep_the_methods_own_cells():
    image, _ = cg.simulate(shape=(256, 256), clustering=0.9, seed=2)
    options = {"method": "watershed", "split": "none", "diameter": 30, "min_area": 1}
    labels = cg.segment(np.stack([image] * 4), axes="ZYX", **options)
    assert labels.max() == label_pieces(labels[0]).max() > ndi.label(labels[0])[1]
    assert (labels == labels[0]).all()
    assert cg.evaluate(labels[0], cg.segment(image, **options)).summary.f1 > 0.95


@pytest.mark.parametrize("widefield", [0, 0.3])
def test_volumes_are_true_under_a_real_point_spread_function(widefield):
    stack, truth = simulate_stack(widefield=widefield, seed=5)
    result = cg.evaluate(cg.segment(stack, spacing=(3, 1, 1)), truth)
    assert result.summary.f1 > 0.9
    assert abs(result.cells["area_bias"].median()) < 0.15


@pytest.mark.parametrize("step", [1.5, 3, 5])
def test_a_missing_z_step_is_estimated_and_said_to_be(step):
    stack, _ = simulate_stack((round(70 / step), 128, 128), z_step=step, count=15)
    found = cg.Recipe.create().apply(stack, axes="ZYX")
    assert found.anisotropy == pytest.approx(step, rel=0.25)
    assert found.spacing is None
    assert "estimated" in found.notes[-1]
    given = cg.Recipe.create().apply(stack, spacing=(2 * step, 2, 2))
    assert (given.anisotropy, given.anisotropy_is_estimated) == (step, False)


def test_blocks_and_labels_on_disk_give_the_cells_of_the_whole(monkeypatch):
    stack, _ = simulate_stack((14, 240, 240), count=50, seed=3)
    whole = cg.segment(stack, "otsu", spacing=(3, 1, 1))
    monkeypatch.setattr(depth, "_BLOCK_VOXELS", 14 * 100**2)
    monkeypatch.setattr(tiles, "_MAX_LABELS_IN_MEMORY", 1000)
    in_blocks = cg.segment(stack, "otsu", spacing=(3, 1, 1))
    assert isinstance(in_blocks.base, np.memmap)
    assert cg.evaluate(in_blocks, whole).summary.f1 > 0.97


def test_a_region_of_a_stack_has_the_cells_of_the_whole():
    stack, _ = simulate_stack((12, 120, 400), count=40, seed=4)
    recipe, region = cg.Recipe.create(), np.s_[20:100, 300:390]
    part = recipe.run(stack, spacing=(3, 1, 1), region=region)
    whole = recipe.run(stack, spacing=(3, 1, 1))
    assert cg.evaluate(part, whole[:, *region]).summary.f1 > 0.9


def test_without_a_splitter_a_threshold_gives_connected_objects():
    labels = cg.segment(BALLS > 0, "otsu", "none", axes="ZYX", min_area=1)
    assert same_partition(labels, ndi.label(BALLS)[0])


def test_splitting_a_volume_keeps_its_foreground():
    labels = cg.split(BALLS > 0, photograph(BALLS), spacing=(1, 1, 1))
    assert np.array_equal(labels > 0, BALLS > 0)
    assert cg.evaluate(labels, BALLS).summary.f1 == 1


@pytest.mark.parametrize("seed", range(5))
def test_there_is_a_basin_for_each_prominent_peak(seed):
    relief = np.exp(ndi.gaussian_filter(np.random.default_rng(seed).normal(size=(9, 20, 20)), 1))
    basins = peak_basins(relief.astype(np.float32), np.ones(relief.shape, bool), 0.9)
    peaks = ski.morphology.h_maxima(np.log(relief), -np.log(0.9)) > 0
    assert sorted(basins[peaks]) == list(range(1, basins.max() + 1))
