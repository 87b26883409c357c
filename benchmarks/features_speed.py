"""All features against the peer floor: just the four calls that a script on igraph and LAPACK cannot avoid.

python -m benchmarks.features_speed            # 300 to 10,000 cells; about a minute and a half
python -m benchmarks.features_speed slides     # 100,000 and 1,000,000 cells, with the peak memory
"""

import resource
import sys
from functools import partial

import igraph
import numpy as np
from scipy.linalg import eigvalsh

import cellgraph as cg
from benchmarks.common import best_seconds, print_ratio
from benchmarks.spleen import crop, mirrored
from cellgraph.features import measure_tissue

RADIUS = 15


def floor_seconds(graph, repeats):
    """Making the peers' graph and matrix is not timed."""
    peer, linked = igraph.Graph(len(graph), graph.edges), graph.degrees > 0
    scale = linked / np.sqrt(np.maximum(graph.degrees, 1))
    laplacian = (graph.adjacency * -scale[:, None] * scale).toarray()
    np.fill_diagonal(laplacian, linked)

    def calls():
        peer.betweenness()
        peer.eccentricity()
        peer.closeness()
        eigvalsh(laplacian, check_finite=False)

    return best_seconds(calls, repeats)


def against_floor():
    for count in (300, 1000, 2000, 10_000):
        graph = cg.radius_graph(crop(count), radius=RADIUS)
        floor = floor_seconds(graph, 3 if count < 10_000 else 1)
        print_ratio(f"measure, {count:,} cells", best_seconds(partial(cg.measure, graph)), floor, "floor")
        seconds = best_seconds(partial(measure_tissue, graph), 2)
        print(f"  every default family, whole and for {len(graph.cells.types)} types: {seconds:.3g} s")


def slides():
    cg.measure(cg.radius_graph(crop(20_000), radius=RADIUS))
    times = []
    for count in (100_000, 1_000_000):
        graph = cg.radius_graph(mirrored(count), radius=RADIUS)
        times.append(best_seconds(partial(cg.measure, graph), 1))
        print(f"measure, {count:,} cells: {times[-1]:.3g} s", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"Ten times the cells take {times[1] / times[0]:.1f} times as long. Peak memory: {peak:.2f} GiB")


if __name__ == "__main__":
    slides() if sys.argv[1:] == ["slides"] else against_floor()
