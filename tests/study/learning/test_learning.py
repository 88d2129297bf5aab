from dataclasses import replace

import numpy as np
import pytest
import tifffile
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.imaging.outlines import move_outlines
from cellgauge.simulation.stacks import simulate_stack
from cellgauge.study.examples import ReadOptions, gather
from cellgauge.study.learning import check, learner
from cellgauge.study.learning.provenance import learnt_cells
from cellgauge.study.learning.training_set import TrainingSet

BOX = np.s_[20:170, 20:170]


def tight_field(seed):
    """A field whose user draws three pixels inside each nucleus."""
    image, truth = cg.simulate(shape=(256, 256), diameter=28, seed=seed)
    return image, move_outlines(truth, -3)


def patch_of(labels, box=BOX):
    share = np.bincount(labels[box].ravel(), minlength=labels.max() + 1) / np.bincount(
        labels.ravel()
    ).clip(1)
    return cg.Reference(labels * (share > 0.5)[labels], complete=(box,))


def error(recipe, image, labels, **options):
    return cg.evaluate(recipe.run(image, **options), labels).summary.match_error


def training_set(image, reference, **options):
    return TrainingSet(gather(image, reference)[0], ReadOptions(**options), cg.Recipe.create(), ())


IMAGE, DRAWN = tight_field(1)
OTHER = tight_field(2)


@pytest.fixture(scope="module")
def run():
    previews, fractions = [], []
    recipe = cg.learn(IMAGE, patch_of(DRAWN), preview=previews.append, progress=fractions.append)
    return recipe, previews, fractions


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(learner, "_FIRST_STEPS", 12)
    monkeypatch.setattr(learner, "_FINAL_STEPS", (12, 12))


def test_one_patch_teaches_where_the_outline_goes_on_other_images(run):
    recipe, (first,), fractions = run
    before = error(cg.Recipe.create(), *OTHER)
    assert error(recipe, *OTHER) < 0.5 * before
    assert error(first, *OTHER) < 0.6 * before
    assert recipe.report.improved
    assert recipe.report.error_after == pytest.approx(error(recipe, *OTHER), abs=0.1)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_the_file_holds_the_weights_and_where_they_were_learnt(run, tmp_path):
    recipe = run[0]
    recipe.save(tmp_path / "learned.json")
    loaded = cg.Recipe.load(tmp_path / "learned.json")
    assert loaded == recipe != cg.Recipe.create()
    np.testing.assert_array_equal(loaded.run(OTHER[0]), recipe.run(OTHER[0]))
    fingerprint = training_set(IMAGE, patch_of(DRAWN)).taught[0].region.example.fingerprint
    places = np.array([[100, 100], [240, 240]])
    assert learnt_cells(loaded, fingerprint, places).tolist() == [True, False]
    assert not learnt_cells(loaded, "another image", places).any()


def test_cells_that_a_recipe_has_learnt_cannot_show_a_further_gain(run, few_steps):
    again = cg.learn(IMAGE, patch_of(DRAWN), start=run[0])
    assert again == run[0]
    assert again.report.error_after is None


def test_a_gain_that_comes_only_late_in_training_is_not_thrown_away(few_steps, monkeypatch):
    monkeypatch.setattr(learner, "_FIRST_RATE", 0.0)
    monkeypatch.setattr(learner, "_FINAL_STEPS", (30, 30))
    recipe = cg.learn(IMAGE, patch_of(DRAWN), fixed=["edge"])
    assert error(recipe, *OTHER) < 0.6 * error(cg.Recipe.create(), *OTHER)


def test_the_edge_is_moved_where_training_shows_no_gain(few_steps, monkeypatch, tmp_path):
    monkeypatch.setattr(learner, "fit", lambda model, *_: model)
    cg.learn(IMAGE, patch_of(DRAWN)).save(tmp_path / "moved.json")
    recipe = cg.Recipe.load(tmp_path / "moved.json")
    assert recipe.common.edge < 0
    assert error(recipe, *OTHER) < 0.6 * error(cg.Recipe.create(), *OTHER)
    fingerprint = training_set(IMAGE, patch_of(DRAWN)).taught[0].region.example.fingerprint
    assert learnt_cells(recipe, fingerprint, np.array([[100, 100]])).all()
    for spelling in ("edge", "Edge"):
        assert cg.learn(IMAGE, patch_of(DRAWN), fixed=[spelling]) == cg.Recipe.create()


def test_the_start_stays_when_it_is_already_right(few_steps):
    start = cg.Recipe.create("otsu", diameter=28)
    recipe = cg.learn(IMAGE, patch_of(start.run(IMAGE)), start=start)
    assert recipe == start
    assert str(recipe.report).startswith("Kept the starting recipe")


