"""A feature table joined with its sample sheet: what every analysis starts from."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.analysis import outcome_columns, sheet_rows, wide
from cellgraph.analysis.errors import TooFew
from cellgraph.core import ALL, InputError, counted, listed, nearest_name
from cellgraph.io import find_column, read_features, read_sheet
from cellgraph.settings.analysis import CohortSettings
from cellgraph.stats import Outcome

log = logging.getLogger(__name__)

type Source = str | Path | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Cohort:
    """A row per sample, in order of name; per sample and compartment where compartments are the classes.

    `columns` describes each column of `features`: its compartment, graph, feature, family and role.
    `grouped` is False where nothing said which samples share a patient. `table` holds the feature
    table's own rows, and `notes` what was left out or assumed.
    """

    features: pd.DataFrame
    columns: pd.DataFrame
    samples: NDArray
    patients: NDArray
    outcome: Outcome | None
    batches: NDArray | None
    covariates: pd.DataFrame | None
    sheet: pd.DataFrame
    table: pd.DataFrame
    grouped: bool
    by_compartment: bool
    unit: str | None
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def individual(self) -> str:
        """The word for the unit of analysis."""
        return "patient" if self.grouped else "sample"

    @property
    def caveat(self) -> str:
        """What an answer's first sentence must add, before its full stop."""
        return "" if self.grouped else ", with each sample counted as a separate individual"

    def require_outcome(self) -> Outcome:
        if self.outcome is None:
            raise InputError(
                f"The sheet has no labels. Name their column with --label. It has {listed(self.sheet.columns, 12)}."
            )
        return self.outcome

    def take(self, rows: NDArray) -> Self:
        """Some rows, by position or mask."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            features=self.features.iloc[rows],
            samples=self.samples[rows],
            patients=self.patients[rows],
            outcome=self.outcome and self.outcome.take(rows),
            batches=None if self.batches is None else self.batches[rows],
            covariates=None if self.covariates is None else self.covariates.iloc[rows],
            sheet=self.sheet.iloc[rows],
            table=self.table[self.table["sample"].isin(self.samples[rows])],
        )

    def by_patient(self) -> Self:
        """A row per patient and outcome, named after the patient, with the mean of its samples' features."""
        keys = pd.DataFrame({"patient": self.patients, "outcome": self.require_outcome().codes()})
        units = keys.groupby(["patient", "outcome"]).ngroup().to_numpy()
        merged = self.take(np.unique(units, return_index=True)[1])
        return replace(
            merged,
            samples=merged.patients,
            features=self.features.groupby(units).mean().set_axis(merged.patients),
            covariates=None if self.covariates is None else self.covariates.groupby(units).mean(),
            table=self.table,
        )


def read_cohort(features: Source, samples: Source | None, settings: CohortSettings) -> Cohort:
    """The cohort of a feature table and a sheet, each a file or a DataFrame. With no sheet, the table is both."""
    return build_cohort(
        read_features(features), read_sheet(features if samples is None else samples), settings
    )


def read_patients(sheet: Source, samples: pd.Series, column: str | None) -> pd.Series:
    """The patient of each of the samples that a sheet lists."""
    notes: list[str] = []
    rows = sheet_rows.match_samples(read_sheet(sheet), samples, [])
    if (column := sheet_rows.patient_column(rows, column, notes)) is None:
        raise InputError(f"The sheet needs a `patient` column. It has {listed(rows.columns, 12)}.")
    rows = sheet_rows.one_row_per_sample(rows, [column])
    patients = sheet_rows.find_patients(rows, column, notes).set_axis(rows["sample"])
    for note in notes:
        log.warning(note)
    return patients


