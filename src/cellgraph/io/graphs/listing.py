"""One or several samples' graphs as a table of nodes and a table of edges."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph
from cellgraph.io.cells.reading import cells_frame

FORMAT_VERSION = 1

type Graphs = CellGraph | Sequence[CellGraph]
type Values = pd.DataFrame | Sequence[pd.DataFrame] | None


@dataclass(frozen=True)
class Listing:
    """`rows` number each graph's nodes, and `values` are further per-cell columns."""

    graphs: Sequence[CellGraph]
    rows: Sequence[NDArray]
    values: Sequence[pd.DataFrame]

    @classmethod
    def of(cls, graphs: Graphs, values: Values = None, rows: Sequence[NDArray] | None = None) -> Listing:
        graphs = [graphs] if isinstance(graphs, CellGraph) else list(graphs)
        if not graphs:
            raise InputError("There is no graph to write.")
        sizes = [len(graph) for graph in graphs]
        if rows is None:
            rows = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        if values is None:
            values = [pd.DataFrame(index=range(size)) for size in sizes]
        values = [values] if isinstance(values, pd.DataFrame) else values
        if not sizes == list(map(len, rows)) == list(map(len, values)):
            raise InputError("`values` and `rows` need one entry for each cell of each graph.")
        return cls(graphs, [np.asarray(part) for part in rows], values)

    def nodes(self) -> pd.DataFrame:
        """A row per cell, indexed and sorted by node number."""
        samples = [graph.cells for graph in self.graphs if graph.cells is not None]
        if len(samples) == len(self.graphs):
            frame = cells_frame(samples)
        else:
            frame = pd.concat(
                [
                    pd.DataFrame({"cell_type": graph.node_types}, index=range(len(graph)))
                    for graph in self.graphs
                ]
            )
        frame = frame.reset_index(drop=True)
        for name, column in pd.concat(self.values, ignore_index=True).items():
            frame[str(name)] = column
        frame.index = np.concatenate(self.rows)
        blank = [
            name
            for name in ("sample", "unit", "cell_type")
            if name in frame and not frame[name].dropna().astype(bool).any()
        ]
        return frame.drop(columns=blank).sort_index()

    def edges(self) -> pd.DataFrame:
        """Each edge once, with source < target, sorted."""
        ends = np.concatenate([rows[graph.edges] for graph, rows in zip(self.graphs, self.rows, strict=True)])
        source, target = np.minimum(*ends.T), np.maximum(*ends.T)
        columns = {
            "source": source,
            "target": target,
            "length": np.concatenate([graph.lengths for graph in self.graphs]),
        }
        if any(graph.weighted for graph in self.graphs):
            columns["weight"] = np.concatenate(
                [
                    np.ones(graph.edge_count) if graph.weights is None else graph.weights
                    for graph in self.graphs
                ]
            )
        order = np.argsort(source.astype(np.int64) * (int(target.max(initial=0)) + 1) + target, kind="stable")
        return pd.DataFrame({name: values[order] for name, values in columns.items()}, copy=False)

    def description(self) -> dict[str, Any]:
        rule = self.graphs[0].rule
        parameters = json.dumps(
            dict(rule.parameters), default=lambda value: getattr(value, "tolist", value.__str__)()
        )
        return {"format_version": FORMAT_VERSION, "rule": rule.name, "parameters": parameters}
