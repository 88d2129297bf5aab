import json

import numpy as np
import pytest

import cellgauge as cg
from cellgauge.methods.registry import METHODS
from tests.fields import NINE

CELLS = np.tile(NINE > 0, (2, 2))
HAZE = np.linspace(200, 3000, CELLS.shape[1])
IMAGE = np.random.default_rng(0).normal(HAZE + 1000 * CELLS, 20)
LEVEL_SETS = ["llbwip", "chan_vese", "bls", "lsbr", "rsfe", "drlse", "two_step", "three_step"]


def overlap(method, **settings):
    found = cg.segment(IMAGE, method, "none", diameter=24, **settings) > 0
    return (found & CELLS).sum() / (found | CELLS).sum()


@pytest.mark.parametrize("method", ["otsu", "isodata", "chan_vese", "bls", "lsbr"])
def test_subtracting_the_background_rescues_a_global_method(method):
    assert overlap(method, background="keep") < 0.6
    assert overlap(method, background="subtract") > 0.9


def test_by_default_all_the_level_sets_and_no_others_subtract_it():
    assert {name for name, one in METHODS.items() if one.subtracts_background} == set(LEVEL_SETS)
    assert overlap("lsbr") == overlap("lsbr", background="subtract")
    assert overlap("otsu") == overlap("otsu", background="keep")


@pytest.mark.parametrize("log", [False, True])
def test_a_level_and_a_function_see_counts_above_the_background(log):
    assert overlap("threshold", level=500, background="subtract", log=log) > 0.97
    assert overlap(lambda image: image > 500, background="subtract", log=log) > 0.97


def test_tiles_agree_with_the_whole():
    recipe = cg.Recipe.create("otsu", "none", diameter=24, background="subtract")
    assert np.array_equal(recipe.run(IMAGE, tile=150) > 0, recipe.run(IMAGE) > 0)


@pytest.mark.parametrize(("method", "expected"), [("lsbr", "keep"), ("llbwip", "auto")])
def test_a_version_1_recipe_treats_the_background_as_it_did(method, expected, tmp_path):
    document = {"format": "cellgauge recipe", "version": 1, "method": method}
    (path := tmp_path / "recipe.json").write_text(json.dumps(document))
    assert cg.Recipe.load(path).common.background == expected