def build_cohort(table: pd.DataFrame, sheet: pd.DataFrame, settings: CohortSettings) -> Cohort:
    """Join a feature table with a sheet as `read_sheet` gives it."""
    notes: list[str] = []
    table = wide.with_keys(table)
    sheet = sheet_rows.keep_where(sheet_rows.match_samples(sheet, table["sample"], notes), settings.where)
    named = _SheetColumns.find(sheet, settings, notes)
    sheet = sheet_rows.one_row_per_sample(sheet, named.used)
    sheet = _with_outcomes(sheet, named, notes)
    patients = sheet_rows.find_patients(sheet, named.patient, notes)

    # A sheet's number that was saved among the features would predict itself.
    from_sheet = {column.casefold() for column in named.used} - set(wide.TEXT)
    table = table.drop(columns=[column for column in table if str(column).casefold() in from_sheet])
    table = _chosen_rows(table[table["sample"].isin(sheet["sample"])], settings, named.by_compartment)
    enough = _counted_rows(table, patients.set_axis(sheet["sample"]), settings, notes)
    values = wide.comparable_values(table, enough, whole_organ=settings.whole_organ)
    if named.by_compartment:
        values = values[enough.to_numpy()]
    features = wide.informative(wide.spread(values, by_compartment=named.by_compartment).sort_index())
    features = _measured_rows(features, sheet["sample"], notes)

    rows = pd.Index(sheet["sample"]).get_indexer(features.index.get_level_values("sample"))
    sheet, patients = sheet.iloc[rows].reset_index(drop=True), patients.iloc[rows].reset_index(drop=True)
    outcome: Outcome | None
    if named.by_compartment:
        outcome = outcome_columns.read_labels(features.index.to_frame()["compartment"], patients, settings)
    else:
        outcome = _outcome(sheet, named, patients, settings)
    columns = wide.describe_columns(features)
    for note in notes:
        log.warning(note)
    return Cohort(
        features=pd.DataFrame(features.to_numpy(), index=sheet["sample"], columns=columns.index),
        columns=columns,
        samples=sheet["sample"].to_numpy(dtype=str),
        patients=patients.to_numpy(dtype=str),
        outcome=outcome,
        batches=sheet_rows.one_spelling(sheet[named.batch]).to_numpy(dtype=str) if named.batch else None,
        covariates=outcome_columns.read_covariates(sheet, named.covariates) if named.covariates else None,
        sheet=sheet,
        table=table,
        grouped=named.patient is not None or patients.nunique() < sheet["sample"].nunique(),
        by_compartment=named.by_compartment,
        unit=_one_unit(table),
        notes=tuple(notes),
    )


@dataclass(frozen=True)
class _SheetColumns:
    """The sheet's own names for the columns that the options mean."""

    label: str | None
    time: str | None
    event: str | None
    event_value: str | None
    patient: str | None
    batch: str | None
    covariates: list[str]
    by_compartment: bool

    @classmethod
    def find(cls, sheet: pd.DataFrame, settings: CohortSettings, notes: list[str]) -> Self:
        def column(name: str | None, option: str) -> str | None:
            return find_column(sheet, name, option) if name else None

        label = settings.label
        if label is None and not settings.time and "label" in sheet and sheet["label"].notna().any():
            label = "label"
        by_compartment = (label or "").casefold() == "compartment"
        event, _, event_value = (settings.event or "").partition("=")
        label = None if by_compartment else column(label, "--label")
        candidates = sheet if settings.patient else sheet.drop(columns=label or [])
        named = cls(
            label=label,
            time=column(settings.time, "--time"),
            event=column(event.strip(), "--event"),
            event_value=event_value.strip() or None,
            patient=sheet_rows.patient_column(candidates, settings.patient, notes),
            batch=column(settings.batch, "--batch"),
            covariates=[find_column(sheet, name, "--covariates") for name in settings.covariates],
            by_compartment=by_compartment,
        )
        if both := set(named.covariates) & set(named.outcomes):
            raise InputError(f"{listed(sorted(both))} cannot be both the outcome and among --covariates.")
        return named

    @property
    def outcomes(self) -> list[str]:
        return [column for column in (self.label, self.time, self.event) if column]

    @property
    def used(self) -> list[str]:
        return [*self.outcomes, *filter(None, (self.patient, self.batch)), *self.covariates]


