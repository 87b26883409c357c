"""Graph files, in the format of their extension."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph
from cellgraph.io.atomic import atomic_path
from cellgraph.io.files import damage_reported, ending, existing, safe_name
from cellgraph.io.graphs.conversion import adjacency_of, anndata_of, from_networkx, from_scipy, networkx_of
from cellgraph.io.graphs.listing import Graphs, Listing, Values
from cellgraph.io.tables.numbers import to_numbers
from cellgraph.io.tables.reading import read_table
from cellgraph.io.tables.writing import WRITERS, write_table
from cellgraph.settings.reading import ReadSettings

GRAPH_ENDINGS = (*WRITERS, ".graphml", ".geojson", ".h5ad", ".npz")
HIGHEST_NODE = 10**8


def write_graph(
    graph: Graphs,
    path: str | Path,
    *,
    values: Values = None,
    rows: Sequence[NDArray] | None = None,
    pixel_size: object = None,
) -> list[Path]:
    """Write a graph, or a list of samples' graphs, and return the files written.

    A table's extension gives an edge list. `values` are further per-cell columns, and `rows` number each
    graph's nodes. GeoJSON is in pixels of `pixel_size` µm, with a file for each sample.
    """
    path, kind = Path(path), ending(path)
    if kind not in GRAPH_ENDINGS:
        raise InputError(f"{path} must end in one of {', '.join(GRAPH_ENDINGS)}.")
    listing = Listing.of(graph, values, rows)
    if kind == ".geojson":
        return _write_geojson(listing, path, ReadSettings.of(pixel_size=pixel_size).pixel_size)
    if kind in WRITERS:
        write_table(listing.edges(), path)
        return [path]
    with atomic_path(path) as partial:
        if kind == ".graphml":
            import networkx

            networkx.write_graphml_xml(networkx_of(listing), partial, named_key_ids=False)
        elif kind == ".h5ad":
            anndata_of(listing).write_h5ad(partial)
        else:
            numbers = pd.RangeIndex(int(np.concatenate(listing.rows).max(initial=-1)) + 1)
            with partial.open("wb") as file:
                sparse.save_npz(file, adjacency_of(numbers, listing.edges(), "weight"))
    return [path]


def _write_geojson(listing: Listing, path: Path, pixel_size: tuple[float, ...] | None) -> list[Path]:
    from cellgraph.io.graphs.qupath import write_detections

    names = [graph.cells.sample if graph.cells is not None else "" for graph in listing.graphs]
    if len({name.casefold() for name in names}) < len(names):
        names = [f"{name}_{number}" for number, name in enumerate(names)]
    paths = [path.with_stem(f"{path.stem}_{safe_name(name)}") for name in names] if names[1:] else [path]
    for graph, values, target in zip(listing.graphs, listing.values, paths, strict=True):
        write_detections(graph, values, target, pixel_size)
    return paths


def read_graph(path: str | Path) -> CellGraph:
    """A graph from GraphML, scipy's .npz, or a table of `source`, `target` and optionally `weight`."""
    path = existing(path)
    with damage_reported(path):
        if ending(path) == ".graphml":
            import networkx

            return from_networkx(networkx.read_graphml(path))
        if ending(path) == ".npz":
            return from_scipy(sparse.load_npz(path))
    table = read_table(path, expected=("source", "target", "weight"))
    if not {"source", "target"} <= set(table.columns):
        raise InputError(f"{path} needs the columns source and target to be an edge list.")
    ends = np.array([to_numbers(table[name], path) for name in ("source", "target")])
    if not ((ends >= 0) & (ends <= HIGHEST_NODE) & (ends == np.floor(ends))).all():
        raise InputError(f"{path}: source and target must be row numbers from 0 to {HIGHEST_NODE:,}.")
    weights = to_numbers(table["weight"], path).to_numpy() if "weight" in table else np.ones(len(table))
    pairs, first = np.unique(ends.astype(np.int64), axis=1, return_index=True)
    size = int(pairs.max(initial=-1)) + 1
    return from_scipy(sparse.coo_array((weights[first], tuple(pairs)), shape=(size, size)))
