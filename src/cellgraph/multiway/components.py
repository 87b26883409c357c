"""A sum of rank-one components, in a form that does not depend on how it was found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cellgraph.multiway.arrays import Array, khatri_rao, peak_signs

DEGENERATE_CONGRUENCE = -0.85
SCORE_MODE = 1


@dataclass(frozen=True)
class Components:
    """`weights[r]` times the outer product of every factor's column r, summed over r."""

    weights: Array
    factors: tuple[Array, ...]

    @classmethod
    def normalised(cls, factors: Sequence[Array]) -> Self:
        """The same array from columns of length 1, each with a positive peak.

        The second mode, which holds the samples, takes whichever sign that leaves.
        """
        lengths = np.array([np.linalg.norm(factor, axis=0) for factor in factors])
        signs = np.array([peak_signs(factor) for factor in factors])
        signs[SCORE_MODE] *= signs.prod(axis=0)
        divisors = signs * np.where(lengths > 0, lengths, 1)
        return cls(lengths.prod(axis=0), tuple(f / d for f, d in zip(factors, divisors, strict=True)))

    @property
    def rank(self) -> int:
        return len(self.weights)

    def take(self, order: np.ndarray) -> Self:
        return type(self)(self.weights[order], tuple(factor[:, order] for factor in self.factors))

    def to_array(self) -> Array:
        rest = khatri_rao([factor.T for factor in self.factors[1:]])
        return ((self.factors[0] * self.weights) @ rest).reshape([len(factor) for factor in self.factors])

    def cancelling_pairs(self) -> list[tuple[int, int]]:
        """Components that are nearly each other's negative: the mark of a degenerate model."""
        congruence = np.prod([factor.T @ factor for factor in self.factors], axis=0)
        # A component that was shrunk to nothing has an arbitrary direction.
        present = self.weights > 0.01 * self.weights.max()
        cancelling = np.triu(congruence < DEGENERATE_CONGRUENCE) & np.outer(present, present)
        return [(int(first), int(second)) for first, second in np.argwhere(cancelling)]


def match_score(found: Sequence[Array], truth: Sequence[Array]) -> float:
    """The factor match score: the mean, over best-matched components, of the product of their cosines.

    >>> match_score([np.eye(2), np.eye(2)], [-np.eye(2)[::-1], 3 * np.eye(2)[::-1]])
    1.0
    """
    from scipy.optimize import linear_sum_assignment

    pairs = zip(Components.normalised(found).factors, Components.normalised(truth).factors, strict=True)
    cosines = np.abs(np.prod([first.T @ second for first, second in pairs], axis=0))
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())
