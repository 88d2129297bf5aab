import json
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from skimage.segmentation import expand_labels

import cellgauge as cg
from benchmarks.labs import redrawn, some_cells
from cellgauge.methods.registry import METHODS
from cellgauge.study.tuning import TunedRecipe, subjects
from tests.fields import NINE, discs, photograph

IMAGE, LOOSE = photograph(NINE), expand_labels(NINE, 2)
OTSU = {"methods": ["otsu"]}


def error(recipe, image, reference, **options):
    return cg.evaluate(recipe.run(image), reference, **options).summary.match_error


@pytest.fixture(scope="module")
def tuned():
    return cg.tune(IMAGE, LOOSE, **OTSU)


@pytest.mark.parametrize("share", [-0.07, 0.07])
def test_ten_cells_teach_it_another_labs_edge(share):
    first, other = (cg.simulate(shape=(320, 320), seed=seed) for seed in (1, 2))
    cells = some_cells(redrawn(first.labels, share), np.random.default_rng(0))
    recipe = cg.tune(first.image, cells, partial=True)
    theirs = redrawn(other.labels, share)
    assert error(recipe, other.image, theirs) < 0.75 * error(
        cg.Recipe.create(), other.image, theirs
    )


def test_a_method_that_leads_only_by_its_tight_outlines_gives_way_to_the_default():
    image, truth = cg.simulate(shape=(320, 320), seed=1)
    cells = redrawn(truth, -0.07)
    recipe = cg.tune(image, cells, start=cg.Recipe.create("otsu"), methods=["otsu", "auto"])
    assert recipe.method == "auto"
    assert recipe.common.edge < 0


def test_it_starts_from_the_advice_and_returns_that_if_nothing_beats_it():
    dim = photograph(NINE, signal=200) + 4000 * np.isin(NINE, [1, 2, 3])
    methods, reference = ["otsu", "llbwip"], cg.segment(dim, "llbwip")
    recipe = cg.tune(dim, reference, methods=methods)
    assert (
        recipe == cg.compare(dim, reference, methods=methods).recipe == cg.Recipe.create("llbwip")
    )
    assert not recipe.report.improved and "Kept llbwip as it is" in str(recipe.report)


def test_it_keeps_a_recipes_channels_through_a_file(tmp_path):
    pixels = np.stack([IMAGE, photograph(expand_labels(NINE, 6))])
    image = cg.Image(pixels, "CYX", None, None, ("DAPI", "actin"))
    start = cg.Recipe.create("otsu", channel="actin", nuclei="DAPI", keep={"area": (9, None)})
    recipe = cg.tune(image, expand_labels(NINE, 3), start=start, **OTSU)
    assert recipe.report.improved
    assert (recipe.channel, recipe.nuclei, recipe.keep) == ("actin", "DAPI", start.keep)
    recipe.save(tmp_path / "recipe.json")
    assert TunedRecipe.load(tmp_path / "recipe.json").report == recipe.report
    assert cg.tune(image, LOOSE, channel="DAPI", **OTSU).channel == "DAPI"


def test_a_function_has_its_edge_tuned_without_running_again_and_again():
    calls = []
    recipe = cg.tune(IMAGE, LOOSE, methods=[lambda image: calls.append(1) or NINE])
    assert recipe.common.edge > 0 and len(calls) <= 3


def test_the_score_comes_from_folds_that_never_saw_their_cells(tuned):
    held_out = {}
    for fold in tuned.report.folds:
        cells = cg.evaluate(fold.recipe.run(IMAGE), LOOSE).cells.set_index("label")
        (labels,) = fold.held_out.values()
        assert not held_out.keys() & labels
        held_out |= cells.match_error[labels].to_dict()
    assert sorted(held_out) == list(range(1, 10))
    assert tuned.report.held_out_error == pytest.approx(np.mean(list(held_out.values())))
    assert tuned.report.default_error == pytest.approx(
        error(cg.Recipe.create("otsu"), IMAGE, LOOSE)
    )


