"""Coupled matrix-tensor factorisation (CMTF, and ACMTF) with one factor for the shared first mode."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cellgraph.core.errors import InputError
from cellgraph.multiway.arrays import Array, check_rank, checked, explained_percent
from cellgraph.multiway.components import Components
from cellgraph.multiway.cp import largest_rank
from cellgraph.multiway.optimise import Optimiser
from cellgraph.multiway.search import Search, search

# A component is in a block when its weight is at least this share of the block's norm.
PRESENT = 0.1


@dataclass(frozen=True)
class CoupledModel:
    """The components of both blocks, in their own units and in one order; their first factors are equal.

    `shares` has a row for the tensor and one for the matrix: each weight over the block's norm.
    """

    tensor: Components
    matrix: Components
    shares: Array
    tensor_explained_percent: float
    matrix_explained_percent: float
    search: Search

    @property
    def explained_percent(self) -> float:
        """Over both blocks, each scaled to unit norm."""
        return (self.tensor_explained_percent + self.matrix_explained_percent) / 2

    @property
    def found_in(self) -> list[str]:
        """For each component: "both", "tensor", "matrix" or "neither"."""
        places = [["neither", "matrix"], ["tensor", "both"]]
        return [places[tensor][matrix] for tensor, matrix in (self.shares >= PRESENT).T.tolist()]


def fit_coupled(
    tensor: ArrayLike,
    matrix: ArrayLike,
    rank: int,
    *,
    sparsity: float | None = None,
    starts: int | None = None,
    seed: int = 0,
    optimiser: Optimiser = "ncg",
) -> CoupledModel:
    """Factorise both at once, each scaled to unit norm and fitted on its observed entries.

    With `sparsity` (usually 1e-3) this is ACMTF, which drives a component's weight to zero in a
    block that lacks it.
    """
    data, table = checked(tensor), checked(matrix, "The matrix")
    if table.ndim != 2 or len(table) != len(data):
        raise InputError(
            f"The matrix must have two axes and a row for each of the {len(data)} entries of the tensor's "
            f"first axis. Its shape is {table.shape}."
        )
    check_rank(rank, min(largest_rank(data), len(data)), data.shape)
    ways = data.ndim
    arrays = [(data, tuple(range(ways))), (table, (0, ways))]
    if sparsity is not None:
        # Each block's weights are the factor of one more mode, which has a single row.
        arrays = [(array[..., None], (*modes, ways + 1 + n)) for n, (array, modes) in enumerate(arrays)]
    factors, norms, how = search(
        arrays, rank, sparsity=sparsity, starts=starts, seed=seed, optimiser=optimiser
    )

    shared, scores, *others, loadings = factors[: ways + 1]
    norms = norms[:, None]
    scales = norms * (np.vstack(factors[ways + 1 :]) if sparsity is not None else 1)
    of_tensor = Components.normalised([shared, scores * scales[0], *others])
    of_matrix = Components.normalised([shared, loadings * scales[1]])
    shares = np.array([of_tensor.weights, of_matrix.weights]) / norms
    order = np.argsort(-np.sum(shares**2, axis=0), kind="stable")
    return CoupledModel(
        of_tensor.take(order),
        of_matrix.take(order),
        shares[:, order],
        explained_percent(data, of_tensor.to_array()),
        explained_percent(table, of_matrix.to_array()),
        how,
    )
