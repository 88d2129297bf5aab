import numpy as np
import pytest

from cellgauge import Recipe
from cellgauge.study.examples import ReadOptions, Source
from cellgauge.study.tuning.guard import Guard
from cellgauge.study.tuning.search import Search, Space
from tests.fields import discs, photograph

START = Recipe.create("otsu", "none", diameter=30)
RIVAL = Recipe.create("kmeans", "none", diameter=30)
CELLS = np.linspace(0.05, 0.15, 10)


def search(extra_error, images=1, **space):
    """Search a landscape in which each recipe adds some error to every cell."""

    def errors(recipes):
        return [None if (extra := extra_error(one)) is None else CELLS + extra for one in recipes]

    return Search(Space(START, (RIVAL,), (15, 30, 60, 120), **space), errors, images).best()


def test_the_edge_is_found_between_the_declared_values():
    assert search(lambda one: 4 * abs(one.common.edge + 0.0375)).common.edge == -0.0375


def test_a_plateau_around_the_default_edge_is_crossed():
    assert search(lambda one: 0.1 * (one.common.edge < 0.05)).common.edge == 0.05


def test_the_diameter_and_a_rivals_own_settings_are_searched():
    def extra(one):
        if one.method == "otsu":
            return 0.4 + abs(120 - one.common.diameter) / 400
        return 0.1 * (one.settings["method.k"] - 3) ** 2 + 0.1 * abs(
            np.log2(one.common.diameter / 60)
        )

    assert search(extra) == RIVAL.with_settings({"k": 3, "diameter": 60})


def test_a_small_lead_changes_the_method_only_across_several_images():
    def extra(one):
        return 0.05 * (one.method == "otsu")

    assert (search(extra), search(extra, images=4)) == (START, RIVAL)


def test_a_gain_on_one_cell_changes_nothing():
    assert search(lambda one: 0.85 * (np.arange(10) == 0) * (not one.common.log)) == START


def test_fixed_settings_and_refused_recipes_are_left_alone():
    assert search(lambda one: 1 - 4 * one.common.edge, fixed=["edge"]) == START
    refusing = search(lambda one: None if one.common.edge > 0.025 else 0.5 - 4 * one.common.edge)
    assert refusing.common.edge == 0.025


SPOTS = [(row, column) for row in range(20, 300, 40) for column in range(20, 300, 40)]
ALL = discs((300, 300), SPOTS[:21], 10)


@pytest.mark.parametrize(
    ("default", "labels", "is_allowed"),
    [
        pytest.param(ALL, discs(ALL.shape, SPOTS[:21], 8), True, id="tighter"),
        pytest.param(
            discs(ALL.shape, SPOTS[:2], 10), ALL, True, id="cells that the default missed"
        ),
        pytest.param(ALL, discs(ALL.shape, SPOTS[:27], 10), False, id="patches of background"),
        pytest.param(0 * ALL, discs(ALL.shape, SPOTS, 10), False, id="patches, with no default"),
        pytest.param(ALL, np.where(np.indices(ALL.shape)[0] > 140, 22, ALL), False, id="a flood"),
        pytest.param(ALL, ALL * (ALL <= 10), False, id="undrawn cells lost"),
    ],
)
def test_the_guard_watches_where_nothing_is_drawn(default, labels, is_allowed):
    (example,) = Source("a", photograph(ALL), ALL * (ALL <= 5)).examples(ReadOptions(partial=True))
    assert Guard(example, default).allows(labels) is is_allowed