def test_a_gain_that_does_not_carry_over_between_images_is_refused():
    tight = redrawn(NINE, -0.05)
    recipe = cg.tune([IMAGE, photograph(NINE, 1)], [LOOSE, tight], **OTSU)
    assert recipe.report.held_out_by == "image"
    assert recipe.report.held_out_error >= recipe.report.default_error
    assert recipe.common.edge == 0


def test_added_objects_count_only_with_a_full_reference():
    some = NINE * (NINE <= 6)
    assert cg.tune(IMAGE, some, **OTSU).report.default_error >= 1 / 3
    assert cg.tune(IMAGE, some, partial=True, **OTSU).report.default_error < 0.1


def test_a_method_that_fits_the_drawn_cells_but_fills_the_image_is_refused(monkeypatch):
    false = discs(NINE.shape, [(r, c) for r in (50, 100) for c in (8, 55, 105, 152)], 6) > 0
    drawn = expand_labels(NINE * (NINE <= 6), 6)
    for extra, expected in ((False, "isodata"), (false, "otsu")):
        mask = (expand_labels(NINE, 6) > 0) | extra
        cheat = replace(METHODS["isodata"], run=lambda plane, settings, mask=mask: mask)
        monkeypatch.setitem(METHODS, "isodata", cheat)
        start = cg.Recipe.create("otsu", "none", diameter=24)
        recipe = cg.tune(
            IMAGE, drawn, partial=True, start=start, methods=["isodata"], fixed=["diameter"]
        )
        assert recipe.method == expected


def test_a_binary_reference_does_not_tune_the_splitter(monkeypatch):
    tried, run = set(), cg.Recipe.apply
    monkeypatch.setattr(
        cg.Recipe,
        "apply",
        lambda self, *a, **k: tried.add(self.split_settings) or run(self, *a, **k),
    )
    recipe = cg.tune(IMAGE, LOOSE > 0, **OTSU)
    assert recipe.common.edge > 0 and "binary" in str(recipe.report)
    assert tried == {cg.Recipe.create().split_settings}


def test_images_of_plainly_different_scales_keep_their_own_diameters():
    large = NINE.repeat(2, 0).repeat(2, 1)
    assert cg.tune([IMAGE, photograph(large)], [NINE, large], **OTSU).common.diameter is None


def test_a_few_very_unequal_cells_do_not_fix_the_diameter():
    cells = sum(
        discs((120, 240), [(60, 40 * n)], radius) * n for n, radius in ((1, 8), (3, 26), (5, 14))
    )
    assert cg.tune(photograph(cells), cells, **OTSU) == cg.Recipe.create("otsu")


def test_images_beyond_the_sample_test_the_result(monkeypatch):
    monkeypatch.setattr(subjects, "_MOST_IMAGES", 2)
    images = [photograph(NINE, seed) for seed in range(6)]
    report = cg.tune(images, [LOOSE] * 6, **OTSU).report
    assert (report.improved, report.images, report.cells, len(report.folds)) == (True, 6, 54, 2)


def test_it_is_repeatable_whatever_the_number_of_workers(tuned):
    assert cg.tune(IMAGE, LOOSE, workers=1, **OTSU).report == tuned.report


def test_cancel_keeps_the_best_so_far():
    seen = []
    recipe = cg.tune(
        IMAGE, LOOSE, progress=seen.append, cancel=lambda: max(seen, default=0) > 0.33, **OTSU
    )
    assert recipe.report.cancelled and recipe.common.edge > 0


@pytest.mark.parametrize("checks", [0, 3, 20, 100])
def test_cancel_at_any_moment_gives_a_recipe_that_runs(checks):
    calls = count()
    recipe = cg.tune(IMAGE, LOOSE, cancel=lambda: next(calls) >= checks, **OTSU)
    assert recipe.run(IMAGE).max() == 9