def _with_outcomes(sheet: pd.DataFrame, named: _SheetColumns, notes: list[str]) -> pd.DataFrame:
    for column in named.outcomes:
        blank = sheet_rows.known_values(sheet[column]).isna()
        if blank.all():
            raise InputError(f"The column '{column}' is empty for every sample that has features.")
        if blank.any():
            names = sheet["sample"][blank]
            notes.append(f"Left out {counted(len(names), 'sample')} with no {column}: {listed(names)}.")
        sheet = sheet[~blank]
    if named.batch and (blank := sheet[named.batch].isna()).any():
        raise InputError(f"--batch: the sheet gives no {named.batch} for {listed(sheet['sample'][blank])}.")
    return sheet


def _outcome(
    sheet: pd.DataFrame, named: _SheetColumns, patients: pd.Series, settings: CohortSettings
) -> Outcome | None:
    if named.time and named.event:
        return outcome_columns.read_survival(sheet, named.time, named.event, named.event_value, patients)
    return outcome_columns.read_labels(sheet[named.label], patients, settings) if named.label else None


def _chosen_rows(table: pd.DataFrame, settings: CohortSettings, by_compartment: bool) -> pd.DataFrame:
    present = {name.casefold(): name for name in sorted(set(table["compartment"]))}
    chosen = set(table["compartment"]) - ({ALL} if by_compartment else set())
    if settings.compartment:
        for name in settings.compartment:
            if name.casefold() not in present:
                raise InputError(f"There is no compartment '{name}'. {nearest_name(name, present.values())}")
        exact = set(table["compartment"])
        chosen = {name if name in exact else present[name.casefold()] for name in settings.compartment}
    if by_compartment and len(chosen) < 2:
        raise InputError(
            f"--label compartment needs two compartments, and there is only {listed(chosen) or ALL}. "
            "Measure cells that have a cell_type."
        )
    return table[table["compartment"].isin(chosen)].reset_index(drop=True)


def _counted_rows(
    table: pd.DataFrame, patients: pd.Series, settings: CohortSettings, notes: list[str]
) -> pd.Series:
    """The rows whose graph features count: enough cells here, and in at least half the patients."""
    enough = wide.has_enough_cells(table, settings.min_type_cells)
    owners = table["sample"].map(patients)
    with_enough = owners.where(enough).groupby(table["compartment"]).nunique()
    rare = with_enough.index[(with_enough < owners.nunique() / 2) & (with_enough.index != ALL)]
    reason = f"fewer than half the patients have {settings.min_type_cells} of their cells in a sample"
    if len(rare) == len(with_enough):
        raise TooFew(f"The graphs of {listed(rare)} cannot be analysed: {reason}. See --min-type-cells.")
    if len(rare):
        notes.append(f"Only the share of {listed(rare)} counts, not their graphs: {reason}.")
    return enough & ~table["compartment"].isin(rare)


def _measured_rows(features: pd.DataFrame, samples: pd.Series, notes: list[str]) -> pd.DataFrame:
    if features.empty:
        raise TooFew(
            "No feature differs between the samples, so there is nothing to analyse. "
            "Features that grow with the specimen count only with --whole-organ."
        )
    features = features.dropna(how="all")
    if empty := sorted(set(samples) - set(features.index.get_level_values("sample"))):
        notes.append(f"Left out {counted(len(empty), 'sample')} with no usable features: {listed(empty)}.")
    return features


def _one_unit(table: pd.DataFrame) -> str | None:
    if "unit" not in table:
        return None
    units = table["unit"].astype(object).where(table["unit"].notna(), "")
    if units.nunique() > 1:
        examples = table["sample"].groupby(units).first()
        found = listed(f"'{sample}' in {unit or 'no unit'}" for unit, sample in examples.items())
        raise InputError(f"The samples were measured in different units: {found}. Give each its scale.")
    return units.iloc[0] or None
