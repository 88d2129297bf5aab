"""Micro-Manager runs, OME-TIFF sets and what microscopes state in their own TIFF dialects."""

import numpy as np
import pytest
import tifffile

from cellgauge import InputError, read_image, read_labels, write_labels
from cellgauge.io.sources import list_images

OME = '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">{}</OME>'
STACK = np.random.default_rng(0).integers(0, 4096, (6, 20, 30), np.uint16)


def write_run(folder, file_of=lambda position, c: f"Pos{position}", described_in=None):
    """Two positions of two channels; all slices of a channel come first, as in Micro-Manager."""
    planes, xml = {}, ""
    for position in range(2):
        xml += (
            '<Image><Pixels Type="uint16" SizeX="8" SizeY="8" SizeZ="4" SizeC="2" SizeT="1" '
            'DimensionOrder="XYZCT" PhysicalSizeX="0.65" PhysicalSizeY="0.65" PhysicalSizeZ="2">'
            f'<Channel Name="DAPI"/><Channel Name="GFP{position}"/>'
        )
        for c, z in np.ndindex(2, 4):
            name = f"{file_of(position, c)}.ome.tif"
            pages = planes.setdefault(name, [])
            xml += f'<TiffData FirstC="{c}" FirstZ="{z}" IFD="{len(pages)}" PlaneCount="1">'
            xml += f'<UUID FileName="{name}">urn:uuid:{name}</UUID></TiffData>'
            pages.append(np.full((8, 8), 1000 * position + 100 * c + z, "u2"))
        xml += "</Pixels></Image>"
    described_in = described_in or min(planes)
    (folder / described_in).write_text(OME.format(xml))
    for name, pages in planes.items():
        text = xml if name == described_in else f'<BinaryOnly MetadataFile="{described_in}"/>'
        options = {"description": OME.format(text), "metadata": None, "photometric": "minisblack"}
        tifffile.imwrite(folder / name, np.stack(pages), **options)


@pytest.mark.parametrize("described_in", [None, "run.companion.ome"])
def test_each_position_has_its_own_channels_names_and_size(tmp_path, described_in):
    write_run(tmp_path, described_in=described_in)
    entries = list_images(tmp_path).images
    assert [entry.name for entry in entries] == ["Pos0.ome.tif", "Pos1.ome.tif"]
    for position, entry in enumerate(entries):
        for image in entry.read(), read_image(tmp_path / entry.name):
            assert (image.spacing, image.channel_names) == (
                (2, 0.65, 0.65),
                ("DAPI", f"GFP{position}"),
            )
            assert (image[0, :, 0, 0] - 1000 * position).tolist() == [0, 1, 2, 3]
    assert [entry.name for entry in list_images(tmp_path / "Pos1.ome.tif").images] == [
        "Pos1.ome.tif"
    ]


def test_a_set_with_a_file_per_channel_is_listed_once_and_a_lost_file_is_named(tmp_path):
    write_run(tmp_path, lambda position, c: f"Pos{position}_ch{c}")
    first, second = list_images(tmp_path).images
    assert [path.name for path in second.stored_files()] == ["Pos1_ch0.ome.tif", "Pos1_ch1.ome.tif"]
    (tmp_path / "Pos1_ch1.ome.tif").unlink()
    first, second = list_images(tmp_path).images
    assert first.read().shape == (2, 4, 8, 8)
    with pytest.raises(InputError, match=r"Pos1_ch1\.ome\.tif, which is missing"):
        second.read()


def test_a_file_taken_out_of_its_set_is_read_by_itself(tmp_path):
    write_run(tmp_path)
    (tmp_path / "Pos1.ome.tif").rename(tmp_path / "renamed.tif")
    assert read_image(tmp_path / "renamed.tif")[:, 0, 0].tolist()[3:5] == [1003, 1100]
    assert read_image(tmp_path / "Pos0.ome.tif").channel_names == ("DAPI", "GFP0")


@pytest.mark.parametrize("planes", [6, 7])
def test_a_time_lapse_stopped_early_gives_its_whole_frames_and_a_note(tmp_path, planes):
    xml = tifffile.OmeXml()
    xml.addimage("uint16", (10, 2, 20, 30), (20, 1, 1, 20, 30, 1), axes="TCYX")
    text = xml.tostring(declaration=True).replace('PlaneCount="20"', f'PlaneCount="{planes}"')
    pages = np.concatenate([STACK, STACK])[:planes]
    tifffile.imwrite(tmp_path / "a.ome.tif", pages, description=text, metadata=None)
    image = read_image(tmp_path / "a.ome.tif")
    assert np.array_equal(image, STACK.reshape(3, 2, 20, 30))
    assert image.notes == ("The time-lapse stopped after 3 of 10 frames.",)


