"""The same numbers for an observed gland and a simulated one."""

import math

import numpy as np
import shapely

from cellgraph import features, graphs
from cellgraph.geometry.clefts import Cleft, cleft_summary, ring_clefts
from cellgraph.growth.clefting import MIN_DEPTH
from cellgraph.growth.gland import Gland
from cellgraph.growth.parameters import Parameters

STEP_COLUMNS = {
    "cells": "nodes",
    "area": "shape_area",
    **{name: name for name in ("buds", "clefts", "mean_cleft_depth", "max_cleft_depth", "mean_cleft_angle")},
    "perimeter": "shape_perimeter",
    **{name: name for name in ("average_degree", "edge_length_mean")},
}
"""The columns of steps.csv, and their names as features."""


def gland_clefts(gland: Gland, parameters: Parameters) -> list[Cleft]:
    return ring_clefts(gland.outline, MIN_DEPTH * parameters.spacing)


def gland_features(
    gland: Gland, parameters: Parameters, clefts: list[Cleft] | None = None
) -> dict[str, object]:
    """A row of a feature table. The shape is that of the gland's own outline."""
    graph, shape = graphs.radius_graph(gland.cells, parameters.radius), shapely.polygons(gland.outline)
    row: dict[str, object] = {"unit": gland.cells.unit or "", "estimated": ""}
    if families := parameters.settings.families:
        more = features.measure(graph, families=families, seed=parameters.settings.seed)
        row |= {"estimated": " ".join(more.attrs["estimated"]), **more}
    lengths = graph.lengths if graph.edge_count else np.array([np.nan])
    return row | {
        "nodes": len(graph),
        "edges": graph.edge_count,
        "average_degree": graph.degrees.mean(),
        "percent_isolated": 100 * np.mean(graph.degrees == 0),
        "edge_length_mean": lengths.mean(),
        "edge_length_std": lengths.std(),
        "shape_area": shape.area,
        "shape_perimeter": shape.length,
        "shape_circularity": shape.length**2 / (4 * math.pi * shape.area),
        "shape_solidity": shape.area / shape.convex_hull.area,
        **cleft_summary(gland_clefts(gland, parameters) if clefts is None else clefts),
    }
