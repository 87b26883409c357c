"""From a sample sheet to its samples: one for each scene, time point or sample of a cell table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import io
from cellgraph.core import MICRONS, InputError, nearest_name
from cellgraph.pipeline.sources import OWN_FILES, ImageSource
from cellgraph.pipeline.stored import StoredSample, store_cells
from cellgraph.runner import Workshop
from cellgraph.settings.pipeline import RecipeSettings
from cellgraph.settings.reading import ReadSettings

type Row = dict[str, Any]


@dataclass
class Inventory:
    """The samples that could be opened. Each has a row in `sheet`, and is an image or cells from a table."""

    rows: dict[str, Row] = field(default_factory=dict)
    images: dict[str, ImageSource] = field(default_factory=dict)
    tables: dict[str, StoredSample] = field(default_factory=dict)
    kinds: dict[str, tuple[str | None, int]] = field(default_factory=dict)
    """By sample, its unit and number of dimensions."""

    @property
    def sheet(self) -> pd.DataFrame:
        return pd.DataFrame([row | {"sample": name} for name, row in self.rows.items()], dtype=object)

    def add(self, name: str, row: Row, unit: str | None, ndim: int) -> None:
        if name in self.rows:
            raise _Clash(f"Two samples are named '{name}'. Give each its own name in a sample column.")
        self.rows[name], self.kinds[name] = row, (unit, ndim)

    def require_one_kind(self) -> None:
        """Refuse a study whose lengths or graphs would not mean the same in every sample."""
        by_unit = {unit: name for name, (unit, _) in self.kinds.items()}
        if len(by_unit) > 1:
            raise InputError(
                f"'{by_unit[MICRONS]}' has a scale and '{by_unit[None]}' has none, so their lengths cannot be "
                "compared. Give the missing scales in a pixel_size column of the sheet."
            )
        by_ndim = {ndim: name for name, (_, ndim) in self.kinds.items()}
        if len(by_ndim) > 1:
            raise InputError(
                f"'{by_ndim[2]}' is 2D and '{by_ndim[3]}' is 3D, so their features cannot be compared. "
                "Study them apart, or use --plane to analyse the stacks in 2D."
            )


class _Clash(InputError):
    """A fault of the sheet as a whole, and not of one sample."""


def list_files(
    sheet: pd.DataFrame, hashes: Mapping[str, str], settings: RecipeSettings, workshop: Workshop
) -> Inventory:
    """The samples of a sheet whose `file` column names images or cell tables."""
    inventory = Inventory()
    sheet = sheet.drop_duplicates()
    for name, rows in sheet.groupby(_row_names(sheet), sort=False):
        try:
            row = _one_row(name, rows)
            if "file" not in row:
                raise InputError("Its row in the sheet names no file.")
            if len(rows) == 1 and io.is_table(row["file"]):
                _add_table(inventory, name, row, settings, workshop)
            else:
                _add_images(inventory, name, row, rows, hashes, settings)
        except _Clash:
            raise
        except (InputError, PermissionError) as error:
            workshop.failures[name] = str(error)
    return inventory


def list_table(
    cells: Any, sheet: pd.DataFrame | None, settings: RecipeSettings, workshop: Workshop
) -> Inventory:
    """The samples of one cell table. Without a sheet, the columns that are constant in a sample serve."""
    table = _read_cell_table(cells, settings.stage(ReadSettings).given(), settings)
    if list(table.origins) == [""] and table.samples:
        # A table in memory has no file to be named after.
        table.samples[0].sample = "cells"
        table = replace(table, origins={"cells": "cells"})
    if sheet is None:
        sheet = io.sheet_from_cells(table.samples)
        workshop.failures |= table.failures
    elif not {"sample", "file"} & set(sheet):
        raise InputError(f"The sheet needs a 'sample' column. {nearest_name('sample', sheet.columns)}")
    sheet = sheet.drop_duplicates()
    rows = {name: _one_row(name, group) for name, group in sheet.groupby(_row_names(sheet), sort=False)}
    listed = {name: name if name in rows else origin for name, origin in table.origins.items()}
    inventory = Inventory()
    for one in table.samples:
        if row := rows.get(listed[one.sample]):
            if "pixel_size" in row and one.unit is None:
                one = io.rescaled(one, _pixel_size(row))
            # The time points of one sample are one individual, as the scenes of one file are.
            origin = {"file": table.origins[one.sample]} if table.origins[one.sample] != one.sample else {}
            inventory.add(one.sample, origin | row, one.unit, one.ndim)
            inventory.tables[one.sample] = store_cells(one, workshop.cache)
    workshop.failures |= {name: why for name, why in table.failures.items() if listed[name] in rows}
    for name in rows.keys() - listed.values():
        workshop.failures[name] = f"The cell table has no such sample. {nearest_name(name, listed)}"
    if unlisted := [name for name in listed if listed[name] not in rows]:
        workshop.warn(
            f"{len(unlisted)} samples of the cell table, such as '{unlisted[0]}', are not in the sheet."
        )
    return inventory


def _row_names(sheet: pd.DataFrame) -> pd.Series:
    """Each row's sample: as given, or named after its file and, where files repeat, its scene."""
    rows = sheet.reindex(columns=["sample", "file", "scene"]).astype(object)
    stems = _distinct_stems(rows["file"][rows["sample"].isna()].dropna().unique())
    repeated = rows["file"].duplicated(keep=False) & rows["scene"].notna()
    names = []
    for number, (sample, file, scene, add_scene) in enumerate(rows.assign(repeated=repeated).to_numpy(), 1):
        default = (
            f"{stems[file]}_{scene}" if add_scene and file in stems else stems.get(file, f"row {number}")
        )
        names.append(default if pd.isna(sample) else sample)
    return pd.Series(names, sheet.index)


