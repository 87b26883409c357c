"""CP (CANDECOMP/PARAFAC): a tensor as a sum of rank-one components."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cellgraph.core.errors import InputError
from cellgraph.multiway.arrays import Array, check_rank, checked, explained_percent, multiply_modes, unfold
from cellgraph.multiway.components import Components
from cellgraph.multiway.optimise import Optimiser
from cellgraph.multiway.search import Search, search

MOST_RANK = 50
MOST_RANK_TRIED = 8
CONSISTENT = 80
# A further component must remove this many times the error that one fitted to noise would.
BETTER_THAN_NOISE = 1.5


@dataclass(frozen=True)
class CPModel:
    """Components by falling weight."""

    components: Components
    explained_percent: float
    core_consistency: float
    search: Search

    @property
    def degenerate(self) -> bool:
        return bool(self.components.cancelling_pairs())


def largest_rank(tensor: Array) -> int:
    """The most components whose free numbers do not outnumber the observed entries."""
    if sum(size > 1 for size in tensor.shape) < 3:
        raise InputError(
            f"This method needs three modes with at least two entries each, and the shape is {tensor.shape}. "
            "Use `cellgraph tensor svd` for a matrix."
        )
    per_component = sum(tensor.shape) - tensor.ndim + 1
    return max(1, min(int(np.count_nonzero(~np.isnan(tensor))) // per_component, MOST_RANK))


def fit_cp(
    tensor: ArrayLike, rank: int, *, starts: int | None = None, seed: int = 0, optimiser: Optimiser = "ncg"
) -> CPModel:
    """The best CP model of the observed entries over several starts.

    >>> round(fit_cp(np.arange(1.0, 4)[:, None, None] * np.ones((3, 4, 5)), 1).explained_percent, 6)
    100.0
    """
    data = checked(tensor)
    check_rank(rank, largest_rank(data), data.shape)
    factors, norms, how = search(
        [(data, range(data.ndim))], rank, starts=starts, seed=seed, optimiser=optimiser
    )
    components = Components.normalised([norms[0] * factors[0], *factors[1:]])
    components = components.take(np.argsort(-components.weights, kind="stable"))
    explained = explained_percent(data, components.to_array())
    return CPModel(components, explained, core_consistency(data, components), how)


def core_consistency(tensor: Array, components: Components) -> float:
    """How near the least-squares Tucker core of these factors is to CP's own, in per cent.

    The value depends on which mode carries the weights, so the lowest is returned.
    Missing entries take the model's values.
    """
    filled = np.where(np.isnan(tensor), components.to_array(), tensor)
    core = multiply_modes(filled, [np.linalg.pinv(factor) for factor in components.factors])
    core[np.diag_indices(components.rank, tensor.ndim)] -= components.weights
    weights = np.maximum(components.weights, 1e-12 * components.weights.max())[:, None]
    excess = max(np.sum((unfold(core, mode) / weights) ** 2) for mode in range(tensor.ndim))
    return float(100 * (1 - excess / components.rank))


def suggest_rank(
    tensor: ArrayLike, *, starts: int | None = None, seed: int = 0, optimiser: Optimiser = "ncg"
) -> tuple[int, dict[int, CPModel]]:
    """The largest rank that is core-consistent, not degenerate and fits more than noise; and all ranks tried.

    The search ends after two unsound ranks in a row, since too few components can be unsound too.
    """
    data = checked(tensor)
    observed = np.count_nonzero(~np.isnan(data))
    # A rank-one fit to noise takes about this share of its sum of squares.
    noise_share = sum(math.sqrt(size) for size in data.shape) ** 2 / observed
    models: dict[int, CPModel] = {}
    suggested, error = 1, 100.0
    for rank in range(1, min(largest_rank(data), MOST_RANK_TRIED) + 1):
        model = models[rank] = fit_cp(data, rank, starts=starts, seed=seed, optimiser=optimiser)
        previous, error = error, 100 - model.explained_percent
        gains = previous - error > max(min(BETTER_THAN_NOISE * noise_share, 0.5) * previous, 1e-6)
        if gains and model.core_consistency >= CONSISTENT and not model.degenerate:
            suggested = rank
        if rank >= suggested + 2:
            break
    return suggested, models
