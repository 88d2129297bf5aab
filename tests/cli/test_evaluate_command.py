import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from roifile import ROI_TYPE, ImagejRoi, roiwrite

import cellgauge as cg
from cellgauge.network.model import default_model
from cellgauge.study.experiment import evaluate_files

CELLS = np.zeros((40, 60), np.uint8)
CELLS[5:15, 5:15], CELLS[20:30, 30:40] = 1, 2
#: The first cell is half found, and the second exactly.
MASK = CELLS * (np.arange(60) >= 10)


def save_roi(path):
    """Outline the first cell as ImageJ would, with no word of the image's size."""
    path.parent.mkdir(exist_ok=True)
    roiwrite(path, [ImagejRoi(roitype=ROI_TYPE.RECT, top=5, left=5, bottom=15, right=15)])


@pytest.fixture
def evaluate(run_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        cg.write_labels(f"masks/{name}.tif", MASK)
        cg.write_labels(f"drawn/{name.upper()}_labels.png", CELLS)
        cg.write_labels(f"images/{name}.tif", 10 + 100 * (CELLS > 0))
    return lambda *more: run_command("evaluate", "masks", "drawn", "-o", "out", *more)


def test_tables_scatter_and_figures(evaluate):
    result = evaluate()
    assert (result.code, result.err) == (0, "")
    assert "4 cells in 2 images" in result.out and "Jaccard      75.0" in result.out
    cells = pd.read_csv("out/cells.csv")
    assert cells.iloc[:2, :5].values.tolist() == [["a.tif", 1, 0.5, 1, 0.5], ["a.tif", 2, 1, 1, 0]]
    assert list(cells.columns[:5]) == ["image", "label", "tet", "tee", "d_seg"]
    assert pd.read_csv("out/images.csv").f1.tolist() == [0.5, 0.5]
    assert pd.read_csv("out/overall.csv").match_error.tolist() == [0.25]
    with PIL.Image.open("out/scatter.png") as scatter:
        assert len(np.unique(scatter)) > 10


def test_it_takes_the_folder_that_segment_wrote(evaluate, run_command):
    run_command("segment", "images", "-o", "found", "--method", "otsu", "--split", "none")
    for _ in range(2):
        result = run_command("evaluate", "found", "drawn", "-o", "found")
        assert (result.code, result.err) == (0, "")
    assert pd.read_csv("found/cells.csv").d_seg.tolist() == [0] * 4
    assert len(pd.read_csv("found/measurements.csv")) == 4


def test_partial_images_and_a_second_reference(evaluate):
    result = evaluate("--partial", "--images", "images", "--second-reference", "drawn")
    assert "F1           n/a" in result.out
    cells = pd.read_csv("out/cells.csv")
    assert cells.as_good_as_second.tolist() == [False, True] * 2
    assert cells.een.notna().all()


def test_unpaired_bad_and_binary_files_are_named(evaluate, tmp_path):
    cg.write_labels("masks/lonely.tif", MASK)
    (tmp_path / "drawn/A_labels.png").write_bytes(b"\x89PNG")
    PIL.Image.fromarray(CELLS > 0).save("drawn/B_labels.png")
    result = evaluate()
    assert result.code == 1
    lonely, binary, bad = result.err.splitlines()
    assert "lonely.tif has no partner" in lonely
    assert binary.startswith("b.tif: The reference was read as a binary mask")
    assert "A_labels.png" in bad and "damaged" in bad
    assert pd.read_csv("out/images.csv").image.tolist() == ["b.tif"]


def test_outlines_take_their_size_from_whichever_file_has_one(evaluate, run_command, tmp_path):
    save_roi(tmp_path / "rois/drawn_a.zip")
    run_command("evaluate", "masks", "rois", "-o", "out", "--reference-pattern", "drawn_*.zip")
    assert pd.read_csv("out/cells.csv").tet.tolist() == [0.5]
    run_command("evaluate", "rois/drawn_a.zip", "masks/a.tif", "-o", "out")
    assert pd.read_csv("out/cells.csv").tet.tolist() == [1, 0]
    both = "evaluate", "rois/drawn_a.zip", "rois/drawn_a.zip", "-o", "out"
    assert "add --images" in run_command(*both).err
    assert run_command(*both, "--images", "images/a.tif").code == 0


def test_an_interrupted_run_resumes_and_gives_the_same_files(evaluate, tmp_path):
    for number in range(30):
        cg.write_labels(f"masks/c{number}.tif", np.roll(MASK, number, axis=1))
        cg.write_labels(f"drawn/c{number}.zip", CELLS)
    done = []
    with pytest.raises(cg.Cancelled):
        evaluate_files(
            "masks", "drawn", "out", progress=done.append, cancel=lambda: max([0, *done]) > 0.1
        )
    assert not list((tmp_path / "out").glob("*.csv"))
    assert evaluate_files("masks", "drawn", "out").kept >= 4
    assert evaluate_files("masks", "drawn", "unbroken").kept == 0
    for name in ("cells.csv", "images.csv", "overall.csv", "scatter.png"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_changed_files_and_options_and_damaged_records_are_redone(evaluate, tmp_path):
    evaluate("--images", "images")
    assert "2 kept" in evaluate("--images", "images").out
    assert "kept" not in evaluate().out
    assert not (tmp_path / "out/scatter_een.png").exists()
    cg.write_labels("drawn/A_labels.png", MASK)
    assert "1 kept" in evaluate().out
    assert pd.read_csv("out/cells.csv").tet.tolist() == [1, 1, 0.5, 1]
    next((tmp_path / "out/.cellgauge/scores").iterdir()).write_text('{"version": 1, "na')
    assert "1 kept" in evaluate().out
    assert "kept" not in evaluate("--partial").out


def test_a_file_scored_against_itself_is_pointed_out(evaluate, run_command):
    assert "the same file" in run_command("evaluate", "masks", "masks", "-o", "out").err


def test_large_ids_and_empty_fields(run_command, tmp_path):
    labels = np.zeros((8, 8), np.uint64)
    tifffile.imwrite(empty := tmp_path / "empty.tif", labels)
    labels[1, 1], labels[5, 5] = 7, 2**40
    tifffile.imwrite(path := tmp_path / "a.tif", labels)
    run_command("evaluate", path, path, "-o", tmp_path)
    assert pd.read_csv(tmp_path / "cells.csv").label.tolist() == [7, 2**40]
    assert run_command("evaluate", empty, empty, "-o", tmp_path).code == 0
    assert pd.read_csv(tmp_path / "cells.csv").empty


@pytest.mark.parametrize("name", ["cells.csv", "scatter.png"])
def test_the_users_own_file_is_kept(evaluate, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    result = evaluate()
    assert result.code == 1 and f"would replace {tmp_path / 'out' / name}" in result.err
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_a_reference_that_looks_partial_gets_a_hint(evaluate):
    many = np.arange(60) // 6 * (np.arange(40) // 20 == 1)[:, None]
    cg.write_labels("masks/a.tif", many)
    cg.write_labels("drawn/A_labels.png", many * np.isin(many, (3, 5)))
    assert evaluate().err.startswith("a.tif: Most objects lie outside the drawn cells")
    assert evaluate("--partial").err == ""


def test_the_masks_of_a_learned_recipe_come_with_a_warning(evaluate):
    cg.Recipe.create().save("masks/recipe.json")
    assert evaluate().err == ""
    cg.Recipe.create(model=default_model()).save("masks/recipe.json")
    assert "flatter" in evaluate().err
