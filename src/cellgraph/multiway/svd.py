"""The singular value decomposition of a matrix, or of a tensor unfolded along its first mode."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cellgraph.multiway.arrays import Array, check_rank, checked, unfold
from cellgraph.multiway.components import Components
from cellgraph.multiway.tucker import fit_tucker

LISTED = 20


@dataclass(frozen=True)
class SVDModel:
    """`cumulative_percent[r]` is what the first r + 1 components explain of the observed entries.

    With missing entries it ends at the model's rank; otherwise it goes on to 20 components.
    """

    components: Components
    cumulative_percent: Array

    @property
    def explained_percent(self) -> float:
        return float(self.cumulative_percent[self.components.rank - 1])


def fit_svd(matrix: ArrayLike, rank: int) -> SVDModel:
    """The best fit of this rank to the observed entries. Nothing is centred here.

    >>> fit_svd(np.diag([3.0, 4.0]), 1).cumulative_percent
    array([ 64., 100.])
    """
    data = checked(unfold(checked(matrix), 0), "The unfolded tensor")
    check_rank(rank, min(data.shape), data.shape)
    missing = np.isnan(data)
    filled = fit_tucker(data, rank).to_array() if missing.any() else data
    left, values, right = np.linalg.svd(filled, full_matrices=False)
    components = Components.normalised([left[:, :rank], right[:rank].T * values[:rank]])
    if not missing.any():
        return SVDModel(components, 100 * np.cumsum(values**2)[: max(rank, LISTED)] / np.sum(values**2))
    errors = [np.nansum((data - components.take(np.arange(r + 1)).to_array()) ** 2) for r in range(rank)]
    return SVDModel(components, 100 * (1 - np.array(errors) / np.nansum(data**2)))
