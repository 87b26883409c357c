"""What is understood of a file."""

from pathlib import Path
from typing import Any

from cellgraph import io
from cellgraph.core.errors import InputError
from cellgraph.settings.reading import ReadSettings


def info(path: str | Path, **options: Any) -> dict[str, Any]:
    """Describe an image, a cell table or a sample sheet as plain data.

    An image has `axes`, `shape`, `channels` and `pixel_size`: those of its first scene. A cell table has
    the counts of `cells` and `samples`, and its `unit`.
    """
    settings = ReadSettings.of(**options)
    path = Path(path)
    if io.is_image(path):
        return _image(path, settings)
    try:
        return _cell_table(path, settings)
    except InputError:
        sheet = _sheet(path)
        if sheet is None:
            raise
        return sheet


def _image(path: Path, settings: ReadSettings) -> dict[str, Any]:
    images = io.read_images(path, **settings.given())
    scene, first = io.read_scenes(path, settings)[0], images[0]
    # Damage usually shows at the end of a file.
    images[-1].read(tuple(slice(size - 1, size) for size in images[-1].shape))
    return {
        "kind": "image",
        "axes": scene.axes,
        "shape": list(scene.shape),
        "dtype": str(first.dtype),
        "channels": list(first.channels),
        "pixel_size": first.pixel_size,
        "levels": len(first.levels),
        "tiles": len(first.tiles),
        "samples": len(images),
        "sample_names": [image.name for image in images],
    }


def _cell_table(path: Path, settings: ReadSettings) -> dict[str, Any]:
    table = io.read_cell_table(path, **settings.given())
    if not table.samples:
        raise InputError(next(iter(table.failures.values())))
    units = {cells.unit for cells in table.samples}
    return {
        "kind": "cells",
        "read_as": table.tool,
        "cells": sum(map(len, table.samples)),
        "samples": len(table.samples),
        "unit": units.pop() if len(units) == 1 else None,
        "dimensions": max(cells.ndim for cells in table.samples),
        "columns": table.columns,
        "sample_names": [cells.sample for cells in table.samples],
        "cell_types": sorted({name for cells in table.samples for name in cells.types}),
        "markers": list(table.markers),
        "failures": table.failures,
    }


def _sheet(path: Path) -> dict[str, Any] | None:
    """The description of a sample sheet, or None if the file is not one."""
    sheet = (
        io.read_sheet(path)
        if path.is_dir() or path.suffix.lower() not in (".h5ad", ".json", ".geojson")
        else None
    )
    if sheet is None or not ("file" in sheet or {"sample", "label"} <= set(sheet.columns)):
        return None
    names = sheet["file" if "file" in sheet else "sample"].dropna()
    if "file" not in sheet and not names.is_unique:
        return None
    return {
        "kind": "sheet",
        "rows": len(sheet),
        "columns": list(sheet.columns),
        "labels": sheet["label"].value_counts().sort_index().to_dict() if "label" in sheet else {},
        "missing_files": [name for name in names if not Path(name).exists()] if "file" in sheet else [],
    }
