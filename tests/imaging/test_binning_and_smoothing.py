import numpy as np
import pytest
import skimage as ski
from scipy import ndimage as ndi

from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.smoothing import gaussian

shapes = pytest.mark.parametrize("shape", [(1, 1), (1, 7), (5, 1), (24, 37)])


@shapes
@pytest.mark.parametrize("sigma", [0, 0.7, 2.5, 20])
def test_gaussian_equals_scipy(shape, sigma):
    values = np.random.default_rng(0).random(shape)
    expected = ndi.gaussian_filter(values, sigma, mode="nearest", truncate=3)
    np.testing.assert_allclose(gaussian(values, sigma), expected, atol=1e-5)


@shapes
@pytest.mark.parametrize("factor", [1, 2, 3, 8])
def test_shrink_averages_blocks_and_enlarge_interpolates_between_them(shape, factor):
    values = np.random.default_rng(0).random(shape)
    blocks = ski.measure.block_reduce(values, factor, np.nanmean, cval=np.nan)
    np.testing.assert_allclose(shrink(values, factor), blocks, atol=1e-6)
    zoomed = ndi.zoom(blocks, factor, order=1, mode="nearest", grid_mode=True)
    expected = zoomed[: shape[0], : shape[1]]
    np.testing.assert_allclose(enlarge(blocks, factor, shape), expected, atol=1e-6)
