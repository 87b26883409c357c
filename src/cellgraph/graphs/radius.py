"""Link cells that lie within a distance, and choose that distance for a study."""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.core.units import MICRONS, round_to_step, unit_label
from cellgraph.geometry.nearest import PointTree
from cellgraph.geometry.neighbours import SLACK, NeighbourGrid
from cellgraph.graphs.limits import positive, refuse_dense, require_cells

DEFAULT_RADIUS = 20.0
LOWEST_MEAN_DEGREE = 2
DERIVED_DEGREE = 6
NUCLEAR_RADII = 5

_METRICS = {"manhattan": 1.0, "euclidean": 2.0, "chebyshev": math.inf}
_PROBES = 2_000


def radius_graph(
    cells: Cells, radius: float | str | None = None, *, metric: str | float = "euclidean"
) -> CellGraph:
    """Link every two cells at most `radius` apart.

    `radius` is a length in the cells' unit, "nuclei" for five mean nuclear radii, or None to choose it.
    `metric` is "euclidean", "manhattan", "chebyshev" or the order p ≥ 1 of an Lp metric.

    >>> radius_graph(Cells([[0, 0], [3, 4], [9, 9]]), radius=5).edges.tolist()
    [[0, 1]]
    """
    require_cells(cells)
    p = _METRICS.get(metric) if isinstance(metric, str) else metric
    if not isinstance(p, Real) or not float(p) >= 1:
        raise InputError(f"The metric must be {', '.join(_METRICS)} or a number from 1 up, not {metric!r}.")
    radius = resolve_radius([cells], radius)
    grid = NeighbourGrid(cells.points, radius, float(p))
    cause = f"A radius of {radius:g} {unit_label(cells.unit)}"
    refuse_dense(
        cells, grid.mean_degree() * len(cells) / 2, cause, "Give a smaller radius, or check the unit."
    )
    parameters = {"radius": radius} | ({} if p == 2 else {"metric": metric})
    return CellGraph(grid.adjacency(), Rule("radius", parameters), cells)


def resolve_radius(samples: Iterable[Cells], radius: float | str | None) -> float:
    """The length that a radius option stands for in these samples."""
    if radius is None:
        return choose_radius(samples)
    if isinstance(radius, str) and radius == "nuclei":
        return nuclear_radius(samples)
    return positive(radius, "The radius")


def choose_radius(samples: Iterable[Cells]) -> float:
    """20 µm where the unit is known and that gives a mean degree of 2; else a radius from the data.

    The derived radius is the median distance to the sixth nearest cell, rounded to a step of about 10%.
    """
    seen = [(cells.unit, len(cells), _mean_degree(cells)) for cells in samples if len(cells)]
    if len({unit for unit, _, _ in seen}) > 1:
        raise InputError("Some samples have a scale and others none. Give the others a --pixel-size.")
    if seen and sum(count * (degree - LOWEST_MEAN_DEGREE) for _, count, degree in seen) >= 0:
        return DEFAULT_RADIUS
    return spacing_multiple(samples, neighbour=DERIVED_DEGREE)


def spacing_multiple(samples: Iterable[Cells], *, neighbour: int, times: float = 1.0) -> float:
    """A rounded multiple of the median distance from a cell to its n-th nearest, over all samples."""
    distances = [np.empty(0)]
    for cells in samples:
        points = cells.points[cells.order]
        # Coinciding cells say nothing about the spacing.
        points = points[np.diff(points, axis=0, prepend=np.nan).any(axis=1)]
        if len(points) > 1:
            distances.append(
                PointTree(points).query(_probes(points), min(neighbour + 1, len(points)))[0][:, -1]
            )
    pooled = np.concatenate(distances)
    return round_to_step(times * float(np.median(pooled))) if len(pooled) else DEFAULT_RADIUS


def nuclear_radius(samples: Iterable[Cells]) -> float:
    """Five mean nuclear radii, from each cell's `diameter`, `area` or `volume`."""
    total, sized, count = 0.0, 0, 0
    for cells in samples:
        diameters = nuclear_diameters(cells)
        diameters = diameters[np.isfinite(diameters) & (diameters > 0)]
        total, sized, count = total + math.fsum(diameters), sized + len(diameters), count + len(cells)
    if not count:
        return DEFAULT_RADIUS
    if not sized:
        raise InputError(
            "--radius nuclei needs the nuclei's sizes, in a diameter, area or volume column. "
            "These cells have none, so give the radius as a number."
        )
    return round_to_step(NUCLEAR_RADII * total / sized / 2)


def nuclear_diameters(cells: Cells) -> NDArray[np.float64]:
    """Each nucleus's equivalent diameter, or NaN where the table has no size."""
    sizes = cells.table.select_dtypes("number")
    for column, factor, power in (("diameter", 1, 1), ("area", 4 / math.pi, 2), ("volume", 6 / math.pi, 3)):
        if column in sizes:
            return (factor * sizes[column].to_numpy(float, na_value=np.nan).clip(0)) ** (1 / power)
    return np.full(len(cells), np.nan)


def _mean_degree(cells: Cells) -> float:
    """The mean degree at 20 µm, or 0 with no scale. Counting stops far above the degree that decides."""
    if cells.unit != MICRONS:
        return 0.0
    probes = _probes(cells.points[cells.order])
    found = PointTree(cells.points).query(probes, 64, limit=DEFAULT_RADIUS * SLACK)[1]
    return float((found >= 0).sum(axis=1).mean()) - 1


def _probes(points: NDArray) -> NDArray:
    return points[:: max(1, len(points) // _PROBES)]
