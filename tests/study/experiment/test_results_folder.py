import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile

import cellgauge as cg
from cellgauge.io.output import locked
from cellgauge.network.model import Model, default_model
from cellgauge.study.experiment import Results, result_mask, save_correction, segment_files
from tests.study.experiment.plates import (
    RECIPE,
    WIDER,
    contents,
    counts,
    erase_first_cell,
    save,
    squares,
)

ALL = {"n2.tif": 2, "n3.tif": 3, "n4.tif": 4}
CORRECTED = ALL | {"n3.tif": 2}


@pytest.fixture
def correction(images, out):
    segment_files(RECIPE, images, out)
    return erase_first_cell(out / "n3.tif")


def test_a_correction_that_keeps_the_tags_survives_reruns(correction, images, out):
    assert segment_files(RECIPE, images, out).segmented == 0
    run = segment_files(WIDER, images, out)
    assert (run.segmented, run.failures) == (2, ()) and "n3.tif" in run.notes[0]
    assert (out / "n3.tif").read_bytes() == correction and counts(out) == CORRECTED
    summary = pd.read_csv(out / "summary.csv")
    assert summary.corrected.tolist() == [False, True, False]
    assert summary.recipe[0] == summary.recipe[2] != summary.recipe[1]


def test_a_correction_that_keeps_the_files_size_and_time_is_seen(images, out):
    segment_files(RECIPE, images, out)
    save(out / "n3.tif", (squares(3) > 99) * np.arange(160, dtype=np.uint16))
    segment_files(RECIPE, images, out)
    before = shutil.copy2(out / "n3.tif", out.with_name("before.tif"))
    save(out / "n3.tif", (squares(1) > 99) * np.arange(160, dtype=np.uint16))
    shutil.copystat(before, out / "n3.tif")
    segment_files(RECIPE, images, out)
    assert counts(out)["n3.tif"] == 10


def test_a_correction_is_measured_when_another_image_is_added(correction, images, out):
    save(images / "new.tif", squares(5))
    assert segment_files(RECIPE, images / "new.tif", out).cells == 5
    assert counts(out) == CORRECTED | {"new.tif": 5}


def test_a_copied_experiment_keeps_its_corrections_and_redoes_nothing(correction, tmp_path):
    for name in ("images", "out"):
        shutil.copytree(tmp_path / name, tmp_path / "copy" / name, copy_function=shutil.copy)
    run = segment_files(RECIPE, tmp_path / "copy/images", tmp_path / "copy/out")
    assert (run.segmented, run.failures) == (0, ())
    assert counts(tmp_path / "copy/out") == CORRECTED


def test_masks_follow_renamed_images_and_leave_with_deleted_ones(correction, images, out):
    (images / "n3.tif").rename(images / "control.tif")
    (images / "n4.tif").rename(images.with_name("n4.tif"))
    run = segment_files(RECIPE, images, out)
    assert counts(out) == {"control.tif": 2, "n2.tif": 2} and len(run.notes) == 2
    assert {path.name for path in out.glob("*.tif")} == {"control.tif", "n2.tif"}
    assert (out / "control.tif").read_bytes() == correction
    images.with_name("n4.tif").rename(images / "n4.tif")
    assert segment_files(RECIPE, images, out).segmented == 0
    assert not (out / "_removed").exists()


@pytest.mark.parametrize("other", ["n4.tif", "new.tif"])
def test_images_and_masks_may_be_renamed_together(images, out, other):
    segment_files(RECIPE, images, out)
    correction = erase_first_cell(out / "n3.tif")
    for folder in (images, out):
        (folder / "n3.tif").rename(folder / "held")
        if (folder / other).exists():
            (folder / other).rename(folder / "n3.tif")
        (folder / "held").rename(folder / other)
    assert segment_files(RECIPE, images, out).failures == ()
    assert (out / other).read_bytes() == correction
    assert counts(out)[other] == 2 and sum(counts(out).values()) == 8


def test_the_correction_of_a_deleted_image_stays_out_of_the_tables(correction, images, out):
    (images / "n3.tif").unlink()
    assert "n3.tif" in segment_files(RECIPE, images, out).notes[0]
    assert (out / "n3.tif").read_bytes() == correction and "n3.tif" not in counts(out)
    save(images / "n3.tif", squares(7))
    assert "was corrected" in segment_files(RECIPE, images, out).failures[0].reason
    assert (out / "n3.tif").read_bytes() == correction and "n3.tif" not in counts(out)


def test_a_second_recipe_on_some_of_the_images_is_refused(images, out):
    segment_files(RECIPE, images, out)
    before = contents(out)
    with pytest.raises(cg.InputError, match="another recipe"):
        segment_files(WIDER, images / "n2.tif", out)
    assert contents(out) == before


def test_an_interrupted_second_recipe_changes_nothing_and_resumes(images, out, monkeypatch):
    segment_files(RECIPE, images, out)
    before, done, apply = contents(out), [], cg.Recipe.apply

    def counting(*arguments, **options):
        done.append(found := apply(*arguments, **options))
        return found

    monkeypatch.setattr(cg.Recipe, "apply", counting)
    fractions = [0]
    with pytest.raises(cg.Cancelled):
        segment_files(
            WIDER, images, out, workers=1, progress=fractions.append, cancel=lambda: len(done) > 1
        )
    assert contents(out) == before
    done.clear()
    assert segment_files(WIDER, images, out).segmented == 3 > len(done)


def test_a_recipe_that_fails_on_every_image_changes_nothing(correction, images, out):
    before = contents(out)
    assert len(segment_files(RECIPE, images, out, channel="GFP").failures) == 3
    assert contents(out) == before


