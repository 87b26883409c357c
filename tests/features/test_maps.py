"""Feature maps."""

import networkx as nx
import numpy as np
import pytest

import cellgraph as cg
from tests.features.tissues import scattered


@pytest.mark.parametrize("step", [None, 4, 3])
def test_each_window_has_the_features_of_its_own_cells(step):
    graph = scattered(200, 1.5)
    table = cg.feature_map(graph, window=8, step=step, families="global")
    assert len(table) == {None: 4, 4: 16, 3: 25}[step]
    for _, window in table.iterrows():
        offsets = graph.cells.points - window[["x", "y"]].to_numpy(float) + 4 + 1e-9
        inside = graph.cells.take(((offsets >= 0) & (offsets < 8)).all(axis=1))
        expected = cg.measure(cg.radius_graph(inside, radius=1.5), families="global")
        np.testing.assert_allclose(window[expected.index].astype(float), expected)


def test_a_map_shows_where_the_tissue_is_dense():
    points = np.random.default_rng(0).random((600, 2)) * [30, 10]
    points[:300, 0] = 20 + points[:300, 0] / 3
    table = cg.feature_map(cg.radius_graph(cg.Cells(points), radius=1))
    assert table["nodes"].sum() == 600
    assert table.loc[table["average_degree"].idxmax(), ["row", "col", "window"]].tolist() == [0, 2, 10]


@pytest.mark.parametrize("options", [{"window": 0}, {"window": np.nan}, {"window": 5, "step": 6}])
def test_impossible_windows_are_refused(options):
    with pytest.raises(cg.InputError, match="positive length"):
        cg.feature_map(scattered(20, 1), **options)


def test_a_map_needs_coordinates():
    with pytest.raises(cg.InputError, match="coordinates"):
        cg.feature_map(nx.path_graph(3))
