"""Every rule through `graph`, `features` and `run`."""

import json

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph import io
from cellgraph.cli import main

TABLE_RULES = {
    "radius --radius 15 --metric manhattan": lambda cells: cg.radius_graph(cells, 15, metric=1),
    "waxman --link-beta 0.05 --seed 3": lambda cells: cg.waxman_graph(cells, beta=0.05, seed=3),
    "power-law --link-scale 8 --radius 10": lambda cells: cg.power_law_graph(cells, scale=8, radius=10),
    "knn --k 4 --mutual": lambda cells: cg.knn_graph(cells, 4, mutual=True),
    "delaunay": cg.delaunay_graph,
    "mst": cg.mst_graph,
    "gabriel": cg.gabriel_graph,
    "similar --alike area --radius 20": lambda cells: cg.similar_graph(cells, "area", radius=20),
}


@pytest.fixture(params=[2, 3])
def cells(request, tmp_path):
    rng = np.random.default_rng(0)
    points = (rng.random((120, request.param)) * (100 if request.param == 2 else 50)).round(2)
    cells = cg.Cells(points).assign(area=rng.integers(20, 60, 120), CD3=np.arange(120) % 2, CD8=points[:, 0])
    cells.to_frame().to_csv(tmp_path / "cells.csv", index=False)
    return cells


def call(command, source, output, options):
    assert main([command, str(source), "-o", str(output), *options.split()]) == 0


def edge_counts(folder, options):
    call("features", folder / "cells.csv", folder / "f.csv", f"--families global --jobs 1 {options}")
    return pd.read_csv(folder / "f.csv")


@pytest.mark.parametrize("rule", TABLE_RULES)
def test_the_commands_link_as_the_functions_do(cells, rule, tmp_path):
    expected = TABLE_RULES[rule](cells).edges
    call("graph", tmp_path / "cells.csv", tmp_path / "edges.csv", f"--rule {rule}")
    assert pd.read_csv(tmp_path / "edges.csv")[["source", "target"]].to_numpy().tolist() == expected.tolist()
    assert edge_counts(tmp_path, f"--rule {rule}").edges.tolist() == [len(expected)]


def test_compound_rules_give_a_row_per_graph(cells, tmp_path):
    table = edge_counts(tmp_path, "--rule markers --markers CD3,CD8=25").set_index("graph")
    assert table.nodes.to_dict() == {"CD3": 60, "CD8": np.sum(cells.points[:, 0] > 25)}
    table = edge_counts(tmp_path, "--rule hierarchical --radius 7").set_index("graph")
    levels = cg.hierarchical_graphs(cg.radius_graph(cells, 7))
    assert table.edges.to_dict() == {name: graph.edge_count for name, graph in levels.items()}


@pytest.mark.parametrize(
    ("rule", "edges"),
    [
        ("contact --contact-gap 4", {"": 2 * 6 * 5}),
        ("stain --edge-stain 1 --radius 11", {"": 3 * 5 + 6 * 3}),
        ("ecm --matrix-classes 2 --radius 11", {"matrix_1": 27, "matrix_2": 27}),
    ],
)
def test_run_links_by_the_image(rule, edges, tmp_path):
    """Six by six square nuclei. The matrix is stained on the left, up to midway between two columns."""
    labels = np.kron(np.arange(1, 37).reshape(6, 6), np.pad(np.ones((6, 6), int), 2)).astype(np.uint16)
    pixels = np.stack([200 * (labels > 0), 150 * (np.indices(labels.shape)[1] < 30)]).astype(np.uint8)
    io.write_image(tmp_path / "a.ome.tif", cg.Image.from_array(pixels, axes="CYX", pixel_size=1))
    io.write_image(tmp_path / "labels.ome.tif", cg.Image.from_array(labels, pixel_size=1))
    (tmp_path / "sheet.csv").write_text("file,nuclei\na.ome.tif,labels.ome.tif\n")
    threshold = " --edge-threshold 50" * ("stain" in rule)
    options = f"--families global --channels nuclei=0 --jobs 1 --rule {rule}{threshold}"
    call("run", tmp_path / "sheet.csv", tmp_path / "out", options)
    table = pd.read_csv(tmp_path / "out" / "features.csv")
    assert dict(zip(table.get("graph", [""]), table.edges, strict=True)) == edges
    assert not json.loads((tmp_path / "out" / "result.json").read_text("utf-8"))["failures"]
