"""GeoJSON as QuPath reads and writes it, in pixels of the full image."""

import gzip
import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.imaging.polygons import Polygon
from cellgauge.io.outlines import Drawing, Outline, trace_outlines
from cellgauge.io.parent_regions import parent_regions
from cellgauge.io.reference_metadata import LABEL_KEY, METADATA_KEY, ReferenceMetadata

_MAX_BYTES = 2_000_000_000
_WITHOUT_AREA = {
    "Point": "point",
    "MultiPoint": "point",
    "LineString": "line",
    "MultiLineString": "line",
}
_NOT_GEOJSON = "It is not GeoJSON with outlines."

Json = dict[str, Any]


def is_geojson(file: Path) -> bool:
    """Tell outlines from the other JSON files in a folder, by how they start."""
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(2**16).replace(b"\0", b"")  # UTF-16 too.
        return b'"coordinates"' in start or b'"FeatureCollection"' in start
    return False


def read_geojson(file: Path) -> Drawing:
    """Read a feature collection, a list of features, one feature or a bare geometry."""
    with _opened(file) as stream:
        contents = bytearray()
        while len(contents) <= _MAX_BYTES and (part := stream.read(2**24)):
            contents += part
    if len(contents) > _MAX_BYTES:
        raise InputError(f"It is over the limit of {_MAX_BYTES:,} bytes.")
    try:
        document = json.loads(contents)
    except json.JSONDecodeError as error:
        raise InputError(
            f"It is not valid JSON at line {error.lineno}, column {error.colno}."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError("It is not Unicode text; save it as UTF-8.") from error
    drawing = Drawing()
    if isinstance(document, dict) and METADATA_KEY in document:
        drawing.metadata = ReferenceMetadata.parse(document[METADATA_KEY])
    kinds = []
    for number, feature in enumerate(_features(document), 1):
        try:
            properties = feature.get("properties") or {}
            outline = _outline(feature["geometry"], properties, drawing)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"Its feature {number} has no valid geometry.") from error
        if outline:
            drawing.outlines.append(outline)
            kinds.append(_kind(feature, properties))
    regions = parent_regions(drawing.outlines, kinds)
    if regions:
        drawing.outlines = [each for at, each in enumerate(drawing.outlines) if at not in regions]
        drawing.skipped["parent region"] = len(regions)
    return drawing


def write_geojson(
    file: Path,
    labels: Reference,
    nuclei: IntArray | None = None,
    measurements: Mapping[str, Any] | None = None,
) -> None:
    """Write a feature for each cell on each plane, one to a line.

    With nuclei, which have their cells' ids, or a table of measurements, they are QuPath's cell or
    detection objects. Otherwise they are annotations, which QuPath lets users edit.
    """
    inner = () if nuclei is None else trace_outlines(replace(labels, data=nuclei))
    nucleus_of = {(each.frame, each.depth, each.label): each for each in inner}
    rows = {} if measurements is None else _rows(measurements)
    kind = "cell" if nuclei is not None else "annotation" if measurements is None else "detection"
    metadata = ReferenceMetadata.of(labels).text
    with file.open("w", encoding="utf-8") as stream:
        stream.write(f'{{"type": "FeatureCollection", "{METADATA_KEY}": {metadata}, "features": [')
        for number, outline in enumerate(trace_outlines(labels)):
            cell = outline.label
            properties: Json = {"objectType": kind, "name": f"cell-{cell}", LABEL_KEY: cell}
            feature = {"type": "Feature", "geometry": _geometry(outline), "properties": properties}
            if nucleus := nucleus_of.get((outline.frame, outline.depth, cell)):
                feature["nucleusGeometry"] = _geometry(nucleus)
            if row := rows.get((outline.frame or 0, cell)):
                properties["measurements"] = row
            stream.write(",\n" if number else "\n")
            stream.write(json.dumps(feature, separators=(",", ":")))
        stream.write("\n]}\n")