def test_two_runs_cannot_share_a_folder(images, out):
    with locked(out), ThreadPoolExecutor() as pool:
        assert "Another run" in str(pool.submit(segment_files, RECIPE, images, out).exception())
    assert contents(out) == {}


def test_a_second_plate_does_not_replace_the_masks_of_a_renamed_one(images, out, tmp_path):
    segment_files(RECIPE, images, out)
    before = contents(out)
    done = images.rename(tmp_path / "done")
    save(tmp_path / "plate 2" / "n2.tif", squares(6))
    assert "is the mask of" in segment_files(RECIPE, tmp_path / "plate 2", out).failures[0].reason
    assert contents(out) == before
    assert segment_files(RECIPE, done, out).kept == 3


def test_masks_are_redone_after_the_code_has_changed(images, out, monkeypatch):
    segment_files(RECIPE, images, out)
    monkeypatch.setattr("cellgauge.study.experiment.settings.code_digest", lambda: "newer")
    assert segment_files(RECIPE, images, out).segmented == 3


def test_masks_name_their_model_and_are_redone_after_the_default_has_changed(
    images, out, monkeypatch
):
    recipe, old = cg.Recipe.create(diameter=12), default_model()
    segment_files(recipe, images / "n2.tif", out)
    new = Model.of(old.parameters() * np.float32(0.99))
    monkeypatch.setattr(cg.Recipe, "model_in_use", new)
    with pytest.warns(UserWarning, match="weights|default"):
        assert segment_files(recipe, images / "n2.tif", out).segmented == 1
    assert new.digest in (out / "recipe.json").read_text()
    with tifffile.TiffFile(out / "n2.tif") as mask:
        made_by = json.loads(mask.pages.first.software.removeprefix("cellgauge segment"))
    assert made_by["model"] == pd.read_csv(out / "summary.csv", dtype=str).model[0] == new.digest
    assert made_by["settings"]["diameter"] == 12


def test_a_new_pixel_size_reaches_the_table(correction, images, out):
    save(images / "n3.tif", squares(3), imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    segment_files(RECIPE, images, out)
    assert pd.read_csv(out / "measurements.csv").area_um2.dropna().tolist() == [25, 25]


def test_a_mask_corrected_for_another_channel_is_not_passed_off_as_this_ones(tmp_path, out):
    for name in ("a", "b"):
        pixels = np.array([squares(2), squares(5, ord(name) + 100)])
        save(tmp_path / f"in/{name}.tif", pixels, imagej=True, metadata={"axes": "CYX"})
    segment_files(RECIPE, tmp_path / "in", out, channel=0)
    erase_first_cell(out / "a.tif")
    run = segment_files(RECIPE, tmp_path / "in", out, channel=1)
    assert "other channels" in run.failures[0].reason and counts(out) == {"b.tif": 5}
    segment_files(RECIPE, tmp_path / "in", out, channel=0)
    assert counts(out) == {"a.tif": 1, "b.tif": 2}


def test_damaged_stored_measurements_are_made_again(images, out):
    segment_files(RECIPE, images, out)
    next((out / ".cellgauge/tables").iterdir()).write_text("{")
    assert segment_files(RECIPE, images, out).segmented == 0 and counts(out) == ALL


def test_outlines_follow_corrections_unless_they_were_edited(images, out):
    segment_files(RECIPE, images, out, outlines=["roiset", "geojson"])
    (out / "_geojson/n3.geojson").write_text("mine")
    erase_first_cell(out / "n3.tif")
    segment_files(RECIPE, images, out)
    for mask, outlines in [("n3.tif", "_rois/n3_RoiSet.zip"), ("n4.tif", "_geojson/n4.geojson")]:
        assert np.array_equal(cg.read_labels(out / outlines), tifffile.imread(out / mask))
    segment_files(RECIPE, images, out, outlines=[])
    assert [name for name in contents(out) if name[0] == "_"] == ["_geojson/n3.geojson"]
    assert (out / "_geojson/n3.geojson").read_text() == "mine"


def test_saving_a_correction_updates_the_tables(images, out):
    segment_files(RECIPE, images, out)
    assert (result_mask(out / "n4.tif"), result_mask(images / "n4.tif")) == (out, None)
    mask = cg.read_labels(out / "n4.tif")
    save_correction(out / "n4.tif", replace(mask, data=mask.data * (mask.data < 2)))
    assert counts(out) == ALL | {"n4.tif": 1}


def test_the_most_doubtful_images_come_first(tmp_path, out):
    for number in range(6):
        save(tmp_path / f"in/usual{number}.tif", squares(8, 200 + number))
    save(tmp_path / "in/x_few.tif", squares(1))
    save(tmp_path / "in/x_large.tif", squares(8).repeat(2, axis=0))
    segment_files(RECIPE, tmp_path / "in", out)
    first = {one.record.image: one.doubt.reason for one in Results(out).images[:3]}
    assert first == {"x_few.tif": "few cells", "x_large.tif": "large cells", "usual0.tif": ""}


def test_the_summary_says_when_the_scale_is_in_doubt(images, out, monkeypatch):
    apply = cg.Recipe.apply

    def doubting(*arguments, **options):
        found = apply(*arguments, **options)
        return replace(found, scale_in_doubt=found.labels.max() == 3)

    monkeypatch.setattr(cg.Recipe, "apply", doubting)
    segment_files(RECIPE, images, out)
    assert pd.read_csv(out / "summary.csv").scale_in_doubt.tolist() == [False, True, False]
    assert Results(out).images[0].doubt.reason == "cell size in doubt"
