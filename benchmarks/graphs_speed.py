"""Edge rules, pair enrichment and tessellation statistics beside squidpy and HistomicsTK, on the spleen.

pip install squidpy "scanpy<1.13" && pip install --no-deps histomicstk
python -m benchmarks.graphs_speed [CELLS ...]
"""

import importlib.util
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cellgraph as cg
from benchmarks.common import best_seconds, data_folder, print_ratio
from cellgraph.features.mixing import type_mixing

RADIUS = 15
LARGEST_FOR_SLOW_PEERS = 200_000


def spleen(count):
    """The cells nearest to one corner of three by three mirrored copies of the section."""
    table = pd.read_parquet(data_folder() / "spleen" / "cells.parquet")
    points = (table[["x", "y"]] - table[["x", "y"]].min()).to_numpy()
    side, places = np.ptp(points, axis=0) + 5, np.indices((3, 3)).reshape(2, -1).T
    copies = np.concatenate([np.where(at % 2, side - 5 - points, points) + at * side for at in places])
    rows = np.sort(np.argsort(copies.max(axis=1), kind="stable")[:count])
    return copies[rows], np.tile(table.cell_type.astype(str), len(places))[rows]


def beside_squidpy(points, types):
    import anndata
    import squidpy as sq

    sq_data = anndata.AnnData(obs=pd.DataFrame({"type": pd.Categorical(types)}).rename(index=str))
    sq_data.obsm["spatial"] = points
    size, repeats = f"{len(points):,} cells", 3 if len(points) <= LARGEST_FOR_SLOW_PEERS else 1
    ours = best_seconds(lambda: cg.knn_graph(cg.Cells(points), 6))
    peer = best_seconds(lambda: sq.gr.spatial_neighbors_knn(sq_data, n_neighs=6), repeats)
    print_ratio(f"6 nearest neighbours, {size}", ours, peer, "squidpy")
    ours = best_seconds(lambda: cg.radius_graph(cg.Cells(points), RADIUS))
    peer = best_seconds(lambda: sq.gr.spatial_neighbors_radius(sq_data, radius=RADIUS), repeats)
    print_ratio(f"Radius graph, {size}", ours, peer, "squidpy")
    if len(points) > LARGEST_FOR_SLOW_PEERS:
        return
    graph, results = cg.radius_graph(cg.Cells(points, cell_type=types), RADIUS), []
    options = {"n_perms": 1000, "seed": 0, "copy": True, "show_progress_bar": False}
    sq.gr.nhood_enrichment(sq_data, "type", **options | {"n_perms": 2})  # It compiles at its first call.
    peer = best_seconds(lambda: results.append(sq.gr.nhood_enrichment(sq_data, "type", **options)), 1)
    print_ratio(f"Pair enrichment, {size}", best_seconds(lambda: type_mixing(graph)), peer, "squidpy")
    exact, permuted = type_mixing(graph).z_score, results[0][0][np.triu_indices(len(set(types)))]
    gap = np.abs(exact - permuted) / np.maximum(np.abs(exact), 1)
    print(f"  z-scores against 1,000 permutations: median gap {gap.median():.1%}, largest {gap.max():.1%}")


def beside_histomicstk(points, package):
    # The module needs only scipy, whereas importing its package needs GDAL.
    module = Path(package.origin).parent / "features" / "compute_global_cell_graph_features.py"
    method = runpy.run_path(str(module))["compute_global_cell_graph_features"]
    ours = best_seconds(lambda: cg.measure(cg.radius_graph(cg.Cells(points), 20), families="tessellation"))
    # It refuses four points on one circle, which whole-pixel coordinates have.
    jittered = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    peer = best_seconds(lambda: method(jittered), 1)
    print_ratio(f"Voronoi, Delaunay and tree statistics, {len(points):,} cells", ours, peer, "HistomicsTK")


if __name__ == "__main__":
    squidpy, histomicstk = map(importlib.util.find_spec, ("squidpy", "histomicstk"))
    if not (squidpy and histomicstk):
        print("Skipped what needs a missing peer. The top of this file says how to install them.")
    for count in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        points, types = spleen(count)
        if squidpy:
            beside_squidpy(points, types)
        if histomicstk and count <= LARGEST_FOR_SLOW_PEERS:
            beside_histomicstk(points, histomicstk)
