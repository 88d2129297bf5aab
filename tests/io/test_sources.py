import numpy as np
import PIL.Image
import pytest
import tifffile

from cellgauge import InputError, read_image
from cellgauge.io.sources import list_images, pair_images
from tests.io.writers import write_czi

ID = "{}C3F12AB-0000-4A4A-8B8B-0123456789AB"


def make(folder, *names):
    """Write an image under each name, filled with that name's index."""
    for index, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(folder / name, np.full((6, 8), index, "u2"))
    return folder


def names(*arguments, **options):
    return [entry.name for entry in list_images(*arguments, **options).images]


@pytest.mark.parametrize(
    ("first", "second", "image", "channels"),
    [
        ("A01_s1_w1", "A01_s1_w2", "A01_s1", "w1,w2"),
        (f"p_A01_w1{ID.format(8)}", f"p_A01_w2{ID.format('F')}", "p_A01", "w1,w2"),
        ("exp_w1DAPI_s1", "exp_w2FITC 488_s1", "exp_s1", "w1,w2"),
        (
            "r01c01f01p01-ch1sk1fk1fl1",
            "r01c01f01p01-ch2sk1fk1fl1",
            "r01c01f01p01-sk1fk1fl1",
            "ch1,ch2",
        ),
        ("Series001_ch00", "Series001_ch01", "Series001", "ch00,ch01"),
        (
            "p_B03_T0001F001L01A01Z01C01",
            "p_B03_T0001F001L01A02Z01C02",
            "p_B03_T0001F001L01Z01",
            "C01,C02",
        ),
        ("p_A01f00d0", "p_A01f00d1", "p_A01f00", "d0,d1"),
        ("A - 1(fld 1 wv DAPI - DAPI)", "A - 1(fld 1 wv FITC - FITC)", "A - 1(fld 1)", "DAPI,FITC"),
        ("C1-cells", "C2-cells", "cells", "C1,C2"),
        ("GFP line 3_DAPI", "GFP line 3_GFP", "GFP line 3", "DAPI,GFP"),
    ],
)
def test_channel_files_stop_a_run_until_it_is_told(tmp_path, first, second, image, channels):
    make(tmp_path, f"{first}.tif", f"{second}.tif")
    with pytest.raises(
        InputError, match=f"look like channels.*--channel-files.* {channels} or auto"
    ):
        list_images(tmp_path)
    assert len(names(tmp_path, channel_files="no")) == 2
    for rule in "auto", channels:
        (entry,) = list_images(tmp_path, channel_files=rule).images
        read = entry.read()
        assert (entry.name, read.axes, ",".join(read.channel_names)) == (image, "CYX", channels)
        assert read[:, 0, 0].tolist() == [0, 1]


@pytest.mark.parametrize(
    "files",
    [
        ["p_B1", "p_C1", "p_C2"],
        ["p_C01", "p_C02"],
        ["a_w1", "b_w1"],
        ["batch1", "batch2"],
        ["GFP/a", "RFP/a"],
        ["img_488", "img_489", "img_405", "img_406"],
        ["treated_w10", "treated_w11", "treated_w20"],
    ],
    ids=str,
)
def test_other_names_are_not_taken_for_channels(tmp_path, files):
    assert len(names(make(tmp_path, *(f"{name}.tif" for name in files)))) == len(files)


def test_files_with_channels_of_their_own_are_not_taken_for_channels(tmp_path):
    for name in "line_GFP.tif", "line_RFP.tif":
        tifffile.imwrite(tmp_path / name, np.zeros((2, 6, 8), "u2"), imagej=True)
    assert len(names(tmp_path)) == len(names(tmp_path, channel_files="auto")) == 2


