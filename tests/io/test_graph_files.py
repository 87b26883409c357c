import anndata
import networkx
import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph import InputError

TYPES = ["<script>&", "=1+1", "../x", "007"]


@pytest.fixture
def graph():
    """A 3-4-5 triangle without its longest side, and a cell by itself."""
    table = pd.DataFrame({"CD3/CD8": [0.5, np.nan, 2, 3]})
    points = [[0, 0], [3, 0], [0, 4], [50, 50]]
    cells = cg.Cells(points, cell_type=TYPES, unit="um", table=table, sample="=a")
    return cg.from_scipy([[0, 1, 1, 0], [0] * 4, [0] * 4, [0] * 4], cells)


def test_an_edge_list_has_each_edge_once_by_input_row(graph, tmp_path):
    cg.write_graph(graph, tmp_path / "g.csv")
    assert (tmp_path / "g.csv").read_text() == "source,target,length\n0,1,3\n0,2,4\n"
    cg.write_graph([graph, graph], tmp_path / "g.csv", rows=[[6, 4, 2, 0], [1, 3, 5, 7]])
    assert pd.read_csv(tmp_path / "g.csv").to_numpy().tolist() == [[1, 3, 3], [1, 5, 4], [2, 6, 4], [4, 6, 3]]


def test_networkx_reads_our_graphml_back_equal(graph, tmp_path):
    cg.write_graph(graph, tmp_path / "g.graphml")
    read = networkx.read_graphml(tmp_path / "g.graphml", node_type=int)
    assert list(read.edges(data="length")) == [(0, 1, 3), (0, 2, 4)]
    assert read.nodes[1] == {"sample": "=a", "x": 3, "y": 0, "unit": "um", "cell_type": "=1+1"}
    assert dict(read.nodes) == dict(cg.to_networkx(graph).nodes)
    again = cg.read_graph(tmp_path / "g.graphml")
    pd.testing.assert_frame_equal(again.cells.to_frame(), graph.cells.to_frame(), check_like=True)
    assert (again.cells.unit, again.cells.sample, again.rule) == ("um", "=a", graph.rule)


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".xlsx", ".npz", ".graphml"])
def test_weights_survive(tmp_path, ending):
    matrix = [[0, 0.5, 0], [0.5, 0, 2], [0, 2, 0]]
    cg.write_graph(cg.from_scipy(matrix), tmp_path / f"g{ending}")
    assert cg.read_graph(tmp_path / f"g{ending}").adjacency.toarray().tolist() == matrix


def test_anndata_has_the_graph_under_squidpys_keys(graph, tmp_path):
    cg.write_graph(graph, tmp_path / "g.h5ad", values=pd.DataFrame({"degree": graph.degrees}))
    read = anndata.read_h5ad(tmp_path / "g.h5ad")
    assert read.obsp["spatial_connectivities"].toarray()[0].tolist() == [0, 1, 1, 0]
    assert read.obsp["spatial_distances"].toarray()[:, 0].tolist() == [0, 3, 4, 0]
    assert read.obs["cell_type"].dtype == "category" and read.obs["degree"].tolist() == [2, 1, 1, 0]
    cells = cg.read_cells(tmp_path / "g.h5ad")
    assert (cells.points == graph.cells.points).all()
    assert (list(cells.cell_type), cells.unit, cells.sample) == (TYPES, "um", "=a")


def test_geojson_is_in_the_images_pixels(graph, tmp_path):
    with pytest.raises(InputError, match="--pixel-size"):
        cg.write_graph(graph, tmp_path / "g.geojson")
    cg.write_graph(graph, tmp_path / "g.geojson", pixel_size=0.5)
    cells = cg.read_cells(tmp_path / "g.geojson")
    assert cells.points == pytest.approx(graph.cells.points * 2, abs=1e-3)
    assert (list(cells.cell_type), cells.table["degree"].tolist()) == (TYPES, [2, 1, 1, 0])


def test_directions_loops_and_repeats_are_dropped_from_networkx():
    graph = cg.from_networkx(networkx.MultiDiGraph([("b", "a"), ("a", "b"), ("a", "a"), ("c", "a")]))
    assert graph.edges.tolist() == [[0, 1], [1, 2]]


def test_an_absurd_node_number_is_refused(tmp_path):
    (tmp_path / "g.csv").write_text("source,target\n0,99999999999\n")
    with pytest.raises(InputError, match="row numbers from 0 to"):
        cg.read_graph(tmp_path / "g.csv")
