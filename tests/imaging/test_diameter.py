import numpy as np
import pytest
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks.datasets import true_diameter
from cellgauge.imaging.calibration import calibrate
from cellgauge.imaging.diameter import FALLBACK_DIAMETER
from cellgauge.imaging.resampling import resample


@pytest.mark.parametrize("radius", [4, 8, 12, 20])
def test_a_single_disc(radius):
    rows, columns = np.ogrid[:64, :64]
    disc = np.hypot(rows - 32, columns - 30) < radius
    assert calibrate(disc).diameter == pytest.approx(2 * radius, rel=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"diameter": 7, "shape": (900, 1100)},
        {"diameter": 100, "shape": (900, 1100)},
        {"kind": "tissue", "coverage": 0.9},
        {"debris": 3},
        {"uneven_light": 0.9, "background": 1},
        {"snr": 3},
    ],
    ids=str,
)
def test_hard_fields(settings):
    image, labels = cg.simulate(**settings)
    assert calibrate(image).diameter == pytest.approx(true_diameter(labels), rel=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (64, 64), (700, 900), (2, 90_000)])
def test_noise_alone_has_no_diameter(shape):
    assert calibrate(np.random.default_rng(0).poisson(100, shape)).diameter == FALLBACK_DIAMETER


def test_enlarging_is_bilinear_interpolation():
    pixels = np.random.default_rng(0).random((9, 13), np.float32)
    at = (np.indices((20, 31)) + 0.5) * 0.4 - 0.5 + np.array([0.3, -0.2])[:, None, None]
    expected = ndi.map_coordinates(pixels, at, order=1, mode="nearest")
    np.testing.assert_allclose(resample(pixels, (20, 31), 0.4, (0.3, -0.2)), expected, atol=1e-5)


def test_shrinking_averages_instead_of_aliasing():
    stripes = np.tile(np.float32([0, 1]), (60, 30))
    np.testing.assert_allclose(resample(stripes, (15, 15), 4.0)[:, 1:-1], 0.5, atol=1e-5)
