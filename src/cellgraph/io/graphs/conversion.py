"""Cell graphs to and from networkx, scipy and AnnData."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError, require_extra
from cellgraph.core.graph import CellGraph, Rule, symmetric_adjacency
from cellgraph.core.units import MICRONS
from cellgraph.io.graphs.listing import Graphs, Listing, Values

if TYPE_CHECKING:
    import networkx

IMPORTED = "imported"


def to_networkx(graph: Graphs, *, values: Values = None) -> networkx.Graph:
    """Nodes are row numbers, with x, y and the per-cell columns; edges have `length` and any `weight`."""
    return networkx_of(Listing.of(graph, values))


def networkx_of(listing: Listing) -> networkx.Graph:
    import networkx

    nodes, edges = listing.nodes(), listing.edges()
    result = networkx.Graph(**listing.description())
    result.add_nodes_from(zip(nodes.index.tolist(), _attributes(nodes), strict=True))
    source, target = edges.pop("source").tolist(), edges.pop("target").tolist()
    result.add_edges_from(zip(source, target, _attributes(edges), strict=True))
    return result


def _attributes(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row's values as Python's own types, less the missing ones."""
    records: list[dict[str, Any]] = [{} for _ in range(len(frame))]
    for name, column in frame.items():
        present = column.notna().to_numpy()
        values = column[present] if column.dtype.kind in "biuf" else column[present].astype(str)
        for row, value in zip(np.flatnonzero(present).tolist(), values.tolist(), strict=True):
            records[row][str(name)] = value
    return records


def from_networkx(graph: networkx.Graph) -> CellGraph:
    """A cell graph with the nodes in their order. Directions, loops and repeated edges are dropped.

    The attributes x, y[, z] or `pos` give coordinates, `cell_type` types, and `weight` weights.
    """
    places = {node: row for row, node in enumerate(graph)}
    table = pd.DataFrame([values for _, values in graph.nodes(data=True)], index=range(len(places)))
    weights = {
        tuple(sorted((places[source], places[target]))): weight
        for source, target, weight in graph.edges(data="weight")
        if source != target
    }
    weighted = any(weight is not None for weight in weights.values())
    strengths = np.array([1 if weight is None else weight for weight in weights.values()], float)
    adjacency = symmetric_adjacency(len(places), np.array(list(weights)), strengths if weighted else None)
    ours = "format_version" in graph.graph and "rule" in graph.graph
    rule = Rule(graph.graph["rule"], json.loads(graph.graph["parameters"])) if ours else Rule(IMPORTED)
    cells = _cells(table)
    types = table["cell_type"].to_numpy() if cells is None and "cell_type" in table else None
    return CellGraph(adjacency, rule, cells, weighted, types)


def _cells(table: pd.DataFrame) -> Cells | None:
    axes = [axis for axis in "xyz" if axis in table]
    if axes[:2] != ["x", "y"] and "pos" not in table:
        return None
    names = table["sample"].dropna().unique() if "sample" in table else []
    if len(names) > 1:
        raise InputError(f"The graph holds {len(names)} samples. Convert the subgraph of each by itself.")
    return Cells(
        table[axes] if axes[:2] == ["x", "y"] else table["pos"].tolist(),
        unit=MICRONS if "unit" in table and (table["unit"] == MICRONS).all() else None,
        table=table.drop(columns=[*axes, "pos", "sample", "unit"], errors="ignore"),
        sample=str(names[0]) if len(names) else "",
    )


def from_scipy(matrix: Any, cells: Cells | None = None) -> CellGraph:
    """A cell graph from a square matrix. An entry in either direction is an edge; the diagonal is not.

    >>> from_scipy([[0, 1, 0], [0, 0, 1], [0, 0, 1]]).edges.tolist()
    [[0, 1], [1, 2]]
    """
    square = sparse.csr_array(matrix, dtype=np.float64)
    size = square.shape[0] if cells is None else len(cells)
    if square.shape != (size, size):
        raise InputError(f"The matrix must have the shape {(size, size)}, not {square.shape}.")
    if not (np.isfinite(square.data) & (square.data >= 0)).all():
        raise InputError("The matrix has negative, missing or infinite entries.")
    upper = sparse.triu(square.maximum(square.T), k=1, format="coo")
    upper.eliminate_zeros()
    weighted = bool((upper.data != 1).any())
    adjacency = symmetric_adjacency(size, np.column_stack(upper.coords), upper.data if weighted else None)
    return CellGraph(adjacency, Rule(IMPORTED), cells, weighted)


def to_anndata(graph: Graphs, *, values: Values = None) -> Any:
    """AnnData with the cells in `obs` and `obsm["spatial"]`, and the graph where squidpy looks for it."""
    return anndata_of(Listing.of(graph, values))


def anndata_of(listing: Listing) -> Any:
    anndata = require_extra("anndata", extra="anndata", purpose="Making AnnData")
    nodes, edges = listing.nodes(), listing.edges()
    axes = [axis for axis in "xyz" if axis in nodes]
    # HDF5 takes a slash for a folder.
    obs = nodes.drop(columns=axes).rename(columns=lambda name: name.replace("/", "_"))
    for name, column in obs.items():
        if column.dtype.kind not in "biuf":
            obs[name] = pd.Categorical(column.astype(object).map(str, na_action="ignore").to_numpy(object))
    obs.index = pd.Index(nodes.index.map(str), dtype=object)
    keys = {"connectivities_key": "spatial_connectivities", "distances_key": "spatial_distances"}
    return anndata.AnnData(
        obs=obs,
        obsm={"spatial": nodes[axes].to_numpy(float)} if axes else None,
        obsp={
            keys["connectivities_key"]: sparse.csr_matrix(adjacency_of(nodes.index, edges, "weight")),
            keys["distances_key"]: sparse.csr_matrix(adjacency_of(nodes.index, edges, "length")),
        },
        uns={"spatial_neighbors": keys | {"params": {"coord_type": "generic", **listing.description()}}},
    )


def adjacency_of(numbers: pd.Index, edges: pd.DataFrame, value: str) -> sparse.csr_array:
    """The matrix of one column of `edges`, or of ones, with a row for each of the sorted node `numbers`."""
    ends = np.searchsorted(numbers, edges[["source", "target"]].to_numpy())
    return symmetric_adjacency(len(numbers), ends, edges.get(value))
