"""ImageJ's ``.roi`` files, and the ROI Manager's ``RoiSet.zip``."""

import math
import re
import zipfile
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

import numpy as np
import scipy
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.io.outlines import Drawing, Outline, trace_outlines
from cellgauge.io.reference_metadata import LABEL_KEY, METADATA_KEY, ReferenceMetadata
from cellgauge.io.unreadable import DAMAGED

#: ImageJ keeps coordinates in 16 bits, from −5,000.
_MAX_SIDE = 60_535
_MAX_UNPACKED_BYTES = 2_000_000_000
#: The ROI Manager names a ROI on a stack by its slice, row and column.
_SLICE_IN_NAME = re.compile(r"(\d{4,6})-\d{4,6}-\d{4,6}")
_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED, ROI_TYPE.RECT, ROI_TYPE.OVAL)

# The steps of a composite ROI's path, each with its number of points.
_MOVE, _LINE, _QUADRATIC, _CUBIC, _CLOSE = range(5)
_POINTS = {_MOVE: 1, _LINE: 1, _QUADRATIC: 2, _CUBIC: 3, _CLOSE: 0}


def read_rois(file: Path) -> Drawing:
    """Read one ROI or a set of them."""
    drawing, saved = Drawing(), ""
    if file.suffix.lower() == ".roi":
        entries = [file.read_bytes()]
    else:
        entries, saved = _unzip(file)
    for entry in entries:
        roi = ImagejRoi.frombytes(entry)
        properties = roi.properties
        saved = properties.get(METADATA_KEY, saved)
        if kind := _kind_without_area(roi):
            drawing.skipped[kind] += 1
        else:
            rings = [np.asarray(ring)[:, ::-1] for ring in _rings(roi)]
            drawing.outlines.append(Outline([rings], properties.get(LABEL_KEY), *_plane(roi)))
    drawing.metadata = ReferenceMetadata.parse(unquote(saved)) if saved else None
    return drawing


def write_roi_set(file: Path, labels: Reference) -> None:
    """Write a ROI for each cell on each plane."""
    rois = _to_rois(labels)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for roi in rois:
            archive.writestr(f"{roi.name}.roi", roi.tobytes())
        if not rois:
            archive.comment = f"{METADATA_KEY}:{quote(ReferenceMetadata.of(labels).text)}".encode()


def write_roi(file: Path, labels: Reference) -> None:
    """Write labels that hold a single outline."""
    rois = _to_rois(labels)
    if len(rois) != 1:
        raise InputError(f"A .roi file holds one outline, not {len(rois):,}; save as .zip.")
    file.write_bytes(rois[0].tobytes())


def holds_rois(archive: zipfile.ZipFile) -> bool:
    """Tell a RoiSet, even an empty one of ours, from any other archive."""
    return bool(_roi_entries(archive)) or archive.comment.startswith(METADATA_KEY.encode())


def _roi_entries(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """List an archive's ROIs, without the hidden twins that macOS adds."""
    return [
        entry
        for entry in archive.infolist()
        if entry.filename.lower().endswith(".roi")
        and not PurePosixPath(entry.filename).name.startswith(".")
    ]


def _unzip(file: Path) -> tuple[list[bytes], str]:
    """Return each ROI's bytes, and the metadata that a set with no ROI keeps in its comment."""
    with zipfile.ZipFile(file) as archive:
        entries = _roi_entries(archive)
        if not entries and archive.namelist():
            raise InputError("It holds no ImageJ ROIs.")
        if sum(entry.file_size for entry in entries) > _MAX_UNPACKED_BYTES:
            raise InputError(f"It unpacks to over the limit of {_MAX_UNPACKED_BYTES:,} bytes.")
        comment = archive.comment.decode("latin-1").partition(f"{METADATA_KEY}:")[2]
        return [archive.read(entry) for entry in entries], comment


def _kind_without_area(roi: ImagejRoi) -> str | None:
    if roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE):
        return "overlay"
    if roi.roitype in _AREAS:
        return None
    return "point" if roi.roitype == ROI_TYPE.POINT else "line"


def _plane(roi: ImagejRoi) -> list[int | None]:
    """Return the frame, depth and plain position. ImageJ counts from 1, and gives 0 for none."""
    is_plain = not (roi.t_position or roi.z_position or roi.c_position)
    # With no position of its own, the ROI Manager goes by the name.
    named = _SLICE_IN_NAME.match(roi.name)
    position = roi.position or (int(named[1]) if named else 0)
    numbers = roi.t_position, roi.z_position, position * is_plain
    return [number - 1 if number else None for number in numbers]


