import gzip
import json
import zipfile

import numpy as np
import pytest
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi, roiread, roiwrite

from cellgauge import InputError, read_labels, write_labels
from cellgauge.io.finding import find_files


def box_roi(top, left, bottom, right, **more):
    return ImagejRoi(roitype=ROI_TYPE.RECT, top=top, left=left, bottom=bottom, right=right, **more)


def save_rois(folder, *rois):
    roiwrite(path := folder / "RoiSet.zip", rois, name=map(str, range(len(rois))), mode="w")
    return path


def box_feature(top, left, bottom, right, **properties):
    ring = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def save_json(folder, document, encoding="utf-8"):
    (path := folder / "a.geojson").write_text(json.dumps(document), encoding)
    return path


def test_a_hand_drawn_set_matches_its_authors_labels(data_folder):
    folder = data_folder / "formats" / "imagej_roiset"
    ours = np.asarray(read_labels(folder / "bone_20x_2_RoiSet.zip", (512, 512)))
    theirs = np.asarray(read_labels(folder / "bone_20x_2_labels.tif"))
    assert ours.max() == 19
    for cell in range(1, 20):
        mine, other = ours == cell, theirs == np.median(theirs[ours == cell])
        assert (mine & other).sum() / (mine | other).sum() > 0.75
    assert np.count_nonzero(ours) == 5093  # As ImageJ fills them.


@pytest.mark.parametrize(
    ("name", "area"),
    [
        ("rectangle", 36 * 43),
        ("oval", 994),
        ("composite-brush-donut", 18),
        ("ellipse", 24),
        ("polygon", 7164),
        ("freehand", 2056),
        ("line1", 0),
        ("point", 0),
    ],
)
def test_real_rois_have_the_areas_that_imagej_fills(data_folder, name, area):
    labels = read_labels(data_folder / "formats" / "imagej_roi" / f"{name}.roi", (200, 300))
    assert labels.sum() == area
    assert bool(labels.notes) == (area == 0)


def test_curved_rois_have_the_areas_that_imagej_fills(tmp_path):
    spline = ImagejRoi.frompoints([[20, 30], [120, 20], [150, 120], [60, 100]])
    spline.roitype, spline.options = ROI_TYPE.POLYGON, ROI_OPTIONS.SPLINE_FIT
    rounded = box_roi(10, 10, 60, 90, rounded_rect_arc_size=30)
    assert read_labels(save_rois(tmp_path, spline)).sum() == pytest.approx(12074, rel=0.002)
    assert read_labels(save_rois(tmp_path, rounded)).sum() == 3816


def test_real_qupath_annotations(data_folder):
    (path,) = (data_folder / "formats" / "qupath_geojson").iterdir()
    labels = read_labels(path, (900, 1000))
    assert (labels.max(), labels.notes) == (6, ("Skipped 3 points.",))
    assert np.count_nonzero(labels == 6) == np.count_nonzero(labels[140:263, 160:244]) == 123 * 84


def test_lines_points_and_stray_entries_are_skipped_and_counted(tmp_path):
    point = ImagejRoi.frompoints([[1, 1]])
    point.roitype = ROI_TYPE.POINT
    line = ImagejRoi(roitype=ROI_TYPE.LINE)
    path = save_rois(tmp_path, line, box_roi(-2, -2, 2, 3), line, point, box_roi(50, 50, 60, 60))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("__MACOSX/._1.roi", "junk")
    labels = read_labels(path, (3, 4))
    assert labels.tolist() == [[1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0]]
    assert labels.notes == (
        "Skipped 2 lines.",
        "Skipped 1 point.",
        "Skipped 1 outline with no pixel on the image.",
    )


def test_the_smaller_outline_keeps_shared_pixels_in_either_order(tmp_path):
    small, large = box_roi(0, 2, 1, 4), box_roi(0, 0, 1, 3)
    assert read_labels(save_rois(tmp_path, small, large), (1, 4)).tolist() == [[2, 2, 1, 1]]
    labels = read_labels(save_rois(tmp_path, large, small), (1, 4))
    assert labels.tolist() == [[1, 1, 2, 2]]
    assert "overlap" in labels.notes[0]


def test_rois_go_to_their_planes_which_alone_are_complete(tmp_path):
    path = save_rois(tmp_path, box_roi(0, 0, 2, 2, position=2), box_roi(0, 0, 2, 2, position=5))
    for shape, axes in [((6, 8, 9), None), ((6, 8, 9), "TYX"), ((6, 2, 8, 9), "ZCYX")]:
        labels = read_labels(path, shape, axes=axes)
        assert labels[:, 0, 0].tolist() == [0, 1, 0, 0, 2, 0]
        assert [box[0] for box in labels.complete] == [slice(1, 2), slice(4, 5)]
    with pytest.raises(InputError, match="several planes"):
        read_labels(path, (8, 9))


