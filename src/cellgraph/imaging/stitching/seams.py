"""Measuring the seams of a layout: a first look, then a closer one where that left doubt."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.stitching.layout import Layout, learn_steps, neighbours, refit_steps
from cellgraph.imaging.stitching.matching import Match
from cellgraph.imaging.stitching.placement import Pair, consistent_seams, pieces, trusted_seams
from cellgraph.imaging.stitching.tiles import TileSet


@dataclass(frozen=True)
class Seams:
    """The `pairs` of tiles that share a side, the matches `found`, and those `kept` because they agree.

    `expected` is where the layout alone puts each tile, as ([z,] y, x).
    """

    expected: NDArray
    pairs: NDArray
    found: dict[Pair, Match]
    kept: dict[Pair, Match]


def measure_seams(tiles: TileSet, layout: Layout, advance: Callable[[float], object]) -> Seams:
    """`advance` is told each further share of the first look that is done."""
    reach = float(np.clip(0.1 * tiles.size.max(), 24, 64))
    seams = None
    if layout.steps_given:
        seams = _first_look(tiles, layout, reach, advance)
    if seams is None or 2 * len(seams.kept) <= len(seams.pairs) or _lacks_a_direction(layout, seams):
        learned = learn_steps(tiles, layout, reach)
        if seams is None:
            layout, seams = learned, _first_look(tiles, learned, reach, advance)
        elif not np.array_equal(learned.steps, layout.steps):
            again = _first_look(tiles, learned, reach, lambda share: None)
            if len(again.kept) > len(seams.kept):
                layout, seams = learned, again
    return _second_look(tiles, layout, seams, reach)


def _first_look(tiles: TileSet, layout: Layout, reach: float, advance: Callable[[float], object]) -> Seams:
    """Search round each expected offset, and keep the sure matches that agree."""
    positions = layout.positions
    pairs, _ = neighbours(positions, tiles.sizes, reach)
    found = {}
    for first, second in pairs.tolist():
        if match := tiles.match((first, second), positions[second] - positions[first], reach):
            found[first, second] = match
        advance(1 / len(pairs))
    expected = _with_depth(positions, tiles)
    sure = {pair: match for pair, match in found.items() if match.sure}
    return Seams(expected, pairs, found, consistent_seams(expected, pairs, sure))


def _second_look(tiles: TileSet, layout: Layout, seams: Seams, reach: float) -> Seams:
    """Join the pieces that are still apart, now that the stage's usual error is known."""
    tolerance = reach
    if seams.kept:
        measured = np.array(list(seams.kept))
        offsets = np.array([match.offset[-2:] for match in seams.kept.values()])
        layout = refit_steps(layout, measured, offsets)
        if len(measured) >= 4:
            errors = offsets - layout.moves(measured) @ layout.steps
            tolerance = min(reach, 3 + 3.5 * np.sqrt((errors**2).sum(axis=0).max() / (len(errors) - 2)))
    positions = layout.positions
    piece = pieces(len(positions), seams.kept)
    found, candidates = dict(seams.found), dict(seams.kept)
    _, corners = neighbours(positions, tiles.sizes, 0)
    sides = {(first, second) for first, second in seams.pairs.tolist()}
    for first, second in sorted((sides | set(map(tuple, corners.tolist()))) - candidates.keys()):
        pair, offset = (first, second), positions[second] - positions[first]
        match = found.get(pair)
        if match and np.abs(match.offset[-2:] - offset).max() > tolerance:
            match = None
        if piece[first] != piece[second]:
            match = match or tiles.match(pair, offset, tolerance)
            if pair in sides and not (match and match.sure):
                # The stage may have slipped by far more than usual.
                distant = tiles.match(pair, offset, 2.5 * reach)
                match = distant if distant and distant.sure else match
        if match and (pair in sides or match.sure):
            found[pair] = candidates[pair] = match
    expected = _with_depth(positions, tiles)
    kept = consistent_seams(expected, seams.pairs, candidates)
    if not trusted_seams(len(positions), kept):
        # With nothing to confirm that the tiles overlap at all, a poor match is likely to be chance.
        kept = {pair: match for pair, match in kept.items() if match.correlation > 0.7}
    return Seams(expected, seams.pairs, found, kept)


def _lacks_a_direction(layout: Layout, seams: Seams) -> bool:
    def directions(pairs: NDArray) -> set[int]:
        return set(np.abs(layout.moves(pairs)).argmax(axis=1))

    return directions(np.array(list(seams.kept))) != directions(seams.pairs)


def _with_depth(positions: NDArray, tiles: TileSet) -> NDArray:
    return np.pad(positions, [(0, 0), (tiles.tiles[0].ndim - 2, 0)])
