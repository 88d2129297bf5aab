import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.datasets import load
from benchmarks.editing import outline_scores, trace_scores
from cellgauge.core.errors import InputError
from cellgauge.editing.click_network import View, read_view
from cellgauge.editing.outline import add_outlined, find_edge, outline
from cellgauge.editing.survey import survey
from cellgauge.editing.trace import live_wire, trace
from tests.fields import NINE, discs, photograph

IMAGE, EMPTY = photograph(NINE), np.zeros_like(NINE)


def applied(labels, edit):
    result = labels.astype(np.int64)
    result[edit.box] = edit.patch
    return result


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@given(st.sampled_from(list(map(tuple, np.argwhere(NINE)))), st.floats(16, 40))
def test_any_pixel_and_a_rough_diameter_give_the_cell(point, diameter):
    found = applied(EMPTY, outline(IMAGE, EMPTY, point, diameter, 1)) == 1
    assert iou(found, NINE[point] == NINE) >= 0.88


def test_the_right_diameter_gives_the_edge_within_a_pixel():
    for point in map(tuple, np.argwhere(NINE == 5)[::11]):
        radii = np.hypot(*(find_edge(IMAGE, EMPTY, point, 24) - (75, 80)).T)
        assert abs(radii.mean() - 12) < 1


@pytest.mark.parametrize("radius", [5, 60, 300])
def test_cells_of_any_size_and_at_the_border(radius):
    cell = discs((3 * radius, 4 * radius), [(radius // 2, 2 * radius)], radius)
    edit = outline(photograph(cell), 0 * cell, (radius, 2 * radius), 2 * radius, 1)
    assert iou(applied(0 * cell, edit) == 1, cell == 1) > 0.85


def test_the_intensity_scale_and_missing_pixels_do_not_matter():
    scaled = IMAGE / 4095 - 3
    scaled[40:50, 50:55] = np.nan
    first, second = (applied(EMPTY, outline(i, EMPTY, (70, 80), 24, 1)) for i in (IMAGE, scaled))
    assert iou(first == 1, second == 1) > 0.98


def test_touching_cells_are_outlined_one_by_one():
    pair = discs((60, 80), [(30, 29), (30, 51)], 13)
    image, labels = photograph(pair), 7 * (pair == 1)
    result = applied(labels, outline(image, labels, (30, 44), 26, 8))
    assert np.array_equal(result == 7, pair == 1)
    assert iou(result == 8, pair == 2) > 0.88


def test_slack_moves_the_edge_by_pixels():
    edge = find_edge(IMAGE, EMPTY, (75, 80), 24)
    radii = [np.sqrt(add_outlined(EMPTY, edge, 1, s).patch.sum() / np.pi) for s in (-3, 0, 3)]
    assert np.diff(radii) == pytest.approx([3, 3], abs=0.3)


def test_only_the_surroundings_of_a_click_are_read():
    class Huge:
        shape = (10**6, 10**6)

        def __init__(self, corner):
            self.corner = corner

        def __getitem__(self, index):
            assert all(not isinstance(i, slice) or i.stop <= 150 for i in index)
            return self.corner[index]

    assert outline(Huge(IMAGE), Huge(EMPTY), (75, 80), 24, 1).patch.sum() > 400


@pytest.mark.parametrize(
    ("image", "labels", "point", "cause"),
    [
        (IMAGE, NINE, (75, 80), "already"),
        (IMAGE, EMPTY, (-1, 5), "outside"),
        (EMPTY, EMPTY, (5, 5), "blank"),
    ],
)
def test_clicks_that_give_no_cell_say_why(image, labels, point, cause):
    with pytest.raises(InputError, match=cause):
        outline(image, labels, point, 24, 1)


@pytest.mark.parametrize("diameter", [8, 24, 90])
def test_a_view_shows_the_pixels_that_it_maps_to(diameter):
    rows, columns = np.indices((600, 700))
    view = View.of((300, 320), diameter, angle=0.7)
    points = np.argwhere(np.ones((64, 64)))
    assert view.from_image(view.to_image(points)) == pytest.approx(points)
    for axis, ramp in enumerate((rows, columns)):
        expected = view.to_image(points)[:, axis]
        assert np.corrcoef(read_view(ramp, view).ravel(), expected)[0, 1] > 0.9999


def test_the_wire_keeps_to_the_faint_margin_that_was_clicked():
    body, margin = (discs((120, 120), [(60, 60)], radius) for radius in (30, 40))
    image = photograph(margin, signal=80) + photograph(body, seed=1, noise=0)
    wire = live_wire(image, (20, 60), (60, 100))
    assert np.abs(np.hypot(*(wire - 60).T) - 40).max() < 2
    edit = trace(image, 0 * body, [(20, 60), (60, 100), (100, 60), (60, 20)], 1)
    assert iou(applied(0 * body, edit) == 1, margin == 1) > 0.93
    with pytest.raises(InputError, match="three points"):
        trace(image, 0 * body, [(20, 60), (60, 100)], 1)


def test_the_survey_finds_the_cells_in_a_corner_of_a_large_image():
    labels = np.zeros((300, 4000), int)
    labels[:150, -160:] = NINE
    assert survey(photograph(labels)).diameter == pytest.approx(24, rel=0.15)
    assert survey(IMAGE).patch_side(9) == pytest.approx(155, rel=0.15)


def test_real_cells(data_folder):
    _, *nuclei = load("u2os")[3]
    assert np.mean([score >= 0.8 for score, *_ in outline_scores(*nuclei, seed=0)]) > 0.8
    _, *spread = load("neuroblastoma")[0]
    assert np.median(trace_scores(*spread, seed=0)) > 0.9
