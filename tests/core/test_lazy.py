import pickle

import numpy as np
import pytest

from cellgauge import Image, InputError
from cellgauge.core.image import single_channel
from cellgauge.core.lazy import LazyArray, plane_by_plane

PIXELS = np.arange(3 * 2 * 4 * 5).reshape(3, 2, 4, 5)


def lazy(planes_read):
    def read_plane(index):
        planes_read.append(index)
        return PIXELS[index]

    return LazyArray.of(plane_by_plane(read_plane, 2, PIXELS.dtype), PIXELS.shape, PIXELS.dtype)


def test_any_chain_of_slices_and_transposes_agrees_with_numpy():
    random = np.random.default_rng(0)
    choices = [0, -1, *np.s_[:, 1:, :-1, ::2, ::-1, -2::-2]]
    for _ in range(300):
        ours, numpys = lazy([]), PIXELS
        while numpys.size > 4:
            order = random.permutation(numpys.ndim)
            picks = random.integers(len(choices), size=random.integers(1, numpys.ndim + 1))
            index = (...,) * random.integers(2) + tuple(choices[pick] for pick in picks)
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