OME_WIDTH = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
IMAGEJ = {"imagej": True, "resolution": (2, 2)}
STATED_SIZES = {
    "no step": ({"ome": True, "metadata": OME_WIDTH}, None),
    "a step of 0": ({"ome": True, "metadata": OME_WIDTH | {"PhysicalSizeZ": 0.0}}, None),
    "0 in ImageJ": (IMAGEJ | {"metadata": {"axes": "ZYX", "unit": "um", "spacing": 0}}, None),
    "planes as channels": (IMAGEJ | {"metadata": {"unit": "um", "spacing": 2}}, 2),
    "centimetres": (
        IMAGEJ
        | {"resolution": (2e4, 2e4), "metadata": {"axes": "ZYX", "unit": "cm", "spacing": 2e-4}},
        2,
    ),
}


@pytest.mark.parametrize("case", STATED_SIZES)
def test_a_stack_keeps_every_size_that_it_states(tmp_path, case):
    options, step = STATED_SIZES[case]
    tifffile.imwrite(tmp_path / "a.tif", STACK, **options)
    image = read_image(tmp_path / "a.tif", axes="ZYX", channel=0)
    assert (image.z_step, image.spacing[-2:], image.unit) == (step, (0.5, 0.5), "µm")
    write_labels(tmp_path / "mask.tif", image)
    assert read_labels(tmp_path / "mask.tif").spacing == image.spacing
    assert read_image(tmp_path / "mask.tif").spacing == image.spacing


def test_imagejs_unwritten_step_of_one_is_noted(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK, **IMAGEJ, metadata={"axes": "ZYX", "unit": "um"})
    image = read_image(tmp_path / "a.tif")
    assert image.z_step == 1
    assert "no z step" in image.notes[0]


@pytest.mark.parametrize(("state", "spacing"), [("on", (0.68, 0.68)), ("off", None)])
def test_metaseries_states_its_pixel_size(tmp_path, state, spacing):
    rows = (
        ("state", "bool", state),
        ("x", "float", 0.68),
        ("y", "float", 0.68),
        ("units", "string", "um"),
    )
    props = "".join(
        f'<prop id="spatial-calibration-{k}" type="{t}" value="{v}"/>' for k, t, v in rows
    )
    text = f"<MetaData><PlaneInfo>{props}</PlaneInfo></MetaData>"
    tifffile.imwrite(
        tmp_path / "a.tif", STACK[0], software="MetaSeries", description=text, metadata=None
    )
    assert read_image(tmp_path / "a.tif").spacing == spacing


def test_what_the_user_gives_is_in_micrometres_and_a_contradiction_is_noted(tmp_path):
    tifffile.imwrite(tmp_path / "plain.tif", STACK[0])
    plain = read_image(tmp_path / "plain.tif", spacing=0.65)
    assert (plain.spacing, plain.unit, plain.notes) == ((0.65, 0.65), "µm", ())
    tifffile.imwrite(
        path := tmp_path / "a.tif", STACK, **IMAGEJ, metadata={"axes": "TYX", "unit": "um"}
    )
    assert read_image(path, axes="tyx", spacing=0.5).notes == ()
    assert read_image(path, axes="ZYX", spacing=(2, 0.65, 0.65)).notes == (
        "It gives its axes as TYX; ZYX was used, as asked.",
        "It gives its pixel size as 0.5 × 0.5 µm; 2 × 0.65 × 0.65 µm was used, as asked.",
    )


def test_one_channels_file_taken_out_of_its_set_keeps_its_name_and_size(tmp_path):
    write_run(tmp_path, lambda position, c: f"Pos{position}_ch{c}")
    (tmp_path / "Pos0_ch1.ome.tif").unlink()
    image = read_image(tmp_path / "Pos0_ch0.ome.tif")
    assert (image.axes, image.channel_names, image.spacing) == ("ZYX", ("DAPI",), (2, 0.65, 0.65))
    assert "other files of its set are missing" in image.notes[0]


@pytest.mark.parametrize(("stated", "axes"), [("zyx", "ZYX"), ("NYX", None)])
def test_axes_that_a_script_wrote_are_understood_or_left_unnamed(tmp_path, stated, axes):
    tifffile.imwrite(tmp_path / "a.tif", STACK, metadata={"axes": stated})
    assert read_image(tmp_path / "a.tif").axes == axes


def test_an_axis_of_tiles_gives_an_image_each(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK.reshape(3, 2, 20, 30), metadata={"axes": "TRYX"})
    assert np.array_equal(list_images(tmp_path).images[1].read(), STACK[1::2])


def test_a_large_compressed_stack_stays_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("cellgauge.io.formats.tiff._MAP_BYTES", 2 * STACK[0].nbytes)
    tifffile.imwrite(tmp_path / "a.tif", STACK, compression="zlib")
    image = read_image(tmp_path / "a.tif")
    assert not isinstance(image.data, np.ndarray)
    assert np.array_equal(image[4], STACK[4])
