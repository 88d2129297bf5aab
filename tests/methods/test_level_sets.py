"""The solvers and the region models, against direct sums and other libraries."""

from dataclasses import replace

import numpy as np
import pytest
import skimage as ski
from scipy import ndimage as ndi
from scipy.optimize import minimize_scalar
from scipy.stats import norm

import cellgauge as cg
from cellgauge.methods.level_sets import initial_contour, regions, solver
from cellgauge.methods.level_sets.convex import Relaxation
from cellgauge.methods.level_sets.drlse import edge_indicator, edge_step
from cellgauge.methods.level_sets.llbwip import LocalGaussians
from cellgauge.methods.level_sets.patches import patch_moments
from cellgauge.methods.tile_statistics import unshared
from tests.fields import NINE, discs, photograph

LEVEL_SETS = ["llbwip", "chan_vese", "bls", "lsbr", "rsfe", "drlse", "two_step", "three_step"]
DISC = discs((48, 52), [(24, 25)], 14) > 0
NOISY = np.random.default_rng(0).normal(DISC, np.where(DISC, 0.25, 0.1)).astype(np.float32)
INNER = np.s_[3:-3, 3:-3]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def divergence(field):
    return np.gradient(field[0], axis=0) + np.gradient(field[1], axis=1)


def one_step(step, phi, *terms):
    normals = np.array(np.gradient(phi))
    normals /= np.hypot(*normals)
    moved = np.zeros_like(phi)
    step(phi, *normals, moved, *terms)
    return moved, normals


def wavy(height):
    phi = ndi.gaussian_filter(np.random.default_rng(1).normal(size=DISC.shape), 1.5)
    return (height * phi / abs(phi).max()).astype(np.float32)


