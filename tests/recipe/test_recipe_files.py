import base64
import json

import numpy as np
import pytest

import cellgauge as cg
from cellgauge.methods.registry import METHODS
from cellgauge.network.model import Model, default_model
from cellgauge.recipe.cache import StageCache
from tests.fields import NINE, photograph

VERSION_1 = """{
  "format": "cellgauge recipe", "version": 1, "cellgauge": "0.1.0",
  "method": "kmeans", "split": "none",
  "settings": {"diameter": 31.5, "edge": -0.05, "min_area": 201, "fill_holes": false,
               "drop_border": true, "log": true, "method.k": 3}
}"""
EXPECTED = {
    "diameter": 31.5,
    "edge": -0.05,
    "min_area": 201,
    "fill_holes": False,
    "drop_border": True,
    "log": True,
    "k": 3,
}


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_recipe_spells_out_every_setting_and_loads_equal(method, tmp_path):
    recipe = cg.Recipe.create(method, diameter=20)
    recipe.save(tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["settings"].keys() == recipe.specs.keys()
    assert cg.Recipe.load(tmp_path / "r.json") == recipe


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_loads_even_as_windows_saves_it(encoding, tmp_path):
    (tmp_path / "r.json").write_text(VERSION_1, encoding, newline="\r\n")
    assert cg.Recipe.load(tmp_path / "r.json") == cg.Recipe.create("kmeans", "none", **EXPECTED)


def test_numbers_may_be_in_quotes(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(json.loads(VERSION_1, parse_int=str)))
    assert cg.Recipe.load(tmp_path / "r.json") == cg.Recipe.create("kmeans", "none", **EXPECTED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VERSION_1[:150], "not valid JSON at line 4"),
        (VERSION_1.replace("diameter", "diamter"), "did you mean 'diameter'"),
        (VERSION_1.replace('"settings"', '"setings"'), "did you mean 'settings'"),
        (VERSION_1.replace('"kmeans"', '"k_means"'), "did you mean 'kmeans'"),
        (VERSION_1.replace('"version": 1', '"version": 3'), "newer cellgauge"),
        (VERSION_1.replace('"edge"', '"log"'), "two values for 'log'"),
        (VERSION_1.replace("31.5", "NaN"), "diameter must be a number from 2"),
        (VERSION_1.replace("201", "-2"), "min_area must be a whole number"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a cellgauge recipe"),
    ],
    ids=lambda text: text[:25],
)
def test_a_bad_file_gets_one_line_with_its_cause(text, cause, tmp_path):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(cg.InputError, match=f"^Cannot read the recipe r.json: .*{cause}.*$"):
        cg.Recipe.load(tmp_path / "r.json")


def test_settings_are_read_as_users_type_them():
    typed = cg.Recipe.create("KMeans", **{"method.k": "3", "fill-holes": "No", "diameter": "auto"})
    assert typed == cg.Recipe.create("kmeans", k=3, fill_holes=False)


def two_channels(*names):
    """Nine cells in the channel "DAPI", and three in the other."""
    planes = [photograph(NINE * ((9 if name == "DAPI" else 3) >= NINE)) for name in names]
    return cg.Image(np.stack(planes), "CYX", channel_names=names)


@pytest.mark.parametrize("names", [("DAPI", "GFP"), ("GFP", "DAPI")])
def test_a_saved_recipe_finds_its_channel_by_name(names, tmp_path):
    cg.Recipe.create("otsu", channel="DAPI").save(tmp_path / "r.json")
    recipe, image, cache = cg.Recipe.load(tmp_path / "r.json"), two_channels(*names), StageCache()
    assert recipe.run(image, cache=cache).max() == 9
    assert recipe.run(image, cache=cache, channel="GFP").max() == 3
    assert cg.segment(image, "otsu", channel="GFP").max() == 3


def test_a_channel_without_a_name_is_remembered_by_its_index(tmp_path):
    cg.Recipe.create("otsu", channel=np.int64(1)).save(tmp_path / "r.json")
    recipe = cg.Recipe.load(tmp_path / "r.json")
    assert recipe.run(two_channels("DAPI", "GFP").data).max() == 3


def test_an_image_without_the_channel_is_refused():
    with pytest.raises(cg.InputError, match=r"no channel 'Hoechst'.*DAPI"):
        cg.Recipe.create(channel="Hoechst").run(two_channels("DAPI", "GFP"))


@pytest.fixture
def blind_recipe():
    """A recipe whose model sees nothing, so that its masks differ from the default's."""
    return cg.Recipe.create(model=Model.of(0 * default_model().parameters()))


def test_a_learned_model_survives_saving_and_keys_the_cache(blind_recipe, tmp_path):
    blind_recipe.save(tmp_path / "r.json")
    loaded, image, cache = cg.Recipe.load(tmp_path / "r.json"), photograph(NINE), StageCache()
    assert loaded == blind_recipe != cg.Recipe.create()
    assert cg.Recipe.create().run(image, cache=cache).max() == 9
    assert loaded.run(image, cache=cache).max() == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:400],
        lambda text: text[:-3],
        lambda text: base64.b64encode(b"not an archive").decode(),
        lambda text: base64.b64encode(default_model().to_bytes()).decode(),
    ],
    ids=["cut short", "not base64", "not weights", "other weights"],
)
def test_damaged_weights_are_refused(blind_recipe, damage, tmp_path):
    blind_recipe.save(path := tmp_path / "r.json")
    document = json.loads(path.read_text())
    document["model"]["weights"] = damage(document["model"]["weights"])
    path.write_text(json.dumps(document))
    with pytest.raises(cg.InputError, match="its weights are damaged"):
        cg.Recipe.load(path)
