import numpy as np
import pytest
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.metrics.edges import edge_quality

RADIUS = np.hypot(*np.ogrid[-60:60, -60:60])
DISC = RADIUS < 25


def blurred(sigma, noise=0.01):
    grain = np.random.default_rng(0).normal(0, noise, DISC.shape)
    return ndi.gaussian_filter(DISC.astype(float), sigma) + grain


def test_a_step_is_a_perfect_edge_one_pixel_thick():
    edges = edge_quality(DISC, blurred(0))
    assert (edges.qi[0], edges.thickness[0]) == (2, 1)
    assert edges.een[0] == pytest.approx(2 / 25, rel=0.03)  # A disc's perimeter over its area.


@pytest.mark.parametrize("sigma", [1.5, 3, 5])
def test_thickness_is_half_the_height_over_the_steepest_slope(sigma):
    # A blurred step of height 1 is steepest at 1/2, with slope 1 / (sigma √(2π)).
    expected = sigma * np.sqrt(2 * np.pi) / 2
    assert edge_quality(DISC, blurred(sigma)).thickness[0] == pytest.approx(expected, rel=0.2)


def test_een_does_not_depend_on_how_a_cell_is_turned():
    rows, columns = np.ogrid[-60:60, -60:60]
    upright = np.maximum(abs(rows), abs(columns)) <= 20
    turned = abs(rows) + abs(columns) <= 29
    for square in (upright, turned):
        (cell,) = cg.measure(square, square, edge_channel=0).itertuples()
        assert cell.een == pytest.approx(cell.perimeter / cell.area)
        assert cell.een == pytest.approx(edge_quality(upright, upright).een[0], rel=0.03)


def test_gain_offset_and_bright_neighbours_do_not_matter():
    image, labels = blurred(2), DISC.astype(int)
    expected = edge_quality(labels, image).qi[0]
    assert edge_quality(labels, 900 * image + 3000).qi[0] == pytest.approx(expected, rel=0.01)
    labels[24:36, 24:36], image[26:34, 26:34] = 2**40, 50
    edges = edge_quality(labels, image)
    assert edges.label.tolist() == [1, 2**40]
    assert edges.qi[0] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("value", [0, 7, np.nan, np.inf])
def test_a_blank_image_has_no_edges_and_no_snr(value):
    result = cg.evaluate(DISC, DISC, image=np.full(DISC.shape, value, float))
    assert result.cells[["snr", "qi", "een"]].isna().all(axis=None)
    assert (result.summary.snr, result.cells.een_flag.any()) == (None, False)


def test_a_volume_is_measured_on_the_plane_of_each_centre():
    image = np.stack([blurred(5), blurred(1.5), blurred(5)])
    assert edge_quality(np.stack([DISC] * 3), image).een == edge_quality(DISC, image[1]).een


def test_the_cut_off_flags_cells():
    een = edge_quality(DISC, blurred(3)).een[0]
    for cutoff, flagged in ((0.99 * een, True), (1.01 * een, False)):
        assert (
            cg.evaluate(DISC, DISC, image=blurred(3), een_cutoff=cutoff).cells.een_flag[0]
            == flagged
        )


def test_snr_follows_its_definition_and_ignores_undrawn_cells():
    labels = DISC.astype(int)
    labels[:15, :15] = 2
    image = blurred(0, 0.05) + 3 * (labels == 2)
    background = image[labels == 0]

    def snr(pixels):
        return (image[pixels].mean() - background.mean()) / background.std()

    result = cg.evaluate(labels, labels, image=image)
    assert result.cells.snr.tolist() == pytest.approx([snr(labels == 1), snr(labels == 2)])
    assert result.summary.snr == pytest.approx(snr(labels > 0))
    some = cg.evaluate(labels, labels * (labels == 1), partial=True, image=image)
    assert some.summary.snr == pytest.approx(snr(labels == 1))
