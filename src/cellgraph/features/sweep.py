"""Shortest paths from many sources: Brandes' algorithm, for sixteen sources at a time.

Sixteen sources that lie close together reach a cell at only four or five different hop counts, so a cell
is visited that often instead of sixteen times, and each visit does the arithmetic for all of them at once.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.lanes import (
    LANES,
    aligned_zeros,
    choose,
    count_bits,
    larger,
    load,
    repeat,
    store,
    total,
)
from cellgraph.features.network import Network
from cellgraph.features.parallel import in_parallel, spans

# Path counts grow exponentially with distance. They start here, and shrink whenever they pass the reciprocal.
FEWEST_PATHS = 2.0**-900
SHRINK = 2.0**-32
CHUNKS = 32
# Neighbours are taken this many at a time, since the processor mispredicts the end of a short loop.
SLOTS = 4


@dataclass(frozen=True)
class Sweep:
    """What the paths from some sources show."""

    eccentricity: NDArray
    """By source, as are the next two."""
    eccentricity_90: NDArray
    hops_from: NDArray
    """The sum of the hops to all cells."""
    dependency: NDArray
    """By cell: its share of the paths from the sources. Over all sources, that is twice its betweenness."""
    hops_to: NDArray
    """By cell: the sum of the hops from the sources."""
    pairs: NDArray
    """By number of hops: how many pairs of a source and a cell lie that far apart."""


def sweep(network: Network, sources: NDArray | None = None) -> Sweep:
    """Search from these cells, or from all. With all, the values by source are in the order of the cells."""
    count, largest, lists = len(network), network.sizes[-1], _padded(network)
    chosen = np.empty(count, np.int64) if sources is None else sources
    if sources is None:
        _huddle(*network.lists, chosen, *np.zeros((3, count), np.int64))
    components = network.starts.searchsorted(chosen, "right") - 1
    firsts = np.arange(0, len(chosen), LANES)
    lowest, highest = np.minimum.reduceat(components, firsts), np.maximum.reduceat(components, firsts)
    spanned = network.starts[np.column_stack([lowest, highest + 1])]
    by_source = np.zeros((len(chosen), 3))
    steps = len(chosen) * len(network.neighbours) * network.sizes[-1] / count

    def search(batches: tuple[int, int]) -> NDArray:
        rows = slice(batches[0] * LANES, batches[1] * LANES)
        sums = np.zeros((3, count))
        tables = aligned_zeros(2 * count), aligned_zeros(largest + 1)
        visits = (np.empty((LANES + 1) * count + 1, kind) for kind in (np.uint32, np.uint16))
        marks, levels = (
            np.zeros((2, count), np.uint16),
            (np.empty(largest + 2, np.int64), np.empty(largest + 2)),
        )
        _search(
            *lists,
            chosen[rows],
            spanned[slice(*batches)],
            *tables,
            *visits,
            marks,
            *levels,
            by_source[rows],
            sums,
        )
        return sums

    chunks = spans(len(firsts), min(CHUNKS, int(steps / 2e6)))
    sums = sum(in_parallel(search, chunks, steps=steps, cells=count), np.zeros((3, count)))
    if sources is None:
        by_source[chosen] = by_source.copy()
    eccentricity, eccentricity_90, hops_from = by_source.T
    pairs = sums[2, : int(eccentricity.max()) + 1]
    return Sweep(eccentricity, eccentricity_90, hops_from, sums[0], sums[1], pairs)


def _padded(network: Network) -> tuple[NDArray, NDArray]:
    """Neighbour lists in rows of `SLOTS`, filled up with the cell itself, which is on no path to itself."""
    rows = -(-network.degrees // SLOTS)
    offsets = np.concatenate([[0], rows.cumsum()])
    padded = np.repeat(np.arange(len(rows), dtype=np.uint32), SLOTS * rows)
    shifts = SLOTS * offsets[:-1] - network.offsets[:-1]
    padded[np.arange(len(network.neighbours)) + np.repeat(shifts, network.degrees)] = network.neighbours
    return offsets.astype(np.uint32), padded.reshape(-1, SLOTS)


@njit(cache=True, nogil=True)
def _huddle(
    offsets: NDArray, neighbours: NDArray, order: NDArray, queue: NDArray, taken: NDArray, reached: NDArray
) -> None:
    """Put all cells in an order in which each sixteen are few hops apart."""
    done = 0
    for seed in range(len(order)):
        if taken[seed]:
            continue
        queue[0], reached[seed] = seed, seed + 1
        head, end, full = 0, 1, (done // LANES + 1) * LANES
        while head < end and done < full:
            cell = queue[head]
            head += 1
            if not taken[cell]:
                order[done], taken[cell] = cell, 1
                done += 1
            for entry in range(offsets[cell], offsets[cell + 1]):
                other = neighbours[entry]
                if reached[other] != seed + 1:
                    queue[end], reached[other] = other, seed + 1
                    end += 1


@njit(cache=True, nogil=True, error_model="numpy")
def _search(
    offsets: NDArray,
    neighbours: NDArray,
    sources: NDArray,
    spanned: NDArray,
    tables: NDArray,
    reached: NDArray,
    cells: NDArray,
    bits: NDArray,
    marks: NDArray,
    levels: NDArray,
    scales: NDArray,
    by_source: NDArray,
    sums: NDArray,
) -> None:
    """A visit is a cell with the bits of the sources that first reach it at one level.

    Even and odd levels have a table each, so a cell never sees the neighbours on its own level. On the way
    out they hold minus the number of paths to each cell, and the level ahead is still empty. On the way back,
    that gives way to (1 + dependency) / paths, which is positive and so stands out from the level behind.
    `spanned` is the range of cells that each batch of sources can reach.
    """
    count, seen, arriving = len(offsets) - 1, marks[0], marks[1]
    zero, one = repeat(0.0), repeat(1.0)
    for batch in range(0, len(sources), LANES):
        width = min(LANES, len(sources) - batch)
        for lane in range(width):
            cell = sources[batch + lane]
            cells[lane], bits[lane], seen[cell] = cell, 1 << lane, 1 << lane
        levels[0], levels[1], depth, scales[0], others = 0, width, 0, 1.0, zero

        while True:
            own, before = depth % 2 * count, (depth + 1) % 2 * count
            first = end = found = np.uint64(levels[depth + 1])
            arrivals = all_paths = zero
            for visit in range(np.uint64(levels[depth]), first):
                cell, new, paths = cells[visit], bits[visit], zero
                for entry in range(offsets[cell], offsets[cell + np.uint32(1)]):
                    for slot in range(SLOTS):
                        other = neighbours[entry, slot]
                        paths += load(tables, before + other)
                        held = arriving[other]
                        arriving[other], cells[found] = held | new, other
                        found += np.uint64(held == 0)
                paths = choose(new, larger(paths * repeat(-scales[depth]), repeat(FEWEST_PATHS)), zero)
                store(tables, own + cell, load(tables, own + cell) - paths)
                arrivals += choose(new, one, zero)
                all_paths += paths
            for visit in range(first, found):
                cell = cells[visit]
                new = arriving[cell] & ~seen[cell]
                cells[end], bits[end], seen[cell], arriving[cell] = cell, new, seen[cell] | new, 0
                end += np.uint64(new != 0)
            store(reached, depth, arrivals)
            others += arrivals
            sums[2, depth] += total(arrivals)
            scales[depth + 1] = SHRINK if total(all_paths) > 1 / FEWEST_PATHS else 1.0
            if end == first:
                break
            depth += 1
            levels[depth + 1] = end

        for level in range(depth, 0, -1):
            own, ahead, scale = level % 2 * count, (level + 1) % 2 * count, repeat(scales[level + 1])
            for visit in range(np.uint64(levels[level]), np.uint64(levels[level + 1])):
                cell, new, onward = cells[visit], bits[visit], zero
                for entry in range(offsets[cell], offsets[cell + np.uint32(1)]):
                    for slot in range(SLOTS):
                        onward += larger(load(tables, ahead + neighbours[entry, slot]), zero)
                onward, both = choose(new, onward * scale, zero), load(tables, own + cell)
                paths = choose(new, zero - both, one)
                sums[0, cell] += total(paths * onward)
                sums[1, cell] += level * count_bits(new)
                store(tables, own + cell, choose(new, one / paths + onward, both))

        for cell in range(spanned[batch // LANES, 0], spanned[batch // LANES, 1]):
            seen[cell] = 0
            store(tables, cell, zero)
            store(tables, count + cell, zero)

        store(reached, 0, others - one)
        for lane in range(width):
            within = 0.0
            for level in range(1, depth + 1):
                if reached[level, lane]:
                    by_source[batch + lane, 0] = level
                    if 10 * within < 9 * reached[0, lane]:
                        by_source[batch + lane, 1] = level
                    by_source[batch + lane, 2] += level * reached[level, lane]
                    within += reached[level, lane]
