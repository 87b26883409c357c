"""Labelled tensors and matrices, from feature tables or arrays."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from cellgraph.analysis import sheet_rows
from cellgraph.analysis.cohort import Source
from cellgraph.analysis.tensors.rows import Rows, read_rows, time_columns
from cellgraph.core import ALL, InputError, counted, listed
from cellgraph.io import find_column
from cellgraph.multiway import LabelledTensor, Scaling
from cellgraph.multiway.arrays import checked, unfold
from cellgraph.multiway.labelled import JOINER, MOST_ENTRIES, Centre
from cellgraph.settings.base import flag
from cellgraph.settings.tensor import TensorSettings

log = logging.getLogger(__name__)

type Input = Source | np.ndarray | LabelledTensor

TABLE_OPTIONS = (
    "series",
    "slices",
    "average",
    "features",
    "label",
    "patient",
    "compartment",
    "where",
    "whole_organ",
)
LEAST_OBSERVED = 0.5
PARTS = ("compartment", "graph")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A tensor or matrix. `groups` has the `patient`, and any `label`, of each row of the second mode."""

    tensor: LabelledTensor
    groups: pd.DataFrame
    centre: Centre
    scale: bool
    rows: Rows | None = None
    notes: tuple[str, ...] = ()

    @property
    def scaling(self) -> Scaling:
        return Scaling.of(self.tensor, centre=self.centre, scale=self.scale)

    @property
    def prepared(self) -> LabelledTensor:
        return self.scaling.apply(self.tensor)

    @property
    def preparation(self) -> str:
        centred = {
            "overall": "centred on its mean",
            "per-slice": "centred on its mean in each slice",
            "none": "left uncentred",
        }[self.centre]
        return (
            f"Each feature was {centred} and {'scaled to a spread of 1' if self.scale else 'left unscaled'}."
        )

    def take(self, mode: int, rows: np.ndarray) -> Self:
        groups = self.groups.iloc[np.arange(len(self.groups))[rows]] if mode == 1 else self.groups
        return replace(self, tensor=self.tensor.take(mode, rows), groups=groups)

    def noting(self, note: str) -> Self:
        log.warning(note)
        return replace(self, notes=(*self.notes, note))

    def without_empty_rows(self) -> Self:
        data = self
        for mode, index in list(enumerate(self.tensor.modes))[1:]:
            if (empty := np.isnan(unfold(data.tensor.values, mode)).all(axis=1)).any():
                data = data.take(mode, ~empty)
                data = data.noting(
                    f"Left out the {index.name} {listed(index[empty])}: every value is missing."
                )
        return data

    def unusable_features(self) -> np.ndarray:
        """Which features are mostly missing, or never vary. An array's rows are always used."""
        values = unfold(self.tensor.values, 0)
        if self.rows is None:
            return np.zeros(len(values), bool)
        seen = np.isfinite(values).sum(axis=1)
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        return (seen < LEAST_OBSERVED * seen.max()) | ~(high - low > 1e-11 * np.abs(high))

    def without_features(self, unusable: np.ndarray) -> Self:
        if len(unusable) - unusable.sum() < 2:
            raise InputError(
                "Fewer than two features vary and have values in most samples: nothing to factorise."
            )
        names = self.tensor.modes[0][unusable]
        data = self.take(0, ~unusable).without_empty_rows()
        if not len(names):
            return data
        return data.noting(
            f"Left out {counted(len(names), 'feature')}, constant or mostly missing: {listed(names)}."
        )


def read_dataset(
    source: Input,
    samples: Source | None,
    settings: TensorSettings,
    *,
    as_tensor: bool,
    shared_sheet: bool = False,
) -> Dataset:
    """An array as it is; a feature table as features × series × slices, or as features × samples."""
    if isinstance(source, str | Path) and Path(source).suffix.lower() in (".npy", ".npz"):
        source = _load_array(Path(source))
    if isinstance(source, np.ndarray | LabelledTensor):
        given = [flag(name) for name in TABLE_OPTIONS if name in settings.given()]
        if given := given + ["--samples"] * (samples is not None):
            raise InputError(
                f"{listed(given)} can be used only with feature tables, and an input is an array."
            )
        if isinstance(source, np.ndarray):
            source = LabelledTensor.from_array(checked(source, "The array"))
        groups = pd.DataFrame({"patient": source.modes[1]}, index=source.modes[1])
        return Dataset(source, groups, settings.centre or "none", settings.scale == "features")
    rows = read_rows(source, samples, settings, shared_sheet=shared_sheet)
    slices = _slice_columns(rows, settings) if as_tensor else []
    rows = _chosen_compartments(rows, settings, by_compartment="compartment" in (slices or settings.slices))
    varying = [part for part in PARTS if rows.sheet[part].nunique() > 1]
    if as_tensor:
        slices += [part for part in varying if part not in slices]
        modes = [_places(rows, _series_columns(rows, settings, slices)), _places(rows, slices)]
        _check_followed(*modes)
    else:
        modes = [_places(rows, ["sample", *varying])]
    tensor = LabelledTensor.from_rows(
        rows.values.dropna(axis=1, how="all"),
        {str(places.name): places.to_list() for places in modes},
        average=settings.average,
    )
    usual: Centre = "per-slice" if slices and set(slices) <= set(PARTS) else "overall"
    centre = settings.centre or usual
    groups = _groups(rows, modes[0]).reindex(tensor.modes[1])
    return Dataset(tensor, groups, centre, settings.scale != "none", rows, tuple(rows.notes))