def _distinct_stems(files: Sequence[str]) -> dict[str, str]:
    """Each file's stem, with as many of its folders as tell it from the others.

    >>> list(_distinct_stems(["a/1.png", "b/1.png", "b/2.png", "b/3.png", "b/3.tif"]).values())
    ['a_1', 'b_1', '2', '3.png', '3.tif']
    """
    siblings = Counter((Path(file).parent, io.file_stem(file)) for file in files)
    parts = {}
    for file in files:
        path, stem = Path(file), io.file_stem(file)
        parts[file] = [*path.parent.parts, stem if siblings[path.parent, stem] == 1 else path.name]
    names = {file: parts[file][-1] for file in files}
    for depth in range(2, max(map(len, parts.values()), default=0) + 1):
        shared = Counter(names.values())
        names |= {file: "_".join(parts[file][-depth:]) for file in files if shared[names[file]] > 1}
    return names


def _one_row(name: str, rows: pd.DataFrame) -> Row:
    """What a sample's rows agree on. Only tiles may have several."""
    if len(rows) > 1:
        from cellgraph.pipeline.mosaic import is_tiled

        if not is_tiled(rows):
            raise _Clash(
                f"The sheet has {len(rows)} different rows for the sample '{name}'. Give each its own name in "
                "a sample column or, if they are tiles, add row and col."
            )
    values = {column: rows[column].dropna().unique() for column in rows}
    for column in ("label", "patient"):
        if len(values.get(column, ())) > 1:
            raise _Clash(f"The tiles of the sample '{name}' differ in their {column}.")
    return {
        column: found[0]
        for column, found in values.items()
        if len(found) == 1 or (column == "file" and len(found))
    }


def _pixel_size(row: Row) -> tuple[float, ...] | None:
    """One number, with a point or a comma, or X,Y,Z."""
    typed = row["pixel_size"]
    if typed.count(",") < 2 and typed.count(".") < 2:
        typed = io.to_numbers(pd.Series([typed], name="pixel_size"), source="The sheet").iloc[0]
    return ReadSettings.of(pixel_size=typed).pixel_size


def _read_options(row: Row, settings: RecipeSettings) -> dict[str, Any]:
    own = {"pixel_size": _pixel_size(row)} if "pixel_size" in row else {}
    return settings.stage(ReadSettings).given() | own


def _read_cell_table(source: Any, options: Mapping[str, Any], settings: RecipeSettings) -> io.CellTable:
    return io.read_cell_table(source, markers=[item.split("=")[0] for item in settings.markers], **options)


def _add_table(
    inventory: Inventory, name: str, row: Row, settings: RecipeSettings, workshop: Workshop
) -> None:
    table = _read_cell_table(row["file"], _read_options(row, settings), settings)
    stem = io.file_stem(row["file"])
    if "sample" in row and name in table.origins.values() and table.has_samples:
        names = {own: own for own, origin in table.origins.items() if origin == name}
    elif table.has_samples and not ("sample" in row and len(table.origins) == 1):
        names = {
            own: f"{name}_{own}" if "sample" in row or own in inventory.rows else own for own in table.origins
        }
    else:
        names = {own: name + own.removeprefix(stem) * (len(table.origins) > 1) for own in table.origins}
    workshop.failures |= {names[own]: why for own, why in table.failures.items() if own in names}
    for cells in table.samples:
        if cells.sample in names:
            cells.sample = names[cells.sample]
            inventory.add(cells.sample, row, cells.unit, cells.ndim)
            inventory.tables[cells.sample] = store_cells(cells, workshop.cache)


def _add_images(
    inventory: Inventory,
    name: str,
    row: Row,
    rows: pd.DataFrame,
    hashes: Mapping[str, str],
    settings: RecipeSettings,
) -> None:
    file, options = Path(row["file"]), _read_options(row, settings)
    images = io.read_images(file, **options)
    own_files = {role: (row[role], hashes.get(row[role], "")) for role in OWN_FILES if role in row}
    source = ImageSource(name, file, hashes.get(row["file"]), options, own_files=own_files)
    if len(rows) > 1:
        content = rows.drop(columns=["label", "patient"], errors="ignore").assign(
            file=rows["file"].map(hashes)
        )
        inventory.add(name, row, images[0].unit, images[0].ndim)
        inventory.images[name] = replace(
            source, content=content.to_csv(index=False), tile_rows=rows, needs_stitching=True
        )
        return
    chosen = io.select_scene(images, row["scene"]) if "scene" in row else images
    named = "sample" in row or name.endswith(f"_{row.get('scene')}")
    for image in chosen:
        part = image.name.removeprefix(io.file_stem(file))
        if named and "scene" in row:
            part = "" if len(chosen) == 1 else f"_t{image.time_point}"
        inventory.add(name + part, row, image.unit, image.ndim)
        inventory.images[name + part] = replace(
            source, name=name + part, scene=images.index(image), needs_stitching=bool(image.tiles)
        )
