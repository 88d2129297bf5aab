import numpy as np
import pytest
from skimage.measure import regionprops

from cellgauge.metrics import properties
from cellgauge.metrics.edges import edge_quality
from cellgauge.metrics.properties import cell_properties
from cellgauge.simulation.field import simulate


@pytest.mark.parametrize("band_pixels", [2**24, 160 * 13])
def test_a_plane_agrees_with_scikit_image(monkeypatch, band_pixels):
    monkeypatch.setattr(properties, "_BAND_PIXELS", band_pixels)
    image, labels = map(np.asarray, simulate(shape=(128, 160), seed=1))
    table = cell_properties(labels, {"_a": image}, image, (0.5, 0.5), "µm")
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
        "mean_intensity_a": lambda cell: cell.intensity_mean,
        "max_intensity_a": lambda cell: cell.intensity_max,
        "border": lambda cell: 0 in cell.bbox[:2] or cell.bbox[2] == 128 or cell.bbox[3] == 160,
    }
    for name, measure in expected.items():
        assert table[name] == pytest.approx([measure(cell) for cell in regions], abs=1e-5), name
    assert table["een"] == pytest.approx(edge_quality(labels, image).een, nan_ok=True)


def test_a_volume_allows_for_the_z_step():
    z, rows, columns = np.ogrid[-6:7, -15:16, -15:16]
    labels = 2**40 * ((2 * z) ** 2 + rows**2 + columns**2 <= 11**2)
    table = cell_properties(labels, {}, labels > 0, (2, 1, 1), "µm")
    (cell,) = regionprops(labels // 2**40, spacing=(2, 1, 1))
    assert table["label"].tolist() == [2**40]
    assert table["plane"] == pytest.approx([6])
    assert table["volume_um3"] == pytest.approx([cell.area])
    assert table["major_axis_um"] == pytest.approx([cell.axis_major_length])
    assert table["diameter_um"] == pytest.approx([22], rel=0.02)


def test_pixels_without_data_stay_out_of_the_intensities():
    labels = np.array([[1, 1, 1, 0, 2]])
    image = np.array([[2, np.nan, 4, 9, np.inf]])
    table = cell_properties(labels, {"": image}, image)
    assert table["mean_intensity"] == pytest.approx([3, np.nan], nan_ok=True)


def test_no_cells_give_empty_columns():
    empty = np.zeros((5, 5), np.int32)
    assert {len(values) for values in cell_properties(empty, {"": empty}, empty).values()} == {0}
