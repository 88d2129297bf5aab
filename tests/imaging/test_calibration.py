import numpy as np
import pytest

from cellgauge.imaging.calibration import calibrate
from tests.fields import NINE, photograph


def test_a_clean_image_spans_its_own_range():
    image = photograph(NINE)
    plane = calibrate(image)
    assert (plane.scale.dark, plane.scale.bright) == (image.min(), image.max())
    assert plane.pixels == pytest.approx((image - image.min()) / np.ptp(image), abs=1e-5)


@pytest.mark.parametrize("noise", [1, 12, 40])
def test_noise_is_measured_on_the_background(noise):
    plane = calibrate(photograph(NINE, noise=noise))
    assert plane.noise * (plane.scale.bright - plane.scale.dark) == pytest.approx(noise, rel=0.15)


def test_a_raw_level_lands_where_its_pixels_do_under_the_logarithm():
    image = photograph(NINE)
    plane = calibrate(image, log=True)
    expected = [plane.scale.normalised(float(value)) for value in image[25]]
    assert plane.pixels[25] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("cells", [NINE, np.pad(np.ones((30, 30)), 25)], ids=["discs", "square"])
def test_a_background_of_zeros_is_not_padding(cells):
    assert calibrate(photograph(cells) * (cells > 0)).scale.padding is None