def _load_array(path: Path) -> np.ndarray:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        arrays = [loaded] if isinstance(loaded, np.ndarray) else [loaded[name] for name in loaded]
    except (ValueError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path} is not a whole NumPy array of numbers. Write it with numpy.save."
        ) from error
    # Lists of names and wavelengths often lie beside the data.
    arrays = [array for array in arrays if array.ndim > 1] or arrays
    if len(arrays) != 1:
        raise InputError(f"{path} holds {len(arrays)} arrays. Save the one to factorise with numpy.save.")
    if arrays[0].size > MOST_ENTRIES:
        raise InputError(f"{path} has {arrays[0].size:,} entries, and the limit is {MOST_ENTRIES:,}.")
    return np.array(arrays[0])


def _slice_columns(rows: Rows, settings: TensorSettings) -> list[str]:
    if settings.slices:
        return [find_column(rows.sheet, name, "--slices") for name in settings.slices]
    candidates = [*time_columns(rows.sheet), *(part for part in PARTS if rows.sheet[part].nunique() > 1)]
    if not candidates:
        raise InputError(
            "A tensor needs a third mode, and there is no time column and only one compartment. "
            f"Name a column with --slices (the sheet has {listed(rows.sheet.columns.drop(list(PARTS)), 12)}), "
            "or use `cellgraph tensor svd`."
        )
    return candidates[:1]


def _series_columns(rows: Rows, settings: TensorSettings, slices: list[str]) -> list[str]:
    if settings.series:
        columns = [find_column(rows.sheet, name, "--series") for name in settings.series]
        if set(columns) & set(slices):
            raise InputError(
                f"{listed(set(columns) & set(slices))} cannot be both the series and the slices."
            )
        return columns
    patient = sheet_rows.patient_column(rows.sheet, settings.patient, [])
    return [patient] if patient and patient not in slices and not set(slices) & set(PARTS) else ["sample"]


def _chosen_compartments(rows: Rows, settings: TensorSettings, *, by_compartment: bool) -> Rows:
    """Unless compartments are named: the cell types where they are the slices, otherwise the whole tissue."""
    whole = (rows.sheet["compartment"] == ALL).to_numpy()
    types = rows.sheet["compartment"][~whole].nunique()
    if settings.compartment or not whole.any() or (by_compartment and types < 2):
        return rows
    kept = ~whole if by_compartment else whole
    return replace(rows, values=rows.values[kept], sheet=rows.sheet[kept], groups=rows.groups[kept])


def _places(rows: Rows, columns: list[str]) -> pd.Series:
    """Each row's name in the mode that these columns make."""
    parts = []
    for column in columns:
        values = rows.sheet[column]
        if values.isna().any():
            raise InputError(
                f"The sheet gives no {column} for {listed(rows.sheet['sample'][values.isna()])}."
            )
        if column not in ("sample", *PARTS):
            values = sheet_rows.one_spelling(values)
        parts.append(values.astype(str))
    names = [JOINER.join(names) for names in zip(*parts, strict=True)]
    return pd.Series(names, index=rows.sheet.index, name=JOINER.join(columns))


def _check_followed(series: pd.Series, slices: pd.Series) -> None:
    if slices.groupby(series).nunique().max() < 2:
        raise InputError(
            f"No {series.name} appears in more than one {slices.name}, so nothing links the slices. "
            "Name what is followed across them with --series, such as cell_line,replicate."
        )


def _groups(rows: Rows, series: pd.Series) -> pd.DataFrame:
    """A series that spans patients is its own; one that spans labels has none."""
    by_series = rows.groups.groupby(series)
    groups = by_series.first().where(by_series.nunique() == 1)
    groups["patient"] = groups["patient"].astype(object).where(groups["patient"].notna(), groups.index)
    return groups.dropna(axis=1, how="all")


def align_features(cultures: Dataset, tissue: Dataset) -> tuple[Dataset, Dataset]:
    """Both with the same usable features in the same order, once it is clear that they can be compared."""
    if tissue.tensor.values.ndim != 2:
        raise InputError(
            f"--matrix must have two axes, features first. Its shape is {tissue.tensor.values.shape}."
        )
    first, second = cultures.tensor.modes[0], tissue.tensor.modes[0]
    if cultures.rows and tissue.rows:
        _check_measured_alike(cultures.rows, tissue.rows)
    if isinstance(first, pd.RangeIndex) or isinstance(second, pd.RangeIndex):
        if len(first) != len(second):
            raise InputError(
                f"The input has {len(first)} features and --matrix has {len(second)}. "
                "The first axis of both must be the same features."
            )
        return cultures, tissue
    only = {"the input": first.difference(second), "--matrix": second.difference(first)}
    if differing := [f"only {place} has {listed(names, 4)}" for place, names in only.items() if len(names)]:
        raise InputError(
            f"The two inputs have different features: {'; '.join(differing)}. "
            "Measure both with the same settings, or choose shared ones with --features."
        )
    tissue = tissue.take(0, second.get_indexer(first))
    unusable = cultures.unusable_features() | tissue.unusable_features()
    return cultures.without_features(unusable), tissue.take(0, ~unusable).without_empty_rows()


def _check_measured_alike(cultures: Rows, tissue: Rows) -> None:
    if {cultures.dimensions, tissue.dimensions} == {2, 3}:
        raise InputError(
            f"The input was measured in {cultures.dimensions}D and --matrix in {tissue.dimensions}D. A cell has "
            "more neighbours in 3D, so their features cannot be compared. Measure both in 2D, on one plane each."
        )
    if cultures.unit != tissue.unit:
        units = [rows.unit or "no known unit" for rows in (cultures, tissue)]
        raise InputError(f"The input is in {units[0]} and --matrix in {units[1]}. Give both their scale.")
