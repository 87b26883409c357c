"""A cell graph and the rule that made it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cellgraph.core.cells import Cells


@dataclass(frozen=True)
class Rule:
    """The name and parameters of an edge rule."""

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @property
    def radius(self) -> float | None:
        return self.parameters.get("radius")

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{key}={value}' for key, value in self.parameters.items())})"


@dataclass(frozen=True, eq=False, repr=False)
class CellGraph:
    """A simple undirected graph whose node i is row i of `cells`.

    `adjacency` is symmetric, with sorted indices, no diagonal and a stored entry for each direction
    of each edge. Its values are the weights where `weighted` is true, and ones otherwise.
    A graph without coordinates has no `cells`; `node_types` may then give its nodes' labels.
    """

    adjacency: sparse.csr_array
    rule: Rule
    cells: Cells | None = None
    weighted: bool = False
    node_types: NDArray | None = None

    @classmethod
    def from_edges(
        cls, cells: Cells, edges: NDArray, rule: Rule, weights: NDArray | None = None
    ) -> CellGraph:
        """The graph of `edges`, an (m, 2) array of rows that holds each edge once."""
        return cls(symmetric_adjacency(len(cells), edges, weights), rule, cells, weights is not None)

    def __len__(self) -> int:
        return self.adjacency.shape[0]

    def __repr__(self) -> str:
        return f"CellGraph({len(self):,} cells, {self.edge_count:,} edges, {self.rule})"

    @property
    def edge_count(self) -> int:
        return self.adjacency.nnz // 2

    @property
    def degrees(self) -> NDArray:
        return np.diff(self.adjacency.indptr)

    @property
    def edges(self) -> NDArray:
        """Each edge once, as sorted (m, 2) rows with source < target."""
        source, target = self._entries()
        return np.column_stack([source, target])[source < target]

    @property
    def weights(self) -> NDArray | None:
        """The weight of each of `edges`, where the graph has weights."""
        return self.adjacency.data[np.less(*self._entries())] if self.weighted else None

    @property
    def lengths(self) -> NDArray:
        """The length of each of `edges`; NaN without coordinates."""
        if self.cells is None:
            return np.full(self.edge_count, np.nan)
        source, target = self.edges.T
        return np.linalg.norm(self.cells.points[source] - self.cells.points[target], axis=1)

    def take(self, rows: NDArray) -> CellGraph:
        """The graph among the cells at these row numbers, in that order."""
        adjacency = self.adjacency[rows][:, rows]
        adjacency.sort_indices()
        cells = None if self.cells is None else self.cells.take(rows)
        node_types = None if self.node_types is None else self.node_types[rows]
        return CellGraph(adjacency, self.rule, cells, self.weighted, node_types)

    def _entries(self) -> tuple[NDArray, NDArray]:
        targets = self.adjacency.indices
        return np.repeat(np.arange(len(self), dtype=targets.dtype), self.degrees), targets


def symmetric_adjacency(size: int, edges: NDArray, weights: NDArray | None = None) -> sparse.csr_array:
    """The adjacency matrix of `edges`, an (m, 2) array that holds each edge once."""
    source, target = np.asarray(edges, dtype=np.int32).reshape(-1, 2).T
    values = np.ones(len(source), np.float32) if weights is None else np.asarray(weights, np.float64)
    both_ways = (np.concatenate([source, target]), np.concatenate([target, source]))
    return sparse.csr_array((np.tile(values, 2), both_ways), shape=(size, size))
