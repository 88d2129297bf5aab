import dask.array as da
import numpy as np
import pytest
import zarr

import cellgauge as cg
from tests.fields import NINE, discs, photograph

IMAGE = photograph(NINE)
PAIR = discs((64, 70), [(32, 22), (32, 42)], 12)


@pytest.mark.parametrize("lazy", [da.from_array, zarr.array])
def test_a_pyramid_is_taken_at_full_resolution(lazy):
    def pyramid(array):
        return [lazy(array), lazy(array[::2, ::2])]

    labels = cg.segment(pyramid(IMAGE))
    assert np.array_equal(labels, cg.segment(IMAGE))
    assert cg.evaluate(labels, pyramid(NINE), image=pyramid(IMAGE)).summary.f1 == 1
    assert np.array_equal(cg.split(pyramid(NINE), pyramid(IMAGE)), NINE)


@pytest.mark.parametrize(("axes", "order"), [("YXT", (1, 2, 0)), ("xty", (2, 0, 1))])
def test_labels_lie_on_the_image_whatever_the_order_of_its_axes(axes, order):
    series = np.stack([photograph(PAIR), photograph(PAIR[:, ::-1])])
    expected = cg.segment(series, axes="TYX")
    assert np.array_equal(cg.segment(series.transpose(order), axes=axes), expected.transpose(order))
    split = cg.split(expected.transpose(order) > 0, series.transpose(order), axes=axes)
    assert np.array_equal(split, cg.split(expected > 0, series, axes="TYX").transpose(order))


@pytest.mark.parametrize("planes", [3, 7])
def test_split_takes_a_bare_stack_for_a_volume_unless_the_mask_says_otherwise(planes):
    mask = np.stack([PAIR > 0] * planes)
    assert cg.split(mask, photograph(mask)).max() == 2
    mask[1:, :5, :5] = True
    frames = cg.split(cg.Reference(mask, axes="TYX"))
    assert [frame.max() for frame in frames[:2]] == [2, 3]


@pytest.mark.parametrize("keyword", ["splitter", "split", "method"])
def test_the_splitter_may_be_named_as_segment_names_it(keyword):
    assert cg.split(PAIR > 0, min_area=0, **{keyword: "none"}).max() == 1
    assert cg.split(PAIR > 0, **{keyword: "geodesic"}).max() == 2


def test_split_keeps_ids_of_64_bits():
    mask = (PAIR > 0) * np.uint64(2**63 + 5)
    mask[0, 0] = 1
    assert np.unique(cg.split(mask)).tolist() == [0, 1, 2**63 + 5, 2**63 + 6]


@pytest.mark.parametrize("area", [78.2, "78.2", np.float32(79), 79])
def test_min_area_need_not_be_whole(area):
    assert cg.Recipe.create(min_area=area).settings["min_area"] == 79


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cg.segment("cells.tif"), "open a file with read_image"),
        (lambda: cg.evaluate(NINE, "cells.zip"), "The reference must be an array"),
        (lambda: cg.segment([IMAGE, IMAGE[1:]]), "differ in size"),
        (lambda: cg.segment(IMAGE, spacing="wide"), "spacing needs a positive size"),
        (lambda: cg.segment(IMAGE, k=3), "for a method such as kmeans"),
        (lambda: cg.segment(IMAGE, min_area=-0.5), "from 0 to 100000000 px"),
        (lambda: cg.evaluate(NINE * 1e19, NINE), "too large to be an id"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(cg.InputError, match=cause):
        call()
