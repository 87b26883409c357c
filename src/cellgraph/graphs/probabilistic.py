"""Link cells at random, by a chance that falls with their distance."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.core.units import round_to_step
from cellgraph.geometry.neighbours import SLACK
from cellgraph.geometry.random_pairs import Chance, expected_pairs, random_pairs
from cellgraph.graphs.limits import length_limit, positive, refuse_dense, require_cells
from cellgraph.graphs.radius import choose_radius

_ROWS_AT_ONCE = 512


def waxman_graph(
    cells: Cells,
    *,
    alpha: float = 1.0,
    beta: float | None = None,
    scale: float | None = None,
    radius: float | None = None,
    max_length: float | str | None = None,
    seed: int = 0,
) -> CellGraph:
    """Link two cells at distance d with the chance alpha exp(-d / (beta L)), L the largest distance.

    L grows with the specimen, so `scale` can give the product beta L as a length; that is the default.
    Cells within `radius` are always linked, and cells over `max_length` apart never.
    """
    require_cells(cells)
    if positive(alpha, "alpha") > 1:
        raise InputError(f"Waxman's alpha is the chance of a link at distance 0, so at most 1, not {alpha}.")
    if beta is not None and scale is not None:
        raise InputError("Give the Waxman rule's decay as beta or as a scale, not both.")
    if beta is None:
        decay = default_scale([cells]) if scale is None else positive(scale, "The scale")
    else:
        decay = positive(beta, "beta") * (_largest_distance(cells.points[cells.order]) or 1.0)
    parameters = {"alpha": alpha} | ({"scale": decay} if beta is None else {"beta": beta})
    return _draw(
        cells, "waxman", parameters, lambda d: alpha * np.exp(-d / decay), decay, radius, max_length, seed
    )


def power_law_graph(
    cells: Cells,
    *,
    alpha: float = 4.0,
    scale: float | None = None,
    radius: float | None = None,
    max_length: float | str | None = None,
    seed: int = 0,
) -> CellGraph:
    """Link two cells at distance d with the chance min(1, (d / scale) ** -alpha).

    Cells within `radius` are always linked, and cells over `max_length` apart never.
    """
    require_cells(cells)
    alpha = positive(alpha, "alpha")
    knee = default_scale([cells]) if scale is None else positive(scale, "The scale")
    parameters = {"alpha": alpha, "scale": knee}
    return _draw(
        cells,
        "power-law",
        parameters,
        lambda d: np.maximum(d / knee, 1) ** -alpha,
        knee,
        radius,
        max_length,
        seed,
    )


def default_scale(samples: Iterable[Cells]) -> float:
    """The scale at which both rules give about the degree of the default radius rule, in 2D."""
    return round_to_step(choose_radius(samples) / math.sqrt(2))


def _draw(
    cells: Cells,
    name: str,
    parameters: dict[str, Any],
    falling: Chance,
    scale: float,
    radius: float | None,
    max_length: float | str | None,
    seed: int,
) -> CellGraph:
    certain = -1.0 if radius is None else positive(radius, "The radius")
    limit = length_limit(max_length)
    if limit < certain:
        raise InputError(f"The longest edge, {limit:g}, cannot be shorter than the radius, {certain:g}.")

    def chance(distance: NDArray) -> NDArray:
        return np.where(distance <= certain * SLACK, 1.0, falling(distance)) * (distance <= limit * SLACK)

    given = {"radius": radius, "max_length": limit if limit < math.inf else None}
    rule = Rule(name, parameters | {key: value for key, value in given.items() if value} | {"seed": seed})
    points = cells.points[cells.order]
    refuse_dense(cells, expected_pairs(points, chance), f"The rule {rule}", "Let the chance fall faster.")
    first_band = min(max(scale, certain), limit) * SLACK
    pairs = random_pairs(points, chance, first_band, np.random.default_rng(seed))
    return CellGraph.from_edges(cells, cells.order[pairs], rule)


def _largest_distance(points: NDArray) -> float:
    if len(points) > _ROWS_AT_ONCE and np.ptp(points, axis=0).any():
        # Joggling lets Qhull take flat and collinear points.
        points = points[ConvexHull(points - points[0], qhull_options="QJ").vertices]
    parts = range(0, len(points), _ROWS_AT_ONCE)
    return max((float(cdist(points[at : at + _ROWS_AT_ONCE], points).max()) for at in parts), default=0.0)
