"""GeoJSON as QuPath reads and writes it, in pixels of the full image."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.imaging.polygons import Polygon
from cellgauge.io.outlines import Drawing, Outline, trace_outlines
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
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"It is over the limit of {_MAX_BYTES:,} bytes.")
    try:
        document = json.loads(file.read_bytes())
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
            kinds.append(properties.get("objectType") or properties.get("object_type"))
    _drop_parent_regions(drawing, kinds)
    return drawing


def write_geojson(file: Path, labels: Reference) -> None:
    """Write an annotation for each cell on each plane, one to a line."""
    metadata = ReferenceMetadata.of(labels).text
    with file.open("w", encoding="utf-8") as stream:
        stream.write(f'{{"type": "FeatureCollection", "{METADATA_KEY}": {metadata}, "features": [')
        for number, outline in enumerate(trace_outlines(labels)):
            stream.write(",\n" if number else "\n")
            stream.write(json.dumps(_feature(outline), separators=(",", ":")))
        stream.write("\n]}\n")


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


def _drop_parent_regions(drawing: Drawing, kinds: list[Any]) -> None:
    """Skip the annotations inside which QuPath detected cells; they are regions, not cells."""
    is_detected = np.array([kind in ("cell", "detection") for kind in kinds], bool)
    if is_detected.all() or not is_detected.any():
        return
    corners = [np.concatenate(outline.rings) for outline in drawing.outlines]
    lows = np.array([each.min(axis=0) for each in corners])
    highs = np.array([each.max(axis=0) for each in corners])
    for index in np.flatnonzero(~is_detected)[::-1]:
        encloses = (lows >= lows[index]).all(axis=1) & (highs <= highs[index]).all(axis=1)
        if (encloses & is_detected).any():
            del drawing.outlines[index]
            drawing.skipped["parent region"] += 1


def _feature(outline: Outline) -> Json:
    polygons = [[_positions(ring) for ring in polygon] for polygon in outline.polygons]
    geometry: Json = {"type": "MultiPolygon", "coordinates": polygons}
    if len(polygons) == 1:
        geometry = {"type": "Polygon", "coordinates": polygons[0]}
    if outline.frame or outline.depth:
        geometry["plane"] = {"c": -1, "z": outline.depth or 0, "t": outline.frame or 0}
    properties: Json = {"objectType": "annotation", "name": f"cell-{outline.label}"}
    properties[LABEL_KEY] = outline.label
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _positions(ring: Array) -> list[list[int]]:
    positions = ring[:, ::-1].tolist()
    return [*positions, positions[0]]