@pytest.mark.parametrize("side", [3, 5])
@pytest.mark.parametrize("grey_levels", [1, 20, 255])
def test_patch_moments_equal_direct_sums(side, grey_levels):
    padded = np.pad(NOISY.astype(float), side // 2, mode="edge")
    patches = ski.util.view_as_windows(padded, side).reshape(*NOISY.shape, -1)
    differences = grey_levels * (patches[..., None] - patches[..., None, :])
    deviations = np.sqrt((differences**2).sum(-1) / (side**2 - 1))
    weights = np.exp(-(deviations - deviations.mean(-1, keepdims=True)))
    expected = [np.average(patches**power, -1, weights) for power in (1, 2)]
    np.testing.assert_allclose(patch_moments(NOISY, side, grey_levels), expected, atol=1e-4)


def test_a_region_step_is_the_gradient_flow():
    phi, force = wavy(1.5), NOISY - np.float32(0.5)
    moved, normals = one_step(solver.region_step, phi, force[1:-1, 1:-1].copy(), np.float32(0.7))
    curvature, dirac = divergence(normals), 1 / (np.pi * (1 + phi**2))
    expected = phi + 2 * dirac * (force + 0.7 * curvature) + 0.2 * (ndi.laplace(phi) - curvature)
    np.testing.assert_allclose(moved[INNER], expected[INNER], atol=1e-5)


def test_an_edge_step_is_the_drlse_flow():
    phi, indicator = wavy(8), edge_indicator(3 * NOISY[1:-1, 1:-1])
    flux = np.zeros((2, *phi.shape), np.float32)
    moved, normals = one_step(edge_step, phi, indicator, *flux, np.float32(1.5))
    gradient = np.array(np.gradient(phi))
    slope = np.hypot(*gradient)
    rate = np.where(slope <= 1, np.sinc(2 * slope), 1 - 1 / slope)
    dirac = np.where(abs(phi) <= 1.5, (1 + np.cos(np.pi * phi / 1.5)) / 3, 0)
    length = (np.gradient(indicator) * normals).sum(0) + indicator * divergence(normals)
    spread = divergence((rate - 1) * gradient) + ndi.laplace(phi)
    expected = phi + 0.2 * spread + dirac * (5 * length - 1.5 * indicator)
    assert slope.min() < 0.5 < 1 < slope.max()
    np.testing.assert_allclose(moved[INNER], expected[INNER], atol=1e-4)


def test_a_contour_grows_to_the_disc_that_its_force_favours():
    contour = solver.LevelSet(discs(DISC.shape, [(20, 22)], 4) > 0)
    for _ in range(10):
        contour.advance(solver.region_step, np.float32(8 * DISC - 4), np.float32(0.5))
    assert np.count_nonzero((contour.phi > 0) != DISC) <= 4  # The length term takes its four tips.


def test_the_gaussian_force_is_the_log_likelihood_ratio():
    cell, background = (
        norm(part.mean(), np.hypot(part.std(), regions.MIN_DEVIATION))
        for part in (NOISY[DISC], NOISY[~DISC])
    )
    raised = np.maximum(NOISY, background.mean())
    np.testing.assert_allclose(
        regions.global_gaussian_force(NOISY, DISC, unshared),
        cell.logpdf(raised) - background.logpdf(raised),
        atol=2e-3,
    )


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_the_prior_maximises_the_likelihood(share):
    rng = np.random.default_rng(0)
    values = rng.normal(rng.random((60, 60)) < share, 0.4)
    cell, background = norm(1, 0.4).pdf(values), norm(0, 0.4).pdf(values)
    best = minimize_scalar(lambda p: -np.log(p * cell + (1 - p) * background).sum(), bounds=(0, 1))
    assert regions.cell_prior(np.log(cell / background)) == pytest.approx(best.x, abs=1e-3)


@pytest.mark.parametrize(("sigma", "tolerance"), [(2, 1e-3), (6, 0.1)])
def test_the_local_mean_force_equals_li_s_convolutions(sigma, tolerance):
    def window(values):
        return ndi.gaussian_filter(values.astype(float), sigma, mode="nearest", truncate=3)

    costs = []
    for member in (DISC, ~DISC):
        overall = window(member * NOISY).sum() / window(member).sum()
        fit = (window(member * NOISY) + 0.02 * overall) / (window(member) + 0.02)
        costs.append(NOISY**2 - 2 * NOISY * window(fit) + window(fit**2))
    force = regions.local_mean_force(regions.LocalWindow(NOISY, NOISY**2, sigma), DISC, unshared)
    np.testing.assert_allclose(force / regions.SQUARED_COST, costs[1] - costs[0], atol=tolerance)


def test_llbwip_recovers_a_bias_field_and_each_region_s_variance():
    inside = np.tile(NINE > 0, (1, 2))
    bias = np.linspace(0.6, 1.4, inside.shape[1])
    noise = np.random.default_rng(0).normal(0, np.where(inside, 0.15, 0.05))
    values = (bias * np.where(inside, 1.2, 0.4) + noise).astype(np.float32)
    window = regions.LocalWindow(values, values**2, 9)
    model = LocalGaussians(window, 0.005, unshared)
    for _ in range(10):
        means = model.refit(*window.moments(inside))
    expected = np.outer([1.2, 0.4], bias[window.block // 2 :: window.block][3:48])
    np.testing.assert_allclose(means.mean(axis=1)[:, 3:48], expected, rtol=0.03)
    np.testing.assert_allclose(np.median(model.variances, (1, 2)) ** 0.5, [0.15, 0.05], rtol=0.1)


@pytest.mark.parametrize("start", [np.zeros_like(DISC), np.ones_like(DISC), ~DISC])
def test_the_convex_solver_finds_chambolle_s_minimum_from_any_start(start):
    force = np.random.default_rng(0).normal(DISC - 0.5, 0.8).astype(np.float32)
    expected = ski.restoration.denoise_tv_chambolle(force, 0.6, eps=1e-9, max_num_iter=3000) > 0
    relaxation = Relaxation(start)
    relaxation.solve(force, 0.6, sweeps=300)
    assert np.count_nonzero((relaxation.membership > 0.5) != expected) < 10
    assert np.count_nonzero((force > 0) != expected) > 300


def test_balanced_chan_vese_agrees_with_scikit_image():
    image = photograph(NINE, background=2000, noise=200)
    expected = ski.segmentation.chan_vese(image, mu=0.05, init_level_set=2.0 * (NINE > 0) - 1)
    assert overlap(cg.segment(image, "chan_vese", "none", balance=1) > 0, expected) > 0.97


@pytest.mark.parametrize("method", ["llbwip", "rsfe", "two_step", "drlse", "canny"])
def test_local_methods_find_the_cells_that_uneven_light_hides_from_otsu(method):
    light = np.linspace(0.4, 1.6, NINE.shape[1]) * (1500 + 1000 * (NINE > 0))
    image = np.random.default_rng(0).normal(light, 20)
    assert overlap(cg.segment(image, "otsu", "none", diameter=24) > 0, NINE > 0) < 0.5
    assert overlap(cg.segment(image, method, "none", diameter=24) > 0, NINE > 0) > 0.9


@pytest.mark.parametrize("method", LEVEL_SETS)
@pytest.mark.parametrize("light", [0, 0.5])
def test_each_method_corrects_a_first_contour_that_is_too_wide(method, light, monkeypatch):
    wide, find_start = ski.segmentation.expand_labels(NINE, 3) > 0, initial_contour.find_start
    monkeypatch.setattr(
        initial_contour, "find_start", lambda *given: replace(find_start(*given), inside=wide)
    )
    image = photograph(NINE, background=1000) * np.linspace(1 - light, 1 + light, NINE.shape[1])
    assert overlap(wide, NINE > 0) < 0.67
    assert overlap(cg.segment(image, method, "none", diameter=24) > 0, NINE > 0) > 0.78


def test_a_sheet_of_cells_is_not_taken_for_background():
    cells = np.pad(NINE > 0, ((0, 0), (0, 120)))
    cells[30:120, 170:260] = True
    assert overlap(cg.segment(photograph(cells), "llbwip", "none", diameter=24) > 0, cells) > 0.88


def test_llbwip_drops_a_small_blur_but_keeps_a_small_crisp_cell():
    cells = np.kron(NINE, np.ones((2, 2), int)) + discs((300, 320), [(100, 110)], 11)
    blur = ndi.gaussian_filter(discs(cells.shape, [(200, 210)], 6).astype(float), 6)
    image = photograph(cells) + 2500 * blur
    assert cg.segment(image, "llbwip", "none", diameter=48, debris=0)[200, 210]
    labels = cg.segment(image, "llbwip", "none", diameter=48)
    assert labels[100, 110]
    assert not labels[200, 210]


def test_three_step_parts_nuclei_at_a_dim_seam():
    pair = discs((70, 100), [(35, 37), (35, 63)], 15)
    image = np.where(ski.segmentation.find_boundaries(pair) & (pair > 0), 650, photograph(pair))
    assert cg.segment(image, "bls", "none", diameter=30).max() == 1
    labels = cg.segment(image, "three_step", "none", diameter=30)
    assert labels.max() == 2
    assert overlap(labels == labels[35, 37], pair == 1) > 0.9
