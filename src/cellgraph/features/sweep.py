"""Shortest paths from many sources: Brandes' algorithm, for sixteen sources at a time.

Sixteen sources that lie close together reach a cell at only three or four different hop counts, so a cell
is visited that often instead of sixteen times, and each visit does the arithmetic for all of them at once.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.lanes import LANES, aligned_zeros, choose, larger, load, repeat, store, total
from cellgraph.features.network import Network
from cellgraph.features.parallel import in_parallel, spans

# Path counts grow exponentially with distance. They start here, and shrink whenever they pass the reciprocal.
FEWEST_PATHS = 2.0**-900
SHRINK = 2.0**-32
CHUNKS = 32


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
    count = len(network)
    chosen = _huddle(*network.lists) if sources is None else sources
    by_source = np.zeros((len(chosen), 3))
    steps = len(chosen) * len(network.neighbours) * network.sizes[-1] / count

    def search(batches: tuple[int, int]) -> NDArray:
        rows = slice(batches[0] * LANES, batches[1] * LANES)
        sums = np.zeros((3, count))
        tables = aligned_zeros(3 * count + 1)
        _search(*network.lists, chosen[rows], *np.split(tables, [count, 2 * count]), by_source[rows], sums)
        return sums

    chunks = spans(-(-len(chosen) // LANES), min(CHUNKS, int(steps / 2e6)))
    sums = sum(in_parallel(search, chunks, steps=steps, cells=count), np.zeros((3, count)))
    if sources is None:
        by_source[chosen] = by_source.copy()
    return Sweep(*by_source.T, sums[0], sums[1], sums[2, : int(by_source[:, 0].max()) + 1])


@njit(cache=True, nogil=True)
def _huddle(offsets: NDArray, neighbours: NDArray) -> NDArray:
    """All cells, in an order in which each sixteen are few hops apart."""
    count = len(offsets) - 1
    order, queue = np.zeros(count, np.int64), np.zeros(count, np.int64)
    taken, reached = np.zeros(count, np.int64), np.zeros(count, np.int64)
    done = 0
    for seed in range(count):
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
    return order


@njit(cache=True, nogil=True, error_model="numpy")
def _search(
    offsets: NDArray,
    neighbours: NDArray,
    sources: NDArray,
    table: NDArray,
    waiting: NDArray,
    reached: NDArray,
    by_source: NDArray,
    sums: NDArray,
) -> None:
    """A visit is a cell with the bits of the sources that first reach it at one level.

    On the way out, `table` holds minus the number of paths to each cell. On the way back, that gives way to
    (1 + dependency) / paths, which is positive, so one table serves both. A level's values wait until it is
    complete. Then, in the lanes that matter, a neighbour has a value only if it is on the level before.
    """
    count = len(table)
    cells, bits = np.empty(LANES * count + 1, np.uint32), np.empty(LANES * count + 1, np.uint16)
    seen, arriving = np.zeros(count, np.uint16), np.zeros(count, np.uint16)
    levels, scales = np.empty(count + 2, np.int64), np.empty(count + 2, np.float64)
    zero, one = repeat(0.0), repeat(1.0)
    for batch in range(0, len(sources), LANES):
        width = min(LANES, len(sources) - batch)
        for lane in range(width):
            cell = sources[batch + lane]
            cells[lane], bits[lane], seen[cell], table[cell, lane] = cell, 1 << lane, 1 << lane, -FEWEST_PATHS
        levels[0], levels[1], depth, scale, others = 0, width, 0, 1.0, zero
        sums[2, 0] += width

        while True:
            first = levels[depth + 1]
            end = np.uint64(first)
            for visit in range(np.uint64(levels[depth]), np.uint64(first)):
                cell, carried = cells[visit], bits[visit]
                for entry in range(offsets[cell], offsets[cell + np.uint32(1)]):
                    other = neighbours[entry]
                    before, new = arriving[other], carried & ~seen[other]
                    arriving[other], cells[end] = before | new, other
                    end += np.uint64((before == 0) & (new != 0))
            if end == first:
                break
            depth += 1
            levels[depth + 1], scales[depth] = end, scale
            for visit in range(np.uint64(first), end):
                cell, paths = cells[visit], zero
                for entry in range(offsets[cell], offsets[cell + np.uint32(1)]):
                    paths += load(table, neighbours[entry])
                store(waiting, np.int64(visit) - first, larger(paths * repeat(-scale), repeat(FEWEST_PATHS)))
            arrivals = all_paths = zero
            for visit in range(np.uint64(first), end):
                cell = cells[visit]
                new = bits[visit] = arriving[cell]
                seen[cell] |= new
                arriving[cell] = 0
                paths = choose(new, load(waiting, np.int64(visit) - first), zero)
                store(table, cell, load(table, cell) - paths)
                arrivals += choose(new, one, zero)
                all_paths += paths
            store(reached, depth, arrivals)
            others += arrivals
            sums[2, depth] += total(arrivals)
            scale = SHRINK if total(all_paths) > 1 / FEWEST_PATHS else 1.0
        scales[depth + 1] = 1.0

        for level in range(depth, 0, -1):
            first, end = levels[level], np.uint64(levels[level + 1])
            for visit in range(np.uint64(first), end):
                cell, onward = cells[visit], zero
                for entry in range(offsets[cell], offsets[cell + np.uint32(1)]):
                    onward += larger(load(table, neighbours[entry]), zero)
                store(waiting, np.int64(visit) - first, onward)
            for visit in range(np.uint64(first), end):
                cell, new = cells[visit], bits[visit]
                onward = choose(new, load(waiting, np.int64(visit) - first), zero) * repeat(scales[level + 1])
                held = load(table, cell)
                paths = choose(new, zero - held, one)
                sums[0, cell] += total(paths * onward)
                sums[1, cell] += level * total(choose(new, one, zero))
                store(table, cell, choose(new, one / paths + onward, held))
        for visit in range(np.uint64(levels[depth + 1])):
            if seen[cells[visit]]:
                seen[cells[visit]] = 0
                store(table, cells[visit], zero)

        store(reached, 0, others)
        for lane in range(width):
            within = 0.0
            for level in range(1, depth + 1):
                if reached[level, lane]:
                    by_source[batch + lane, 0] = level
                    if 10 * within < 9 * reached[0, lane]:
                        by_source[batch + lane, 1] = level
                    by_source[batch + lane, 2] += level * reached[level, lane]
                    within += reached[level, lane]
