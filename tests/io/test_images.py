import re

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from matplotlib import colormaps

from cellgauge import InputError, read_image
from cellgauge.io.formats import tiff
from cellgauge.io.images import read_header

PLANE = np.random.default_rng(0).integers(0, 4096, (20, 30), np.uint16)
STACK = np.random.default_rng(1).integers(0, 4096, (5, 2, 20, 30), np.uint16)


@pytest.mark.parametrize(
    ("name", "shape", "axes", "spacing"),
    [
        ("imagej_hyperstack/xy_8bit_labels__nuclei.tif", (420, 476), "YX", None),
        ("imagej_hyperstack/xy_rgb__cells.tif", (257, 280, 3), "YXC", None),
        ("imagej_hyperstack/xyc_16bit__nup_nuclei.tif", (2, 420, 476), "CYX", None),
        ("imagej_hyperstack/xyt_*.tif", (30, 137, 147), "TYX", (0.3514, 0.3514)),
        ("imagej_hyperstack/xyz_*.tif", (6, 263, 263), "ZYX", (3, 0.0852, 0.0852)),
        ("imagej_hyperstack/xyzc_*.tif", (17, 2, 88, 89), "ZCYX", (0.4, 0.0941, 0.0941)),
        ("imagej_roiset/bone_20x_2.tif", (512, 512), "YX", None),
        ("ome_tiff/img.ome.tif", (520, 696), "YX", None),
    ],
)
def test_real_files_open_with_their_geometry(data_folder, name, shape, axes, spacing):
    (path,) = (data_folder / "formats").glob(name)
    image = read_image(path)
    assert (image.shape, image.axes, image.unit) == (shape, axes, spacing and "µm")
    assert image.spacing == (spacing and pytest.approx(spacing, abs=1e-4))


def test_ome_gives_channel_names_and_sizes_in_micrometres(tmp_path):
    metadata = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "Actin"]}, "PhysicalSizeZ": 2}
    for axis in "XY":
        metadata |= {f"PhysicalSize{axis}": 250, f"PhysicalSize{axis}Unit": "nm"}
    tifffile.imwrite(path := tmp_path / "a.ome.tif", STACK, metadata=metadata)
    image = read_image(path)
    assert (image.axes, image.channel_names) == ("ZCYX", ("DAPI", "Actin"))
    assert vars(read_header(path)) | {"data": 0} == vars(image) | {"data": 0}
    assert (image.spacing, image.unit) == ((2, 0.25, 0.25), "µm")
    assert np.array_equal(read_image(path, channel="actin"), STACK[:, 1])


def test_imagej_labels_name_the_channels(tmp_path):
    metadata = {"axes": "ZCYX", "unit": "um", "spacing": 3, "Labels": ["DAPI", "GFP"] * 5}
    tifffile.imwrite(tmp_path / "a.tif", STACK, imagej=True, resolution=(4, 2), metadata=metadata)
    image = read_image(tmp_path / "a.tif")
    assert (image.channel_names, image.spacing) == (("DAPI", "GFP"), (3, 0.5, 0.25))


@pytest.mark.parametrize(
    ("density", "unit", "spacing"), [(300, "inch", None), (20_000, "centimeter", (0.5, 0.5))]
)
def test_a_density_for_print_is_no_pixel_size(tmp_path, density, unit, spacing):
    tifffile.imwrite(tmp_path / "a.tif", PLANE, resolution=(density,) * 2, resolutionunit=unit)
    assert read_image(tmp_path / "a.tif").spacing == spacing


def test_a_stack_saved_plane_by_plane_has_all_planes_and_no_guessed_axes(tmp_path):
    for plane in STACK[:, 0]:
        tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    image = read_image(tmp_path / "a.tif")
    assert image.axes is None
    assert np.array_equal(image, STACK[:, 0])
    assert read_image(tmp_path / "a.tif", axes="tyx").axes == "TYX"


