"""What must not change the features: row order, threads, position, rotation and unit."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import cellgraph as cg
from cellgraph.features import describe, parallel
from tests.features.tissues import lattice, scattered

FAMILIES = "global,spectral,local,further,interior,windows"


def remeasured(graph, points, rows=slice(None), scale=1, **options):
    types = None if graph.cells.cell_type is None else graph.cells.cell_type[rows]
    moved = cg.radius_graph(cg.Cells(points[rows] * scale, cell_type=types), graph.rule.radius * scale)
    return cg.measure(moved, families=FAMILIES, **options)


@pytest.mark.parametrize("options", [{}, {"estimate_above": 1000}, {"representatives": "k-means"}], ids=str)
@pytest.mark.parametrize("graph", [scattered(1300, 1.6), lattice(36, 36, kept=0.9)], ids=["random", "ties"])
def test_row_order_leaves_every_bit(graph, options):
    rows, points = np.random.default_rng(0).permutation(len(graph)), graph.cells.points
    pd.testing.assert_series_equal(
        remeasured(graph, points, rows, **options), remeasured(graph, points, **options), check_exact=True
    )


@pytest.mark.parametrize(
    ("count", "options"), [(800, {}), (2500, {}), (2500, {"estimate_above": 1000})], ids=str
)
def test_the_number_of_threads_leaves_every_bit(count, options, monkeypatch):
    graph, results = scattered(count, 1.6), []
    monkeypatch.setattr(parallel, "WORTH_THREADS", 0)
    for threads in (1, 5):
        monkeypatch.setattr(parallel.numba, "get_num_threads", lambda threads=threads: threads)
        results.append(cg.measure(graph, families=FAMILIES, **options))
    pd.testing.assert_series_equal(*results, check_exact=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("count", "radius", "ndim"), [(1200, 1.5, 2), (300, 1.0, 2), (1500, 1.0, 3)])
def test_position_rotation_and_unit(count, radius, ndim, seed):
    graph, random = scattered(count, radius, ndim, seed), np.random.default_rng(seed)
    turn = Rotation.from_euler("z", random.uniform(0, 360), degrees=True).as_matrix()[:ndim, :ndim]
    scale = 10 ** random.uniform(-3, 3)
    before = remeasured(graph, graph.cells.points)
    after = remeasured(graph, graph.cells.points @ turn + random.uniform(-1e4, 1e4, ndim), scale=scale)
    after[[describe(name).unit == "length" for name in after.index]] /= scale
    estimated = [*before.attrs["estimated"], *after.attrs["estimated"]]
    pd.testing.assert_series_equal(after.drop(estimated), before.drop(estimated), rtol=1e-6, atol=1e-6)