def _rings(roi: ImagejRoi) -> list[Array]:
    """Return an area's rings, with columns before rows as ImageJ has them."""
    if roi.multi_coordinates is not None:
        return _path_rings(roi.multi_coordinates.tolist())
    if roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        # ImageJ fills these by their whole-pixel bounds, whatever finer ones they have.
        corner = np.array([roi.left, roi.top], float)
        size = np.array([roi.right, roi.bottom]) - corner
        arcs = size if roi.roitype == ROI_TYPE.OVAL else np.minimum(size, roi.rounded_rect_arc_size)
        return [_rounded_box(corner, size, arcs / 2)]
    points = np.asarray(roi.coordinates(), float)
    # Filling a polygon with one wild corner could take gigabytes.
    stated = max(roi.right - roi.left, roi.bottom - roi.top)
    if stated > 0 and len(points) and not np.ptp(points, axis=0).max() < 2 * stated + 100:
        raise InputError(DAMAGED)
    return [_spline(points) if roi.options & ROI_OPTIONS.SPLINE_FIT else points]


def _rounded_box(corner: Array, size: Array, radii: Array) -> Array:
    """Outline a box with elliptical corners, which covers rectangles and ovals too."""
    angles = np.linspace(0, math.pi / 2, 128 if radii.any() else 1)
    quarters = []
    for turn, side in enumerate([(1, 1), (0, 1), (0, 0), (1, 0)]):
        centre = corner + radii + np.multiply(side, size - 2 * radii)
        around = angles + turn * math.pi / 2
        quarters.append(centre + radii * np.column_stack([np.cos(around), np.sin(around)]))
    return np.concatenate(quarters)


def _spline(knots: Array) -> Array:
    """Follow the closed curve that ImageJ shows after Fit Spline; it saves only the knots."""
    closed = np.vstack([knots, knots[:1]])
    chords = np.maximum(np.sqrt(np.hypot(*np.diff(closed, axis=0).T)), 1e-3)
    along = np.concatenate([[0], np.cumsum(chords)])
    curve = scipy.interpolate.CubicSpline(along, closed, bc_type="periodic")
    return curve(np.linspace(0, along[-1], 16 * len(knots), endpoint=False))


def _path_rings(path: list[float]) -> list[Array]:
    rings: list[list[tuple[float, float]]] = []
    at = 0
    while at < len(path):
        step = int(path[at])
        numbers = path[at + 1 : at + 1 + 2 * _POINTS[step]]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
        at += 1 + len(numbers)
        if step == _MOVE:
            rings.append(points)
        elif step == _LINE:
            rings[-1] += points
        elif step != _CLOSE:
            bezier = scipy.interpolate.BPoly(np.array([rings[-1][-1], *points])[:, None], [0, 1])
            rings[-1] += bezier(np.linspace(0, 1, 33)[1:]).tolist()
    if not rings:
        raise InputError(DAMAGED)
    return [np.array(ring) for ring in rings]


def _to_rois(labels: Reference) -> list[ImagejRoi]:
    if max(labels.shape[-2:]) > _MAX_SIDE:
        raise InputError(f"ImageJ ROIs reach only {_MAX_SIDE:,} pixels; save as TIFF or GeoJSON.")
    rois = [_to_roi(outline) for outline in trace_outlines(labels)]
    if rois:  # ImageJ keeps a ROI's properties, where it would drop a file of ours.
        rois[0].props += f"{METADATA_KEY}: {quote(ReferenceMetadata.of(labels).text)}\n"
    return rois


def _to_roi(outline: Outline) -> ImagejRoi:
    rings = [ring[:, ::-1] for ring in outline.rings]
    corners = np.concatenate(rings)
    roi = ImagejRoi(name=f"cell-{outline.label}", props=f"{LABEL_KEY}: {outline.label}\n")
    roi.left, roi.top = corners.min(axis=0).tolist()
    roi.right, roi.bottom = corners.max(axis=0).tolist()
    if len(rings) == 1 and len(corners) < 2**15:
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(corners)
        roi.integer_coordinates = corners - (roi.left, roi.top)
    else:
        roi.roitype = ROI_TYPE.RECT
        roi.multi_coordinates = np.concatenate([_ring_path(ring) for ring in rings])
        roi.shape_roi_size = len(roi.multi_coordinates)
    if outline.frame is not None:
        roi.t_position = outline.frame + 1
        roi.name += f"-t{roi.t_position}"
    if outline.depth is not None:
        roi.z_position = outline.depth + 1
        roi.name += f"-z{roi.z_position}"
    if bool(roi.t_position) != bool(roi.z_position):
        # A stack with one channel is no hyperstack to ImageJ, which then goes by the name.
        place = roi.t_position or roi.z_position, roi.top, roi.left
        digits = max(len(str(max(place))), 4)
        roi.name = "-".join([*(f"{number:0{digits}}" for number in place), roi.name])
    return roi


def _ring_path(ring: Array) -> Array:
    moves = np.column_stack([np.full(len(ring), _LINE), ring])
    moves[0, 0] = _MOVE
    return np.append(moves, _CLOSE).astype(np.float32)
