from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cellgauge import InputError, Reference, read_image, read_labels, write_labels
from cellgauge.core.reference import Origin
from cellgauge.io import reference_metadata
from cellgauge.io.labels import saved_facts

FORMATS = [".tif", ".png", ".zip", ".geojson"]


def awkward_cells():
    """Two cells that touch, one pixel, and a ring with a cell inside; the ids have gaps."""
    labels = np.zeros((12, 14), np.uint8)
    labels[0:3, 0:3], labels[0:3, 3:6], labels[11, 13] = 2, 9, 255
    labels[5:10, 5:10], labels[6:9, 6:9], labels[7, 7] = 40, 0, 41
    return labels


@pytest.mark.parametrize("suffix", FORMATS)
@given(data=st.data())
def test_any_labels_come_back_the_same(tmp_path_factory, suffix, data):
    is_flat = suffix == ".png"
    ids = st.sampled_from([0, 1, 255, 65535] + [2**40] * (not is_flat))
    shapes = array_shapes(min_dims=2, max_dims=2 if is_flat else 4, max_side=5)
    labels = data.draw(arrays(np.int64, shapes, elements=ids))
    write_labels(path := tmp_path_factory.mktemp("labels") / f"a{suffix}", labels)
    assert np.array_equal(read_labels(path), labels)
    assert np.array_equal(read_labels(path, labels.shape), labels)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_second_save_replaces_the_first_and_ids_are_widened(tmp_path, suffix):
    path = tmp_path / f"Zellé 1{suffix.upper()}"
    write_labels(path, np.full((12, 14), 3))
    write_labels(path, awkward_cells())
    labels = read_labels(path)
    assert np.array_equal(labels, awkward_cells())
    assert (labels.dtype, labels.notes) == (np.int32, ())
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("complete", [True, False, (), ((slice(0, 5), slice(2, 9)),)])
@pytest.mark.parametrize("cells", [awkward_cells(), np.zeros((12, 14), int)], ids=["some", "none"])
def test_every_fact_of_a_reference_is_saved(tmp_path, suffix, complete, cells):
    origins = {2: Origin("copied", 'µ "mask": =1\\\n'), 9: Origin("traced")}
    saved = Reference(cells, complete, origins, True, "YX", (0.5, 0.25), "µm")
    write_labels(tmp_path / f"a{suffix}", saved)
    loaded = read_labels(tmp_path / f"a{suffix}")
    for field in fields(Reference)[1:]:
        assert getattr(loaded, field.name) == getattr(saved, field.name)


@pytest.mark.parametrize("suffix", FORMATS)
def test_one_id_in_several_pieces_stays_one_id_but_booleans_are_objects(tmp_path, suffix):
    labels = np.array([[255, 0, 255, 0, 255]])
    write_labels(path := tmp_path / f"a{suffix}", labels)
    assert read_labels(path).tolist() == labels.tolist()
    write_labels(path, labels > 0)
    assert read_labels(path).tolist() == [[1, 0, 2, 0, 3]]
    assert read_labels(path).binary


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_facts_can_be_had_from_the_header(tmp_path, suffix):
    write_labels(path := tmp_path / f"a{suffix}", Reference(awkward_cells(), complete=False))
    saved = saved_facts(path)
    assert (saved.shape, saved.fields["complete"]) == ((12, 14), False)


def test_geometry_is_where_other_programs_look(tmp_path):
    labels = np.arange(2 * 3 * 4 * 5).reshape(2, 3, 4, 5) * 1000
    write_labels(path := tmp_path / "a.tif", labels, axes="TZYX", spacing=(2, 0.5, 0.25), unit="µm")
    image = read_image(path)
    assert (image.axes, image.spacing, image.unit) == ("TZYX", (2, 0.5, 0.25), "µm")
    assert np.array_equal(tifffile.imread(path), labels)


