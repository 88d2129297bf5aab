import dask.array as da
import numpy as np
import pandas as pd
import pytest
from skimage.measure import regionprops

import cellgauge as cg
from cellgauge.measurements import bands
from cellgauge.metrics.edges import edge_quality
from tests.fields import NINE, discs

CENTRES = [(r, c) for r in (25, 75, 125) for c in (30, 80, 130)]
NUCLEI = discs(NINE.shape, CENTRES, 6)


def two_channels(noise=0.0):
    """On a background of 100, the protein is 3 times as bright in nuclei as around them."""
    light = 100.0 + np.stack([900 * (NUCLEI > 0), 200 * (NINE > 0) + 400 * (NUCLEI > 0)])
    light += np.random.default_rng(0).normal(0, noise, light.shape)
    return cg.Image(light, "CYX", (0.5, 0.5), "µm", ("DAPI", "GFP"))


@pytest.mark.parametrize("band_pixels", [2**24, 160 * 13])
def test_a_plane_agrees_with_scikit_image(monkeypatch, band_pixels):
    monkeypatch.setattr(bands, "BAND_PIXELS", band_pixels)
    image, labels = cg.simulate(shape=(128, 160), seed=1)
    table = cg.measure(labels, cg.Image(image, "YX", (0.5, 0.5), "µm"), edge_channel=0)
    regions = regionprops(labels, image)
    expected = {
        "label": lambda cell: cell.label,
        "row": lambda cell: cell.centroid[0],
        "column": lambda cell: cell.centroid[1],
        "area": lambda cell: cell.area,
        "area_um2": lambda cell: cell.area / 4,
        "diameter": lambda cell: cell.equivalent_diameter_area,
        "major_axis_um": lambda cell: cell.axis_major_length / 2,
        "minor_axis": lambda cell: cell.axis_minor_length,
        "eccentricity": lambda cell: cell.eccentricity,
        "perimeter": lambda cell: cell.perimeter_crofton,
        "mean_intensity": lambda cell: cell.intensity_mean,
        "max_intensity": lambda cell: cell.intensity_max,
        "total_intensity": lambda cell: cell.image_intensity.sum(),
        "border": lambda cell: 0 in cell.bbox[:2] or cell.bbox[2] == 128 or cell.bbox[3] == 160,
    }
    for name, measure in expected.items():
        assert list(table[name]) == pytest.approx([*map(measure, regions)], abs=1e-5), name
    monkeypatch.undo()
    assert list(table.een) == pytest.approx(edge_quality(labels, image).een, nan_ok=True)


