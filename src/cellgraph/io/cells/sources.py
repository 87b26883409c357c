"""Every source of cells as a table: files of rows, JSON from QuPath and HoVer-Net, and AnnData."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph.core.errors import InputError
from cellgraph.io.cells.columns import wanted_columns
from cellgraph.io.cells.conventions import PLAIN, QUPATH, Convention
from cellgraph.io.files import JSON, damage_reported, ending, existing
from cellgraph.io.tables.reading import load_table


def load_cells(
    source: Any, given: Mapping[str, str], markers: Sequence[str]
) -> tuple[pd.DataFrame, Convention | None]:
    """The table, and its convention where the format settles that."""
    wanted = wanted_columns(given)
    kind = ending(source) if isinstance(source, str | Path) else None
    tool = None
    if kind == ".h5ad" or (kind is None and hasattr(source, "obsm")):
        from cellgraph.io.cells.annotated import annotated_frame

        source, tool = annotated_frame(source, given, markers)
    elif "obsm" in given:
        raise InputError("--columns obsm applies only to AnnData.")
    elif kind in JSON:
        source, tool = _json_frame(existing(source))
    return load_table(source, wanted), tool


def _json_frame(path: Path) -> tuple[pd.DataFrame, Convention | None]:
    from cellgraph.io.geojson import detections, read_json

    content = read_json(path)
    with damage_reported(path):
        if isinstance(content, dict) and "nuc" in content:
            return _hovernet_frame(content["nuc"]), replace(PLAIN, tool="HoVer-Net")
        if isinstance(content, list) and content and "geometry" not in content[0]:
            return pd.DataFrame(content), None
        return detections(content, path), replace(QUPATH, position=("{axis}",))


def _hovernet_frame(nuclei: dict[str, Any]) -> pd.DataFrame:
    rows = [
        (*(nucleus.get("centroid") or (None, None)), nucleus.get("type"), nucleus.get("type_prob"), name)
        for name, nucleus in nuclei.items()
    ]
    return pd.DataFrame(rows, columns=["x", "y", "cell_type", "type_prob", "nucleus"])
