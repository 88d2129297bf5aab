from dataclasses import replace

import numpy as np
import pytest
import skimage as ski
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.imaging.basins import peak_basins
from cellgauge.methods.registry import METHODS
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


def test_a_cell_stays_whole_across_planes_that_a_method_missed(monkeypatch):
    def blind_when_bright(plane, settings, model):
        return (plane.pixels > 0.3) & (plane.pixels.max() < 0.9)

    monkeypatch.setitem(METHODS, "auto", replace(METHODS["auto"], run=blind_when_bright))
    ball = discs((32, 48, 48), [(16, 24, 24)], 12)
    image = ball * (1 - 0.04 * np.abs(np.arange(32) - 16))[:, None, None]
    labels = cg.segment(image, spacing=(1, 1, 1), diameter=24)
    assert cg.evaluate(labels, ball).summary.seg > 0.9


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
