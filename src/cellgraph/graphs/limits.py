"""Checks that every edge rule shares."""

import math
from numbers import Real

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph

MAX_CELLS = 20_000_000
MAX_MEAN_DEGREE = 1_000
MAX_EDGES = 100_000_000


def require_cells(cells: Cells) -> None:
    if not isinstance(cells, Cells):
        raise InputError(f"An edge rule takes Cells, such as cg.Cells(points), not {type(cells).__name__}.")
    refuse_too_many(len(cells))


def refuse_too_many(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"A sample may have {MAX_CELLS:,} cells, and this has {count:,}. Check that the table's "
            "sample column was recognised, or analyse it by region."
        )


def length_limit(max_length: float | str | None) -> float:
    """The longest edge allowed; None, "none" and infinity all mean no limit."""
    return math.inf if max_length in (None, "none", math.inf) else positive(max_length, "max_length")


def positive(value: object, name: str) -> float:
    """The value as a float, if it is a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def refuse_dense(cells: Cells, edges: float, cause: str, fix: str) -> None:
    """Stop before building a graph whose expected `edges` would exhaust the machine."""
    degree = 2 * edges / max(len(cells), 1)
    if degree > MAX_MEAN_DEGREE or edges > MAX_EDGES:
        raise InputError(
            f"{cause} would link the {len(cells):,} cells by about {edges:,.0f} edges, "
            f"{degree:,.0f} to a cell. The limits are {MAX_EDGES:,} edges and {MAX_MEAN_DEGREE:,} to a cell. "
            f"{fix}"
        )


def cells_of(graph: CellGraph) -> Cells:
    """The cells of a graph that another rule builds on."""
    if not isinstance(graph, CellGraph) or graph.cells is None:
        raise InputError("This rule builds on a graph with coordinates, such as cg.radius_graph(cells).")
    return graph.cells
