"""Functions, entry points and the two adapters. The last tests need Cellpose or StarDist."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.methods.registry import METHODS
from tests.fields import NINE, discs, photograph

IMAGE = photograph(NINE)
PAIR = discs((80, 100), [(40, 40), (40, 60)], 12) > 0


def half_height(image):
    return ndi.label(image > 950)[0]


def test_a_function_keeps_its_own_labels():
    own = np.where(PAIR, 7, 0)  # Two cells as one, which a splitter would cut.
    own[40, 40] = 0
    own[2, 2], own[5, 5], own[70, 90] = 3, 40, 40
    for split in ("auto", "none"):
        assert np.array_equal(cg.segment(photograph(PAIR), lambda image: own, split), own)
    assert np.array_equal(cg.segment(photograph(PAIR), lambda image: own, min_area=5), own == 7)
    assert cg.segment(photograph(PAIR), lambda image: own, "geodesic", diameter=24).max() == 2


def test_a_function_gets_a_copy_of_the_whole_raw_plane():
    padded, seen = np.pad(IMAGE, 60), []

    def spoil(image):
        seen.append(image.copy())
        image[:] = 0
        return image

    cg.Recipe.create(spoil).run(padded, tile=64)
    assert len(seen) == 1 and seen[0].dtype == np.uint16
    assert np.array_equal(seen[0], np.pad(IMAGE, 60)) and np.array_equal(seen[0], padded)


def test_a_boolean_result_is_a_foreground_that_is_split():
    assert cg.segment(photograph(PAIR), lambda image: image > 950, "geodesic").max() == 2


def test_huge_ids_do_not_wrap():
    labels = cg.segment(IMAGE, lambda image: NINE.astype(np.uint64) << 40)
    assert np.array_equal(labels, NINE)


def test_a_function_runs_on_each_plane_of_a_stack():
    balls = discs((20, 60, 60), [(10, 18, 18), (10, 42, 42)], 8)
    labels = cg.segment(photograph(balls), half_height, axes="ZYX")
    assert cg.evaluate(labels, balls).summary.match_error < 0.1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda image: (NINE, 9), "not tuple"),
        (lambda image: None, "not NoneType"),
        (lambda image: NINE[1:], "not 149"),
        (lambda image: image / 7, "not whole numbers"),
        (lambda image: 1 / 0, "lambda failed .ZeroDivisionError"),
    ],
)
def test_what_is_wrong_with_a_function_is_named(function, message):
    with pytest.raises(cg.InputError, match=message):
        cg.segment(IMAGE, function)


def test_a_function_never_runs_in_two_threads_at_once():
    running, most = [], []

    def slow(image):
        running.append(1)
        time.sleep(0.05)
        most.append(len(running))
        running.pop()
        return NINE

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: cg.segment(IMAGE, slow, diameter=24), range(3)))
    assert most == [1, 1, 1]


def test_a_recipe_file_refuses_a_function(tmp_path):
    with pytest.raises(cg.InputError, match="entry point"):
        cg.Recipe.create(half_height).save(tmp_path / "recipe.json")
    assert not list(tmp_path.iterdir())


def test_an_entry_point_is_a_method_that_is_imported_only_to_run(tmp_path):
    (tmp_path / "lab_tools.py").write_text("def find(image):\n    return 5 * (image > 2)\n")
    (info := tmp_path / "lab_tools-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-tools\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[cellgauge.methods]\nour-way = lab_tools:find\notsu = lab_tools:find\nodd = gone:find\n"
    )
    program = """
import sys, numpy as np, cellgauge as cg
cg.Recipe.create("our_way").save("recipe.json")
recipe = cg.Recipe.load("recipe.json")
assert "lab_tools" not in sys.modules
image = np.pad(np.full((9, 9), 3), 9)
assert np.array_equal(recipe.run(image), 5 * (image > 2))
assert cg.segment(image, "otsu", "none").max() == 1
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_tool_that_is_not_installed_says_so(monkeypatch):
    monkeypatch.delitem(METHODS, "cellpose", raising=False)
    with pytest.raises(cg.InputError, match="pip install cellpose"):
        cg.segment(IMAGE, "cellpose")


def test_stardist_gives_what_it_gives_when_called_directly(tmp_path):
    pytest.importorskip("tensorflow")
    from csbdeep.utils import normalize
    from stardist.models import Config2D, StarDist2D

    model = StarDist2D(Config2D(n_rays=16), name="untrained", basedir=tmp_path)
    outputs = model.keras_model.get_layer("dist")
    outputs.set_weights([outputs.get_weights()[0], np.full(16, 6.0)])  # Objects of some size.
    model.keras_model.save_weights(tmp_path / "untrained" / "weights_best.weights.h5")
    scaled = normalize(IMAGE, 1, 99.8)
    level = float(np.quantile(model.predict(scaled)[0], 0.9))
    options = {"prob_thresh": level, "nms_thresh": 0.2}
    for resize, scale in ((False, None), (True, 0.5)):
        expected = model.predict_instances(scaled, scale=scale, **options)[0]
        weights = str(tmp_path / "untrained")
        found = cg.segment(
            IMAGE, "stardist", weights=weights, resize=resize, diameter=60, **options
        )
        assert expected.max() > 1 and np.array_equal(found, expected)
    with pytest.raises(cg.InputError, match="no StarDist model"):
        cg.segment(IMAGE, "stardist", weights="misspelt")


def test_cellpose_gives_what_it_gives_when_called_directly(tmp_path):
    models = pytest.importorskip("cellpose.models")
    import torch

    from cellgauge.methods.external.cellpose import load_model

    torch.manual_seed(0)
    torch.save(models.CPSAM(dtype=torch.bfloat16).state_dict(), weights := str(tmp_path / "new"))
    options = {"cellprob_threshold": -6, "flow_threshold": 0}
    found = cg.segment(IMAGE, "cellpose", weights=weights, resize=True, diameter=24, **options)
    expected = load_model(weights, True).eval(IMAGE, diameter=24, **options)[0]
    assert expected.max() > 1 and np.array_equal(found, expected)
    with pytest.raises(cg.InputError, match="did you mean 'cpsam"):
        cg.segment(IMAGE, "cellpose", weights="cpsan")
