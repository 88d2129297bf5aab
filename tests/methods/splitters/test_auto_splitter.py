import numpy as np
import pytest
import skimage as ski
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.imaging.components import label, label_pieces
from cellgauge.imaging.peaks import peak_regions
from cellgauge.imaging.plane import Plane
from cellgauge.methods.auto.splitter import AutoSplitSettings, split_auto
from cellgauge.network.model import default_model

ROWS, COLUMNS = np.ogrid[:64, :64]


def two_discs(row=32):
    return (np.hypot(ROWS - row, COLUMNS - 22) <= 12) | (np.hypot(ROWS - row, COLUMNS - 42) <= 12)


@pytest.mark.parametrize(
    ("mask", "cells"),
    [
        (np.hypot((ROWS - 32) / 8, (COLUMNS - 32) / 20) <= 1, 1),
        (np.hypot((ROWS - 3) / 8, (COLUMNS - 32) / 20) <= 1, 1),
        (two_discs(), 2),
        (two_discs(row=6), 2),
    ],
)
def test_an_ellipse_is_one_cell_and_two_discs_are_two(mask, cells):
    image = np.where(mask, 3000, 100)
    for labels in (cg.segment(image), cg.split(mask, image), cg.split(mask, np.zeros_like(image))):
        assert labels.max() == cells
        np.testing.assert_array_equal(labels > 0, mask)


def test_two_discs_are_cut_at_their_waist():
    labels = cg.segment(two_discs())
    assert len(np.unique(labels[:, :31])) == len(np.unique(labels[:, 34:])) == 2


def test_another_tool_s_mask_is_split_into_its_nuclei():
    image, truth = cg.simulate(seed=1, clustering=0.8)
    mask = ndi.binary_fill_holes(image > ski.filters.threshold_li(image))
    assert cg.evaluate(label(mask), truth).summary.f1 < 0.6
    assert cg.evaluate(cg.split(mask, image), truth).summary.f1 > 0.9


def test_the_setting_splits_more_or_less():
    image, _ = cg.simulate("tissue", seed=1, shape=(256, 256))
    less, usual, more = (cg.segment(image, splitting=value).max() for value in (-1, 0, 1))
    assert less < usual < more


@given(st.integers(0, 1000), st.integers(1, 70), st.integers(1, 70), st.floats(2, 80))
def test_splitting_only_relabels(seed, rows, columns, diameter):
    rng = np.random.default_rng(seed)
    pixels = ndi.gaussian_filter(rng.random((rows, columns), np.float32), 2.5)
    objects = label(pixels > np.quantile(pixels, rng.random()))
    before = objects.copy()
    cells = split_auto(
        objects, Plane(pixels, diameter, origin=(64, 192)), AutoSplitSettings(1), default_model()
    )
    np.testing.assert_array_equal(objects, before)
    np.testing.assert_array_equal(cells > 0, objects > 0)
    inside = cells > 0
    pairs = set(zip(cells[inside], objects[inside], strict=True))
    assert len(pairs) == len(np.unique(cells[inside])) == label_pieces(cells).max()


@pytest.mark.parametrize("prominence", [0.01, 0.05, 0.1])
def test_the_regions_are_those_of_the_prominent_maxima(prominence):
    relief = ndi.gaussian_filter(np.random.default_rng(0).random((50, 60), np.float32), 1.5)
    maxima = ski.morphology.h_maxima(relief, prominence, ndi.generate_binary_structure(2, 1))
    regions = peak_regions(np.ones(relief.shape, np.int32), relief, np.full(2, prominence), 0.0)
    np.testing.assert_array_equal(np.unique(regions), np.flatnonzero(maxima))