def test_several_positions_in_one_file_need_a_choice(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as writer:
        writer.write(PLANE)
        writer.write(PLANE + 1)
    with pytest.raises(InputError, match="2 separate images"):
        read_image(path)
    assert np.array_equal(read_image(path, series=1), PLANE + 1)


def test_a_thumbnail_is_passed_over(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(PLANE[:4, :6], metadata=None)
        writer.write(PLANE, metadata=None)
    assert np.array_equal(read_image(tmp_path / "a.tif"), PLANE)


@pytest.mark.parametrize("byteorder", "<>")
def test_a_large_file_is_mapped_and_never_written_to(tmp_path, monkeypatch, byteorder):
    monkeypatch.setattr(tiff, "_MAP_BYTES", 100)
    tifffile.imwrite(tmp_path / "a.tif", PLANE, byteorder=byteorder)
    image = read_image(tmp_path / "a.tif")
    assert isinstance(image.data, np.memmap)
    image[:] = 0
    assert np.array_equal(read_image(tmp_path / "a.tif"), PLANE)


def test_png_keeps_sixteen_bit_colours_and_drops_opacity(tmp_path):
    colours = np.dstack([PLANE, PLANE // 2, PLANE // 3, np.full_like(PLANE, 65535)])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(colours))
    image = read_image(tmp_path / "a.png")
    assert (image.axes, image.channel_names) == ("YXC", ("red", "green", "blue"))
    assert np.array_equal(image, colours[..., :3])
    assert read_header(tmp_path / "a.png").shape == image.shape


def test_the_contents_decide_the_format(tmp_path):
    PIL.Image.new("L", (30, 20), 90).save(tmp_path / "a.tif", "JPEG")
    assert np.array_equal(read_image(tmp_path / "a.tif"), np.full((20, 30), 90))


def test_size_is_refused_from_the_header(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PLANE, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages.first.tags[tag].overwrite(100_000)
    with pytest.raises(InputError, match=r"100000×100000.*limit"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(
    "options",
    [{}, {"imagej": True}, {"ome": True}, {"metadata": None}, {"compression": "zlib"}],
    ids=str,
)
def test_a_truncated_stack_is_never_read_in_part(tmp_path, caplog, options):
    tifffile.imwrite(path := tmp_path / "a.tif", STACK, **options)
    whole = path.read_bytes()
    for size in np.linspace(0, len(whole) - 200, 25, dtype=int):
        path.write_bytes(whole[:size])
        try:
            image = read_image(path)
        except InputError as error:
            assert re.fullmatch(r"Cannot read a\.tif: it is .*\.", str(error))
        else:  # ImageJ ends a file with page headers that repeat the first.
            assert "imagej" in options and np.array_equal(image, STACK)
    assert not caplog.records


def test_missing_and_foreign_files_are_named(tmp_path):
    (tmp_path / "notes.tif").write_text("some notes")
    with pytest.raises(InputError, match=r"notes\.tif: it is not a TIFF"):
        read_image(tmp_path / "notes.tif")
    with pytest.raises(InputError, match=r"gone\.png: no such file"):
        read_image(tmp_path / "gone.png")


def nuclei():
    rows, columns = np.indices((90, 120))
    discs = np.hypot(rows % 30 - 15, columns % 40 - 20) < 8
    return (150 * discs + np.random.default_rng(0).integers(10, 40, discs.shape)).astype("u1")


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_indexed_colours_give_the_image_that_they_show(tmp_path, kind):
    blue = np.dstack([0 * nuclei(), 0 * nuclei(), nuclei()])
    indexed = PIL.Image.fromarray(blue).convert("P", palette=PIL.Image.Palette.ADAPTIVE)
    indexed.save(tmp_path / "a", kind)
    assert np.array_equal(read_image(tmp_path / "a"), blue)


def test_a_lookup_table_is_not_applied(tmp_path):
    picture = PIL.Image.fromarray(nuclei())
    picture.putpalette(colormaps["inferno"](np.arange(256), bytes=True)[:, :3].tobytes())
    picture.save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), nuclei())


@pytest.mark.parametrize("stored", [nuclei(), 255 - nuclei()], ids=["by ImageJ", "by a scanner"])
def test_white_is_zero_gives_bright_cells(tmp_path, stored):
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="miniswhite")
    assert np.array_equal(read_image(tmp_path / "a.tif"), nuclei())


def test_an_inverted_image_is_remarked_on_unless_another_channel_is_not(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 255 - nuclei())
    assert "looks inverted" in read_image(tmp_path / "a.tif").notes[0]
    tifffile.imwrite(tmp_path / "a.tif", np.stack([255 - nuclei(), nuclei()]), imagej=True)
    assert read_image(tmp_path / "a.tif").notes == ()


def test_each_colour_of_each_channel_is_a_channel(tmp_path):
    pixels = np.moveaxis(STACK[:3], 0, -1)
    metadata = {"axes": "CYXS", "Channel": {"Name": ["Bright", "DAPI"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", pixels, photometric="rgb", metadata=metadata)
    assert read_image(tmp_path / "a.ome.tif").shape == (6, 20, 30)
    assert np.array_equal(
        read_image(tmp_path / "a.ome.tif", channel="DAPI blue"), pixels[1, ..., 2]
    )
