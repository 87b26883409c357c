"""Tucker3: orthonormal components for each mode, and a core that says how they combine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cellgraph.core.errors import InputError
from cellgraph.multiway.arrays import (
    Array,
    checked,
    explained_percent,
    leading_vectors,
    multiply_modes,
    peak_signs,
    restraint_for,
    unfold,
)

MOST_SWEEPS = 1000
TOLERANCE = 1e-9


@dataclass(frozen=True)
class TuckerModel:
    """Each factor's columns are ordered by the variance that they carry and have a positive peak."""

    core: Array
    factors: tuple[Array, ...]
    explained_percent: float
    converged: bool
    restrained: bool

    def to_array(self) -> Array:
        return multiply_modes(self.core, self.factors)


def fit_tucker(tensor: ArrayLike, ranks: int | Sequence[int]) -> TuckerModel:
    """Higher-order orthogonal iteration. Missing entries are refilled from the model after each sweep.

    One number serves all modes, and is lowered for those that are shorter.
    """
    data = checked(tensor)
    ranks = _checked_ranks(ranks, data.shape)
    model = _iterate(data, ranks, 0)
    restraint = restraint_for(data, model.to_array()) if np.isnan(data).any() else 0
    return _iterate(data, ranks, restraint) if restraint else model


def _iterate(data: Array, ranks: Sequence[int], restraint: float) -> TuckerModel:
    missing = np.isnan(data)
    zeroed = np.where(missing, 0, data)
    filled, weights = (zeroed.copy(), np.where(missing, restraint, 1)) if missing.any() else (data, None)
    total, error, converged = np.sum(filled**2), np.inf, False
    factors = [leading_vectors(unfold(filled, mode), rank) for mode, rank in enumerate(ranks)]
    for _ in range(MOST_SWEEPS):
        for mode, rank in enumerate(ranks):
            others = [None if other == mode else factor.T for other, factor in enumerate(factors)]
            partial = multiply_modes(filled, others)
            factors[mode] = leading_vectors(unfold(partial, mode), rank)
        core = partial @ factors[-1]
        previous, error = error, total - np.sum(core**2)
        if weights is not None:
            model = multiply_modes(core, factors)
            error = np.vdot(weights * model - 2 * zeroed, model)
            np.multiply(model, 1 - restraint, out=filled, where=missing)
        if converged := previous - error <= TOLERANCE * total:
            break
    signs = [peak_signs(factor) for factor in factors]
    core = multiply_modes(core, [np.diag(sign) for sign in signs])
    factors = [factor * sign for factor, sign in zip(factors, signs, strict=True)]
    explained = explained_percent(data, multiply_modes(core, factors))
    return TuckerModel(core, tuple(factors), explained, bool(converged), restraint > 0)


def _checked_ranks(ranks: int | Sequence[int], shape: tuple[int, ...]) -> list[int]:
    size, typed = " × ".join(map(str, shape)), ",".join(map(str, np.atleast_1d(ranks)))
    if isinstance(ranks, int):
        ranks = (
            [min(ranks, length) for length in shape] if ranks <= sorted(shape)[-2] else [ranks] * len(shape)
        )
    if len(ranks) != len(shape):
        raise InputError(f"--rank {typed} must give one number for each of the {len(shape)} modes of {size}.")
    for mode, rank in enumerate(ranks):
        if not 1 <= rank <= shape[mode]:
            raise InputError(
                f"--rank {typed} is not possible for data of {size}: mode {mode} takes 1 to {shape[mode]}."
            )
    if max(ranks) ** 2 > math.prod(ranks):
        raise InputError(f"--rank {typed} is not possible: no rank may exceed the product of the others.")
    return list(ranks)
