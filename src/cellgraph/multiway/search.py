"""Finding the best of an `Objective`'s local minima."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cellgraph.multiway.arrays import Array, leading_vectors, multiply_modes, restraint_for, unfold
from cellgraph.multiway.components import Components
from cellgraph.multiway.objective import Block, Objective
from cellgraph.multiway.optimise import Optimiser, descend

STARTS = 8
PENCILS = 8
# How many singular vectors beyond the rank the random starts mix, and the compressed data keep.
SPARE_IN_STARTS = 2
SPARE_IN_COMPRESSION = 10
# The first start is enough when it is within this share of the Tucker model's loss and of its gain.
NEAR_TUCKER_LOSS = 0.02
NEAR_TUCKER_GAIN = 0.001


@dataclass(frozen=True)
class Search:
    """How many starts ran, how many of them ended at the best fit, and whether that fit converged.

    `restrained` says that the model's values at missing entries had to be held back.
    """

    starts: int
    agreeing: int
    converged: bool
    restrained: bool = False


def search(
    arrays: Sequence[tuple[Array, Sequence[int]]],
    rank: int,
    *,
    sparsity: float | None = None,
    starts: int | None,
    seed: int,
    optimiser: Optimiser,
) -> tuple[list[Array], Array, Search]:
    """The best factors of these arrays, each given with its modes and scaled to unit norm; and those norms."""
    blocks = [Block(*array) for array in arrays]
    factors, how = _search(Objective(blocks, sparsity), rank, starts, seed, optimiser)
    restraints = [0.0] * len(blocks)
    for place, block in enumerate(blocks):
        if block.weights is not None:
            model = Components(np.full(rank, block.norm), tuple(factors[mode] for mode in block.modes))
            restraints[place] = restraint_for(arrays[place][0], model.to_array())
    if any(restraints):
        blocks = [Block(*array, restraint) for array, restraint in zip(arrays, restraints, strict=True)]
        factors, how = _search(Objective(blocks, sparsity), rank, starts, seed, optimiser)
    return factors, np.array([block.norm for block in blocks]), replace(how, restrained=any(restraints))


def _search(
    objective: Objective, rank: int, starts: int | None, seed: int, optimiser: Optimiser
) -> tuple[list[Array], Search]:
    """The best factors (rows × components) from one algebraic start and several random ones.

    With `starts` None there are 8, unless the first already fits as well as the Tucker model of this rank,
    which contains every CP model and so leaves another start nothing to gain.
    """
    bases = [_basis(objective, mode, rank + SPARE_IN_COMPRESSION) for mode in range(len(objective.sizes))]
    points = _starting_points(objective, bases, rank, starts or STARTS, seed)
    complete = all(block.weights is None for block in objective.blocks)
    if starts == 1 or not complete:
        return _best(objective, *descend(objective, points, optimiser))

    cores = Objective([block.compressed(bases) for block in objective.blocks], objective.sparsity)
    if starts is None and objective.sparsity is None:
        gain = (
            sum(np.sum(block.data.reshape(block.shape)[_corner(block, rank)] ** 2) for block in cores.blocks)
            / 2
        )
        loss = len(cores.blocks) / 2 - gain
        allowed = loss + min(NEAR_TUCKER_LOSS * loss, NEAR_TUCKER_GAIN * gain) + 1e-12
        if objective(points[:1])[0][0] <= loss + 20 * (allowed - loss):
            first = descend(objective, points[:1], optimiser)
            if first[1][0] <= allowed:
                return _best(objective, *first)

    # The starts compete on the compressed data, and the winner is finished on the whole.
    coordinates = [factor @ basis for factor, basis in zip(objective.split(points), bases, strict=True)]
    factors, race = _best(cores, *descend(cores, np.concatenate(coordinates, axis=-1), optimiser))
    winner = np.vstack([basis @ factor for factor, basis in zip(factors, bases, strict=True)]).T
    factors, finish = _best(objective, *descend(objective, winner[None], optimiser))
    return factors, Search(race.starts, race.agreeing, finish.converged)


def _corner(block: Block, rank: int) -> tuple[slice, ...]:
    return (slice(rank),) * len(block.shape)


def _best(
    objective: Objective, ends: Array, losses: Array, converged: np.ndarray
) -> tuple[list[Array], Search]:
    best = int(np.argmin(losses))
    agreeing = losses <= losses[best] * (1 + 1e-4) + 1e-10
    factors = [factor.T for factor in objective.split(ends[best])]
    return factors, Search(len(ends), int(agreeing.sum()), bool(converged[agreeing].any()))


def _basis(objective: Objective, mode: int, count: int) -> Array:
    users = [block for block in objective.blocks if mode in block.modes]
    unfolded = [unfold(block.data.reshape(block.shape), block.modes.index(mode)) for block in users]
    return leading_vectors(np.hstack(unfolded) if len(users) > 1 else unfolded[0], count)


def _starting_points(objective: Objective, bases: list[Array], rank: int, starts: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    points = np.empty((starts, rank, sum(objective.sizes)))
    factors = objective.split(points)
    for factor, basis in zip(factors, bases, strict=True):
        leading = basis[:, : rank + SPARE_IN_STARTS]
        mixtures = random.normal(size=(starts, rank, leading.shape[1]))
        factor[:] = (mixtures / np.sqrt(np.vecdot(mixtures, mixtures))[..., None]) @ leading.T
    for block in objective.blocks:
        factors[block.modes[-1]] /= np.sqrt(rank)
    if min(bases[0].shape[1], bases[1].shape[1]) >= rank:
        # A trace of the random start stays, so that no column is ever zero.
        points[0] *= 1e-9
        for mode, factor in _algebraic_start(objective, bases, rank, random).items():
            factors[mode][0] += factor
    return points


def _algebraic_start(
    objective: Objective, bases: list[Array], rank: int, random: np.random.Generator
) -> dict[int, Array]:
    """Exact for data without noise: two slices of the core have the first factor as their eigenvectors."""
    tensor = objective.blocks[0]
    core = multiply_modes(
        tensor.data.reshape(*tensor.shape[:2], -1), [basis[:, :rank].T for basis in bases[:2]]
    )
    leading = leading_vectors(unfold(core, 2), rank)
    slices = np.moveaxis(core @ (leading @ random.normal(size=(leading.shape[1], PENCILS + 1))), 2, 0)
    eigenvalues, candidates = np.linalg.eig(slices[1:] @ np.linalg.pinv(slices[:-1]))
    # Noise mixes eigenvectors whose eigenvalues are close, so the pair that parts them best is used.
    angles = np.sort(np.arctan(eigenvalues.real))
    vectors = candidates[np.argmax(np.diff(angles, append=angles[:, :1] + np.pi).min(axis=1))]
    vectors = vectors.real + vectors.imag
    vectors /= np.linalg.norm(vectors, axis=0)
    factors = {0: (bases[0][:, :rank] @ vectors).T}
    unmix = np.linalg.pinv(vectors, rcond=1e-4) @ bases[0][:, :rank].T
    for block in objective.blocks:
        rest = unmix @ block.data
        for mode, size in zip(block.modes[1:-1], block.shape[1:], strict=False):
            left, values, right = np.linalg.svd(rest.reshape(rank, size, -1), full_matrices=False)
            factors[mode], rest = left[..., 0], values[:, :1] * right[:, 0]
        factors[block.modes[-1]] = rest
    return factors