def test_the_command_gives_the_weights_of_the_call_with_any_number_of_threads(
    few_steps, run_command, tmp_path
):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE)
    cg.write_labels(tmp_path / "a_mask.tif", patch_of(DRAWN))
    files = tmp_path / "a.tif", tmp_path / "a_mask.tif", "-o", tmp_path / "r.json"
    ended = run_command("learn", *files, "--seed", 3, "--workers", 1)
    assert ended.code == 0
    assert "lowered the match error" in ended.out
    assert cg.Recipe.load(files[-1]) == cg.learn(IMAGE, patch_of(DRAWN), seed=3, workers=2)
    files[-1].write_text("my notes")
    assert run_command("learn", *files).code != 0
    assert files[-1].read_text() == "my notes"


@pytest.mark.parametrize("is_patch", [True, False])
def test_an_undrawn_cell_is_never_taught_as_background(is_patch):
    image, truth = cg.simulate(shape=(256, 256), diameter=28, seed=3)
    reference = patch_of(truth) if is_patch else cg.Reference(truth * (truth % 3 == 0), False)
    for region, taught, *_ in training_set(image, reference).taught:
        undrawn = ndi.binary_erosion((truth > 0) & (reference.data == 0), iterations=2)[region.box]
        assert undrawn.any()
        assert taught.known[0][undrawn].mean() < 0.02
        assert taught.known[taught.labels > 0].all()


def test_a_fold_hides_its_cells_and_no_others():
    (taught,) = training_set(IMAGE, patch_of(DRAWN)).taught
    sites = taught.region.sites
    (folds,) = check.assign_folds([taught.region], [np.ones(len(sites), bool)])
    assert np.ptp(np.bincount(folds)) <= 1
    known = taught.without(folds == 0).image.known[0]
    labels = taught.image.labels[0]
    for fold, site in zip(folds, sites.round().astype(int), strict=True):
        assert known[labels == labels[*site]].max() == (fold != 0)


def test_the_work_is_confined_to_the_drawn_area():
    slide, drawn = np.tile(IMAGE, (8, 8)), np.pad(patch_of(DRAWN).data, (0, 7 * 256))
    (taught,) = training_set(slide, cg.Reference(drawn, complete=(BOX,))).taught
    assert taught.image.labels.size < 300**2


def test_scattered_cells_of_a_stack_teach_their_depth(few_steps):
    (stack, truth), (other, other_truth) = (
        simulate_stack((14, 112, 112), count=12, seed=s) for s in (1, 2)
    )

    def shallow(labels):
        return labels * (np.roll(labels, 1, 0) == labels) * (np.roll(labels, -1, 0) == labels)

    geometry = {"spacing": (3, 1, 1), "axes": "ZYX"}
    recipe = cg.learn(
        stack, shallow(truth * (truth <= 8)), partial=True, include_border=True, **geometry
    )
    before = error(cg.Recipe.create(), other, shallow(other_truth), **geometry)
    assert error(recipe, other, shallow(other_truth), **geometry) < before - 0.03


def test_only_the_drawn_plane_of_a_stack_is_taught():
    stack, truth = simulate_stack((14, 112, 112), count=12, seed=1)
    drawn = truth * (np.arange(14) == 7)[:, None, None]
    (taught,) = training_set(stack, drawn, spacing=(3, 1, 1), axes="ZYX").taught
    assert np.flatnonzero(taught.image.known.any(axis=(1, 2))).tolist() == [7]


def test_whole_cells_learn_on_their_channel_and_leave_the_nuclei_alone(few_steps):
    image, cells, _ = cg.simulate_whole_cells(1.0, shape=(300, 300), seed=1)
    start = cg.Recipe.create(channel="protein", nuclei="nuclei")
    drawn = move_outlines(cells, -4)
    recipe = cg.learn(image, drawn, start=start, include_border=True)
    assert replace(recipe, cell_model=None, cell_settings=start.cell_settings) == start
    assert error(recipe, image, drawn) < 0.8 * error(start, image, drawn)


def test_learning_can_be_cancelled():
    fractions = [0]
    with pytest.raises(cg.Cancelled):
        cg.learn(IMAGE, DRAWN, progress=fractions.append, cancel=lambda: fractions[-1] > 0.06)
    assert fractions[-1] < 0.1


def test_an_empty_reference_gets_a_message():
    with pytest.raises(cg.InputError, match="no cell to learn from"):
        cg.learn(IMAGE, 0 * DRAWN)