def zipped_geojson(archive: zipfile.ZipFile) -> str | None:
    """Return the name of the GeoJSON file in an archive, as QuPath compresses its exports."""
    names = (PurePosixPath(name) for name in archive.namelist())
    found = (n for n in names if n.suffix.lower() in (".geojson", ".json") and n.name[0] != ".")
    return next(map(str, found), None)


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    if file.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as archive, archive.open(str(zipped_geojson(archive))) as stream:
            yield stream
    else:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            yield stream


def _rows(measurements: Mapping[str, Any]) -> dict[tuple[int, int | None], Json]:
    """Return each cell's finite numbers, by frame and label."""
    if "label" not in measurements:
        raise InputError("The measurements need a column named label.")
    columns = {str(name): np.asarray(values) for name, values in measurements.items()}
    cells = columns.pop("label").tolist()
    frames = columns.pop("frame", np.zeros(len(cells), int)).tolist()
    numbers = {n: v.astype(float).tolist() for n, v in columns.items() if v.dtype.kind in "biuf"}
    return {
        key: {name: values[row] for name, values in numbers.items() if math.isfinite(values[row])}
        for row, key in enumerate(zip(frames, cells, strict=True))
    }


def _kind(feature: Json, properties: Json) -> str:
    """Return QuPath's kind of object, which version 0.2 gave as an id such as PathCellObject."""
    stated = properties.get("objectType") or properties.get("object_type") or feature.get("id")
    return str(stated).lower().removeprefix("path").removesuffix("object")


def _features(document: Any) -> Iterator[Json]:
    if isinstance(document, list):
        for part in document:
            yield from _features(part)
    elif not isinstance(document, dict):
        raise InputError(_NOT_GEOJSON)
    elif isinstance(document.get("features"), list):
        yield from _features(document["features"])
    elif document.get("type") == "Feature" or "geometry" in document:
        yield document
    elif document.get("type") == "GeometryCollection":
        yield from _features(document["geometries"])
    elif "coordinates" in document:
        yield {"geometry": document}
    else:
        raise InputError(_NOT_GEOJSON)


def _outline(geometry: Json | None, properties: Json, drawing: Drawing) -> Outline | None:
    polygons = _polygons(geometry) if geometry else []
    if not geometry or not polygons:
        drawing.skipped[_WITHOUT_AREA.get((geometry or {}).get("type", ""), "empty feature")] += 1
        return None
    plane = geometry.get("plane") or {}
    frame, depth = (int(plane[axis]) if axis in plane else None for axis in "tz")
    return Outline(polygons, _saved_label(properties), frame, depth)


def _saved_label(properties: Json) -> int | None:
    if isinstance(label := properties.get(LABEL_KEY), int):
        return label
    # QuPath keeps an object's name, where it drops properties that it does not know.
    prefix, _, number = str(properties.get("name")).partition("-")
    return int(number) if prefix == "cell" and number.isdecimal() else None


def _polygons(geometry: Json) -> list[Polygon]:
    kind = geometry["type"]
    if kind in _WITHOUT_AREA:
        return []
    if kind == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    polygons = {"Polygon": [geometry["coordinates"]], "MultiPolygon": geometry["coordinates"]}[kind]
    return [[_ring(ring) for ring in polygon] for polygon in polygons if polygon and polygon[0]]


def _ring(positions: list[list[float]]) -> Array:
    return np.array(positions, dtype=float)[:, [1, 0]]


def _geometry(outline: Outline) -> Json:
    polygons = [[_positions(ring) for ring in polygon] for polygon in outline.polygons]
    geometry: Json = {"type": "MultiPolygon", "coordinates": polygons}
    if len(polygons) == 1:
        geometry = {"type": "Polygon", "coordinates": polygons[0]}
    if outline.frame or outline.depth:
        geometry["plane"] = {"c": -1, "z": outline.depth or 0, "t": outline.frame or 0}
    return geometry


def _positions(ring: Array) -> list[list[int]]:
    positions = ring[:, ::-1].tolist()
    return [*positions, positions[0]]
