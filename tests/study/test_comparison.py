from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage as ndi
from scipy import stats
from skimage.segmentation import expand_labels

import cellgauge as cg
from cellgauge.core.reference import Origin
from cellgauge.methods.registry import METHODS, SPLITTERS
from cellgauge.network.model import default_model
from cellgauge.study.examples import ReadOptions, Source
from tests.fields import NINE, discs, photograph

IMAGE = photograph(NINE)
QUICK = {"methods": ["otsu"], "splitters": False}
ONLY_MASKS = {"methods": [], "splitters": False}


def by_name(comparison):
    return comparison.table.set_index("name")


def speckled(labels):
    specks = discs(labels.shape, [(50, 55), (100, 105), (50, 105)], 4)
    return np.where(specks, specks + 100, labels)


@pytest.fixture(scope="module")
def fields():
    return [cg.simulate(shape=(160, 160), diameter=20, seed=seed) for seed in range(5)]


def test_each_everyday_method_has_one_row_and_the_best_tries_each_splitter(fields):
    image, labels = fields[0]
    result = cg.compare(image, labels)
    table = by_name(result)
    assert set(table.index) == {name for name, one in METHODS.items() if one.group != "baseline"}
    assert set(result.splitters.table.splitter) == set(SPLITTERS)
    assert table.index[0] == result.best and table.match_error[1:].is_monotonic_increasing
    for name in table.index:
        summary = cg.evaluate(result.recipes[name].run(image), labels).summary
        expected = summary.match_error, summary.mean_d_seg, summary.f1, summary.jaccard
        assert table.loc[
            name, ["match_error", "mean_d_seg", "f1", "jaccard"]
        ].tolist() == pytest.approx(expected)


