"""Spectra of large graphs through Chebyshev polynomials of their matrices."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.lanes import LANES, aligned_zeros, load, repeat, store
from cellgraph.features.network import Network
from cellgraph.features.parallel import in_parallel

BLOCK = 2 * LANES
ACCURACY = 2e-8
# More than this between the block's first and last vector, and rounding would lose the last.
MOST_GAIN = 1e6
MOST_ROUNDS = 40
MOST_STEPS = 1e10


def spectral_moments(graph: Network, count: int, probes: int, seed: int) -> NDArray:
    """Estimates of the sums of T_0 to T_count over the eigenvalues of the normalised adjacency matrix.

    Each cell is in one probe, with a random sign. In a compact network a probe's cells are then far apart,
    so they disturb each other little. No cell may be isolated.
    """
    cells, degrees = len(graph), graph.degrees.astype(np.float64)
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], cells) / np.sqrt(degrees)

    def run(first: int) -> NDArray:
        current, previous = aligned_zeros(cells), aligned_zeros(cells)
        for lane in range(LANES):
            current[first + lane :: probes, lane] = signs[first + lane :: probes]
        products = np.zeros((count // 2, 2, LANES))
        _recur(*graph.lists, 1 / degrees, np.zeros(LANES), degrees, current, previous, 0, products)
        return products.sum(axis=2).ravel()

    steps = count * probes * len(graph.neighbours) / LANES
    products = sum(in_parallel(run, range(0, probes, LANES), steps=steps, cells=cells), np.zeros(count))
    # T_2k = 2 T_k² - T_0 and T_2k-1 = 2 T_k T_k-1 - T_1 give two moments for each multiplication.
    return np.concatenate([[cells], 2 * products - np.tile([products[0], cells], count // 2)])


def leading_eigenvalues(graph: Network, count: int) -> tuple[NDArray, bool]:
    """The largest adjacency eigenvalues, and whether they converged.

    A block of vectors is filtered and rotated by turns. Unlike a single Lanczos vector, a block finds every
    copy of a repeated eigenvalue, as in lattices and repeated pieces of tissue.
    """
    cells, entries = len(graph), len(graph.neighbours)
    bound = np.sqrt(
        np.add.reduceat(graph.degrees[graph.neighbours], graph.offsets[:-1].astype(np.intp)).max()
    )
    block, spare, ones = aligned_zeros(cells, BLOCK), aligned_zeros(cells, BLOCK), np.ones(cells)
    np.random.default_rng(0).random(out=block)
    block -= 0.5

    def multiply(degree: int, scale: float, shift: NDArray) -> NDArray:
        """T_degree(scale A - shift) times the block, left in `block` if the degree is even, else in `spare`."""
        products, scales = np.zeros((2, degree, 2, LANES)), scale * ones

        def half(part: int) -> None:
            _recur(*graph.lists, scales, shift, ones, block, spare, part, products[part])

        list(in_parallel(half, (0, 1), steps=2 * degree * entries))
        return products[:, -1, 1].ravel()

    steps = 0
    for turn in range(MOST_ROUNDS):
        multiply(1, 1.0, np.zeros(BLOCK))
        values, rotation = _ritz(block.T @ block, block.T @ spare)
        block, spare = np.matmul(block, rotation, out=spare), block
        residuals = np.sqrt(multiply(1, 1.0, values))[:count]
        gaps = np.maximum(values[:count] - values[-1], residuals)
        if (converged := bool((residuals**2 <= ACCURACY * gaps).all())) or steps > MOST_STEPS:
            break
        # The cut stays clear of the wanted values even if one of them is repeated through the whole block.
        degree = min(16 * 1.4**turn, 2000)
        cut = max(min(values[-1], values[count - 1] - 2 * bound / degree**2), -bound / 2)
        middle, radius = (cut - bound) / 2, (cut + bound) / 2
        degree = min(degree, np.log(MOST_GAIN) / np.arccosh(max((bound - middle) / radius, 1 + 1e-12)))
        multiply(2 * int(degree / 2), 1 / radius, np.full(BLOCK, middle / radius))
        steps += int(degree * entries)
    return values[:count], converged


def _ritz(gram: NDArray, projected: NDArray) -> tuple[NDArray, NDArray]:
    """The eigenvalues within a block, from the largest, and the rotation to their orthonormal vectors."""
    scale = 1 / np.sqrt(gram.diagonal())
    spread, axes = np.linalg.eigh(gram * scale * scale[:, None])
    basis = scale[:, None] * axes / np.sqrt(np.maximum(spread, 1e-15))
    values, rotation = np.linalg.eigh(basis.T @ projected @ basis)
    return values[::-1].copy(), basis @ rotation[:, ::-1]


@njit(cache=True, nogil=True)
def _recur(
    offsets: NDArray,
    neighbours: NDArray,
    scales: NDArray,
    shift: NDArray,
    weights: NDArray,
    current: NDArray,
    previous: NDArray,
    part: int,
    products: NDArray,
) -> None:
    """Run T_k+1 = 2 (scales A - shift) T_k - T_k-1 on sixteen columns, the two tables taking turns.

    `products` gets each new term's weighted products with the term before, and with itself.
    """
    parts, zero, shifts = current.shape[1] // LANES, repeat(0.0), load(shift, part)
    for step in range(len(products)):
        across = square = zero
        for cell in range(len(scales)):
            around, place = zero, cell * parts + part
            for entry in range(offsets[cell], offsets[cell + 1]):
                around += load(current, neighbours[entry] * parts + part)
            here = load(current, place)
            term = around * repeat(scales[cell]) - shifts * here
            if step:
                term = term + term - load(previous, place)
            store(previous, place, term)
            weighted = term * repeat(weights[cell])
            across, square = across + weighted * here, square + weighted * term
        store(products, 2 * step, across)
        store(products, 2 * step + 1, square)
        current, previous = previous, current
