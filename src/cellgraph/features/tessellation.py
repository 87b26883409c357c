"""The classical graph baselines: Voronoi, Delaunay, spanning-tree and nearest-neighbour statistics."""

import math

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.geometry.nearest import PointTree
from cellgraph.geometry.neighbours import NeighbourGrid
from cellgraph.geometry.triangulation import triangulate
from cellgraph.geometry.voronoi import tessellate

_NEIGHBOURS = (3, 5, 7)
_RADII = (0.5, 1, 1.5, 2, 2.5)
_MEASURES = {
    "voronoi_area": ("area (volume in 3D) of a cell's Voronoi region", "area"),
    "voronoi_perimeter": ("perimeter (surface in 3D) of a cell's Voronoi region", "length"),
    "voronoi_diameter": ("greatest width of a cell's Voronoi region", "length"),
    "delaunay_side": ("length of a Delaunay triangle's sides", "length"),
    "delaunay_area": ("area (volume in 3D) of a Delaunay triangle", "area"),
    "tree_edge": ("length of the minimum spanning tree's edges", "length"),
    **{f"neighbour_{k}_distance": (f"distance that reaches {k} other cells", "length") for k in _NEIGHBOURS},
    **{
        f"within_{times:g}_radii": (f"number of cells within {times:g} link radii", "cells")
        for times in _RADII
    },
}


def tessellation_values(points: NDArray, radius: float) -> dict[str, NDArray]:
    """The values that each statistic summarises, for points sorted by their coordinates."""
    found = triangulate(points)
    shapes = tessellate(found)
    values = {
        "voronoi_area": shapes.region_areas,
        "voronoi_perimeter": shapes.region_perimeters,
        "voronoi_diameter": shapes.region_diameters,
        "delaunay_side": shapes.simplex_sides,
        "delaunay_area": shapes.simplex_areas,
        "tree_edge": np.append(
            found.lengths[found.spanning_tree()], np.zeros(len(points) - len(found.sites))
        ),
    }
    distances = PointTree(points).neighbours(max(_NEIGHBOURS))[0]
    values |= {f"neighbour_{k}_distance": distances[:, k - 1] for k in _NEIGHBOURS if k < len(points)}
    if radius > 0:
        values |= {
            f"within_{times:g}_radii": NeighbourGrid(points, times * radius).counts() for times in _RADII
        }
    return values


def _compute(subject: Subject) -> dict[str, float]:
    features = {}
    for name, values in tessellation_values(subject.points, subject.radius).items():
        if len(values):
            mean, std, most = float(values.mean()), float(values.std()), float(values.max())
            features[f"{name}_mean"], features[f"{name}_std"] = mean, std
            features[f"{name}_min_max_ratio"] = float(values.min()) / most if most else math.nan
            features[f"{name}_disorder"] = std / (mean + std) if most else math.nan
    return features


FAMILY = Family(
    "tessellation",
    "Voronoi, Delaunay and spanning-tree statistics: the graph features that came before cell graphs.",
    tuple(
        feature
        for name, (meaning, unit) in _MEASURES.items()
        for feature in (
            Feature(f"{name}_mean", f"Mean {meaning}.", unit),
            Feature(f"{name}_std", f"Standard deviation of the {meaning}.", unit),
            Feature(f"{name}_min_max_ratio", f"Least over greatest {meaning}.", size=Size.GROWS),
            Feature(f"{name}_disorder", f"Disorder, std / (mean + std), of the {meaning}."),
        )
    ),
    _compute,
    needs=("coordinates",),
    role="baseline",
)
