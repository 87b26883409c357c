"""The dynamic cell graph: a gland grown step by step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cellgraph import graphs
from cellgraph.core import Cells
from cellgraph.geometry.clefts import Cleft, ring_clefts
from cellgraph.geometry.rings import EDGE_MARGIN, ring_area
from cellgraph.growth.clefting import MIN_DEPTH, Clefting, Track
from cellgraph.growth.crowding import cell_sizes, settled
from cellgraph.growth.division import Births, divide
from cellgraph.growth.gland import Gland
from cellgraph.growth.level_set import HALF_GAP, LevelSet
from cellgraph.growth.parameters import Parameters
from cellgraph.growth.springs import relaxed

SURFACE_TENSION = 1.0
"""In a step, the boundary moves inwards by this times its curvature, both in cell diameters."""

_FLOWS, _POLISH = 10, 0.04
_TIP = 2.0
_CELLS_CARRYING_BOUNDARY = 6


@dataclass(frozen=True, eq=False)
class State:
    """A gland after a step. Lengths are in cell spacings from its first centre; daughters are the last rows."""

    points: NDArray[np.float64]
    ring: NDArray[np.float64]
    clefts: list[Cleft]
    tracks: list[Track]
    births: Births


def states(start: Gland, parameters: Parameters, replicate: int = 0) -> Iterator[State]:
    """The start, and then the gland after each step."""
    parameters.check_size(len(start.cells))
    settings, spacing, centre = parameters.settings, parameters.spacing, start.cells.points.mean(axis=0)
    for_cells, for_clefts = np.random.default_rng([settings.seed, replicate]).spawn(2)
    clefting = Clefting(
        for_clefts, parameters.deepening / spacing, parameters.cleft_steps, parameters.bud_size
    )
    points, ring = (start.cells.points - centre) / spacing, (start.outline - centre) / spacing
    sizes, boundary = cell_sizes(points), LevelSet.of(ring)
    area_per_size = ring_area(ring) / len(points)
    births = Births(np.empty(0, np.intp), np.empty((0, 2)), np.empty(0, bool))
    for step in range(parameters.steps + 1):
        clefts = ring_clefts(ring, MIN_DEPTH)
        tracks = clefting.recognise(ring, clefts)
        yield State(points, ring, clefts, tracks, births)
        if step == parameters.steps:
            return
        births = divide(
            for_cells,
            points,
            ring,
            boundary,
            rate=parameters.mitosis,
            lengths=(parameters.diameter / spacing, parameters.radius / spacing),
            candidates=settings.candidates,
        )
        moves, ring = _swelling(points, ring, births, parameters, centre)
        points = np.vstack([points + moves, births.places + moves[births.parents]])
        sizes = np.concatenate([sizes, sizes[births.parents]])
        ring = _moved(ring, points, births, area_per_size * float(sizes @ sizes), clefting, clefts, tracks)
        boundary = LevelSet.of(ring)
        points = settled(points, sizes, boundary, ring)


def _swelling(
    points: NDArray, ring: NDArray, births: Births, parameters: Parameters, centre: NDArray
) -> tuple[NDArray, NDArray]:
    """How the cells move to make room for the internal daughters, and the ring that they carry along."""
    strain = np.sqrt(1 + np.count_nonzero(~births.peripheral) / len(points)) - 1
    if parameters.collagen is None:
        middle = points.mean(axis=0)
        return strain * (points - middle), ring + strain * (ring - middle)
    graph = graphs.radius_graph(Cells(points * parameters.spacing + centre), parameters.radius)
    moves = relaxed(points, parameters.collagen.springs(graph), strain)
    return moves, ring + moves[KDTree(points).query(ring, _CELLS_CARRYING_BOUNDARY)[1]].mean(axis=1)


def _moved(
    ring: NDArray,
    points: NDArray,
    births: Births,
    area: float,
    clefting: Clefting,
    clefts: list[Cleft],
    tracks: list[Track],
) -> NDArray[np.float64]:
    """The boundary after it has taken in the daughters, been smoothed, and been cut by the clefts."""
    boundary, gaps, stalks = LevelSet.with_axes(ring)
    mouths, tips = clefting.advance(ring, boundary, clefts, tracks)
    if clefts:
        gaps = gaps[KDTree(ring[[cleft.centre for cleft in clefts]]).query(gaps)[0] > _TIP]
    daughters = points[len(points) - len(births.parents) :][births.peripheral]
    annexed = boundary.capsules(points[births.parents[births.peripheral]], daughters, EDGE_MARGIN)
    cuts = boundary.capsules(np.vstack([gaps, mouths]), np.vstack([gaps, tips]), HALF_GAP)
    kept, boundary = boundary.capsules(stalks, stalks, HALF_GAP), boundary.joined(annexed)
    # One long diffusion would reach across the clefts, and leave the buds' shoulders sharp.
    for _ in range(_FLOWS):
        boundary = boundary.without(cuts).joined(kept).flowed(SURFACE_TENSION / _FLOWS)
    return boundary.inflated(area, cuts, kept).flowed(_POLISH).ring()