def test_it_saves_like_any_recipe_and_keeps_its_report_until_edited(tuned, tmp_path):
    tuned.save(path := tmp_path / "recipe.json")
    assert cg.Recipe.load(path) == tuned and hash(cg.Recipe.load(path)) == hash(tuned)
    assert TunedRecipe.load(path).report == tuned.report
    assert tuned.with_settings({"edge": 0}).report is None
    document = json.loads(path.read_text())
    document["settings"]["edge"] = 0
    path.write_text(json.dumps(document))
    assert TunedRecipe.load(path).report is None
    path.write_text(json.dumps(document | {"tuning": [1]}))
    with pytest.raises(cg.InputError, match="damaged"):
        TunedRecipe.load(path)


def test_a_recipe_that_release_0_1_tuned_opens_whole(tmp_path):
    settings = {"diameter": 24.3, "edge": 0.0875, "min_area": None, "fill_holes": True}
    settings |= {"drop_border": False, "log": False, "rescale": True, "method.smoothness": 0.04}
    settings |= {"method.iterations": 10, "method.balance": 3.0, "split.splitting": 0.0}
    recipe = {"method": "chan_vese", "split": "auto", "settings": settings}
    tuning = {"improved": True, "default_error": 0.21, "held_out_error": 0.03, "p": 0.0}
    tuning |= {"held_out_by": "region", "cells": 9, "images": 1, "trials": 22, "cancelled": False}
    tuning |= {"notes": ["A note."], "unpaired": [], "failures": [], "recipe": recipe}
    tuning["folds"] = [{"recipe": recipe, "held_out": {"23122b81a376b420": [3, 6]}}]
    header = {"format": "cellgauge recipe", "version": 1, "cellgauge": "0.1.0"}
    (path := tmp_path / "old.json").write_text(json.dumps(header | recipe | {"tuning": tuning}))
    loaded = TunedRecipe.load(path)
    assert loaded.settings == settings | {"background": "keep"}
    assert (loaded.report.held_out_error, loaded.report.notes) == (0.03, ("A note.",))
    assert loaded.report.folds[0].recipe == loaded
    row = cg.compare(IMAGE, LOOSE, methods=[], recipes={"old": path}).table.iloc[0]
    assert "on the 2 cells" in row.note
    path.write_text(json.dumps(header | recipe | {"tuning": tuning | {"cells": "many"}}))
    with pytest.raises(cg.InputError, match="damaged"):
        TunedRecipe.load(path)


def test_in_a_comparison_it_shows_the_held_out_score_only_on_its_own_image(tuned):
    plain = cg.Recipe.create("otsu")
    folds = tuple(replace(fold, recipe=plain) for fold in tuned.report.folds)
    recipes = {"tuned": TunedRecipe.of(tuned, replace(tuned.report, folds=folds))}
    own = cg.compare(IMAGE.astype(float), LOOSE, methods=[], recipes=recipes).table.iloc[0]
    assert own.match_error == pytest.approx(error(plain, IMAGE, LOOSE)) and "Held-out" in own.note
    other = photograph(NINE, 1)
    fresh = cg.compare(other, LOOSE, methods=[], recipes=recipes).table.iloc[0]
    assert fresh.match_error == pytest.approx(error(tuned, other, LOOSE)) and not fresh.note


def test_too_few_cells_keep_the_default_and_none_are_refused():
    recipe = cg.tune(IMAGE, LOOSE * (LOOSE <= 2), partial=True, **OTSU)
    assert recipe.common.edge == 0 and "Draw about ten" in str(recipe.report)
    with pytest.raises(cg.InputError, match="no cell"):
        cg.tune(IMAGE, 0 * NINE, partial=True)


def test_a_volume_is_tuned_too():
    centres = [(10, row, column) for row in (18, 52) for column in (18, 52)]
    balls = discs((20, 70, 70), centres, 8)
    wider = np.stack([expand_labels(plane, 1.5) for plane in balls])
    assert cg.tune(photograph(balls), wider, axes="ZYX", partial=True, **OTSU).common.edge > 0
