import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

from cellgauge import InputError, read_labels

CELLS = np.zeros((40, 50), np.uint8)
CELLS[2:10, 2:10], CELLS[2:10, 20:30], CELLS[10:20, 30:40] = 1, 2, 3
COLOURS = np.array([[0, 0, 0], [0, 0, 200], [0, 200, 0], [200, 0, 0]], np.uint8)
WHITE = (CELLS > 0) * np.uint8(255)
INVERTED = np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 3)


def save_png(path, pixels, palette=None):
    picture = PIL.Image.fromarray(pixels)
    if palette is not None:
        picture.putpalette(palette.tobytes())
    picture.save(path, "PNG")


SAVED_AS_IDS = {
    "float from Fiji": lambda path: tifffile.imwrite(path, CELLS.astype("f4"), imagej=True),
    "big-endian": lambda path: tifffile.imwrite(path, CELLS.astype("u8"), byteorder=">"),
    "palette": lambda path: save_png(path, CELLS, COLOURS),
    "reordered palette": lambda path: save_png(path, 3 - CELLS, COLOURS[::-1]),
    "equal channels": lambda path: save_png(path, np.dstack([CELLS] * 3)),
    "colours": lambda path: save_png(path, COLOURS[CELLS]),
    "colours in TIFF": lambda path: tifffile.imwrite(path, COLOURS[CELLS]),
    "colours on white": lambda path: save_png(path, COLOURS[CELLS] | ~WHITE[..., None]),
    "colours on clear": lambda path: save_png(path, np.dstack([COLOURS[CELLS] + 9, WHITE])),
}
SAVED_AS_BINARY = {
    "255": lambda path: save_png(path, WHITE),
    "one bit": lambda path: save_png(path, CELLS > 0),
    "boolean": lambda path: tifffile.imwrite(path, CELLS > 0),
    "inverted TIFF": lambda path: tifffile.imwrite(path, WHITE, photometric="miniswhite"),
    "inverted PNG": lambda path: save_png(path, WHITE, INVERTED),
    "one colour": lambda path: save_png(path, COLOURS[np.minimum(CELLS, 1)]),
    "black on clear": lambda path: save_png(path, np.dstack([0 * CELLS, WHITE])),
}


@pytest.mark.parametrize("way", [*SAVED_AS_IDS, *SAVED_AS_BINARY])
def test_every_way_of_saving_gives_the_same_cells(tmp_path, way):
    (SAVED_AS_IDS | SAVED_AS_BINARY)[way](tmp_path / "a.tif")
    labels = read_labels(tmp_path / "a.tif")
    assert np.array_equal(labels, CELLS)
    assert labels.dtype == np.int32
    assert labels.binary == ("binary mask" in "".join(labels.notes)) == (way in SAVED_AS_BINARY)


def test_large_ids_survive(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[7, 0], [0, 2**40]], np.uint64))
    assert read_labels(tmp_path / "a.tif").tolist() == [[7, 0], [0, 2**40]]


def test_a_lone_cell_keeps_its_id(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", CELLS * (CELLS == 3))
    labels = read_labels(tmp_path / "a.tif")
    assert (labels.max(), labels.binary) == (3, False)


@pytest.mark.parametrize(("axes", "cells"), [("TYX", 6), ("ZYX", 3)])
def test_a_binary_stack_joins_across_depth_but_not_time(tmp_path, axes, cells):
    tifffile.imwrite(
        tmp_path / "a.tif", np.stack([WHITE] * 2), imagej=True, metadata={"axes": axes}
    )
    assert read_labels(tmp_path / "a.tif").max() == cells


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_three_planes_are_not_taken_for_colours(tmp_path):
    stack = np.stack([CELLS, 0 * CELLS, 2 * CELLS])
    tifffile.imwrite(tmp_path / "a.tif", stack)
    assert np.array_equal(read_labels(tmp_path / "a.tif"), stack)


def test_colours_that_repeat_mark_separate_cells(tmp_path):
    save_png(tmp_path / "a.png", COLOURS[np.tile(CELLS, (2, 2))])
    assert read_labels(tmp_path / "a.png").max() == 12


def test_doubtful_files_are_remarked_on_and_jpeg_is_refused(tmp_path):
    save_png(tmp_path / "a.png", ~WHITE)
    assert "invert" in read_labels(tmp_path / "a.png").notes[-1]
    save_png(tmp_path / "a.png", np.random.default_rng(0).poisson(20, (40, 50)).astype("u1"))
    assert "image rather than labels" in read_labels(tmp_path / "a.png").notes[-1]
    PIL.Image.fromarray(WHITE).save(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="JPEG"):
        read_labels(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    ("name", "cells", "binary"),
    [
        ("palette_png/labelme_instances.png", 3, False),
        ("imagej_hyperstack/xy_8bit_labels__nuclei.tif", 2, False),
        ("imagej_roiset/bone_20x_2_labels.tif", 19, False),
        ("ome_tiff/img_thresholded.ome.tif", 54, True),
    ],
)
def test_real_label_images(data_folder, name, cells, binary):
    labels = read_labels(data_folder / "formats" / name)
    assert (np.unique(labels).tolist(), labels.binary) == (list(range(cells + 1)), binary)


def separate_discs():
    rows, columns = np.indices((120, 160))
    discs = np.hypot(rows % 30 - 15, columns % 40 - 20) < 10
    return discs * (rows // 30 * 4 + columns // 40 + 1)


NOT_IDS = {
    "class map": (lambda ids: np.where(ids > 0, 2, 1), "class map with 1"),
    "class map, cells first": (lambda ids: np.where(ids > 0, 1, 2), "class map with 2"),
    "three classes": (lambda ids: np.where(ids > 0, ids % 2 + 2, 1), "class map with 1"),
    "three ids": (lambda ids: np.where(ids > 0, ids % 3 + 1, 0), "values repeat"),
    "three greys": (lambda ids: np.where(ids > 0, (ids % 3 + 1) * 85, 0), "values repeat"),
    "soft": (lambda ids: gaussian_filter((ids > 0) * 255.0, 0.5).round(), "edges are soft"),
    "softer": (lambda ids: gaussian_filter((ids > 0) * 255.0, 1.5).round(), "edges are soft"),
}


@pytest.mark.parametrize("way", NOT_IDS)
def test_a_mask_whose_values_are_not_ids_gives_its_objects(tmp_path, way):
    truth, (save, cause) = separate_discs(), NOT_IDS[way]
    tifffile.imwrite(tmp_path / "a.tif", save(truth).astype("u1"))
    labels = read_labels(tmp_path / "a.tif")
    assert labels.max() == 16
    assert np.mean(labels == truth) > 0.99
    assert cause in labels.notes[0]


def test_reused_ids_are_not_joined_across_time(tmp_path):
    frames = np.stack([NOT_IDS["three ids"][0](separate_discs())] * 2).astype("u1")
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, metadata={"axes": "TYX"})
    assert read_labels(tmp_path / "a.tif").max() == 32


@pytest.mark.parametrize(
    "ids",
    [
        np.where(separate_discs() == 16, 1, separate_discs()),
        np.where(separate_discs() > 0, separate_discs() + 239, 0),
        np.repeat([[1] * 20 + [2] * 20], 30, axis=0),
    ],
    ids=["a cell in two pieces", "ids up to 255", "no background"],
)
def test_true_ids_are_left_alone(tmp_path, ids):
    tifffile.imwrite(tmp_path / "a.tif", ids.astype("u1"))
    assert np.array_equal(read_labels(tmp_path / "a.tif"), ids)
