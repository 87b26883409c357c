"""A cell table, split into its samples."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import quoted
from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError, nearest_name
from cellgraph.core.units import MICRONS, unit_label
from cellgraph.io.cells.columns import Columns, Finder, given_columns
from cellgraph.io.cells.positions import coordinates, rescaled, stated_scales
from cellgraph.io.cells.samples import split_samples
from cellgraph.io.cells.sources import load_cells
from cellgraph.io.files import file_stem
from cellgraph.io.tables.names import key, one_spelling
from cellgraph.io.tables.reading import source_name
from cellgraph.settings.reading import ReadSettings

log = logging.getLogger(__name__)

_MOST_BLOCKS = 50
_OUR_COLUMNS = ("x", "y", "z", "sample", "unit", "celltype")


@dataclass(frozen=True, repr=False)
class CellTable:
    """The samples of a table, and what was understood of it."""

    tool: str
    columns: dict[str, str]
    """The table's own name for each of x, y, z, sample, time and cell_type that it has."""
    markers: tuple[str, ...]
    samples: list[Cells] = field(default_factory=list)
    rows: dict[str, NDArray] = field(default_factory=dict)
    """By sample, each cell's 0-based row in the input."""
    origins: dict[str, str] = field(default_factory=dict)
    """By sample, its name before time points and slices were split off."""
    failures: dict[str, str] = field(default_factory=dict)
    """By sample, why it could not be read."""

    def __repr__(self) -> str:
        return f"CellTable({self.summary})"

    @property
    def has_samples(self) -> bool:
        """Whether the table names its samples. If not, they are named after the file."""
        return "sample" in self.columns

    @property
    def summary(self) -> str:
        count = len(self.samples)
        units = " and ".join(sorted({unit_label(cells.unit) for cells in self.samples})) or "no unit"
        renamed = [f"; {role} from '{name}'" for role, name in self.columns.items() if role != name]
        markers = f"; markers {quoted(self.markers)}" if self.markers else ""
        cells = f"{sum(map(len, self.samples)):,} cells in {count:,} sample{'s' * (count != 1)}"
        return f"{cells}, in {units}, read as {self.tool}{''.join(renamed)}{markers}"


def read_cells(source: Any, sample: str | None = None, **options: Any) -> Cells:
    """One sample's cells from a file, DataFrame or AnnData. `sample` chooses among several.

    >>> read_cells(pd.DataFrame({"X": [0, 6], "Y": [0, 8]}), pixel_size=0.5).points.tolist()
    [[0.0, 0.0], [3.0, 4.0]]
    """
    table = read_cell_table(source, **options)
    samples = {cells.sample: cells for cells in table.samples}
    names = [*samples, *table.failures]
    if sample is None and len(names) > 1:
        raise InputError(
            f"{source_name(source)} holds {len(names)} samples ({quoted(names)}). "
            "Choose one with sample=, or read them all with read_samples."
        )
    name = names[0] if sample is None else str(sample)
    if name not in samples:
        missing = f"{source_name(source)} has no sample '{name}'. {nearest_name(name, names)}"
        raise InputError(table.failures.get(name, missing))
    return samples[name]


def read_samples(source: Any, **options: Any) -> list[Cells]:
    """The cells of each sample in a file, DataFrame or AnnData, sorted by name."""
    table = read_cell_table(source, **options)
    for reason in table.failures.values():
        raise InputError(reason)
    return table.samples


def read_cell_table(source: Any, *, markers: Sequence[str] = (), **options: Any) -> CellTable:
    """Like `read_samples`, but bad samples are listed, not raised. `markers` are read from AnnData's X."""
    settings = ReadSettings.of(**options)
    given = given_columns(settings.columns)
    name = source_name(source)
    frame, tool = load_cells(source, given, [*markers, *filter(None, given.get("markers", "").split("+"))])
    finder = Finder(frame, given, name)
    tool = tool or finder.convention()
    finder.frame = frame = _without_other_objects(frame, finder, tool.not_cells)
    columns = finder.columns(tool)
    points = coordinates(frame, columns, name)
    scales = stated_scales(frame, columns, given, name)
    frame.attrs = {}
    if tool.leaves_gaps and not np.isfinite(points[:, :2]).all():
        placed = np.isfinite(points[:, :2]).all(axis=1)
        numbers = quoted(frame.index[~placed] + 1).replace("'", "")
        log.warning("%s: left out the rows with no position (%s below the header).", name, numbers)
        frame, points, scales = frame[placed], points[placed], scales[placed] if len(scales) > 1 else scales

    stem = file_stem(source) if isinstance(source, str | Path) else ""
    groups = split_samples(frame, columns, stem, name)
    if points.shape[1] == 3 and _is_flat(points[:, 2], [rows for _, _, rows in groups]):
        points, scales = points[:, :2], scales[:, :2]
    if settings.pixel_size and np.isfinite(scales).all():
        log.info("%s has a unit of its own, so --pixel-size does not scale it.", name)
    elif (
        points.shape[1] == 3
        and settings.pixel_size not in (None, (1,))
        and len(settings.pixel_size or ()) == 1
    ):
        log.warning("%s: z is scaled like x and y. If it counts slices, give --pixel-size X,Y,Z.", name)
    if (scales[np.isfinite(scales)] != 1).any():
        points = points * np.nan_to_num(scales, nan=1)

    marker_columns = finder.markers(tool)
    values = _other_columns(frame, columns, marker_columns, name)
    table = CellTable(tool.tool, _roles(columns, points.shape[1]), tuple(marker_columns))
    for sample, origin, rows in groups:
        table.origins[sample] = origin
        scaled = np.isfinite((scales[rows] if len(scales) > 1 else scales)[:, 0])
        try:
            cells = _cells(sample, points[rows], scaled, values.iloc[rows], name)
            table.samples.append(rescaled(cells, settings.pixel_size))
            table.rows[sample] = frame.index[rows].to_numpy()
        except InputError as error:
            table.failures[sample] = str(error)
    if set(table.columns.values()) - set(table.columns):
        log.info("%s: %s.", name, table.summary)
    return table


