"""Cells with their values as GeoJSON, for QuPath's File > Import objects."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core.cells import UNKNOWN
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph
from cellgraph.io.atomic import atomic_path
from cellgraph.io.geojson import PIXEL_CENTRE

DEFAULT_DIAMETER = 6.0
_ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False)[[*range(8), 0]]
_OCTAGON = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / 2


def write_detections(
    graph: CellGraph, values: pd.DataFrame, path: Path, pixel_size: tuple[float, ...] | None
) -> None:
    """Each cell is a small disc, classed by its type, with its numbers as measurements."""
    cells = graph.cells
    if cells is None:
        raise InputError(f"{path} cannot be written: the graph has no coordinates.")
    if cells.unit and not pixel_size:
        raise InputError(
            "QuPath places objects in pixels, and these cells are in µm. Give the image's --pixel-size."
        )
    steps: NDArray = np.array(pixel_size if cells.unit and pixel_size else (1.0, 1.0, 1.0))
    steps = steps.repeat(2) if len(steps) == 1 else steps
    table = pd.concat([cells.table, values.reset_index(drop=True)], axis=1).select_dtypes(["number", "bool"])
    table = table.loc[:, ~table.columns.duplicated(keep="last")]
    table = table.astype(float).assign(
        degree=graph.degrees, **({"z": cells.points[:, 2]} if cells.ndim == 3 else {})
    )
    diameters = (
        table.get("diameter", pd.Series(np.nan, table.index))
        .where(lambda size: size > 0)
        .fillna(DEFAULT_DIAMETER)
    )
    outlines = (cells.points[:, None, :2] + diameters.to_numpy()[:, None, None] * _OCTAGON) / steps[
        :2
    ] + PIXEL_CENTRE
    planes = np.rint(cells.points[:, 2] / steps[2]) if cells.ndim == len(steps) == 3 else np.zeros(len(cells))
    types = [UNKNOWN] * len(cells) if cells.cell_type is None else list(cells.cell_type)
    names, numbers = list(map(str, table.columns)), table.to_numpy(float)

    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for row, (outline, plane, cell_type) in enumerate(zip(outlines.round(3), planes, types, strict=True)):
            geometry = {"type": "Polygon", "coordinates": [outline.tolist()]}
            measured = zip(names, numbers[row].tolist(), np.isfinite(numbers[row]), strict=True)
            properties = {
                "objectType": "detection",
                **({} if cell_type == UNKNOWN else {"classification": {"name": cell_type}}),
                "measurements": {name: value for name, value, finite in measured if finite},
            }
            feature = {
                "type": "Feature",
                "geometry": geometry | ({"plane": {"c": -1, "z": int(plane), "t": 0}} if plane > 0 else {}),
                "properties": properties,
            }
            file.write(f"{',' if row else ''}\n{json.dumps(feature)}")
        file.write("\n]}\n")
