import dask.array as da
import numpy as np
import PIL.Image
import pytest

import cellgauge as cg
from cellgauge.core.image import single_channel

PLANE = np.arange(64 * 64).reshape(64, 64)


@pytest.mark.parametrize(
    "channels", [[PLANE] * 3, [0 * PLANE, 0 * PLANE, PLANE], [PLANE] * 3 + [0 * PLANE + 255]]
)
def test_equal_or_lone_channels_need_no_question(channels):
    assert np.array_equal(single_channel(np.dstack(channels)), PLANE)


def test_different_channels_are_listed_and_chosen_by_name_or_index():
    image = cg.Image(np.stack([PLANE.T, PLANE]), "CYX", channel_names=("GFP", "DAPI"))
    with pytest.raises(cg.InputError, match=r"0 \(GFP\), 1 \(DAPI\)"):
        single_channel(image)
    for channel in ("dapi", 1, "1"):
        assert np.array_equal(single_channel(image, channel=channel), PLANE)


def test_axes_and_spacing_are_put_in_order():
    data = np.zeros((8, 9, 5))
    image = single_channel(data, "xyz", (0.1, 0.2, 2))
    assert (image.shape, image.axes, image.spacing) == ((5, 9, 8), "ZYX", (2, 0.2, 0.1))


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((30, 64, 64), {}, "does not name its axes"),
        ((64, 64), {"axes": "ZYX"}, "do not fit"),
        ((64, 64), {"spacing": (1, 0)}, "positive size"),
        ((64, 64), {"channel": 2}, "only one"),
        ((64,), {}, "at least two axes"),
        ((0, 64), {}, "no pixels"),
        ((100_000, 100_000), {}, "over the limit"),
    ],
)
def test_bad_geometry_is_named(shape, options, cause):
    with pytest.raises(cg.InputError, match=cause):
        single_channel(np.broadcast_to(np.uint8(0), shape), **options)


def test_an_image_works_as_an_array():
    image = cg.Image(PLANE)
    assert (image + 1).max() == image.max() + 1 == 64 * 64
    assert image[image > 4094].tolist() == [4095]


def test_an_image_goes_into_pillow_and_lazy_data_stays_usable():
    pixels = np.arange(12, dtype=np.uint8).reshape(3, 4)
    assert np.array_equal(PIL.Image.fromarray(cg.Image(pixels.T)), pixels.T)
    assert 11 in cg.Image(pixels) and 12 not in cg.Image(da.from_array(pixels))
    assert np.shares_memory(np.asarray(cg.Image(pixels)), pixels)


def test_a_channel_without_data_needs_no_question():
    pixels = np.arange(64.0).reshape(8, 8)
    channels = da.from_array(np.stack([pixels * np.nan, pixels, pixels]))
    assert np.array_equal(single_channel(channels), pixels)
