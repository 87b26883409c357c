"""Where tiles are expected, from their places in a grid or on the stage.

`steps` is the 2 × 2 matrix that turns a move in the layout into an offset in pixels, both as (y, x). It is
learned from the tiles, so it takes in the overlap, the stage's unit, a turned camera and reversed axes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cellgraph.imaging.stitching.matching import Match
from cellgraph.imaging.stitching.tiles import TileSet

MOST_PAIRS_TRIED = 24
PAIRS_AGREEING = 3


@dataclass(frozen=True)
class Layout:
    """Each tile's place as (row, column) or stage (y, x), the `steps` so far, and whether the user gave them."""

    places: NDArray
    steps: NDArray
    steps_given: bool

    @property
    def positions(self) -> NDArray:
        return (self.places - self.places[0]) @ self.steps

    def moves(self, pairs: NDArray) -> NDArray:
        return self.places[pairs[:, 1]] - self.places[pairs[:, 0]]


def grid_layout(grid: NDArray, size: NDArray, overlap: float | None) -> Layout:
    """Without a known overlap, tiles start edge to edge, where they hide nothing of each other."""
    return Layout(grid.astype(float), np.diag(size * (1 - (overlap or 0))), overlap is not None)


def stage_layout(stage: NDArray, size: NDArray, pixel_size: NDArray | None) -> Layout:
    """The stage's unit is the first of µm, pixels, mm and m in which neighbouring tiles touch."""
    gap = np.median(KDTree(stage / size).query(stage / size, k=[2], p=np.inf)[0]) if len(stage) > 1 else 1
    per_micron = np.ones(2) / (np.inf if pixel_size is None else pixel_size)
    for scale in (per_micron, np.ones(2), 1e3 * per_micron, 1e6 * per_micron):
        if 0.1 <= gap * scale.mean() <= 1.02:
            return Layout(stage, np.diag(scale), True)
    return Layout(stage, np.eye(2) / gap, False)


def neighbours(positions: NDArray, sizes: NDArray, reach: float) -> tuple[NDArray, NDArray]:
    """The pairs of tiles that may overlap along a side, and those that may at a corner only, in reading order."""
    centres = positions + sizes / 2
    pairs = KDTree(centres / (sizes.max(axis=0) + reach)).query_pairs(1, p=np.inf, output_type="ndarray")
    rank = np.argsort(np.lexsort(np.rint(centres / sizes.min(axis=0) * 2).T[::-1]))
    pairs = pairs[np.lexsort(np.sort(rank[pairs], axis=1).T)]
    shared = sizes[pairs].mean(axis=1) - np.abs(centres[pairs[:, 1]] - centres[pairs[:, 0]])
    shares = shared / sizes[pairs].min(axis=1)
    pairs, shares = (values[(shared > -reach).all(axis=1)] for values in (pairs, shares))
    # Under a large overlap tiles also meet their neighbours' neighbours, which add work and little else.
    most = np.zeros(len(positions))
    areas = np.clip(shares, 0.01, 1).prod(axis=1)
    np.maximum.at(most, pairs.ravel(), np.repeat(areas, 2))
    side = (shares.max(axis=1) > 0.4) & ((shares.max(axis=1) > 0.9) | (areas > 0.1 * most[pairs].min(axis=1)))
    return pairs[side], pairs[~side]


def learn_steps(tiles: TileSet, layout: Layout, reach: float) -> Layout:
    """The layout with the steps that a wide search between a few neighbours finds."""
    pairs, _ = neighbours(layout.positions, tiles.sizes, 0.3 * tiles.size.min())
    moves = layout.moves(pairs)
    steps, learned = layout.steps.copy(), []
    for axis in range(2):
        straight = np.abs(moves[:, 1 - axis]) < 0.1 * np.abs(moves[:, axis])
        if not straight.any():
            continue
        lengths = np.abs(moves[:, axis])
        straight &= lengths < 1.1 * np.median(lengths[straight])
        forwards = np.where(moves[straight, axis : axis + 1] > 0, pairs[straight], pairs[straight, ::-1])
        if (offset := _usual_offset(tiles, forwards, axis, reach)) is not None:
            steps[axis] = offset / np.median(lengths[straight])
            learned.append(axis)
    if len(learned) == 1:
        # The other direction is taken to be square to this one, and to overlap alike.
        axis = learned[0]
        y, x = steps[axis] / layout.steps[axis, axis]
        turn = np.array([-x, y] if axis == 0 else [x, -y])
        swapped = np.argmax(np.abs(steps[axis])) != axis
        steps[1 - axis] = (
            layout.steps[1 - axis, 1 - axis] * turn * (1 if swapped else np.sign(turn[1 - axis]))
        )
    return Layout(layout.places, steps, layout.steps_given)


def refit_steps(layout: Layout, pairs: NDArray, offsets: NDArray) -> Layout:
    """The layout with the steps that best explain measured offsets; a direction without any keeps its own."""
    expected = layout.moves(pairs) @ layout.steps
    change = np.linalg.lstsq(expected, offsets - expected, rcond=0.08)[0]
    return Layout(layout.places, layout.steps @ (np.eye(2) + change), layout.steps_given)


def _usual_offset(tiles: TileSet, pairs: NDArray, axis: int, reach: float) -> NDArray | None:
    """The offset on which these pairs agree, looking first on the side where the layout puts the neighbour."""
    tried = pairs[np.argsort(np.arange(len(pairs)) * 0.618034 % 1)][:MOST_PAIRS_TRIED]
    guess = None
    for direction, sign in ((axis, 1), (axis, -1), (1 - axis, 1), (1 - axis, -1)):
        across = np.arange(2) == direction
        # Shifts under a tenth of a tile are left out: dust and hot pixels match there.
        expected, span = sign * 0.55 * tiles.size * across, np.where(across, 0.45, 0.15) * tiles.size
        matches: list[Match] = []
        for pair in tried:
            if match := tiles.match_roughly(pair, expected, np.maximum(span, reach)):
                matches.append(match)
                if sum(match.sure for match in _agreeing(matches, reach)) >= PAIRS_AGREEING:
                    break
        agreeing = _agreeing(matches, reach)
        if sure := [match.offset for match in agreeing if match.sure]:
            return np.median(sure, axis=0)
        close = any(match.correlation > 0.8 and match.evidence > 4 for match in agreeing)
        # Among small tiles, chance matches also lie within reach of each other.
        tight = _agreeing(agreeing, min(reach, 0.06 * tiles.size.max()))
        if (direction, sign) == (axis, 1) and (close or len(tight) >= max(2, len(tried) / 2)):
            guess = np.median([match.offset for match in agreeing], axis=0)
    return guess


def _agreeing(matches: list[Match], reach: float) -> list[Match]:
    """The group of like offsets with the most evidence."""
    groups = [
        [other for other in matches if np.abs(other.offset - match.offset).max() <= reach]
        for match in matches
    ]
    return max(groups, key=lambda group: sum(min(match.evidence, 20) ** 2 for match in group), default=[])
