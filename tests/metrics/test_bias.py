import numpy as np
import pandas as pd
import pytest
from skimage.measure import regionprops_table

import cellgauge as cg
from cellgauge.imaging.outlines import move_outlines
from cellgauge.metrics.bias import bias_difference, bias_sentence, bias_table

IMAGE, TRUTH = cg.simulate(shape=(600, 600), diameter=16, seed=4)
TILES = [np.s_[r : r + 100, c : c + 100] for r in range(0, 600, 100) for c in range(0, 600, 100)]


def faulty(labels, seed=0):
    """Outlines that are too wide, with a tenth of the cells missed."""
    missed = np.random.default_rng(seed).random(labels.max() + 1) < 0.1
    return move_outlines(labels * ~missed[labels], 1)


MASK = faulty(TRUTH)


def figures(labels):
    table = regionprops_table(labels, IMAGE, ["area", "intensity_mean"])
    return np.array([len(table["area"]), table["area"].mean(), table["intensity_mean"].mean()])


def in_patches(boxes, **facts):
    drawn = np.zeros_like(TRUTH)
    for box in boxes:
        drawn[box] = TRUTH[box]
    return cg.Reference(drawn, tuple(boxes), **facts)


def test_a_complete_reference_gives_the_exact_bias():
    bias = cg.evaluate(MASK, TRUTH, image=IMAGE).bias
    assert list(bias.index) == ["count", "area", "mean_intensity"]
    assert list(bias.bias) == pytest.approx(figures(MASK) / figures(TRUTH) - 1)
    assert ((bias.low < bias.bias) & (bias.bias < bias.high)).all()


def test_intervals_from_eight_patches_cover_the_truth_and_are_not_idle():
    truth, random = figures(MASK) / figures(TRUTH) - 1, np.random.default_rng(0)
    covered, excluded_zero = [], []
    for _ in range(40):
        boxes = [TILES[index] for index in random.choice(len(TILES), 8, replace=False)]
        bias = cg.evaluate(MASK, in_patches(boxes), image=IMAGE).bias
        covered.append((bias.low <= truth) & (truth <= bias.high))
        excluded_zero.append(bias.low["area"] > 0)
    assert np.mean(covered, axis=0).min() >= 0.9
    assert np.mean(excluded_zero) > 0.9


@pytest.mark.parametrize("reference", [in_patches(TILES[:9]), cg.Reference(TRUTH, TILES[:9])])
def test_a_perfect_mask_has_no_bias_however_cells_were_drawn_at_a_patchs_edge(reference):
    bias = cg.evaluate(TRUTH, reference, image=IMAGE).bias
    assert list(bias.bias) == pytest.approx([0, 0, 0])


def test_patches_picked_for_their_faults_do_not_count():
    mask, spot = TRUTH.copy(), np.s_[500:600, 500:600]
    mask[spot] = 0
    assert cg.evaluate(mask, in_patches([*TILES[:4], spot])).bias.bias["count"] < 0
    fair = in_patches([*TILES[:4], spot], picked=(spot,))
    assert cg.evaluate(mask, fair).bias.bias["count"] == 0


def test_what_the_reference_cannot_tell_is_not_a_number():
    assert cg.evaluate(MASK, TRUTH, partial=True, image=IMAGE).bias.isna().all(axis=None)
    assert cg.evaluate(MASK, 0 * TRUTH, image=IMAGE).bias.isna().all(axis=None)
    assert cg.evaluate(MASK, TRUTH).bias.loc["mean_intensity"].isna().all()
    assert list(cg.evaluate(MASK, in_patches(TILES[:1])).bias.loc["area"].isna()) == [0, 1, 1]
    assert cg.evaluate(0 * MASK, TRUTH).bias.bias["count"] == -1


def test_frames_and_planes_pool_like_images():
    stacked = np.vstack([cg.evaluate(mask, TRUTH).patch_totals for mask in (MASK, TRUTH)])
    series = cg.evaluate(np.stack([MASK, TRUTH]), np.stack([TRUTH, TRUTH]), axes="TYX")
    pd.testing.assert_frame_equal(series.bias, bias_table(stacked))
    boxes = tuple((slice(1, 2), *tile) for tile in TILES[:5])
    volume = cg.Reference(np.stack([0 * TRUTH, TRUTH, 0 * TRUTH]), boxes)
    plane = cg.evaluate(MASK, cg.Reference(TRUTH, TILES[:5]), image=IMAGE)
    deep = cg.evaluate(np.stack([MASK] * 3), volume, image=np.stack([IMAGE] * 3))
    pd.testing.assert_frame_equal(deep.bias, plane.bias)


def test_only_unequal_errors_differ_between_conditions():
    wide, also_wide, exact = (
        cg.evaluate(mask, TRUTH).patch_totals for mask in (MASK, faulty(TRUTH, 1), TRUTH)
    )
    alike, unlike = (bias_difference(wide, other).loc["area"] for other in (also_wide, exact))
    assert alike.low < 0 < alike.high
    assert 0 < unlike.low < figures(MASK)[1] / figures(TRUTH)[1] - 1 < unlike.high


def test_nuclei_add_the_bias_of_the_ratio():
    image, cells, nuclei = cg.simulate_whole_cells(shape=(300, 300))
    mask = move_outlines(cells, 6)
    ours, true = (
        cg.measure(labels, image, nuclei=nuclei).nucleus_cytoplasm_ratio_protein.mean()
        for labels in (mask, cells)
    )
    bias = cg.evaluate(mask, cells, image=image, channel="protein", nuclei=nuclei).bias
    assert ours > 1.1 * true
    assert bias.bias["nucleus_cytoplasm_ratio"] == pytest.approx(ours / true - 1, abs=0.01)


def test_the_sentence():
    rows = [[-0.01, -0.05, 0.003], [0.12, 0.08, 0.16], [-0.2, np.nan, np.nan]]
    assert bias_sentence(pd.DataFrame(rows, ["count", "area", "mean_intensity"])) == (
        "The count is within −5 to +0.3%; areas are 12% too large (8 to 16%); "
        "intensities are 20% too low."
    )
    assert bias_sentence(cg.evaluate(MASK, TRUTH, partial=True).bias) == ""
