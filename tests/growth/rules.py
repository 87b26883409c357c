"""The rules of a step, measured from a simulation's public tables with shapely and scipy alone."""

import numpy as np
import pandas as pd
import shapely
from scipy import stats
from scipy.spatial import KDTree


def step_measures(growth):
    """A row per step after the start. Lengths are in cell diameters."""
    births, diameter, radius = growth.births, growth.parameters.diameter, growth.parameters.radius
    first, rows = degrees(growth[0].cells.points, radius), []
    for step in range(1, len(growth)):
        before, gland, born = growth[step - 1], growth[step], births[births["step"] == step]
        places, outer = born[["x", "y"]].to_numpy(), (born["kind"] == "peripheral").to_numpy()
        parents = before.cells.points[born["parent"]]
        shape, points, now = (
            shapely.polygons(gland.outline),
            gland.cells.points,
            degrees(gland.cells.points, radius),
        )
        distances = np.linalg.norm(places - parents, axis=1)
        rows.append(
            {
                "turn": turns(before.outline, parents[outer], places[outer]).max(initial=0),
                "nearest_daughter": distances.min(initial=radius) / diameter,
                "furthest_daughter_in_radii": distances.max(initial=0) / radius,
                "born_inside": shapely.contains_xy(shapely.polygons(before.outline), places[outer]).sum(),
                "nearest_cells": KDTree(points).query(points, 2)[0][:, 1].min() / diameter,
                "outside": (~shapely.contains_xy(shape, points)).sum(),
                "simple": shape.is_valid,
                "mean_degree_change": abs(now.mean() / first.mean() - 1),
                "degree_distance": stats.wasserstein_distance(now, first) / first.mean(),
            }
        )
    return pd.DataFrame(rows)


def degrees(points, radius):
    return KDTree(points).query_ball_point(points, radius, return_length=True) - 1


def turns(outline, parents, daughters):
    """Degrees between the way to each daughter and the outward normal at the outline's point nearest its parent."""
    nearest = KDTree(outline).query(parents)[1]
    along = (outline[(nearest + 1) % len(outline)] - outline[nearest - 1]) @ [1, 1j]
    normal = along * (-1j if shapely.linearrings(outline).is_ccw else 1j)
    return np.abs(np.angle((daughters - parents) @ [1, 1j] / normal, deg=True))
