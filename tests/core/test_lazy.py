import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

from cellgauge import Image, InputError
from cellgauge.core.image import single_channel
from cellgauge.core.lazy import LazyArray, plane_by_plane

PIXELS = np.arange(3 * 2 * 4 * 5).reshape(3, 2, 4, 5)


def lazy(planes_read):
    def read_plane(index):
        planes_read.append(index)
        return PIXELS[index]

    return LazyArray.of(plane_by_plane(read_plane, 2, PIXELS.dtype), PIXELS.shape, PIXELS.dtype)


@given(data=st.data())
def test_any_chain_of_slices_and_transposes_agrees_with_numpy(data):
    ours, numpys = lazy([]), PIXELS
    for _ in range(3):
        if numpys.ndim:
            order = data.draw(st.permutations(range(numpys.ndim)))
            index = data.draw(basic_indices(numpys.transpose(order).shape, allow_newaxis=True))
            ours, numpys = np.transpose(ours, order)[index], numpys.transpose(order)[index]
    assert ours.shape == numpys.shape
    assert np.array_equal(ours, numpys)


def test_only_the_planes_asked_for_are_read():
    channel = single_channel(Image(lazy(planes_read := []), "TCYX"), channel=1)
    assert not planes_read
    assert type(channel[::2]) is np.ndarray
    assert planes_read == [(0, 1), (2, 1)]


def test_it_works_as_an_array_and_pickles_as_one():
    array = lazy([])
    assert (array.max(), (array + 1).sum()) == (119, PIXELS.sum() + 120)
    assert np.array_equal(array[PIXELS > 5], PIXELS[PIXELS > 5])
    assert np.array_equal(pickle.loads(pickle.dumps(array[1])), PIXELS[1])


def test_a_plane_of_an_image_over_the_size_limit_can_be_read():
    huge = LazyArray.of(plane_by_plane(lambda _: PIXELS[0, 0], 1, int), (10**9, 4, 5), int)
    assert np.array_equal(huge[7], PIXELS[0, 0])
    with pytest.raises(InputError, match="limit"):
        np.asarray(huge)
