"""Checks that every edge rule shares."""

import math
from numbers import Real

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError

MAX_MEAN_DEGREE = 1_000
MAX_EDGES = 100_000_000


def require_cells(cells: Cells) -> None:
    if not isinstance(cells, Cells):
        raise InputError(f"An edge rule takes Cells, such as cg.Cells(points), not {type(cells).__name__}.")


def positive(value: float, name: str) -> float:
    """The value as a float, if it is a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def refuse_dense(cells: Cells, edges: float, cause: str, fix: str) -> None:
    """Stop before building a graph whose expected `edges` would exhaust the machine."""
    degree = 2 * edges / max(len(cells), 1)
    if degree > MAX_MEAN_DEGREE or edges > MAX_EDGES:
        raise InputError(
            f"{cause} would link the {len(cells):,} cells by about {edges:,.0f} edges, {degree:,.0f} to a cell. "
            f"The limits are {MAX_EDGES:,} edges and {MAX_MEAN_DEGREE:,} to a cell. {fix}"
        )
