"""What the user pointed at: a sheet, a folder, files, or a table of cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cellgraph import io
from cellgraph.core import InputError
from cellgraph.io.files import ending, existing
from cellgraph.pipeline.inventory import Inventory, list_files, list_table
from cellgraph.pipeline.sources import hash_files
from cellgraph.runner import Workshop, content_hash
from cellgraph.settings.pipeline import RecipeSettings

# No one types a sheet this long, and reading a million cells as text only to find that out is slow.
LARGEST_SHEET_BYTES = 20_000_000


@dataclass(frozen=True)
class Inputs:
    """A `sheet` of files, a table of `cells`, or both. `hashes` has the content of each file they name."""

    sheet: pd.DataFrame | None
    cells: Any = None
    hashes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Any, cells: Any = None) -> Self:
        """`source` is a sheet, a folder per label, a list of files or, without `cells`, a cell table."""
        if cells is not None:
            return cls(io.read_sheet(source), cells, _hash_of(cells))
        if isinstance(source, list | tuple) and len(source) == 1:
            source = source[0]
        sheet = _sheet_of_files(source) if isinstance(source, list | tuple) else _sheet_in(source)
        return cls(None, source, _hash_of(source)) if sheet is None else cls(sheet, None, hash_files(sheet))

    @property
    def paths(self) -> list[str]:
        return list(self.hashes)

    @property
    def identity(self) -> list[Any] | None:
        """All that the inputs hold, or None for cells that came from memory."""
        if self.cells is not None and not self.hashes:
            return None
        return [None if self.sheet is None else self.sheet.to_csv(index=False), self.hashes]

    def inventory(self, settings: RecipeSettings, workshop: Workshop) -> Inventory:
        if self.cells is not None:
            return list_table(self.cells, self.sheet, settings, workshop)
        assert self.sheet is not None
        return list_files(self.sheet, self.hashes, settings, workshop)


def _hash_of(table: Any) -> dict[str, str]:
    return {str(table): content_hash(existing(table))} if isinstance(table, str | Path) else {}


def _sheet_of_files(paths: Sequence[str | Path]) -> pd.DataFrame:
    if not paths:
        raise InputError("Give at least one file.")
    sheets = [
        io.read_sheet(
            path if Path(path).is_dir() and not io.is_image(path) else pd.DataFrame({"file": [str(path)]})
        )
        for path in paths
    ]
    return pd.concat(sheets, ignore_index=True)


def _sheet_in(source: Any) -> pd.DataFrame | None:
    """The sheet that a source is, or None where it is a table of cells."""
    if isinstance(source, str | Path):
        path = existing(source)
        if io.is_image(path) or path.is_dir():
            return _sheet_of_files([path])
        if ending(path) in (".h5ad", ".json", ".geojson") or path.stat().st_size > LARGEST_SHEET_BYTES:
            return None
    elif not isinstance(source, pd.DataFrame):
        return None
    sheet = io.read_sheet(source)
    if "file" in sheet:
        # A cell table may say which image each cell is from, but it does so many times over.
        repeated = sheet.filter(["file", "scene", "sample"]).duplicated().mean() > 0.5
        return None if repeated and not {"label", "patient", "sample"} >= set(sheet) - {"file"} else sheet
    if "sample" in sheet and "label" in sheet and sheet["sample"].is_unique and len(sheet) > 1:
        raise InputError(
            "The sheet has no 'file' column. Add one, or give the samples' cell table with --cells."
        )
    return None
