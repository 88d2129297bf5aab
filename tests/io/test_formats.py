import pickle
import re
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import czifile
import liffile
import nd2
import numpy as np
import pytest
import tifffile
import zarr

from cellgauge import InputError, read_image
from cellgauge.io.sources import list_images
from tests.io.writers import write_czi, write_lif, write_nd2, write_ome_tiff, write_plate

PIXELS = np.random.default_rng(0).integers(0, 4096, (2, 3, 2, 4, 20, 30), np.uint16)
CHANNELS, POSITIONS = ["DAPI", "GFP"], ["1", "2"]
WRITERS = {
    "a.czi": write_czi,
    "mosaic.czi": partial(write_czi, tile=(8, 16)),
    "a.nd2": write_nd2,
    "a.lif": write_lif,
    "v2.zarr": partial(write_plate, version=2),
    "v3.zarr": write_plate,
    "a.ome.tif": write_ome_tiff,
    "zlib.ome.tif": partial(write_ome_tiff, compression="zlib"),
}


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param, PIXELS, CHANNELS, POSITIONS)
    return tmp_path / request.param


def as_tczyx(image):
    return np.transpose(np.asarray(image), [image.axes.index(axis) for axis in "TCZYX"])


def test_each_position_is_a_named_image_with_its_geometry(path):
    entries = list_images(path.parent).images
    stem = path.name.partition(".")[0]
    names = ["A1_0", "A2_0"] if path.is_dir() else POSITIONS
    assert [entry.name for entry in entries] == [f"{stem}_{name}" for name in names]
    for entry, expected in zip(entries, PIXELS, strict=True):
        image = pickle.loads(pickle.dumps(entry)).read()
        assert (image.spacing, image.unit) == ((2, 0.5, 0.5), "µm")
        assert image.channel_names == ("DAPI", "GFP")
        assert np.array_equal(as_tczyx(image), expected)
    assert np.array_equal(read_image(path, series=names[1], channel="gfp"), PIXELS[1, :, 1])
    with pytest.raises(InputError, match=rf"2 separate images \({names[0]}, {names[1]}\)"):
        read_image(path)


def test_parts_are_the_same_as_in_the_whole_from_any_thread(path):
    image = list_images(path).images[1].open()
    whole = np.asarray(image)
    parts = [np.s_[1], np.s_[::2, 1], np.s_[2, 1, 1, 7:19:3, 15:], np.s_[..., ::-1, 29]] * 5
    with ThreadPoolExecutor(4) as pool:
        for part, pixels in zip(parts, pool.map(image.__getitem__, parts), strict=True):
            assert np.array_equal(pixels, whole[part])


@pytest.mark.parametrize("name", ["a.czi", "a.nd2", "a.lif", "v3.zarr"])
def test_one_plane_is_read_without_the_rest(tmp_path, name):
    pixels = np.broadcast_to(np.arange(512, dtype="u2"), (1, 6, 2, 5, 512, 512))
    WRITERS[name](tmp_path / name, pixels, CHANNELS, ["1"])
    read_image(tmp_path / name)  # Imports the library.
    tracemalloc.start()
    plane = read_image(tmp_path / name, channel="GFP")[3, 2]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(plane, pixels[0, 3, 1, 2])
    assert peak < pixels.nbytes / 10


def test_a_truncated_file_gives_one_line_or_an_image_that_is_whole(path, caplog):
    target = list_images(path).images[1].stored_files()[5] if path.is_dir() else path
    whole = target.read_bytes()
    for size in np.linspace(0, len(whole) - 30, 12, dtype=int):
        target.write_bytes(whole[:size])
        failures = 0
        for entry, expected in zip(list_images(path).images, PIXELS, strict=False):
            try:
                assert np.array_equal(as_tczyx(entry.read()), expected)
            except InputError as error:
                assert re.fullmatch(rf"Cannot read {path.name}: it is [^\n]*\.", str(error))
                failures += 1
        assert failures
    assert not caplog.records


def test_a_stopped_nd2_experiment_gives_the_frames_that_are_there(tmp_path):
    write_nd2(path := tmp_path / "a.nd2", PIXELS, CHANNELS, POSITIONS, recorded=4 * 5 + 1)
    first, second = (entry.read() for entry in list_images(path).images)
    assert (len(first), first.notes) == (3, ())
    assert np.array_equal(as_tczyx(second), PIXELS[1, :2])
    assert second.notes == ("The time-lapse stopped after 2 of 3 frames.",)


def test_an_uncalibrated_nd2_has_no_pixel_size(tmp_path):
    write_nd2(tmp_path / "a.nd2", PIXELS, CHANNELS, POSITIONS, calibrated=False)
    assert read_image(tmp_path / "a.nd2", series=0).spacing is None


@pytest.mark.parametrize("name", ["a.czi", "a.nd2", "a.lif", "a.ome.tif"])
def test_repeated_and_unsafe_names_are_made_distinct(tmp_path, name):
    pixels = np.zeros((3, 2, 3, 2, 8, 8), "u2")
    WRITERS[name](tmp_path / name, pixels, ["DAPI", "Blank", "Blank"], ["../x y", "p", "P"])
    entries = list_images(tmp_path).images
    assert [entry.stem for entry in entries] == ["a_x_y", "a_p_s1", "a_P_s2"]
    assert entries[0].read().channel_names == ("DAPI", "Blank 1", "Blank 2")