def cells_frame(samples: Sequence[Cells]) -> pd.DataFrame:
    """Samples as one table that reads back the same."""
    frames = [cells.to_frame().assign(sample=cells.sample, unit=cells.unit) for cells in samples]
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    if not filled:
        return pd.DataFrame(columns=["sample", "x", "y", "unit"])
    frame = pd.concat(filled, ignore_index=True)
    first = [name for name in ("sample", "x", "y", "z", "unit", "cell_type") if name in frame]
    return frame[[*first, *frame.columns.drop(first)]]


def _cells(sample: str, points: NDArray, scaled: NDArray, values: pd.DataFrame, source: str) -> Cells:
    if points.shape[1] == 3 and len(points) and np.isnan(points[:, 2]).all():
        points = points[:, :2]
    if not np.isfinite(points).all():
        row, axis = np.argwhere(~np.isfinite(points))[0]
        raise InputError(
            f"{source}, row {values.index[row] + 1} below the header: {'xyz'[axis]} is missing or infinite. "
            "Correct or remove the row."
        )
    if scaled.any() and not scaled.all():
        raise InputError(f"{source}, row {values.index[scaled.argmin()] + 1} below the header, has no unit.")
    return Cells(points, unit=MICRONS if scaled.any() else None, table=values, sample=sample)


def _without_other_objects(
    frame: pd.DataFrame, finder: Finder, not_cells: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    others = np.zeros(len(frame), bool)
    for pattern, marks in not_cells:
        for name in finder.matching(pattern):
            if not pd.api.types.is_numeric_dtype(frame[name]):
                values = frame[name].dropna().unique()
                others |= frame[name].isin(
                    [value for value in values if re.fullmatch(marks, str(value), re.I)]
                )
    if not others.any():
        return frame
    if others.all():
        raise InputError(f"{finder.source} holds annotations but no cells. Export the detections.")
    log.info("%s: left out %d annotations or other rows that are not cells.", finder.source, others.sum())
    return frame[~others].copy(deep=False)


def _is_flat(depths: NDArray, groups: Sequence[Any]) -> bool:
    """Whether z is only a section's number, or the zero that tools write for 2D images."""
    parts = [depths[rows] for rows in groups]
    several = any(len(part) > 1 for part in parts)
    return several and all((part == part[:1]).all() or np.isnan(part).all() for part in parts)


def _roles(columns: Columns, axes: int) -> dict[str, str]:
    roles = {axis: " and ".join(names) for axis, names in list(columns.position.items())[:axes]}
    others = {"sample": "+".join(columns.sample), "time": columns.time, "plane": columns.plane}
    return roles | {role: name for role, name in (others | {"cell_type": columns.cell_type}).items() if name}


def _other_columns(
    frame: pd.DataFrame, columns: Columns, markers: dict[str, str], source: str
) -> pd.DataFrame:
    used: set[str | None] = {name for names in columns.position.values() for name in names}
    used |= {columns.unit, "sample" if "sample" in columns.sample else None}
    used |= {name for name in (*columns.sample, columns.cell_type) if key(name) in _OUR_COLUMNS}
    short_names = {column: marker for marker, column in markers.items() if marker not in frame}
    values = {}
    if columns.cell_type:
        values["cell_type"] = one_spelling(frame[columns.cell_type], source)
    for name in frame.columns:
        if name not in used:
            short = short_names.get(name, name)
            values[f"input_{short}" if key(short) in _OUR_COLUMNS else short] = frame[name]
    table = pd.DataFrame(values, index=frame.index, copy=False)
    # Copying joins a wide panel into few blocks, without which pandas warns at each new column.
    return table.copy() if table.shape[1] > _MOST_BLOCKS else table
