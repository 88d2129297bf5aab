import pytest

from cellgauge import InputError
from cellgauge.io.finding import find_files, find_images
from cellgauge.io.pairing import pair_files


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def partners(pairing):
    return {pair.name: pair.second.name for pair in pairing.pairs}


def test_only_images_are_found_in_natural_order(tmp_path):
    strays = ".DS_Store", "._a.tif", "Thumbs.db", "notes.txt", "__MACOSX/a.tif", ".hidden/a.tif"
    make(tmp_path, "w10.TIF", "w2.png", "w2_mask.png", "p 1/é.jpeg", *strays)
    assert [file.name for file in find_files(tmp_path)] == ["p 1/é.jpeg", "w2.png", "w10.TIF"]


def test_rival_labels_in_one_folder_do_not_pair_with_themselves(tmp_path):
    make(tmp_path, "a_cp_masks.png", "a_RoiSet.zip")
    with pytest.raises(InputError, match="choose with a pattern"):
        pair_files(tmp_path, tmp_path, ("labels", "labels"))


def test_endings_case_and_accents_do_not_matter(tmp_path):
    expected = {
        "a.tif": "A_Mask.PNG",
        "b.ome.tif": "b_cp_masks.tif",
        "c.1.png": "c.1_RoiSet.zip",
        "d.tif": "d.tif.geojson",
        "\u00e9.tif": "e\u0301_labels.tif",
    }
    images, labels = make(tmp_path / "i", *expected), make(tmp_path / "l", *expected.values())
    pairing = pair_files(images, labels)
    assert (partners(pairing), pairing.unpaired) == (expected, [])


def test_subfolders_matter_and_leftovers_are_named(tmp_path):
    images = make(tmp_path / "i", "p1/a.tif", "p2/a.tif", "b.tif")
    labels = make(tmp_path / "l", "p1/a.tif", "p3/a.tif", "b_mask.tif", "b_RoiSet.zip")
    pairing = pair_files(images, labels)
    assert [pair.second for pair in pairing.pairs] == [labels / "p1/a.tif"]
    assert pairing.unpaired == [
        f"{images / 'b.tif'} could pair with b_mask.tif or b_RoiSet.zip; choose with a pattern.",
        f"{images / 'p2/a.tif'} has no partner.",
        f"{labels / 'p3/a.tif'} has no partner.",
    ]


def test_images_and_labels_may_share_a_folder(tmp_path):
    make(tmp_path, "a.tif", "a_mask.tif", "b.tif", "b.zip", "undrawn.tif")
    pairing = pair_files(tmp_path, tmp_path)
    assert partners(pairing) == {"a.tif": "a_mask.tif", "b.tif": "b.zip"}
    assert pairing.unpaired == [f"{tmp_path / 'undrawn.tif'} has no partner."]


def test_a_pattern_pairs_by_what_the_star_matches(tmp_path):
    images = make(tmp_path / "i", "a_CH1.tif", "a_ch2.tif", "b_ch1.tif")
    labels = make(tmp_path / "l", "a_mask.png", "b_ch1_RoiSet.zip")
    expected = {"a_CH1.tif": "a_mask.png", "b_ch1.tif": "b_ch1_RoiSet.zip"}
    assert partners(pair_files(images, labels, patterns=("*_ch1.tif", None))) == expected
    (labels / "b_ch1_RoiSet.zip").unlink()
    with pytest.raises(InputError, match="pattern"):
        pair_files(images, labels)


def test_a_file_pairs_with_any_file_or_with_its_namesake(tmp_path):
    make(tmp_path, "a.tif", "l/deep/a.zip", "l/b.zip")
    assert partners(pair_files(tmp_path / "a.tif", tmp_path / "l/b.zip")) == {"a.tif": "b.zip"}
    assert partners(pair_files(tmp_path / "a.tif", tmp_path / "l")) == {"a.tif": "a.zip"}


def test_plates_that_repeat_names_keep_their_folders(tmp_path):
    make(tmp_path, "p1/a.tif", "p2/a.tif", "Thumbs.db")
    found = find_images(
        [tmp_path / "p1", tmp_path / "p2", tmp_path / "p1/a.tif", tmp_path / "Thumbs.db"]
    )
    assert [file.name for file in found] == ["p1/a.tif", "p2/a.tif"]


def test_a_pattern_picks_among_the_files_that_a_shell_lists(tmp_path):
    files = sorted(make(tmp_path, "a_ch1.tif", "a_ch2.tif").iterdir())
    assert [file.name for file in find_images(files, "*_ch1.tif")] == ["a_ch1.tif"]
    with pytest.raises(InputError, match="named like"):
        find_images(files, "*_ch3.tif")