def test_shattered_merged_and_speckled_masks_rank_below_the_intact_one():
    intact = expand_labels(NINE, 1)
    masks = {
        "shattered": np.where(intact, intact * 100 + np.arange(160) // 4, 0),
        "merged": (intact + 1) // 2,
        "speckled": speckled(intact),
        "intact": intact,
    }
    assert cg.compare(IMAGE, NINE, masks=masks, **ONLY_MASKS).best == "intact"


def test_undrawn_cells_count_against_nothing_in_a_partial_reference():
    some = NINE * (NINE <= 3)
    partial = cg.compare(IMAGE, some, masks={"m": NINE}, partial=True, **ONLY_MASKS)
    assert by_name(partial).match_error["m"] == 0
    assert by_name(partial).f1.isna().all()
    complete = cg.compare(IMAGE, some, masks={"m": NINE}, **ONLY_MASKS)
    assert by_name(complete).match_error["m"] == pytest.approx(6 / 9)
    assert "partial" in str(complete) and "partial" not in str(partial)


def test_the_interval_is_students_over_the_cells(fields):
    image, labels = fields[1]
    row = cg.compare(image, labels, partial=True, **QUICK).table.iloc[0]
    errors = cg.evaluate(cg.segment(image, "otsu"), labels, partial=True).match_errors
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert (row.low, row.high) == pytest.approx((max(expected.low, 0), expected.high))


def test_across_images_the_figure_pools_cells_and_the_tests_agree_with_scipy(fields):
    images, references = zip(*fields, strict=True)
    names = ["otsu", "kmeans", "max_entropy"]
    result = cg.compare(images, references, methods=names, splitters=False, conditions="aabbb")
    scores = {
        name: [cg.evaluate(cg.segment(image, name), labels) for image, labels in fields]
        for name in names
    }
    pooled = np.concatenate([one.match_errors for one in scores["otsu"]]).mean()
    assert by_name(result).match_error["otsu"] == pytest.approx(pooled)
    assert set(result.tests.measure) == {"match_error", "mean_d_seg", "jaccard", "hausdorff", "mad"}
    for test in result.tests.itertuples():
        better, worse = (
            np.array([getattr(one.summary, test.measure) for one in scores[name]], float)
            for name in (test.better, test.worse)
        )
        expected = stats.ttest_rel(better, worse, nan_policy="omit")
        assert test.p_corrected == pytest.approx(min(1, 3 * expected.pvalue))
        assert (np.nanmean(better) > np.nanmean(worse)) == (test.measure == "jaccard")
    in_a = np.concatenate([one.cells.d_seg[one.counted] for one in scores["otsu"][:2]]).mean()
    assert result.conditions.set_index(["name", "condition"]).mean_d_seg[
        "otsu", "a"
    ] == pytest.approx(in_a)


@pytest.mark.parametrize(("images", "is_tested"), [(3, False), (5, True)])
def test_the_report_calls_nothing_equal_for_want_of_images(images, is_tested, tmp_path):
    pictures = [IMAGE + offset for offset in range(images)]
    result = cg.compare(pictures, [NINE] * images, methods=["otsu", "isodata"], splitters=False)
    assert ("Paired t-tests" in result.save(tmp_path).read_text("utf-8")) == is_tested


def test_the_verdict_says_when_the_leaders_cannot_be_told_apart():
    odd, even = (np.where(side == NINE % 2, NINE, 0) for side in (1, 0))
    masks = {"a": expand_labels(odd, 1) + even, "b": odd + expand_labels(even, 1), "c": 0 * NINE}
    tie = cg.compare(IMAGE, NINE, masks=masks, **ONLY_MASKS).verdict
    assert tie.startswith("b is the best choice so far") and "a may yet do better" in tie
    del masks["a"]
    assert cg.compare(IMAGE, NINE, masks=masks, **ONLY_MASKS).verdict.startswith("b is best")


def test_methods_are_as_good_as_each_other_only_if_the_interval_shows_it():
    wide = expand_labels(NINE, 2)
    nicked = wide * ~discs(NINE.shape, [(25, 30)], 2).astype(bool)
    masks = {"wide": wide, "nicked": nicked, "none": 0 * NINE}
    verdict = cg.compare(IMAGE, NINE, masks=masks, **ONLY_MASKS).verdict
    assert verdict.startswith("wide and nicked are as good as each other") and "more" not in verdict
    masks["nicked"] = wide * (wide > 1)
    assert "as good as each" not in cg.compare(IMAGE, NINE, masks=masks, **ONLY_MASKS).verdict


def test_one_odd_image_does_not_decide_until_there_are_many():
    steady, close, lost = expand_labels(NINE, 1.5), expand_labels(NINE, 1), NINE * (NINE > 6)
    for repeats, expected in ((1, "uneven"), (25, "steady")):
        masks = {"steady": [steady] * 3 * repeats, "uneven": [NINE, close, lost] * repeats}
        result = cg.compare([IMAGE] * 3 * repeats, [NINE] * 3 * repeats, masks=masks, **ONLY_MASKS)
        assert by_name(result).match_error.idxmin() == "steady"
        assert result.best == result.table.name[0] == expected
        assert ("steady scored" in result.verdict) == (expected == "uneven")


def test_a_clearly_better_splitter_takes_its_methods_row():
    pairs = np.tile(discs((60, 80), [(30, 29), (30, 51)], 12) > 0, (2, 3))
    uncut = ndi.label(pairs)[0]
    result = cg.compare(photograph(pairs), uncut, methods=["otsu"])
    assert result.table.name.tolist() == ["otsu"] and result.table.splitter[0] == "none"
    assert result.verdict.startswith("otsu with no splitter")
    assert result.table.match_error[0] == pytest.approx(
        cg.evaluate(result.recipe.run(photograph(pairs)), uncut).summary.match_error
    )


def test_functions_compete_with_their_own_labels_and_one_that_fails_costs_its_row(tmp_path):
    calls = []

    def exact(image):
        calls.append(image.shape)
        return NINE

    methods = ["otsu", exact, lambda image: 1 / 0, lambda image: expand_labels(NINE, 3)]
    result = cg.compare(photograph(expand_labels(NINE, 1)), NINE, methods=methods, output=tmp_path)
    table = by_name(result)
    assert table.index.tolist() == ["exact", "otsu", "lambda 2", "lambda"]
    assert table.match_error["exact"] == 0 < table.seconds["exact"] and calls == [NINE.shape]
    assert "ZeroDivisionError" in table.note["lambda"]
    assert np.array_equal(result.recipe.run(IMAGE), NINE)
    assert not (tmp_path / "best_recipe.json").exists()


def test_recipes_compete_on_their_own_channels():
    image = cg.Image(
        np.stack([IMAGE, photograph(expand_labels(NINE, 6))]), "CYX", None, None, ("DAPI", "actin")
    )
    recipes = {
        "grown": cg.Recipe.create("otsu", channel="actin", nuclei="DAPI"),
        "nuclei": cg.Recipe.create("otsu", channel="DAPI"),
    }
    result = cg.compare(image, expand_labels(NINE, 6), recipes=recipes, **QUICK)
    errors = by_name(result).match_error
    assert errors["otsu"] < 0.05 and errors["grown"] < 0.25 < 0.5 < errors["nuclei"]
    assert result.recipe.channel == "actin"


def test_the_paragraph_describes_and_cites_what_was_done(fields):
    images, references = zip(*fields, strict=True)
    recipes = {"mine": cg.Recipe.create("chan_vese", "geodesic", min_area=30)}
    result = cg.compare(images, references, methods=["max_entropy"], recipes=recipes)
    for words in (
        "Chan-Vese active contour (Chan & Vese, IEEE Trans. Image Process. 10:266, 2001)",
        "after background subtraction",
        "separated by geodesic cuts",
        ": 30 px",
        f"{result.table.cells[0]} cells from 5 images, in which every cell was annotated",
        "compared with the maximum-entropy global threshold (Kapur",
        f"{result.table.match_error[0]:.3f} (95% CI",
    ):
        assert words in result.methods_paragraph


def test_splitters_that_change_nothing_do_not_displace_the_default():
    result = cg.compare(IMAGE, NINE, methods=["otsu"])
    assert (result.best, result.recipe) == ("otsu", cg.Recipe.create("otsu"))


def test_a_failure_is_a_row_with_its_reason(monkeypatch):
    def broken(plane, settings):
        raise RuntimeError("no luck")

    monkeypatch.setitem(METHODS, "isodata", replace(METHODS["isodata"], run=broken))
    result = cg.compare(
        IMAGE, NINE, methods=["isodata", "otsu"], masks={"small": NINE[:9]}, splitters=False
    )
    table = by_name(result)
    assert table["rank"].dropna().to_dict() == {"otsu": 1}
    assert "no luck" in table.note["isodata"] and "same shape" in table.note["small"]


def test_a_binary_reference_judges_the_foreground_and_ranks_no_splitter():
    pair = discs((80, 100), [(40, 40), (40, 60)], 12)
    result = cg.compare(photograph(pair), 255 * (pair > 0), methods=["otsu"], masks={"cut": pair})
    assert by_name(result).match_error["cut"] == 0
    assert set(result.table.name) == {"cut", "otsu"} and "binary" in str(result)


@pytest.mark.parametrize("source", ["theirs", "a name that has changed since"])
def test_copied_cells_judge_nobody_while_enough_others_are_drawn(source):
    theirs = np.where(NINE <= 4, NINE, 0) + expand_labels(NINE * (NINE > 4), 2)
    reference = cg.Reference(NINE, origins=dict.fromkeys(range(1, 5), Origin("copied", source)))
    masks = {"theirs": theirs, "ours": expand_labels(NINE, 1.5)}
    table = by_name(cg.compare(IMAGE, reference, masks=masks, **ONLY_MASKS))
    assert table.cells.to_dict() == {"ours": 5, "theirs": 5}
    assert table.index[0] == "ours" and np.isnan(table.jaccard["theirs"])
    assert cg.compare(IMAGE, NINE, masks=masks, **ONLY_MASKS).best == "theirs"


def test_a_mask_is_not_ranked_against_a_copy_of_itself():
    theirs = expand_labels(NINE, 1)
    reference = cg.Reference(
        theirs, origins=dict.fromkeys(range(1, 10), Origin("copied", "theirs"))
    )
    table = by_name(cg.compare(IMAGE, reference, masks={"theirs": theirs}, **QUICK))
    assert table["rank"].dropna().to_dict() == {"otsu": 1}
    assert "copied" in table.note["theirs"]


def test_cells_that_a_recipe_learnt_from_never_score_it():
    (example,) = Source("", IMAGE, NINE).examples(ReadOptions())
    model = replace(default_model(), learnt_from=((example.fingerprint, (0, 0, 150, 160)),))
    learned = {"learned": cg.Recipe.create(model=model)}
    own = cg.compare(IMAGE, NINE, recipes=learned, **QUICK)
    assert own.best == "otsu" and np.isnan(by_name(own).match_error["learned"])
    assert "new patch to rank learned" in str(own)
    both = cg.compare([IMAGE, photograph(NINE, 1)], [NINE, NINE], recipes=learned, **QUICK)
    assert by_name(both).cells.to_dict() == {"otsu": 9, "learned": 9}
    tuned = cg.tune(IMAGE, NINE, start=learned["learned"], methods=[], fixed=["diameter", "log"])
    assert tuned.model == model and "learnt from 9 of these" in str(tuned.report)


def test_an_image_without_cells_still_counts_its_added_objects():
    masks = {"m": [NINE, speckled(0 * NINE)]}
    result = cg.compare([IMAGE, IMAGE], [NINE, 0 * NINE], masks=masks, **ONLY_MASKS)
    assert by_name(result).match_error["m"] == pytest.approx(3 / 12)


def test_an_empty_reference_ranks_nothing():
    result = cg.compare(IMAGE, 0 * NINE, methods=["otsu"])
    assert (result.best, result.recipe) == (None, None)
    assert "nothing can be ranked" in str(result)


def test_only_the_drawn_frames_of_a_series_are_compared_in_the_chosen_channel():
    series = np.stack([[np.flipud(IMAGE), IMAGE]] * 3)
    reference = np.stack([0 * NINE, NINE, 0 * NINE])
    result = cg.compare(series, reference, axes="TCYX", channel=1, **QUICK)
    assert result.images.image.tolist() == ["image 1, frame 1"]
    assert result.table.match_error[0] == cg.compare(IMAGE, NINE, **QUICK).table.match_error[0]


@pytest.mark.parametrize("geometry", [{"axes": "ZYX"}, {"spacing": (1, 1, 1)}])
def test_volumes_are_scored_in_three_dimensions(geometry):
    balls = discs((24, 60, 60), [(12, 18, 18), (12, 40, 40)], 8)
    thin = ndi.binary_erosion(balls) * balls
    result = cg.compare(photograph(balls), balls, masks={"thin": thin}, **geometry, **QUICK)
    assert by_name(result).match_error["thin"] == pytest.approx(1 - thin.sum() / balls.sum())
    assert by_name(result).match_error["otsu"] < 0.2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((IMAGE, NINE[1:]), {}, "same pixels"),
        (([IMAGE, IMAGE], [NINE]), {}, "one per image: 2, not 1"),
        (([], []), {}, "no images"),
        ((IMAGE, NINE), {"methods": ["otso"]}, "did you mean 'otsu'"),
        ((IMAGE, NINE), {"masks": {"otsu": NINE}}, "Two contestants"),
        ((IMAGE, None), {}, "reference"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.compare(*arguments, **options)


def test_progress_ends_at_one_and_cancel_stops():
    seen = []
    cg.compare(IMAGE, NINE, methods=["otsu"], progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == 1
    with pytest.raises(cg.Cancelled):
        cg.compare(IMAGE, NINE, cancel=lambda: True)
