"""AnnData as a cell table. Of a file, only `obs`, the coordinates and the markers asked for are read."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellgraph.core import quoted
from cellgraph.core.errors import InputError, nearest_name, require_extra
from cellgraph.io.cells.columns import Finder
from cellgraph.io.cells.conventions import CONVENTIONS, Convention
from cellgraph.io.files import damage_reported, existing
from cellgraph.io.tables.names import find_column, key
from cellgraph.io.tables.reading import source_name

# Known names only, so that an embedding is never taken for coordinates.
_SPATIAL_KEYS = ("spatial", "global|spatialglobal", "x?spatial(3d|coords|coordinates|um)?|xy|xyz|centroids?")
_EMBEDDING = re.compile("umap|tsne|pca|phate|diffmap|drawgraph|harmony|scvi")
_VALUES_AT_ONCE = 2**24


def annotated_frame(
    source: Any, given: Mapping[str, str], markers: Sequence[str]
) -> tuple[pd.DataFrame, Convention]:
    if not isinstance(source, str | Path):
        table = _frame(source.obs, source.obsm, lambda element: element, given, source_name(source))
        return _with_markers(table, markers, lambda: (source.var_names, source.X))
    path = existing(source)
    elements = require_extra("anndata.io", extra="anndata", purpose=f"Reading {path}")
    import h5py

    def expression() -> tuple[pd.Index, Any]:
        matrix = file["X"] if isinstance(file["X"], h5py.Dataset) else elements.sparse_dataset(file["X"])
        return elements.read_elem(file["var"]).index, matrix

    with damage_reported(path), h5py.File(path, "r") as file:
        obs = elements.read_elem(file["obs"])
        table = _frame(obs, file.get("obsm", {}), elements.read_elem, given, str(path))
        return _with_markers(table, markers, expression)


def _frame(
    obs: pd.DataFrame,
    obsm: Mapping[str, Any],
    read: Callable[[Any], Any],
    given: Mapping[str, str],
    source: str,
) -> tuple[pd.DataFrame, Convention]:
    frame = obs.reset_index(drop=True)
    tool = Finder(frame, given, source).convention()
    name = _spatial_key(list(obsm), given, source)
    if name is None or (tool.whole_slide and "obsm" not in given):
        if name is None and obsm and "x" not in given and not Finder(frame, given, source).has_position(tool):
            raise InputError(
                f"{source} has no obsm['spatial']. If one of {quoted(obsm)} holds positions in the tissue, "
                "name it with --columns obsm=KEY; or name columns of obs with --columns x=...,y=..."
            )
        return frame, tool
    points = np.asarray(read(obsm[name]))
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError(
            f"{source}: obsm['{name}'] has the shape {points.shape}, not 2 or 3 coordinates a cell."
        )
    frame = frame.rename(
        columns=lambda column: f"input_{column}" if key(column) in ("x", "y", "z") else column
    )
    frame = frame.assign(**dict(zip("xyz", points.T, strict=False)))
    return frame, Convention(f"AnnData with obsm['{name}']", ("{axis}",), leaves_gaps=False, **_scale(frame))


def _scale(frame: pd.DataFrame) -> dict[str, Any]:
    """The unit of the tool that made `obs`, which loaders leave there when they move the coordinates."""
    finder = Finder(frame, {}, "")
    for tool in CONVENTIONS:
        if tool.unit and tool.signature and all(map(finder.matching, tool.signature)):
            return {"unit": tool.unit, "whole_slide": tool.whole_slide}
    return {}


def _spatial_key(names: list[str], given: Mapping[str, str], source: str) -> str | None:
    if "obsm" in given:
        if given["obsm"] not in names:
            raise InputError(f"{source} has no obsm['{given['obsm']}']. {nearest_name(given['obsm'], names)}")
        if _EMBEDDING.search(key(given["obsm"])):
            raise InputError(
                f"obsm['{given['obsm']}'] is an embedding, not the cells' positions in the tissue."
            )
        return given["obsm"]
    for pattern in () if "x" in given else _SPATIAL_KEYS:
        found = [name for name in names if re.fullmatch(pattern, key(name))]
        if len(found) > 1:
            raise InputError(
                f"{source}: the positions could be in {quoted(found, 'or')}. Choose with --columns obsm=KEY."
            )
        if found:
            return found[0]
    return None


def _with_markers(
    table: tuple[pd.DataFrame, Convention],
    markers: Sequence[str],
    expression: Callable[[], tuple[pd.Index, Any]],
) -> tuple[pd.DataFrame, Convention]:
    frame, tool = table
    missing = [name for name in markers if key(name) not in map(key, frame.columns)]
    if not missing or frame.empty:
        return table
    names, matrix = expression()
    chosen = [find_column(pd.DataFrame(columns=names), name, "--markers") for name in missing]
    places = [list(names).index(name) for name in chosen]
    by_column = getattr(matrix, "format", None) == "csc"
    step = len(frame) if by_column else max(1, _VALUES_AT_ONCE // len(names))
    blocks = [
        matrix[:, places] if by_column else matrix[start : start + step][:, places]
        for start in range(0, len(frame), step)
    ]
    values = np.concatenate([block.toarray() if hasattr(block, "toarray") else block for block in blocks])
    patterns = tuple(f"({re.escape(name)})" for name in chosen)
    return frame.assign(**dict(zip(chosen, values.T, strict=True))), replace(
        tool, markers=patterns + tool.markers
    )