def test_ninety_thousand_dots_fit_tiff_but_not_png(tmp_path):
    labels = np.zeros((600, 600), np.int32)
    labels[::2, ::2] = np.arange(1, 90_001).reshape(300, 300)
    write_labels(tmp_path / "a.tif", labels)
    assert np.array_equal(read_labels(tmp_path / "a.tif"), labels)
    with pytest.raises(InputError, match=r"65,535.*90,000.*TIFF"):
        write_labels(tmp_path / "a.png", labels)
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("a.png", np.ones((2, 3, 4), int), "one plane"),
        ("a.roi", awkward_cells(), "one outline, not 5"),
        ("a.zip", np.ones((1, 70_000), int), "60,535"),
        ("a.jpg", awkward_cells(), r"\.tif"),
        ("a.tif", np.full((3, 3), 0.5), "whole numbers"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, name, labels, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=cause):
        write_labels(tmp_path / name, labels)
    assert (tmp_path / name).read_text() == "old"


def test_outlines_far_out_on_a_slide_keep_their_place(tmp_path):
    labels = np.zeros((3, 60_000), np.int32)
    labels[1, 5:40_000], labels[0, 59_990:] = 1, 2
    write_labels(tmp_path / "a.zip", labels)
    assert np.array_equal(read_labels(tmp_path / "a.zip"), labels)


@pytest.mark.parametrize("suffix", FORMATS)
def test_labels_of_another_image_are_refused_but_channels_do_not_matter(tmp_path, suffix):
    write_labels(path := tmp_path / f"a{suffix}", awkward_cells())
    assert read_labels(path, (2, 12, 14)).shape == read_labels(path, (12, 14, 3)).shape == (12, 14)
    with pytest.raises(InputError, match="12×14, but the image is 14×12"):
        read_labels(path, (14, 12))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_newer_format_is_refused(tmp_path, monkeypatch, suffix):
    with monkeypatch.context() as patch:
        patch.setattr(reference_metadata, "FORMAT_VERSION", 2)
        write_labels(tmp_path / f"a{suffix}", awkward_cells())
    with pytest.raises(InputError, match="newer cellgauge"):
        read_labels(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("suffix", FORMATS)
def test_damaged_files_give_one_line(tmp_path, suffix):
    write_labels(path := tmp_path / f"a{suffix}", awkward_cells())
    whole = path.read_bytes()
    for size in np.linspace(0, len(whole) - 20, 30, dtype=int):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"^Cannot read a\.\w+: [^\n]*\.$"):
            read_labels(path)
    random = np.random.default_rng(0)
    for _ in range(100):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[random.integers(len(whole), size=3)] = random.integers(256, size=3)
        path.write_bytes(damaged)
        with suppress(InputError):  # Some bytes do not matter.
            assert read_labels(path, (12, 14)).shape == (12, 14)


def test_a_pixel_size_too_fine_for_tiffs_own_tag_is_still_saved(tmp_path):
    write_labels(tmp_path / "a.tif", np.eye(4, dtype=int), spacing=2e-10, unit="m")
    assert read_labels(tmp_path / "a.tif").spacing == (2e-10, 2e-10)


def test_metadata_as_the_first_release_wrote_it_opens_whole(tmp_path):
    text = (
        '{"version":1,"shape":[2,3],"axes":"YX","spacing":[0.5,0.25],"unit":"\\u03bcm",'
        '"binary":false,"complete":[[[0,1],[1,3]]],'
        '"origins":[{"kind":"copied","source":"otsu","ids":[4,7]}]}'
    )
    ids = np.array([[0, 4, 4], [7, 0, 0]], np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", ids, extratags=[(65317, "s", 0, text, True)])
    loaded = read_labels(tmp_path / "a.tif")
    assert loaded.complete == ((slice(0, 1), slice(1, 3)),)
    assert loaded.origins == dict.fromkeys((4, 7), Origin("copied", "otsu"))
    assert (loaded.axes, loaded.spacing, loaded.unit) == ("YX", (0.5, 0.25), "\N{MICRO SIGN}m")