def test_a_volume_allows_for_the_z_step():
    z, rows, columns = np.ogrid[-6:7, -15:16, -15:16]
    labels = 2**40 * ((2 * z) ** 2 + rows**2 + columns**2 <= 11**2)
    (row,) = cg.measure(cg.Reference(labels, spacing=(2, 1, 1), unit="µm")).itertuples()
    (cell,) = regionprops(labels // 2**40, spacing=(2, 1, 1))
    assert (row.label, row.plane) == (2**40, pytest.approx(6))
    assert row.volume_um3 == pytest.approx(cell.area)
    assert row.major_axis_um == pytest.approx(cell.axis_major_length)
    assert row.diameter_um == pytest.approx(22, rel=0.02)


def test_a_volume_without_a_z_step_has_no_physical_size():
    stack = np.stack([NINE] * 3)
    table = cg.measure(stack, cg.Image(stack, "ZYX", (0.5, 0.5), "µm"))
    assert not [name for name in table if "_um" in name]


@pytest.mark.parametrize("band_pixels", [2**24, 160 * 13])
def test_compartments_agree_with_scikit_image(monkeypatch, band_pixels):
    image = two_channels(noise=20)
    whole = cg.measure(NINE, image, nuclei=NUCLEI, background=100)
    monkeypatch.setattr(bands, "BAND_PIXELS", band_pixels)
    table = cg.measure(NINE, image, nuclei=NUCLEI, background=100)
    pd.testing.assert_frame_equal(table, whole)
    for name, mask in (("nucleus", NUCLEI), ("cytoplasm", NINE * (NUCLEI == 0))):
        regions = regionprops(mask, image[1])
        means = np.array([region.intensity_mean for region in regions])
        assert list(table[f"{name}_mean_intensity_GFP"]) == pytest.approx(means)
        assert list(table[f"{name}_corrected_mean_intensity_GFP"]) == pytest.approx(means - 100)
        assert list(table[f"{name}_area_um2"]) == [region.area / 4 for region in regions]


@pytest.mark.parametrize("nuclei", [NUCLEI, NUCLEI > 0, (10 - NUCLEI) * (NUCLEI > 0)])
def test_the_ratio_is_background_corrected_whatever_the_ids_of_the_nuclei(nuclei):
    table = cg.measure(NINE, two_channels(), nuclei=nuclei)
    assert list(table.nucleus_cytoplasm_ratio_GFP) == pytest.approx([3] * 9)
    assert list(table.corrected_total_intensity_DAPI) == pytest.approx(900 * table.nucleus_area)
    given = cg.measure(NINE, two_channels(), nuclei=nuclei, background={"GFP": 0})
    assert list(given.nucleus_cytoplasm_ratio_GFP) == pytest.approx([7 / 3] * 9)
    assert set(given.background_DAPI) == {100}


def test_the_background_is_unswayed_by_noise_unmasked_cells_and_padding():
    image = np.pad(two_channels(noise=20)[1], ((0, 0), (0, 90)))
    some = np.pad(NINE * (NINE < 3), ((0, 0), (0, 90)))
    assert cg.measure(some, image).background[0] == pytest.approx(100, abs=1.5)


@pytest.mark.parametrize("ratio", [0.5, 4])
@pytest.mark.parametrize("confluent", [False, True])
@pytest.mark.parametrize("channel", ["protein", None], ids=["grown", "rings"])
def test_a_simulated_ratio_comes_back(ratio, confluent, channel):
    image = cg.simulate_whole_cells(ratio, confluent=confluent, shape=(400, 400)).image
    found = cg.Recipe.create(channel=channel, nuclei="nuclei").apply(image)
    table = cg.measure(found.labels, image, nuclei=found.nuclei)
    assert table.nucleus_cytoplasm_ratio_protein.median() == pytest.approx(ratio, rel=0.05)


def test_the_ratio_tells_real_wells_apart(data_folder):
    def ratios(well):
        image = cg.read_image(data_folder / "bbbc014" / "images" / f"{well}.tif")
        found = cg.Recipe.create(channel=1, nuclei=0).apply(image)
        return cg.measure(found.labels, image, nuclei=found.nuclei).filter(like="ratio").iloc[:, 1]

    assert ratios("A01").quantile(0.2) > ratios("A12").quantile(0.8)


@pytest.mark.parametrize(
    ("convert", "axes"),
    [
        (lambda a: a.astype(">u2"), None),
        (lambda a: np.moveaxis(a, 0, -1), None),
        (lambda a: np.moveaxis(a, 0, 1), "YCX"),
        (lambda a: da.from_array(a, 50), None),
    ],
)
def test_type_and_layout_do_not_change_the_table(convert, axes):
    pixels = two_channels().data
    expected = cg.measure(NINE, pixels, nuclei=NUCLEI)
    table = cg.measure(NINE.astype(float), convert(pixels), nuclei=NUCLEI, axes=axes)
    pd.testing.assert_frame_equal(table, expected)


def test_each_frame_has_its_own_rows_and_background():
    series = np.stack([two_channels().data, two_channels().data + 50])
    table = cg.measure(np.stack([NINE, 2 * NINE]), series, axes="TCYX")
    rows = table[["frame", "label", "background_1"]].values.tolist()
    assert rows[8:11] == [[0, 9, 100], [1, 2, 150], [1, 4, 150]]


@pytest.mark.parametrize("white", [True, 255])
def test_a_binary_mask_is_measured_piece_by_piece(white):
    assert list(cg.measure((NINE > 0) * white).area) == list(cg.measure(NINE).area)


def test_what_cannot_be_measured_is_not_a_number():
    labels, image = [[1, 1, 1, 2, 3]], [[2, np.nan, 4, np.inf, 5]]
    table = cg.measure(labels, image, nuclei=[[0, 0, 0, 0, 1]])
    assert list(table.mean_intensity) == pytest.approx([3, np.nan, 5], nan_ok=True)
    assert table[["background", "nucleus_cytoplasm_ratio"]].isna().all(axis=None)


def test_no_cells_give_no_rows_but_every_column():
    table = cg.measure(0 * NINE, two_channels(), nuclei=0 * NINE, edge_channel="DAPI")
    assert len(table) == 0
    assert list(table) == list(cg.measure(NINE, two_channels(), nuclei=NUCLEI, edge_channel=0))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image": NINE[1:]}, "mask is 150×160 but the image is 149×160"),
        ({"nuclei": NINE[1:]}, "nuclei is 149×160"),
        ({"image": two_channels(), "background": {"RFP": 1}}, "no channel 'RFP'"),
        ({"image": NINE, "background": "dark"}, "must be a number"),
    ],
)
def test_a_mismatch_is_named(arguments, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.measure(NINE, **arguments)
