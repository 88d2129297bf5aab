from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.core.progress import checkpoint
from cellgauge.core.reference import Origin
from cellgauge.editing.patches import PatchScore
from cellgauge.network.model import default_model
from cellgauge.study import learning
from cellgauge.widgets.common.layers import BEFORE_KEY, reference_of
from cellgauge.widgets.common.tabs import find_dock, show_dock
from cellgauge.widgets.reference.curve import has_levelled_off
from tests.fields import NINE, photograph

TRUTH = ndi.label(np.tile(NINE, (3, 2)))[0]
IMAGE = photograph(TRUTH)


class Learner:
    """Stands in for ``cg.learn``: each call draws the outlines a little tighter."""

    def __init__(self):
        self.calls, self.improves, self.may_end = [], True, Event()
        self.may_end.set()

    def __call__(self, images, references, start, preview):
        self.calls.append((images, references, start))
        recipe = replace(start, model=default_model()).with_settings(
            {"edge": -0.06 * len(self.calls)}
        )
        preview(recipe)
        while not self.may_end.wait(0.005):
            checkpoint()
        return learning.LearnedRecipe.of(
            recipe, learning.Learning(self.improves, 0.4, 0.2, 0, 10, 1)
        )


@pytest.fixture
def learner(monkeypatch):
    monkeypatch.setattr(learning, "learn", learner := Learner())
    return learner


