"""Whether a graph differs by more than its cells' density explains.

Fewer cells of a type mean fewer neighbours, more pieces and longer paths, with no change in how the
cells are arranged. Two corrections are made, since each misses what the other catches, and the one
that leaves the weaker effect is reported. Both are straight lines, which fail as the densities part, so
what is left must also exceed the density's own effect.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.wide import with_keys
from cellgraph.core import ALL
from cellgraph.stats.differences import Design, logarithms, q_values
from cellgraph.stats.slopes import Array, divide, means_by

type Test = Callable[[Array, str, Sequence[Array]], pd.DataFrame]

# Mixing is already measured against what the types' numbers would give.
UNMOVED_BY_THINNING = ("mixing",)
SUSPECT_P = 0.05
ESTIMATES = ["effect", "effect_low", "effect_high", "p_value"]


def adjusted_effects(
    cohort: Cohort, table: pd.DataFrame, design: Design, values: Array, effects: pd.DataFrame, test: Test
) -> pd.DataFrame:
    """The `adjusted_` columns of the graph features, for each one's own contrast. None without densities.

    `adjusted_q_value` asks that the plain and the adjusted effect both hold, in the same direction.
    """
    table = with_keys(table)
    if "density" not in table or not (cohort.columns["role"] == "graph").any():
        return pd.DataFrame(index=effects.index)
    columns = cohort.columns.reset_index(drop=True)
    whole = table[table["compartment"] == ALL].groupby("sample").first().reindex(cohort.samples)
    densities = whole.filter(regex="^density(_|$)").rename(
        columns=lambda name: name[len("density_") :] or ALL
    )
    density, degree = _own_values(cohort, table, densities, design)
    of_types = logarithms(design.means(densities.drop(columns=ALL)))
    of_whole = logarithms(design.means(densities[[ALL]]))
    counts_types = columns["feature"].str.contains("hybrid|impurity|entropy").to_numpy()
    sees_others = counts_types | (columns["compartment"] == ALL).to_numpy()

    graph = (columns["role"] == "graph") & effects["p_value"].notna()
    adjusted = effects[ESTIMATES].where(graph, axis=0)
    moved = graph & ~columns["family"].isin(UNMOVED_BY_THINNING)
    for contrast, part in effects[moved].groupby("contrast"):
        rows = part.index.to_numpy()
        suspects = _suspects(of_types, contrast, test)
        held = [np.where(sees_others[rows, None], other, 0) for other in (*of_whole, *suspects)]
        regressed = test(values[rows], contrast, [density[rows], *held])[ESTIMATES]
        rescaled = test(_less_thinning(values[rows], density[rows], degree[rows], design), contrast, held)[
            ESTIMATES
        ]
        direction = np.sign(part["effect"].to_numpy())
        weaker = _support(rescaled, direction) < _support(regressed, direction)
        adjusted.loc[rows] = np.where(weaker[:, None], rescaled, regressed)
        margin = _clear_effects(test(density[rows], contrast, ()))
        for suspect in suspects:
            margin = np.maximum(
                margin, counts_types[rows] * _clear_effects(test(suspect[None], contrast, ()))
            )
        adjusted.loc[rows, "p_value"] = _p_beyond(adjusted.loc[rows], margin)

    # With several groups, the plain p-value has already paid for the choice of pair.
    either = np.maximum(effects["p_value"], adjusted["p_value"] * len(design.contrasts)).clip(upper=1)
    either = either.where(adjusted["effect"] * effects["effect"] > 0, 1).where(graph)
    return adjusted.assign(q_value=q_values(either)).add_prefix("adjusted_")


def _clear_effects(table: pd.DataFrame) -> Array:
    return np.where(table["p_value"] < SUSPECT_P, table["effect"].abs(), 0)


def _p_beyond(table: pd.DataFrame, margin: Array) -> Array:
    """The p-value that each effect's size is no more than its margin, by the normal approximation."""
    p_value, size = table["p_value"].to_numpy(), table["effect"].abs().to_numpy()
    beyond = np.nan_to_num(divide(np.maximum(size - margin, 0), size))
    return np.where(margin > 0, 2 * ndtr(ndtri(np.maximum(p_value, 1e-300) / 2) * beyond), p_value)


def _support(table: pd.DataFrame, direction: Array) -> Array:
    """How strongly each effect points in `direction`. One that could not be tested ranks above all."""
    support = (np.sign(table["effect"]) * direction * -np.log(table["p_value"] + 1e-300)).to_numpy()
    return np.where(np.isnan(support), np.inf, support)


def _own_values(cohort: Cohort, table: pd.DataFrame, densities: pd.DataFrame, design: Design) -> list[Array]:
    """The log density and log mean degree of each column's compartment, as (column, row)."""
    places = cohort.columns[["compartment", "graph"]]
    codes, distinct = pd.MultiIndex.from_frame(places).factorize()
    degrees = table.set_index(["sample", "compartment", "graph"]).get("average_degree")
    by_sample = densities.to_numpy(float)
    found = np.full((2, len(cohort), len(distinct)), np.nan)
    for place, (compartment, graph) in enumerate(distinct):
        own = cohort.require_outcome().labels if cohort.by_compartment else [compartment] * len(cohort)
        column = densities.columns.get_indexer(own)
        found[0, :, place] = np.where(column >= 0, by_sample[np.arange(len(cohort)), column], np.nan)
        if degrees is not None:
            found[1, :, place] = degrees.reindex(zip(cohort.samples, own, [graph] * len(cohort), strict=True))
        # Samples with too few of these cells are not in the features' means, so they are not in these.
        found[:, cohort.features.loc[:, codes == place].isna().all(axis=1).to_numpy(), place] = np.nan
    return [logarithms(design.means(values))[codes] for values in found]


def _suspects(of_types: Array, contrast: str, test: Test) -> list[Array]:
    """The log density of the type that differs most, which may have changed every graph that includes it."""
    if not len(of_types):
        return []
    p_values = test(of_types, contrast, ())["p_value"].fillna(1)
    return [of_types[p_values.idxmin()]] if p_values.min() < SUSPECT_P else []


def _less_thinning(values: Array, density: Array, degree: Array, design: Design) -> Array:
    """The values less what random thinning to each patient's density would do to them.

    Thinning lowers density and mean degree in the same proportion. In clustered tissue, a sample that simply
    holds fewer clusters has a lower density at the same degree, which flattens a regression on density.
    So the slope is learnt from the degree and applied to the density.
    """
    known = np.isfinite(values) & np.isfinite(degree)
    groups = pd.factorize(design.labels)[0] if design.groups else np.zeros(len(design.labels), np.intp)
    own, step = (np.where(known, part, np.nan) for part in (values, degree))
    own, step = (part - means_by(part, groups)[:, groups] for part in (own, step))
    slope = divide(np.nansum(own * step, axis=1), np.nansum(step**2, axis=1))
    return values - slope[:, None] * density
