"""GeoJSON as QuPath writes it: annotations as regions, and detections as cells."""

import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from cellgraph.core.errors import InputError
from cellgraph.io.files import damage_reported, existing
from cellgraph.io.tables.names import as_text
from cellgraph.io.text import read_text

log = logging.getLogger(__name__)

LARGEST_JSON = 10**9
PIXEL_CENTRE = 0.5
"""QuPath's origin is the corner of the first pixel; ours is its centre."""

type Feature = dict[str, Any]
_OLD_KINDS = {
    "pathcellobject": "cell",
    "pathdetectionobject": "detection",
    "pathannotationobject": "annotation",
}


def read_json(path: Path) -> Any:
    with damage_reported(path):
        text = read_text(path, LARGEST_JSON, "Export the measurements as a table instead.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    except RecursionError, ValueError:
        raise InputError(f"{path} is nested too deeply, or has too long a number, to be read.") from None


def read_regions(path: str | Path) -> dict[str, shapely.Geometry]:
    """The area that each class of annotation covers, in pixels. Unclassified annotations are under ""."""
    path = existing(path)
    content = read_json(path)
    areas = defaultdict(list)
    with damage_reported(path):
        for feature in _features(content, path):
            if _kind(feature) not in ("cell", "detection") and feature.get("geometry"):
                shape = shapely.make_valid(shapely.geometry.shape(feature["geometry"]), method="structure")
                if shape.area:
                    areas[_class_name(feature)].append(shape)
    if not areas:
        raise InputError(f"{path} has no annotation with an area.")
    return {
        name: shapely.transform(shapely.union_all(shapes), lambda points: points - PIXEL_CENTRE)
        for name, shapes in sorted(areas.items())
    }


def detections(content: Any, path: Path) -> pd.DataFrame:
    """A row per cell, placed at its nucleus where that is outlined."""
    features = _features(content, path)
    kinds = [_kind(feature) for feature in features]
    # Beside cells, plain detections are spots within them.
    kind = next((kind for kind in ("cell", "detection", "") if kind in kinds), None)
    if features and kind is None:
        raise InputError(f"{path} holds annotations but no cells. Export the detections.")
    rows = [row for row, other in enumerate(kinds) if other == kind]
    if len(rows) < len(features):
        log.info(
            "%s: left out %d annotations or other objects that are not cells.",
            path,
            len(features) - len(rows),
        )
    cells = [features[row] for row in rows]
    outlines = [cell.get("nucleusGeometry") or cell.get("geometry") for cell in cells]
    shapes = [shapely.geometry.shape(outline) if outline else None for outline in outlines]
    centres = shapely.centroid(np.asarray(shapes, dtype=object))
    planes = [(cell.get("geometry") or {}).get("plane", {}) for cell in cells]
    frame = pd.DataFrame([_measurements(cell) for cell in cells], index=range(len(cells)))
    frame = frame.apply(pd.to_numeric, errors="coerce").assign(
        x=shapely.get_x(centres) - PIXEL_CENTRE,
        y=shapely.get_y(centres) - PIXEL_CENTRE,
        cell_type=[_class_name(cell) for cell in cells],
    )
    for name, axis in (("Z index", "z"), ("Time index", "t")):
        if any(plane.get(axis) for plane in planes):
            frame[name] = [plane.get(axis, 0) for plane in planes]
    return frame


def _features(content: Any, path: Path) -> list[Feature]:
    if isinstance(content, dict) and "features" in content:
        content = content["features"]
    items = content if isinstance(content, list) else [content]
    if not all(
        isinstance(item, dict) and {"geometry", "coordinates", "geometries"} & set(item) for item in items
    ):
        raise InputError(f"{path} is neither GeoJSON nor the JSON of HoVer-Net: an object has no geometry.")
    return [item if "geometry" in item else {"geometry": item} for item in items]


def _properties(feature: Feature) -> dict[str, Any]:
    return feature.get("properties") or {}


def _kind(feature: Feature) -> str:
    properties = _properties(feature)
    stated = as_text(properties.get("objectType") or properties.get("object_type")).lower()
    return stated or _OLD_KINDS.get(str(feature.get("id")).lower(), "")


def _class_name(feature: Feature) -> str:
    properties = _properties(feature)
    name = properties.get("classification") or properties.get("class") or properties.get("cell_type")
    if isinstance(name, dict):
        name = name.get("name") or name.get("names")
    return as_text(": ".join(name) if isinstance(name, list) else name)


def _measurements(feature: Feature) -> dict[str, Any]:
    values = _properties(feature).get("measurements") or {}
    return values if isinstance(values, dict) else {item["name"]: item["value"] for item in values}
