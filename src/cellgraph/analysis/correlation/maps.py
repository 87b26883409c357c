"""A correlation map, with its clusters, for each group and compartment of a cohort."""

import logging

import numpy as np
import pandas as pd

from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.correlation.result import Correlation, CorrelationMap
from cellgraph.analysis.errors import TooFew
from cellgraph.core import ALL, listed
from cellgraph.settings.comparison import CorrelateSettings
from cellgraph.stats.correlations import FEWEST_PATIENTS, cluster_features, correlations
from cellgraph.stats.differences import Design, q_values
from cellgraph.stats.slopes import Array

log = logging.getLogger(__name__)

EVERYONE = "all samples"
MOST_FEATURES = 2500
LEAST_MEASURED = 0.5


def correlate_cohort(cohort: Cohort, settings: CorrelateSettings) -> Correlation:
    """Correlations over patients. An outcome that has no groups, or none at all, gives one map of everyone."""
    outcome = cohort.outcome
    labels = outcome.labels if outcome and outcome.has_classes else np.full(len(cohort), EVERYONE, object)
    design = Design.of(
        labels,
        patients=cohort.patients,
        batches=cohort.batches,
        covariates=cohort.covariates,
        order=outcome.classes if outcome else None,
    )
    means = design.means(cohort.features)
    small = [group for group in design.groups if np.sum(design.labels == group) < FEWEST_PATIENTS]
    # Correlations that rest on a few of the patients are mostly chance, and would decide the clusters.
    columns = cohort.columns.reset_index(drop=True)[np.isfinite(means).mean(axis=1) >= LEAST_MEASURED]
    maps = []
    for (compartment, graph), part in columns.groupby(["compartment", "graph"], sort=False):
        if len(part) > MOST_FEATURES:
            raise TooFew(
                f"The compartment '{compartment}' has {len(part):,} features, and at most {MOST_FEATURES:,} can be "
                "correlated. Keep fewer columns in the feature table."
            )
        part = part.iloc[np.argsort(pd.factorize(part["family"])[0], kind="stable")]
        for group in design.groups:
            rows = design.labels == group
            if group not in small:
                values, covariates = means[part.index][:, rows], design.covariates[:, rows]
                maps.append(_one_map(group, compartment or ALL, graph, part, values, covariates, settings))
    maps = [one for one in maps if one.tested]
    if not maps:
        raise TooFew(
            f"Correlations need two features that vary over at least {FEWEST_PATIENTS} patients of one group, "
            "and one more patient for each batch or covariate."
        )
    notes = (
        [f"Left out {listed(small)}: correlations need {FEWEST_PATIENTS} patients in a group."]
        if small
        else []
    )
    for note in notes:
        log.warning(note)
    return Correlation(tuple(maps), cohort, settings, tuple(notes))


def _one_map(
    group: str,
    compartment: str,
    graph: str,
    columns: pd.DataFrame,
    values: Array,
    covariates: Array,
    settings: CorrelateSettings,
) -> CorrelationMap:
    r, p, patients = correlations(values, covariates, ranks=settings.correlation == "spearman")
    first, second = np.nonzero(np.triu(np.isfinite(r), 1))
    names = pd.Index(columns["feature"], name="feature")
    pairs = pd.DataFrame(
        {
            "feature_a": pd.Categorical.from_codes(first, names),
            "feature_b": pd.Categorical.from_codes(second, names),
            "r": r[first, second],
            "p_value": p[first, second],
            "q_value": q_values(p[first, second]),
            "patients": patients[first, second].astype(int),
        }
    )
    significant = np.zeros(r.shape, bool)
    significant[first, second] = pairs["p_value" if settings.uncorrected else "q_value"] < settings.fdr
    return CorrelationMap(
        group=group,
        compartment=compartment,
        graph=graph,
        patients=values.shape[1],
        r=pd.DataFrame(r, names, names),
        significant=significant | significant.T,
        pairs=pairs,
        families=columns["family"].to_numpy(),
        clusters=cluster_features(r, settings.feature_clusters, seed=settings.seed),
    )