class Session:
    """The two docks, after Segment and a press of "Correct a patch"."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.segment = show_dock(viewer, "Segment")
        self.open(IMAGE)

    def open(self, image):
        self.segment.image.value = self.viewer.add_image(image)
        self.segment.segment()
        self.segment.runner.wait()
        self.segment.improve_button.native.click()
        self.dock = find_dock(self.viewer, "Reference")
        self.teaching, self.dock.patches.random = self.dock.teaching, np.random.default_rng(0)
        self.mask, self.reference = self.dock.mask.value, self.dock.reference.value
        self.settle()

    def settle(self):
        for part in (self.teaching, self.segment, self.dock.cell_size):
            part.runner.wait()
        self.qtbot.wait(20)

    @property
    def area(self):
        return np.count_nonzero(self.dock.mask.value.data)

    def centre(self, labels, cell):
        return np.argwhere(labels == cell).mean(axis=0)


@pytest.fixture
def session(viewer, qtbot):
    yield Session(viewer, qtbot)
    viewer.window.remove_dock_widget("all")


def test_a_corrected_patch_improves_the_whole_mask(session, hand):
    tight = TRUTH * (ndi.distance_transform_edt(TRUTH) > 3)
    first = session.mask.data.copy()
    assert set(reference_of(session.reference).origins.values()) == {Origin("copied", "auto")}
    session.reference.data[:] *= tight > 0
    drawn = session.reference.data.copy()
    hand.key("K")
    session.settle()
    before, after = (cg.evaluate(m, tight).summary.match_error for m in (first, session.mask.data))
    assert after < 0.5 * before
    assert np.array_equal(session.segment.recipe.run(IMAGE), session.mask.data)
    assert np.array_equal(session.mask.metadata[BEFORE_KEY], first)
    assert np.array_equal(session.reference.data, drawn)
    assert session.viewer.layers.selection.active is session.reference

    session.teaching.back_button.native.click()
    session.settle()
    assert np.array_equal(session.mask.data, first)
    assert BEFORE_KEY not in session.mask.metadata
    assert session.segment.recipe == cg.Recipe.create()


def test_a_patch_holds_the_mask_s_cells_and_a_skipped_one_keeps_only_edits(session, hand):
    box, labels = session.dock.patches.current, session.reference.data
    expected = np.isin(session.mask.data, np.unique(session.mask.data[box])[1:])
    assert np.array_equal(labels > 0, expected)
    assert not session.mask.visible
    session.reference.paint(np.argwhere(labels == 2)[0], 2)
    touched = labels == 2
    hand.key("R")
    assert np.array_equal(
        np.isin(labels, range(1, session.dock.patches.open.copied_ids[0])), touched
    )


def test_ctrl_z_reopens_a_complete_patch_and_unlearns_it(session, learner, hand, qtbot):
    box, area = session.dock.patches.current, session.area
    hand.key("K")
    session.settle()
    assert (reference_of(session.reference).complete, session.dock.patches.current) == (
        (box,),
        None,
    )
    assert session.area < area
    hand.undo()
    assert (reference_of(session.reference).complete, session.dock.patches.current) == (False, box)
    assert session.reference.data.any()
    assert not session.dock.patches.scores
    qtbot.waitUntil(lambda: session.area == area, timeout=30_000)
    hand.redo()
    assert reference_of(session.reference).complete == (box,)
    assert len(session.dock.patches.scores) == 1


def test_drawing_goes_on_and_the_latest_request_wins(session, learner, hand, qtbot):
    learner.may_end.clear()
    hand.key("K")
    qtbot.waitUntil(lambda: "first try" in session.teaching.result.value, timeout=30_000)
    hand.key("R")
    hand.key("D")
    hand.click(session.centre(session.reference.data, session.reference.data.max()))
    hand.key("K")
    qtbot.waitUntil(lambda: len(learner.calls) == 2)
    learner.may_end.set()
    session.settle()
    assert [recipe.common.edge for recipe in session.teaching.recipes] == [0, -0.12]
    _, (reference,), start = learner.calls[-1]
    assert (len(reference.complete), start) == (2, cg.Recipe.create())
    assert np.array_equal(reference, session.reference.data)
    assert session.teaching.curve.isVisible()


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_an_unchecked_recipe_never_stays(session, learner, hand, qtbot, is_cancelled):
    area, learner.improves = session.area, False
    learner.may_end.clear()
    hand.key("K")
    qtbot.waitUntil(lambda: session.area < area, timeout=30_000)
    session.teaching.runner.cancel() if is_cancelled else learner.may_end.set()
    session.settle()
    assert (session.area, session.segment.recipe) == (area, cg.Recipe.create())


def test_an_edited_mask_is_left_alone(session, learner, hand):
    session.mask.data[:5, :5] = 99
    edited = session.mask.data.copy()
    hand.key("K")
    session.settle()
    assert np.array_equal(session.mask.data, edited)
    assert session.dock.mask.value is not session.mask
    assert session.dock.toolbox.tool is not None


def test_one_click_says_that_an_object_is_not_a_cell(session, learner, hand, qtbot):
    hand.key("K")
    session.settle()
    cell = np.setdiff1d(TRUTH, TRUTH[session.reference.data > 0])[1]
    session.viewer.reset_view()
    hand.key("Q")
    hand.click(centre := session.centre(TRUTH, cell))
    qtbot.waitUntil(lambda: len(learner.calls) == 2, timeout=30_000)
    session.settle()
    (reference,) = learner.calls[-1][1]
    (box,) = reference.picked
    assert all(side.start < at < side.stop for side, at in zip(box, centre, strict=True))
    assert box in reference.complete
    assert not reference.data[box].any()
    assert len(session.dock.patches.scores) == 1
    hand.undo()
    assert reference_of(session.reference).picked == ()


def test_images_teach_together_even_once_closed_but_unchecked_cells_do_not(session, learner, hand):
    hand.key("K")
    session.settle()
    first = session.reference.data.copy()
    session.viewer.layers.clear()
    session.open(other := photograph(TRUTH, seed=1))
    hand.key("G")
    session.settle()
    assert len(learner.calls[-1][0]) == 1
    hand.key("K")
    session.settle()
    images, references, start = learner.calls[-1]
    assert np.array_equal(images, [IMAGE, other])
    assert np.array_equal(references, [first, session.reference.data])
    assert start == cg.Recipe.create()


def test_with_the_switch_off_complete_only_moves_on(session, learner, hand, qtbot):
    session.teaching.keep_learning.value = False
    box = session.dock.patches.current
    hand.key("K")
    qtbot.wait(1200)
    assert not learner.calls
    assert session.dock.patches.current not in (None, box)
    hand.undo()
    assert (reference_of(session.reference).complete, session.dock.patches.current) == (False, box)


def test_the_curve_is_level_once_three_patches_gain_nothing():
    def scores(*errors):
        return [PatchScore(10, error, None) for error in errors]

    assert not has_levelled_off(scores(0.2, 0.2, 0.2, 0.2, 0.2))
    assert not has_levelled_off(scores(0.6, 0.3, 0.3, 0.2, 0.3, 0.2))
    assert has_levelled_off(scores(0.6, 0.3, 0.2, 0.2, 0.2, 0.3, 0.2))
