"""Testing every column of a cohort against its outcome."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.comparison.density import adjusted_effects
from cellgraph.analysis.comparison.result import Comparison, Finding, check_feature_names
from cellgraph.analysis.errors import TooFew
from cellgraph.core import InputError, counted, listed
from cellgraph.settings.comparison import CompareSettings
from cellgraph.stats.differences import Design, log_if_skewed, q_values, standardised, strongest_contrast
from cellgraph.stats.slopes import Array, divide

log = logging.getLogger(__name__)

HAZARD = "hazard"
MOST_GROUPS = 40
FINDING_OF_ROLE = {"baseline": Finding.COMPOSITION, "cells": Finding.CELLS, "stain": Finding.STAIN}
FIRST_COLUMNS = ["compartment", "feature", "effect", "p_value", "q_value"]


def compare_cohort(
    cohort: Cohort, settings: CompareSettings, *, table: pd.DataFrame | None = None
) -> Comparison:
    """Effects, intervals and q-values of all the cohort's features.

    `table` is the whole feature table. It supplies the types' densities when `--compartment` left out `all`.
    """
    outcome = cohort.require_outcome()
    check_feature_names(cohort, settings.plot)
    design, notes = _design(cohort)
    patient_means = design.means(cohort.features)
    if outcome.kind == "survival":
        values, logged = patient_means, np.zeros(len(patient_means), bool)
    else:
        values, logged = log_if_skewed(patient_means)

    def test(measures: Array, contrast: str, adjust: Sequence[Array] = ()) -> pd.DataFrame:
        if outcome.kind == "survival":
            return _hazards(cohort, design, measures, adjust)
        return design.effects(measures, contrast, adjust)

    pairs = {contrast: test(values, contrast) for contrast in design.contrasts}
    effects = strongest_contrast(pairs)
    _check_testable(effects, cohort, design)
    adjusted = adjusted_effects(
        cohort, cohort.table if table is None else table, design, values, effects, test
    )
    columns = cohort.columns.reset_index()
    if cohort.by_compartment:
        columns["compartment"] = "between"
    differences = pd.concat([columns, effects], axis=1).assign(scale=np.where(logged, "log", "linear"))
    differences = differences.join([_plain_values(cohort, design, patient_means, effects), adjusted])
    differences["finding"] = _findings(differences, settings.fdr)
    if not columns["graph"].any():
        differences = differences.drop(columns="graph")
    rest = differences.columns.drop([*FIRST_COLUMNS, "column", "role"])
    differences = differences.set_index("column")[[*FIRST_COLUMNS, *rest]]
    if untested := int(effects["p_value"].isna().sum()):
        notes.append(f"{counted(untested, 'feature')} had too few patients with a value to be tested.")
    for note in notes:
        log.warning(note)
    return Comparison(
        differences=differences.sort_values("p_value", kind="stable"),
        contrasts=_all_pairs(columns, pairs) if len(pairs) > 1 else None,
        patient_values=pd.DataFrame(patient_means.T, index=design.patients, columns=cohort.features.columns),
        design=design,
        cohort=cohort,
        settings=settings,
        own_notes=tuple(notes),
    )


def _design(cohort: Cohort) -> tuple[Design, list[str]]:
    outcome = cohort.require_outcome()
    labels = outcome.labels if outcome.has_classes else outcome.values
    if len(set(labels)) < 2:
        raise TooFew(f"There is nothing to compare: every sample has the {outcome.name} '{labels[0]}'.")
    if outcome.kind == "classes" and len(outcome.classes) > MOST_GROUPS:
        raise InputError(
            f"'{outcome.name}' has {len(outcome.classes)} different values, and at most {MOST_GROUPS} groups "
            "can be compared. Name another column with --label."
        )
    design = Design.of(
        labels,
        patients=cohort.patients,
        batches=None if outcome.kind == "survival" else cohort.batches,
        covariates=cohort.covariates,
        order=outcome.classes if outcome.kind == "ordered" else None,
        numeric=not outcome.has_classes,
    )
    notes = []
    if outcome.kind == "survival":
        design = replace(design, contrasts={HAZARD: design.labels})
    if outcome.kind == "classes":
        alone = [group for group in design.groups if np.sum(design.labels == group) < 2]
        if len(design.groups) - len(alone) < 2:
            raise TooFew(f"A comparison needs two patients in each group, and {listed(alone)} has only one.")
        if alone:
            notes.append(f"Left {listed(alone)} out of the tests: a group needs at least two patients.")
    if len(lacking := design.patients[np.isnan(design.covariates).any(axis=0)]):
        notes.append(f"Left out of the tests, for lack of a covariate's value: {listed(lacking)}.")
    return design, notes


def _hazards(cohort: Cohort, design: Design, measures: Array, adjust: Sequence[Array]) -> pd.DataFrame:
    from cellgraph.stats.hazards import hazard_effects

    outcome = cohort.require_outcome().take(design.first_samples)
    assert outcome.events is not None
    strata = None
    if cohort.batches is not None:
        # A patient whose samples span batches shares a baseline hazard with those who span the same.
        batches = pd.Series(cohort.batches).groupby(design.row_of_sample)
        strata = pd.factorize(batches.agg(frozenset))[0]
    covariates = [*design.covariates, *adjust]
    return hazard_effects(measures, outcome.values, outcome.events, covariates=covariates, strata=strata)


def _check_testable(effects: pd.DataFrame, cohort: Cohort, design: Design) -> None:
    if effects["p_value"].notna().any():
        return
    outcome = cohort.require_outcome()
    if outcome.events is not None and (events := outcome.events[design.first_samples].sum()) < 5:
        raise TooFew(f"Hazard ratios need at least 5 events, and there are {events}.")
    given = {"--batch": cohort.batches, "--covariates": cohort.covariates}
    if options := [option for option, values in given.items() if values is not None]:
        raise TooFew(
            f"The effect of {outcome.name} cannot be told apart from that of {listed(options)}: too few patients "
            f"are alike in those but differ in {outcome.name}."
        )
    raise TooFew(
        f"No feature has values for enough of the {len(set(design.patients))} patients to be tested."
    )


def _plain_values(cohort: Cohort, design: Design, means: Array, effects: pd.DataFrame) -> pd.DataFrame:
    """What the effect means in the units that readers of this kind of outcome expect."""
    kind, values = cohort.require_outcome().kind, pd.DataFrame(means.T)
    if kind == "survival":
        ratios = np.exp(effects[["effect", "effect_low", "effect_high"]].clip(-700, 700))
        spread = values[np.isfinite(design.covariates).all(axis=0)].std().to_numpy()
        per_unit = np.exp(np.clip(divide(effects["effect"].to_numpy(), spread), -700, 700))
        ratios.columns = ratios.columns.str.replace("effect", "hazard_ratio")
        return ratios.assign(hazard_ratio_per_unit=per_unit)
    if kind == "number":
        labels = standardised(np.where(np.isfinite(means), design.labels, np.nan))
        return pd.DataFrame({"correlation": pd.DataFrame(standardised(means) * labels).mean(axis=1)})
    return values.groupby(design.labels).mean().reindex(design.groups).T.add_prefix("mean_")


def _findings(differences: pd.DataFrame, fdr: float) -> pd.Series:
    kinds = differences["role"].map(FINDING_OF_ROLE).fillna(Finding.OTHER)
    kinds[differences["role"] == "graph"] = Finding.GRAPH
    if "adjusted_q_value" in differences:
        kinds[differences["adjusted_q_value"].notna()] = Finding.DENSITY
        kinds[differences["adjusted_q_value"] < fdr] = Finding.ARCHITECTURE
    return kinds.where(differences["q_value"] < fdr, "").astype(str)


def _all_pairs(columns: pd.DataFrame, pairs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    names = columns[["compartment", *(["graph"] if columns["graph"].any() else []), "feature"]]
    tables = [names.assign(contrast=contrast).join(table) for contrast, table in pairs.items()]
    table = pd.concat(tables, ignore_index=True)
    return table.assign(q_value=q_values(table["p_value"])).sort_values("p_value", kind="stable")