def test_a_zarr_axis_of_no_use_is_named_and_can_be_read_as_channels(tmp_path):
    axes = [{"name": "lifetime", "type": "other"}, {"name": "y"}, {"name": "x"}]
    described = {"multiscales": [{"axes": axes, "datasets": [{"path": 0}]}]}
    group = zarr.create_group(tmp_path / "a.zarr", zarr_format=2, attributes=described)
    group.create_array("0", data=PIXELS[0, 0, 0])
    with pytest.raises(InputError, match=r"lifetime, with 4 steps.*CYX"):
        read_image(tmp_path / "a.zarr")
    assert np.array_equal(
        read_image(tmp_path / "a.zarr", axes="CYX", channel=2), PIXELS[0, 0, 0, 2]
    )


def test_an_old_zarr_from_bioformats2raw_has_five_unnamed_axes(tmp_path):
    root = zarr.create_group(tmp_path / "a", zarr_format=2, attributes={"bioformats2raw.layout": 3})
    for number, pixels in enumerate(PIXELS):
        described = {"multiscales": [{"version": "0.2", "datasets": [{"path": "0"}]}]}
        root.create_group(str(number), attributes=described).create_array("0", data=pixels[:1])
    image = list_images(tmp_path).images[1].read()
    assert (image.axes, image.spacing) == ("CZYX", None)
    assert np.array_equal(image, PIXELS[1, 0])


def czi_scene(path, index):
    return czifile.imread(path, scene=index)


def lif_tile(path, index):
    return liffile.imread(path)[:, index]


def ome_series(path, index):
    return tifffile.imread(min(path.glob("*")) if path.is_dir() else path, series=index, kind="ome")


def zarr_arrays(*inner):
    return lambda path, index: zarr.open(path / inner[index], mode="r")[...].squeeze()


def nd2_whole(path, _):
    return nd2.imread(path)


WELLS = zarr_arrays("A/1/0/0", "A/2/0/0", "B/1/0/0", "B/2/0/0")
REAL_FILES = [
    ("czi/CD_*", 1, "TCZYX", (0.32, 0.0906), ("LED555", "LED470"), czi_scene),
    ("czi/mosaic*", 1, "YX", (1.083,), ("EGFP",), czi_scene),
    ("czi/xyz*", 2, "ZYX", (0.3, 0.1956), ("ChA",), czi_scene),
    ("nd2/*channel*", 1, "CYX", (0.3234,), ("Mono", "DAPI", "FITC BP", "TRITC BP"), nd2_whole),
    ("nd2/*lapse*", 1, "TYX", (0.325,), ("GFP 488 nm",), nd2_whole),
    ("lif/PR*", 4, "TZCYX", (6.228, 3.968), ("Ch0", "Ch1"), lif_tile),
    ("micromanager/*", 2, "TYX", (5.230,), ("Default",), ome_series),
    ("ome_tiff_multifile", 3, "TCYX", (4.053,), ("Ch1", "Ch2"), ome_series),
    ("ome_zarr/6*", 1, "CZYX", (0.5, 1.442), ("LaminB1", "Dapi"), zarr_arrays("2")),
    ("ome_zarr/plate-01*", 4, "YX", (1,), (), WELLS),
    (
        "ome_zarr/plate_*",
        1,
        "CYX",
        (0.1625,),
        ("some-label-1", "some-label-2"),
        zarr_arrays("B/03/0/0"),
    ),
]


@pytest.mark.parametrize(("name", "count", "axes", "sizes", "channels", "library"), REAL_FILES)
def test_real_files_match_their_libraries(data_folder, name, count, axes, sizes, channels, library):
    (path,) = (data_folder / "formats").glob(name)
    entries = list_images(path).images
    assert len(entries) == count
    for index, entry in enumerate(entries):
        image = entry.read()
        assert (image.axes, image.channel_names, image.unit) == (axes, channels, "µm")
        assert image.spacing == pytest.approx((*sizes, sizes[-1]), rel=1e-3)
        assert np.array_equal(image, library(path, index))


def test_a_real_wavelength_sweep_names_its_axis(data_folder):
    (path,) = (data_folder / "formats").glob("lif/*wavelength*")
    for entry, kind in zip(
        list_images(path).images, ("emission", "excitation", "emission"), strict=True
    ):
        with pytest.raises(InputError, match=f"{kind} wavelength"):
            entry.read()
    assert np.array_equal(read_image(path, series=2, axes="TCZYX"), liffile.imread(path, 2))


@pytest.mark.parametrize(
    "name", ["czi/CD_*", "czi/xyz*", "nd2/*lapse*", "lif/PR*", "micromanager/*"]
)
def test_real_files_cut_short_are_refused(data_folder, tmp_path, name):
    (source,) = (data_folder / "formats").glob(name)
    for share in (0.001, 0.1, 0.5, 0.9):
        path = shutil.copyfile(source, tmp_path / source.name)
        with path.open("r+b") as stream:
            stream.truncate(int(share * source.stat().st_size))
        with pytest.raises(InputError, match="damaged or incomplete"):
            np.asarray(list_images(path).images[-1].read())
