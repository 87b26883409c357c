"""One stage's network, from a profile per gene."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, sparse

from cellgraph.core import InputError, counted, quoted
from cellgraph.embryos import nulls
from cellgraph.embryos.communities import group_genes
from cellgraph.embryos.similarity import pair_correlations, similarity_blocks, unit_rows
from cellgraph.settings.embryos import NetworkSettings

MOST_GENES = 50_000
MOST_EDGES = 5_000_000
COMPONENTS = ["pc1", "pc2"]
BINS = np.linspace(-1, 1, 81)


@dataclass(frozen=True, eq=False, repr=False)
class GeneNetwork:
    """`genes` is in order of name, and `pairs` holds each edge's two rows in it.

    `weights` has the first two principal components of the profiles, and `explained` their percentages.
    `histogram` counts all pairs by similarity, within BINS.
    """

    genes: pd.DataFrame
    edges: pd.DataFrame
    pairs: NDArray
    compared: NDArray
    """What was compared, a row per gene."""
    weights: pd.DataFrame
    explained: NDArray
    histogram: NDArray
    nulls: dict[str, nulls.Null]
    threshold: float

    def __repr__(self) -> str:
        return f"GeneNetwork({counted(len(self.genes), 'gene')}, {counted(len(self.edges), 'edge')})"

    @property
    def possible(self) -> int:
        return len(self.genes) * (len(self.genes) - 1) // 2

    def by_chance(self, null: str) -> float:
        """The number of edges that a null, "shuffled" or "smooth", would give."""
        return float(self.nulls[null].p_value(self.threshold)) * self.possible


def gene_network(profiles: pd.DataFrame, *, patterns: NDArray | None = None, **options: Any) -> GeneNetwork:
    """Link genes whose profiles are alike. `profiles` has a row of numbers per gene, with its name as the index.

    The options are `similarity`, `threshold`, `split_above` and `seed`. The similarity "pattern" compares
    `patterns`, a 2D map per gene.
    """
    settings = NetworkSettings.of(**options)
    names, values = _checked(profiles)
    order = np.argsort(names, kind="stable")
    names, values = names[order], values[order]
    maps = values
    if settings.similarity == "pattern":
        if patterns is None or len(patterns) != len(values):
            raise InputError("The similarity 'pattern' needs `patterns`, with a map for each gene.")
        maps = np.asarray(patterns)[order]
    compared, information = maps.reshape(len(maps), -1), settings.similarity == "mutual-information"
    pairs, scores, histogram = _linked(compared, information, settings.cut_off)
    chance = {
        name: nulls.null_of(maps, alter, information=information, seed=settings.seed)
        for name, alter in (("shuffled", nulls.shuffled), ("smooth", nulls.shifted))
    }
    edges = pd.DataFrame({"gene_a": names[pairs[0]], "gene_b": names[pairs[1]], "r": scores})
    if information:
        edges["mutual_information"], edges["r"] = scores, pair_correlations(unit_rows(compared), *pairs)
    for name, null in chance.items():
        edges[f"p_{name}"] = null.p_value(scores)
    edges["q_smooth"] = nulls.q_values_among(edges["p_smooth"].to_numpy(), len(names) * (len(names) - 1) / 2)
    upper = sparse.coo_array((scores, tuple(pairs)), shape=(len(names),) * 2)
    component, community = group_genes(sparse.csr_array(upper + upper.T), settings.split_above)
    degree = np.bincount(pairs.ravel(), minlength=len(names))
    genes = pd.DataFrame({"gene": names, "degree": degree, "component": component, "community": community})
    genes[COMPONENTS], weights, explained = _principal_components(values)
    table = pd.DataFrame(weights, profiles.columns, COMPONENTS)
    return GeneNetwork(genes, edges, pairs, compared, table, explained, histogram, chance, settings.cut_off)


def _checked(profiles: pd.DataFrame) -> tuple[NDArray, NDArray]:
    if not isinstance(profiles, pd.DataFrame) or not len(profiles) or profiles.shape[1] < 3:
        raise InputError("Give a DataFrame with a row for each gene and at least three columns.")
    if len(profiles) > MOST_GENES:
        raise InputError(f"There are {len(profiles):,} genes in one stage; the limit is {MOST_GENES:,}.")
    if words := [name for name, kind in profiles.dtypes.items() if kind.kind not in "biuf"]:
        raise InputError(f"Profiles are numbers, but {quoted(words)} is not. Put the genes in the index.")
    names, values = profiles.index.astype(str), profiles.to_numpy(float, na_value=np.nan)
    if names.has_duplicates:
        raise InputError(
            f"There are several profiles of {quoted(names[names.duplicated()])}. Give one stage."
        )
    if len(blank := names[~np.isfinite(values).all(axis=1)]):
        raise InputError(f"The profile of {quoted(blank)} has missing or infinite values.")
    return names.to_numpy(object), values


def _linked(values: NDArray, information: bool, threshold: float) -> tuple[NDArray, NDArray, NDArray]:
    pairs, scores, count = [], [], 0
    histogram = np.zeros(len(BINS) - 1, int)
    for start, block in similarity_blocks(values, information):
        linked = block > threshold
        if (count := count + int(linked.sum())) > MOST_EDGES:
            raise InputError(f"Over {MOST_EDGES:,} pairs of genes would be linked. Raise --threshold.")
        pairs.append(np.array(linked.nonzero()) + start)
        scores.append(np.minimum(block[linked], 1))
        bins = ((block + 1) * (len(histogram) / 2 - 1e-6)).astype(np.intp)
        histogram += np.bincount(bins.ravel(), minlength=len(histogram))
        histogram[0] -= len(block) * (len(block) + 1) // 2
    return np.concatenate(pairs, axis=1), np.concatenate(scores), histogram


def _principal_components(values: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Scores, weights and percentages of the variance. Each component's largest weight is positive."""
    centred = values - values.mean(axis=0)
    size, total = values.shape[1], np.square(centred).sum()
    variances, weights = linalg.eigh(centred.T @ centred, subset_by_index=(size - 2, size - 1))
    variances, weights = variances[::-1], weights[:, ::-1]
    weights = weights * np.sign(weights[np.abs(weights).argmax(axis=0), [0, 1]])
    defined = np.where(variances > 1e-10 * total, 1, np.nan)
    return centred @ weights * defined, weights * defined, 100 * variances * defined / (total or np.nan)
