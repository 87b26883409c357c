"""Positions that best fit all measured seams at once."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from cellgraph.imaging.stitching.matching import Match

type Pair = tuple[int, int]

LARGEST_MISFIT = 1.5
"""Pixels by which a seam may disagree with the placement."""

_NEIGHBOUR_PULL = 1e-4
_LAYOUT_PULL = 1e-6


def place(expected: NDArray, pairs: NDArray, seams: Mapping[Pair, Match]) -> NDArray:
    """Least-squares positions. What no seam fixes follows its neighbours (`pairs`), and failing them the layout."""
    measured = _incidence(list(seams), len(expected))
    offsets = np.array([match.offset for match in seams.values()]).reshape(-1, expected.shape[1])
    weights = np.array([min(match.evidence, 20) ** 2 / (1 if match.sure else 4) for match in seams.values()])
    adjacent = _incidence(pairs, len(expected))
    weighted = measured.T.multiply(weights)
    system = weighted @ measured + _NEIGHBOUR_PULL * adjacent.T @ adjacent
    system += _LAYOUT_PULL * sparse.eye_array(len(expected))
    return expected + splu(system.tocsc()).solve(weighted @ (offsets - measured @ expected))


def consistent_seams(expected: NDArray, pairs: NDArray, seams: Mapping[Pair, Match]) -> dict[Pair, Match]:
    """The seams that remain when the one that fits worst is dropped until all fit."""
    kept = dict(seams)
    while kept:
        positions = place(expected, pairs, kept)
        first, second = np.array(list(kept)).T
        offsets = np.array([match.offset for match in kept.values()])
        misfit = np.abs(positions[second] - positions[first] - offsets).max(axis=1)
        if misfit.max() <= LARGEST_MISFIT:
            break
        # A lone loop shares its error evenly; the seam furthest from the layout is then the likely culprit.
        surprise = np.abs(expected[second] - expected[first] - offsets).max(axis=1)
        del kept[list(kept)[np.argmax(np.where(misfit >= 0.9 * misfit.max(), surprise, -1))]]
    return kept


def trusted_seams(count: int, seams: Mapping[Pair, Match]) -> set[Pair]:
    """The seams that are sure by themselves, or that close a loop with others."""

    def closes_loop(pair: Pair) -> bool:
        return len(set(pieces(count, seams.keys() - {pair})[list(pair)])) == 1

    return {pair for pair, match in seams.items() if match.sure or closes_loop(pair)}


def pieces(count: int, pairs: Iterable[Pair]) -> NDArray:
    """For each tile, the number of the piece that these seams join it into."""
    links = _incidence(list(pairs), count)
    return connected_components(links.T @ links, directed=False)[1]


def whole_pixels(positions: NDArray, piece: NDArray) -> NDArray:
    """Positions from zero, rounded so that a piece's common fraction of a pixel cannot split it."""
    anchors = positions[np.unique(piece, return_index=True)[1]][piece]
    rounded = (np.rint(positions - anchors) + np.rint(anchors - positions[0])).astype(int)
    return rounded - rounded.min(axis=0)


def _incidence(pairs: NDArray | list[Pair], count: int) -> sparse.csr_array:
    ends = np.array(pairs, int).ravel()
    rows = np.arange(len(ends)) // 2
    return sparse.csr_array((np.resize([-1.0, 1.0], len(ends)), (rows, ends)), shape=(len(pairs), count))