@pytest.mark.parametrize("shape", [(2, 8, 9), (7, 8, 9), (8, 9, 3)])
def test_rois_drawn_on_a_channel_give_one_plane(tmp_path, shape):
    roi = box_roi(0, 0, 2, 2, c_position=2, z_position=1, t_position=1)
    assert read_labels(save_rois(tmp_path, roi), shape).shape == (8, 9)


def test_a_plain_position_on_an_image_of_channels_is_a_channel(tmp_path):
    path = save_rois(tmp_path, box_roi(0, 0, 2, 2, position=1), box_roi(4, 4, 6, 6, position=2))
    assert read_labels(path, (2, 8, 9))[1::4, 1::4].tolist() == [[1, 0], [0, 2]]
    assert read_labels(path, (2, 8, 9), axes="ZYX").shape == (2, 8, 9)


def test_a_set_edited_in_imagej_keeps_ids_and_numbers_new_outlines(tmp_path):
    write_labels(path := tmp_path / "a.zip", np.array([[5, 0, 9, 0, 0, 0]]))
    first, second = roiread(path)
    copy = ImagejRoi.frombytes(second.tobytes())
    copy.left, copy.right = 4, 5
    edited = save_rois(tmp_path, first, second, copy, box_roi(0, 5, 1, 6))
    assert read_labels(edited).tolist() == [[5, 0, 9, 0, 10, 11]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_form_of_geojson_gives_the_same_cell(tmp_path, encoding):
    feature = box_feature(0, 1, 1, 3)
    collection = {"type": "FeatureCollection", "features": [feature]}
    for document in (collection, [feature], feature, feature["geometry"]):
        labels = read_labels(save_json(tmp_path, document, encoding), (1, 4))
        assert labels.tolist() == [[0, 1, 1, 0]]


def test_an_outline_keeps_its_id_when_renamed_or_stripped_of_our_property(tmp_path):
    write_labels(path := tmp_path / "a.geojson", np.array([[5, 0, 9]]))
    document = json.loads(path.read_text())
    first, second = (feature["properties"] for feature in document["features"])
    first["name"] = "mitotic"
    del second["cellgauge_label"]
    assert read_labels(save_json(tmp_path, document)).tolist() == [[5, 0, 9]]


def test_the_annotation_around_detected_cells_is_no_cell(tmp_path):
    features = [
        box_feature(0, 0, 1, 4, objectType="annotation"),
        box_feature(0, 1, 1, 2, objectType="cell"),
        box_feature(0, 4, 1, 5, objectType="annotation"),
    ]
    labels = read_labels(save_json(tmp_path, features), (1, 5))
    assert (labels.tolist(), labels.notes) == ([[0, 1, 0, 0, 2]], ("Skipped 1 parent region.",))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"settings": 1}, "not GeoJSON"),
        ([{"geometry": {"type": "Polygon", "coordinates": [[1, 2]]}}], "feature 1"),
        (box_feature(0, 0, float("nan"), 4), "not positions"),
        (box_feature(0, 0, 1e300, 4), "not positions"),
        (box_feature(50, 50, 60, 60), "lies on an image of 9×9"),
    ],
)
def test_unusable_geojson_names_the_cause(tmp_path, document, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(save_json(tmp_path, document), (9, 9))


def test_a_roi_with_a_wild_corner_is_refused_rather_than_filled(tmp_path):
    roi = ImagejRoi.frompoints([[2, 2], [9, 2], [9, 9], [2, 9]])
    roi.integer_coordinates[2] = 30_000
    with pytest.raises(InputError, match="damaged"):
        read_labels(save_rois(tmp_path, roi))


def cell_count(path, shape=(100, 100), axes=None):
    return len(np.unique(read_labels(path, shape, axes=axes))) - 1


def disc_feature(row, column, radius, hole=0):
    angles = np.linspace(0, 2 * np.pi, 40)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = [(size * circle + (column, row)).tolist() for size in (radius, hole) if size]
    return {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": rings}}


def on_plane(feature, depth):
    return feature | {"geometry": feature["geometry"] | {"plane": {"c": -1, "z": depth, "t": 0}}}


QUPATH_CASES = {
    "kinds in ids": (
        [
            disc_feature(50, 50, 45) | {"id": "PathAnnotationObject"},
            disc_feature(50, 50, 8) | {"id": "PathCellObject"},
        ],
        1,
    ),
    "a detection on another plane": (
        [box_feature(5, 5, 25, 25), on_plane(box_feature(10, 10, 20, 20, objectType="cell"), 3)],
        2,
    ),
    "a box around one drawn cell": ([box_feature(0, 0, 90, 90), disc_feature(20, 20, 8)], 1),
    "a loop around drawn cells": (
        [disc_feature(50, 50, 45), disc_feature(40, 40, 8), disc_feature(60, 60, 8)],
        2,
    ),
    "a cell around its nucleus": ([disc_feature(50, 50, 30), disc_feature(50, 50, 8)], 2),
    "a ring around two cells": (
        [disc_feature(50, 50, 45, hole=35), disc_feature(40, 40, 8), disc_feature(60, 60, 8)],
        3,
    ),
    "a tile": ([box_feature(0, 0, 9, 9, objectType="tile"), disc_feature(60, 60, 8)], 1),
}


@pytest.mark.parametrize("case", QUPATH_CASES)
def test_only_qupaths_cells_are_read(tmp_path, case):
    features, cells = QUPATH_CASES[case]
    assert cell_count(save_json(tmp_path, features), (6, 100, 100), "ZYX") == cells


def test_qupaths_compressed_and_json_exports_are_read_and_found(tmp_path):
    text = json.dumps([box_feature(10, 10, 20, 20)])
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.geojson", text)
    (tmp_path / "b.geojson.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "c.json").write_text(text)
    (tmp_path / "recipe.json").write_text('{"method": "auto"}')
    found = find_files(tmp_path, "labels")
    assert [file.key for file in found] == ["a", "b", "c"]
    assert [np.count_nonzero(read_labels(file.path, (50, 50))) for file in found] == [100] * 3


def test_qupath_gets_cells_with_their_nuclei_and_measurements(tmp_path):
    cells, nuclei = np.zeros((2, 2, 9, 9), int)
    cells[:, 1:8, 1:8], nuclei[1, 3:5, 3:6] = 4, 4
    table = {"frame": [0, 1], "label": [4, 4], "ratio": [np.nan, 1.5], "image": ["a", "a"]}
    write_labels(
        path := tmp_path / "a.geojson", cells, axes="TYX", nuclei=nuclei, measurements=table
    )
    first, second = json.loads(path.read_text())["features"]
    assert "nucleusGeometry" not in first and "measurements" not in first["properties"]
    assert second["nucleusGeometry"]["coordinates"] == [[[6, 3], [6, 5], [3, 5], [3, 3], [6, 3]]]
    assert second["properties"]["objectType"] == "cell"
    assert second["properties"]["measurements"] == {"ratio": 1.5}
    assert np.array_equal(read_labels(path), cells)
    with pytest.raises(InputError, match="Only GeoJSON"):
        write_labels(tmp_path / "a.tif", cells, nuclei=nuclei)


def test_a_roi_with_no_position_goes_to_the_slice_in_its_name(tmp_path):
    rois = box_roi(0, 0, 2, 2, name="0002-0001-0001"), box_roi(0, 0, 2, 2, name="0005-0001-0001-1")
    labels = read_labels(save_rois(tmp_path, *rois), (6, 8, 9), axes="ZYX")
    assert labels[:, 0, 0].tolist() == [0, 1, 0, 0, 2, 0]


@pytest.mark.parametrize("axes", ["TYX", "ZYX"])
def test_our_rois_on_a_plain_stack_name_their_slice_as_imagej_does(tmp_path, axes):
    labels = np.zeros((6, 64, 64), int)
    labels[1, 5:15, 7:15], labels[4, 25:35, 25:35] = 1, 2
    write_labels(tmp_path / "a.zip", labels, axes=axes)
    names = [roi.name[:14] for roi in roiread(tmp_path / "a.zip")]
    assert names == ["0002-0005-0007", "0005-0025-0025"]


def test_a_sub_pixel_rectangle_fills_its_whole_pixel_bounds(tmp_path):
    fine = {"xd": 20.7, "yd": 30.7, "widthd": 10.2, "heightd": 10.2}
    roi = box_roi(30, 20, 41, 31, options=ROI_OPTIONS.SUB_PIXEL_RESOLUTION, **fine)
    assert np.count_nonzero(read_labels(save_rois(tmp_path, roi), (64, 64))) == 121
