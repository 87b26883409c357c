"""The least-squares loss of CP, CMTF and ACMTF, with its analytic gradient.

A point holds every factor, transposed and side by side: (start, component, row of any factor).
All starts are evaluated together, so that each pass over the data is one matrix product.
"""

from collections.abc import Sequence
from copy import copy
from functools import reduce
from itertools import accumulate, pairwise

import numpy as np

from cellgraph.multiway.arrays import Array, khatri_rao, multiply_modes

NORM_PENALTY = 1.0
SMOOTHING = 1e-8
RIDGE = 1e-9


class Block:
    """An array scaled to unit norm, and which of the shared factors each of its modes uses.

    `restraint` is the weight of the model's squared values where the data are missing.
    """

    def __init__(self, data: Array, modes: Sequence[int], restraint: float = 0) -> None:
        unfolded = data.reshape(len(data), -1)
        missing = np.isnan(unfolded)
        self.weights = np.where(missing, restraint, 1.0) if missing.any() else None
        self.mean_weight = 1.0 if self.weights is None else float(self.weights.mean())
        filled = unfolded if self.weights is None else np.where(missing, 0, unfolded)
        self.norm = float(np.linalg.norm(filled))
        self.data = filled / self.norm
        self.shape = data.shape
        self.modes = tuple(modes)

    def compressed(self, bases: Sequence[Array]) -> Block:
        """The block for factors given as coordinates in these orthonormal bases. Its loss is the same."""
        core = multiply_modes(self.data.reshape(self.shape), [bases[mode].T for mode in self.modes])
        block = copy(self)
        block.data, block.shape = core.reshape(len(core), -1), core.shape
        return block

    def evaluate(self, factors: list[Array], grams: list[Array]) -> tuple[Array, list[Array], list[Array]]:
        """Half the squared error, and for each mode its gradient and its curvature (rank × rank)."""
        curvatures = [reduce(np.multiply, grams[:mode] + grams[mode + 1 :]) for mode in range(len(grams))]
        first, rest = factors[0], khatri_rao(factors[1:])
        if self.weights is not None:
            residual = first.mT @ rest
            residual *= self.weights
            residual -= self.data
            gradients = [rest @ residual.mT, *_contract(first @ residual, factors[1:])]
            # Half of |data|² - 2 data·model + model·(weights × model), where |data| is 1.
            loss = 0.5 * (1 + _dot(gradients[0] - _times(rest, self.data.T), first))
            return loss, gradients, [self.mean_weight * curvature for curvature in curvatures]
        # With nothing missing, the Gram matrices stand in for the model, which is never formed.
        products = [_times(rest, self.data.T), *_contract(_times(first, self.data), factors[1:])]
        gradients = [c @ f - p for c, f, p in zip(curvatures, factors, products, strict=True)]
        return 0.5 * (1 + _dot(gradients[0] - products[0], first)), gradients, curvatures


def _dot(first: Array, second: Array) -> Array:
    return np.vecdot(first.reshape(len(first), -1), second.reshape(len(second), -1))


def _times(stack: Array, matrix: Array) -> Array:
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)


def _contract(partial: Array, factors: list[Array]) -> list[Array]:
    """For each factor, `partial` contracted with all the others, component by component."""
    products = []
    for mode, factor in enumerate(factors[:-1]):
        partial = partial.reshape(*factor.shape, -1)
        products.append((partial @ khatri_rao(factors[mode + 1 :])[..., None])[..., 0])
        partial = (factor[..., None, :] @ partial)[..., 0, :]
    return [*products, partial]


class Objective:
    """The blocks' summed loss.

    With `sparsity` (ACMTF's β), each block's last mode has one row, which holds its weights.
    These are pushed towards zero, and all other columns towards length 1.
    """

    def __init__(self, blocks: Sequence[Block], sparsity: float | None = None) -> None:
        self.blocks = blocks
        self.sparsity = sparsity
        sizes = {mode: size for block in blocks for mode, size in zip(block.modes, block.shape, strict=True)}
        self.sizes = [sizes[mode] for mode in range(len(sizes))]
        self._spans = [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]

    def split(self, points: Array) -> list[Array]:
        return [points[..., span] for span in self._spans]

    def __call__(self, points: Array) -> tuple[Array, Array, Array]:
        """Each start's loss, its gradient, and that gradient divided by each factor's own curvature."""
        starts, rank, _ = points.shape
        factors = self.split(points)
        grams = [factor @ factor.mT for factor in factors]
        loss, gradient = np.zeros(starts), np.zeros_like(points)
        curvature = np.zeros((len(factors), starts, rank, rank))
        gradients = self.split(gradient)
        for block in self.blocks:
            part, *by_mode = block.evaluate(
                [factors[m] for m in block.modes], [grams[m] for m in block.modes]
            )
            loss += part
            for mode, own_gradient, own_curvature in zip(block.modes, *by_mode, strict=True):
                gradients[mode] += own_gradient
                curvature[mode] += own_curvature
        diagonal = np.einsum("...ii->...i", curvature)
        if self.sparsity is not None:
            loss += self._add_penalties(factors, gradients, diagonal, self.sparsity)
        diagonal += RIDGE * (diagonal + RIDGE)
        scaled = [inverse @ own for inverse, own in zip(np.linalg.inv(curvature), gradients, strict=True)]
        return loss, gradient, np.concatenate(scaled, axis=-1)

    def _add_penalties(
        self, factors: list[Array], gradients: list[Array], diagonal: Array, sparsity: float
    ) -> Array:
        weight_modes = {block.modes[-1] for block in self.blocks}
        penalty = np.zeros(len(factors[0]))
        for mode, factor in enumerate(factors):
            squares = np.vecdot(factor, factor)
            if mode in weight_modes:
                size = np.sqrt(squares + SMOOTHING)
                penalty += sparsity / 2 * size.sum(axis=1)
                pull = stiffness = sparsity / 2 / size
            else:
                size = np.sqrt(squares)
                penalty += NORM_PENALTY / 2 * ((size - 1) ** 2).sum(axis=1)
                # The penalty is stiff only along the column, so a fraction of it serves all directions.
                pull, stiffness = NORM_PENALTY * (1 - 1 / size), np.full_like(size, NORM_PENALTY / 10)
            gradients[mode] += pull[..., None] * factor
            diagonal[mode] += stiffness
        return penalty
