import json
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import PIL.Image
import psutil
import pytest
import tifffile

import cellgauge as cg
from cellgauge.study.experiment import contact_sheet
from tests.study.experiment.plates import counts, save, squares

QUICK = ("--method", "otsu", "--split", "none", "--set", "diameter=12")


def changed_at(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.tif")}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def images(tmp_path):
    for count in (1, 2, 3):
        save(tmp_path / "images" / f"w{count}.tif", squares(count))
    return tmp_path / "images"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def segment(run_command, images, out):
    return lambda *more: run_command("segment", images, "-o", out, *QUICK, *more)


def test_a_run_mirrors_its_input_and_describes_itself(segment, images, out):
    save(images / "Plate é" / "W1.TIF", squares(4))
    save(images / "=empty.tif", squares(0))
    (images / "._w1.tif").write_text("junk")
    result = segment()
    assert (result.code, result.err) == (0, "")
    assert "10 cells in 5 images" in result.out
    recipe = cg.Recipe.load(out / "recipe.json")
    assert np.array_equal(tifffile.imread(out / "Plate é/W1.tif"), recipe.run(squares(4)))
    cells = pd.read_csv(out / "measurements.csv")
    assert cells.groupby("image").size()["Plate é/W1.TIF"] == 4
    assert set(cells.area) == {100} and set(cells.mean_intensity) == {200}
    summary = pd.read_csv(out / "summary.csv", index_col="image")
    assert summary.loc["'=empty.tif", ["cells", "diameter"]].tolist() == [0, 12]
    assert json.loads((out / "versions.json").read_text())["versions"]["numpy"] == np.__version__
    with PIL.Image.open(out / "contact_sheet.png") as sheet:
        assert (np.asarray(sheet.convert("RGB")) == (255, 176, 0)).all(axis=2).sum() > 10 * 30


def test_channels_time_and_pixel_size_reach_the_mask_and_the_table(run_command, tmp_path, out):
    frames = np.array([[squares(1), squares(9) * 2], [squares(2), squares(9) * 3]])
    metadata = {"axes": "TCYX", "unit": "um", "Labels": ["DAPI", "GFP"] * 2}
    save(path := tmp_path / "a.tif", frames, imagej=True, resolution=(2, 2), metadata=metadata)
    assert "0 (DAPI), 1 (GFP)" in run_command("segment", path, "-o", out, *QUICK).err
    assert run_command("segment", path, "-o", out, *QUICK, "--channel", "dapi").code == 0
    mask = cg.read_labels(out / "a.tif")
    assert (mask.axes, mask.spacing, mask.unit) == ("TYX", (0.5, 0.5), "µm")
    cells = pd.read_csv(out / "measurements.csv")[["frame", "area_um2", "mean_intensity_GFP"]]
    assert cells.values.tolist() == [[0, 25, 400], [1, 25, 600], [1, 25, 600]]


def test_a_volume_that_does_not_name_its_axes_takes_them_as_options(run_command, tmp_path, out):
    save(path := tmp_path / "a.tif", np.array([squares(2)] * 6))
    assert "axes" in run_command("segment", path, "-o", out, *QUICK).err
    run_command("segment", path, "-o", out, *QUICK, "--axes", "ZYX", "--spacing", "2,1,1")
    assert pd.read_csv(out / "measurements.csv").volume_um3.tolist() == [1200, 1200]


def test_a_bad_file_is_named_while_the_rest_finish(segment, images, out):
    (images / "w2.tif").write_bytes((images / "w2.tif").read_bytes()[:900])
    result = segment()
    assert (result.code, result.err) == (1, "w2.tif: It is damaged or incomplete.\n")
    assert set(changed_at(out)) == {"w1.tif", "w3.tif"}
    assert pd.read_csv(out / "summary.csv").error.notna().tolist() == [False, True, False]


@pytest.mark.parametrize("kind", ["czi", "nd2", "lif"])
def test_a_truncated_microscope_file_costs_one_line(segment, images, out, data_folder, kind):
    whole = max((data_folder / "formats" / kind).glob(f"*.{kind}")).read_bytes()
    (images / f"cut.{kind}").write_bytes(whole[: len(whole) // 2])
    result = segment()
    assert result.code == 1 and re.fullmatch(r"cut.*: It is damaged or incomplete.\n", result.err)
    assert len(counts(out)) == 3


def test_previews_are_left_out_and_counted(segment, images, out):
    save(images / "w3_thumbCD34.tif", squares(3)[::2, ::2])
    assert "Left out 1 preview" in segment().err
    assert counts(out) == {"w1.tif": 1, "w2.tif": 2, "w3.tif": 3}


def test_each_position_of_a_file_is_an_image(run_command, tmp_path, out):
    with tifffile.TiffWriter(path := tmp_path / "two.ome.tif") as writer:
        for name, count in (("left", 3), ("right", 5)):
            writer.write(squares(count), metadata={"Name": name})
    assert run_command("segment", path, "-o", out, *QUICK).code == 0
    assert counts(out) == {"two_left": 3, "two_right": 5}
    assert tifffile.imread(out / "two_right.tif").max() == 5


def test_a_file_per_channel_is_refused_until_it_is_explained(run_command, tmp_path, out):
    for well, count in (("A01", 2), ("A02", 3)):
        for part, brightness in (("w1", 200), ("w2", 70)):
            save(tmp_path / f"plate/{well}_s1_{part}.tif", squares(count, brightness))
    command = "segment", tmp_path / "plate", "-o", out, *QUICK
    assert "--channel-files" in run_command(*command).err
    run_command(*command, "--channel-files", "no")
    run_command(*command, "--channel-files", "DAPI=w1,GFP=w2", "--channel", "DAPI")
    assert counts(out) == {"A01_s1": 2, "A02_s1": 3}
    assert set(pd.read_csv(out / "measurements.csv").mean_intensity_GFP) == {70}


def test_spacing_gives_one_column_and_names_the_files_that_it_contradicts(segment, images, out):
    save(images / "w2.tif", squares(2), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    (line,) = segment("--spacing", "0.5").err.splitlines()
    assert line.startswith("w2.tif: ") and "0.25" in line
    areas = pd.read_csv(out / "measurements.csv").filter(like="area_")
    assert areas.to_dict("list") == {"area_um2": [25] * 6}


def test_a_channel_is_found_by_name_whatever_its_place(run_command, tmp_path, out):
    cg.Recipe.create("otsu", "none", channel="DAPI").save(recipe := tmp_path / "recipe.json")
    channels = {"DAPI": squares(3), "GFP": squares(7)}
    for name, order in (("a", ["DAPI", "GFP"]), ("b", ["GFP", "DAPI"])):
        pixels = np.array([channels[channel] for channel in order])
        save(tmp_path / f"in/{name}.tif", pixels, imagej=True, metadata={"Labels": order})
    run_command("segment", tmp_path / "in", "-o", out, "--recipe", recipe)
    assert counts(out) == {"a.tif": 3, "b.tif": 3}


def test_a_recipe_of_earlier_weights_costs_one_plain_line(run_command, tmp_path, images, out):
    (recipe := tmp_path / "old.json").write_text('{"format": "cellgauge recipe", "version": 1}')
    result = run_command("segment", images / "w3.tif", "-o", out, "--recipe", recipe)
    assert result.code == 0 and result.err.count("default") == 1 and ".py" not in result.err


def test_cells_can_be_kept_by_a_measurement(segment, images, out):
    save(images / "w3.tif", np.maximum(squares(3), squares(1, 250)))
    assert segment("--keep", "mean_intensity=220:").code == 0
    assert counts(out) == {"w3.tif": 1}


def test_only_what_changed_is_redone(segment, images, out):
    segment()
    first, files = changed_at(out), contents(out)
    assert "3 kept" in segment().out
    assert (changed_at(out), contents(out)) == (first, files)
    save(images / "w1.tif", squares(5))
    (out / "w2.tif").write_bytes(files["w2.tif"][:100])
    assert "10 cells in 3 images; 1 kept" in segment().out
    assert changed_at(out)["w3.tif"] == first["w3.tif"]
    assert "0 cells in 3 images." in segment("--set", "min_area=101").out


def test_a_moved_experiment_resumes(segment, run_command, tmp_path, images, out):
    segment()
    for folder in (images, out):
        shutil.copytree(folder, tmp_path / "copy" / folder.name)
    copy = tmp_path / "copy"
    assert "3 kept" in run_command("segment", copy / "images", "-o", copy / "out", *QUICK).out


def test_a_corrected_mask_is_measured_and_never_replaced(segment, out):
    segment()
    mask = cg.read_labels(out / "w3.tif")
    mask[mask == 2] = 0
    cg.write_labels(out / "w3.tif", mask)
    assert "5 cells" in segment().out
    assert pd.read_csv(out / "summary.csv").corrected.tolist() == [False, False, True]
    for _ in range(2):
        result = segment("--set", "min_area=5")
        assert result.code == 0 and "not made again with this recipe: w3.tif" in result.err
    assert np.array_equal(cg.read_labels(out / "w3.tif"), mask)


def test_inputs_references_and_other_plates_are_never_replaced(run_command, tmp_path, images, out):
    references = shutil.copytree(images, tmp_path / "references")
    for count in (1, 2, 3):
        save(references / f"w{count}.tif", squares(count + 3))
    run_command("segment", references, "-o", out, *QUICK)
    for source, target, cause in [
        (images, images, "is an input too"),
        (images / "w1.tif", images, "would replace the input"),
        (images, references, "was not made by segment"),
        (images, out, "is the mask of"),
    ]:
        before = contents(target)
        result = run_command("segment", source, "-o", target, *QUICK)
        assert result.code == 1 and cause in result.err
        assert contents(target) == before


@pytest.mark.parametrize("name", ["recipe.json", "summary.csv"])
def test_the_users_own_recipe_or_table_is_never_replaced(segment, out, name):
    cg.Recipe.create("otsu", min_area=77).save(out / name)
    before = contents(out)
    assert f"would replace {out / name}" in segment().err
    assert contents(out) == before


def test_a_run_may_read_its_recipe_from_its_output(segment, run_command, images, out):
    segment()
    again = "segment", images, "-o", out, "--recipe", out / "recipe.json"
    assert "3 kept" in run_command(*again).out
    assert "would replace" in run_command(*again, "--set", "min_area=5").err


def test_an_output_inside_the_input_is_not_segmented_next_time(run_command, images):
    for _ in range(2):
        assert "in 3 images" in run_command("segment", images, "-o", images / "out", *QUICK).out


def test_images_that_share_a_folder_with_masks_are_still_found(run_command, images, out):
    save(images / "plate" / "w4.tif", squares(4))
    run_command("segment", images, "-o", images / "plate", *QUICK)
    cg.write_labels(images / "plate" / "w1.tif", squares(2) > 100)  # A correction.
    for record in (images / "plate" / ".cellgauge").glob("*.json"):
        if "w2.tif" in record.read_text():  # As if the run was killed just after this mask.
            record.unlink()
    run_command("segment", images, "-o", out, *QUICK)
    names = ["plate/w4.tif", "w1.tif", "w2.tif", "w3.tif"]
    assert pd.read_csv(out / "summary.csv").image.tolist() == names


def test_an_output_below_a_file_is_refused_at_once(run_command, images):
    result = run_command("segment", images, "-o", images / "w1.tif" / "out")
    assert result.code == 1
    assert result.err == f"The output must be a folder, but {images / 'w1.tif'} is a file.\n"


def test_axes_that_the_user_gives_set_aside_the_files_channel_names(segment, images, out):
    PIL.Image.fromarray(np.dstack([squares(2).astype(np.uint8)] * 3)).save(images / "rgb.png")
    assert segment("--pattern", "*.png", "--axes", "YXT").code == 0
    assert len(pd.read_csv(out / "measurements.csv")) == 6


def test_files_with_one_stem_both_get_masks(segment, images, out):
    PIL.Image.fromarray(squares(7)).save(images / "w1.png")
    segment()
    assert [tifffile.imread(out / name).max() for name in ("w1.tif", "w1.png.tif")] == [1, 7]


def test_tables_cover_earlier_runs_into_the_folder(run_command, images, out):
    for name in ("w1.tif", "w2.tif"):
        run_command("segment", images / name, "-o", out, *QUICK)
    assert sorted(pd.read_csv(out / "summary.csv").image) == ["w1.tif", "w2.tif"]


def test_the_contact_sheet_has_pages(segment, out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(contact_sheet, "_PER_PAGE", 2)
        segment()
    assert (out / "contact_sheet_2.png").exists()
    segment()
    assert [path.name for path in out.glob("*.png")] == ["contact_sheet.png"]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def many_images(images):
    for number in range(4, 61):
        save(images / f"w{number}.tif", np.tile(squares(number % 9), (6, 2)))
    return images


def start_segment(*arguments):
    code = "from cellgauge.cli.app import main; main()"
    return subprocess.Popen([sys.executable, "-c", code, "segment", *map(str, arguments), *QUICK])


def test_a_killed_run_leaves_whole_files_and_resumes(segment, run_command, many_images, out):
    with start_segment(many_images, "-o", out, "--workers", 1) as process:
        wait_for(lambda: len(changed_at(out)) >= 4)
        process.kill()
    done = changed_at(out)
    assert len(done) < 60
    assert {tifffile.imread(path).ndim for path in out.glob("*.*") if path.is_file()} == {2}
    assert segment().code == 0
    assert len(done.items() & changed_at(out).items()) >= len(done) - 1
    run_command("segment", many_images, "-o", out.with_name("unbroken"), *QUICK)
    assert contents(out) == contents(out.with_name("unbroken"))
    assert not list(out.rglob("*.draft"))


def test_a_cluster_gives_identical_files_though_a_worker_is_killed(run_command, many_images, out):
    distributed = pytest.importorskip("distributed")
    local, scores = out.with_name("local"), out.with_name("scores")
    run_command("segment", many_images, "-o", local, *QUICK)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        address = cluster.scheduler_address
        with start_segment(many_images, "-o", out, "--scheduler", address) as process:
            wait_for(lambda: len(changed_at(out)) >= 3)
            psutil.Process(cluster.workers[0].pid).kill()
            assert len(changed_at(out)) < 60
        assert process.returncode == 0
        assert contents(out) == contents(local)
        assert run_command("evaluate", out, local, "-o", scores, "--scheduler", address).code == 0
    assert set(pd.read_csv(scores / "cells.csv").d_seg) == {0}