@pytest.mark.parametrize(
    "rule",
    [
        "DAPI=w2,actin=w1",
        " DAPI = _W2 ; actin = _w1 ",
        "DAPI=w2 actin=w1",
        '"DAPI=*_w2.tif, actin=*_w1.tif,"',
        ["DAPI=w2", "actin=w1"],
        {"DAPI": "w2", "actin": "w1"},
    ],
    ids=str,
)
def test_channels_are_named_and_ordered_as_typed(tmp_path, rule):
    make(tmp_path, "A01_w1.tif", "A01_w2.tif", "A01_w3.tif", "A01_w10.tif")
    (entry,), notes = list_images(tmp_path, channel_files=rule)
    assert (entry.read().channel_names, entry.read()[:, 0, 0].tolist()) == (
        ("DAPI", "actin"),
        [1, 0],
    )
    assert notes == ["Left out 2 files of no named channel, such as A01_w3.tif."]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [("w1,w1", "different part"), ("a=,b=w2", "different part"), ("w1,w4", "has w4")],
)
def test_a_rule_that_cannot_work_says_why(tmp_path, rule, cause):
    with pytest.raises(InputError, match=cause):
        list_images(make(tmp_path, "A01_w1.tif", "A01_w2.tif"), channel_files=rule)


def test_a_folder_per_channel_and_a_well_that_lacks_one(tmp_path):
    make(tmp_path, "nuclei/a.tif", "cells/a.tif", "nuclei/b.tif")
    whole, short = list_images(tmp_path, channel_files="nuclei,cells").images
    assert (whole.name, whole.read()[:, 0, 0].tolist()) == ("a", [0, 1])
    with pytest.raises(InputError, match="b: it has no file for the channel cells"):
        short.read()


def test_read_image_takes_channel_files_in_three_ways(tmp_path):
    first, second = sorted(make(tmp_path, "A01_w1.tif", "A01_w2.tif", "A02_w1.tif").iterdir())[:2]
    assert read_image([first, second]).channel_names == ("w1", "w2")
    assert read_image({"DAPI": first, "GFP": second}, channel="GFP").max() == 1
    assert read_image(second, channel_files="auto")[:, 0, 0].tolist() == [0, 1]
    tifffile.imwrite(second, np.zeros((3, 3), "u2"))
    with pytest.raises(InputError, match="w1 is 6×8, w2 is 3×3"):
        read_image([first, second])


def test_channels_saved_in_their_display_colours_are_intensities(tmp_path):
    PIL.Image.new("RGB", (8, 6), (0, 0, 90)).save(tmp_path / "a_DAPI.png")
    PIL.Image.new("RGB", (8, 6), (0, 70, 0)).save(tmp_path / "a_GFP.png")
    assert list_images(tmp_path, channel_files=True).images[0].read()[:, 0, 0].tolist() == [90, 70]


def test_previews_are_left_out_and_counted(tmp_path):
    make(
        tmp_path,
        "A01_w1AB12.tif",
        "A01_w1_thumbCD34.tif",
        "B01.tif",
        "B01_Thumb.TIF",
        "sore_thumb.tif",
    )
    assert names(tmp_path) == ["A01_w1AB12.tif", "B01.tif", "sore_thumb.tif"]
    assert list_images(tmp_path).notes == ["Left out 2 previews, such as A01_w1_thumbCD34.tif."]


def test_positions_and_channel_files_pair_with_labels_beside_them(tmp_path):
    make(tmp_path, "A01_w1.tif", "A01_w2.tif", "A01_mask.tif", "A02_w1.tif", "A02_w2.tif")
    make(tmp_path, "A02_w2_mask.tif", "run_P2_labels.tif")
    write_czi(tmp_path / "run.czi", np.zeros((2, 1, 1, 1, 6, 8), "u2"), ["DAPI"], ["P1", "P2"])
    pairing = pair_images(tmp_path, tmp_path, channel_files="auto")
    assert {pair.first.name: pair.second.name for pair in pairing.pairs} == {
        "A01": "A01_mask.tif",
        "A02": "A02_w2_mask.tif",
        "run_P2": "run_P2_labels.tif",
    }
    assert pairing.unpaired == [f"{tmp_path / 'run_P1'} has no partner."]
    (pair,) = pair_images(tmp_path / "run.czi", tmp_path / "run_P2_labels.tif").pairs
    assert pair.first.position == "P2"
