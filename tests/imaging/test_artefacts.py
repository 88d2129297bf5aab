"""Stitching and saturation must leave the cells elsewhere as they were."""

import numpy as np
import pytest

import cellgauge as cg
from cellgauge.imaging.calibration import calibrate
from tests.fields import NINE, photograph

#: Dim cells on a large offset, beside which any blank looks like the real contrast.
IMAGE = photograph(np.pad(NINE, ((60, 0), (60, 0))), background=1000, signal=150, noise=5)
ROWS, COLUMNS = np.indices(IMAGE.shape)
GLARE = 3e5 * np.exp(-((ROWS - 25) ** 2 + (COLUMNS - 25) ** 2) / 32)
METHODS = pytest.mark.parametrize("method", ["auto", "otsu"])


@METHODS
@pytest.mark.parametrize(
    ("where", "value"),
    [
        (ROWS + COLUMNS < 90, 0),
        (abs(COLUMNS - 40) < 10, 0),
        ((ROWS < 9) & (COLUMNS < 9), 0),
        ((ROWS < 50) & (COLUMNS < 100), 65535),
        (np.hypot(ROWS - 30, COLUMNS - 30) < 20, 65535),
        (GLARE > 1, np.minimum(IMAGE + GLARE, 65535)),
    ],
    ids=["slanted edge", "gap", "small blank", "white tile", "burnt disc", "glare"],
)
def test_the_cells_elsewhere_stay(method, where, value):
    labels = cg.segment(np.where(where, value, IMAGE).astype(np.uint16), method)
    summary = cg.evaluate(labels[60:, 60:], cg.segment(IMAGE, method)[60:, 60:]).summary
    assert (summary.cells, summary.f1) == (9, 1)
    assert summary.jaccard > 92


@METHODS
@pytest.mark.parametrize(("width", "value"), [(500, 0), (20, 0), (20, 255)])
def test_a_frame_changes_nothing_though_the_picture_holds_its_value_too(method, width, value):
    image = np.clip(IMAGE * 1.7 - 1695, 0, 255).astype(np.uint8)
    framed = np.pad(image, width, constant_values=value)
    assert np.array_equal(cg.segment(framed, method), np.pad(cg.segment(image, method), width))


@METHODS
def test_a_burnt_block_may_be_large_beside_the_image(method):
    image = photograph(NINE, signal=300)
    image[38:62, 10:150] = 65535
    found = cg.evaluate(cg.segment(image, method), NINE).cells
    assert (found.status[6:] == "good").all()


def test_a_stack_with_a_frame_has_the_same_cells():
    stack = np.stack([IMAGE] * 9)
    framed = np.pad(stack, ((0, 0), (30, 30), (30, 30)))
    labels = cg.segment(framed, "otsu", axes="ZYX")[:, 30:-30, 30:-30]
    assert cg.evaluate(labels, cg.segment(stack, "otsu", axes="ZYX")).summary.f1 == 1


def test_a_flat_bright_square_is_a_cell_rather_than_an_artefact():
    image = photograph(NINE, signal=500)
    image[35:65, 40:70] = 3000
    scale = calibrate(image).scale
    assert (scale.bright, scale.padding) == (3000, None)
