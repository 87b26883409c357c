"""Merging and dropping cell types, as a user's table says."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cellgraph import io
from cellgraph.core import InputError, Tissue, nearest_name

DROP = "drop"
COLUMNS = ("cell_type", "new_type")


def read_new_types(path: Path | None, known: Collection[str]) -> dict[str, str | None]:
    """By type, its new name, or None to drop it. A type that is not listed, or left blank, stays as it is."""
    if path is None:
        return {}
    table = io.read_table(path, expected=COLUMNS, text=True)
    if len(table.columns) == len(COLUMNS) and COLUMNS[1] not in table and table.columns[0] not in known:
        table.columns = pd.Index(COLUMNS)
    old, new = (io.find_column(table, name, "--types") for name in COLUMNS)
    table[new] = io.one_spelling(table[new], path)
    spellings = {name.casefold(): name for name in known} | {name: name for name in known}
    renamed: dict[str, str | None] = {}
    for typed, target in table[[old, new]].dropna().itertuples(index=False):
        name = spellings.get(typed, spellings.get(typed.casefold()))
        if name is None:
            raise InputError(
                f"{path} names the type '{typed}', which no cell has. {nearest_name(typed, known)}"
            )
        wanted = None if target.casefold() == DROP else target
        if renamed.setdefault(name, wanted) != wanted:
            raise InputError(f"{path} gives the type '{name}' two different new types.")
    return renamed


def retyped(tissue: Tissue, new_types: Mapping[str, str | None]) -> Tissue:
    """The tissue with its types renamed, and without the cells of dropped types."""
    cells = tissue.cells
    if cells.cell_type is None or not new_types:
        return tissue
    names = np.array([new_types.get(name, name) for name in cells.types], object)[cells.cell_type.codes]
    kept = pd.notna(names)
    numbers = np.concatenate([[0], np.cumsum(kept) * kept]).astype(np.int32)
    masks: dict[str, np.ndarray] = {}
    for old, mask in tissue.masks.items():
        if (name := new_types.get(old, old)) is not None:
            masks[name] = masks.get(name, False) | mask
    return replace(
        tissue,
        cells=cells.take(kept).assign(cell_type=names[kept]),
        labels=None if tissue.labels is None else numbers[tissue.labels],
        masks=masks,
    )
