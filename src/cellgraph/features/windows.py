"""Path and component features within windows of a fixed size, averaged over the tissue."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cellgraph.features.border import interior
from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.features.network import Network, disjoint_union, network
from cellgraph.features.paths import exact_paths
from cellgraph.features.summaries import weighted_means
from cellgraph.features.surroundings import cell_types
from cellgraph.geometry import SLACK

RADII = 3
# On average, a cell lies in about this many windows.
COVER = 4
FEWEST_WINDOWS = 24
MOST_WINDOWS = 1024

FEATURES = (
    Feature("window_cells", "Cells in a window", "cells", per_cell="degree"),
    Feature("window_components", "Connected pieces per cell in a window"),
    Feature("window_giant_component_ratio", "Share of a window's cells that are in its largest component"),
    Feature("window_path_length", "Mean hops between connected cells in a window", "hops"),
    Feature("window_eccentricity", "Mean hops to the farthest reachable cell in a window", "hops"),
    Feature("window_diameter", "Hops along the longest shortest path in a window", "hops"),
    Feature("window_bottleneck", "Share of a window's shortest paths that pass through its busiest cell"),
    Feature(
        "window_degree_spread", "Standard deviation of the degree in a window", "cells", per_cell="degree"
    ),
    Feature(
        "window_label_entropy", "Diversity of the cell types in a window", "nats", per_cell="hybrid_edges"
    ),
)
NAMES = [feature.name for feature in FEATURES]


def _inside(sample: Subject) -> NDArray:
    return interior(sample, RADII)


def _upright(points: NDArray) -> NDArray:
    """The points along their own principal axes, so that how the specimen lies does not choose the windows."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.eigh(centred.T @ centred)[1]
    return turned * np.where((turned * turned * turned).sum(axis=0) < 0, -1, 1)


def _windows(subject: Subject) -> list[list[int]]:
    """The network's cells in discs around cells that are spread evenly over the interior."""
    graph, reach = subject.once(network), RADII * subject.radius * SLACK
    tree = KDTree(_upright(graph.points), leafsize=1)
    centres = tree.indices[subject.sample.once(_inside)[graph.rows[tree.indices]]]
    typical = 1 + RADII**subject.cells.ndim * len(graph.neighbours) / len(graph)
    count = min(len(centres), int(np.clip(COVER * len(graph) / typical, FEWEST_WINDOWS, MOST_WINDOWS)))
    chosen = centres[((np.arange(count) + 0.5) * len(centres) / max(count, 1)).astype(np.intp)]
    return list(tree.query_ball_point(tree.data[chosen], reach, return_sorted=True))


def _by_window(union: Network, place: NDArray, bounds: NDArray, codes: NDArray) -> NDArray:
    """A row for each feature and a column for each window. Cell i of `union` has the place `place[i]`."""
    found, size = exact_paths(union), np.repeat(union.sizes, union.sizes)
    values = np.empty((7, len(place)))
    eccentricity, _, closeness, betweenness = found.values
    values[:, place] = [
        size,
        eccentricity,
        betweenness,
        1 / size,
        np.nan_to_num(closeness),
        size > 1,
        union.degrees,
    ]
    cells = np.diff(bounds)
    giant, diameter, busiest = np.maximum.reduceat(values[:3], bounds[:-1], axis=1)
    size, eccentricity, _, pieces, closeness, linked, degree = (
        np.add.reduceat(values, bounds[:-1], axis=1) / cells
    )
    spread = np.add.reduceat((values[6] - np.repeat(degree, cells)) ** 2, bounds[:-1]) / cells
    kinds = int(codes.max()) + 1
    window = np.repeat(np.arange(len(cells)), cells)
    shares = (
        np.bincount(window * kinds + codes, minlength=len(cells) * kinds).reshape(-1, kinds) / cells[:, None]
    )
    return np.array(
        [
            cells,
            pieces,
            giant / cells,
            closeness / np.where(linked > 0, linked, np.nan),
            eccentricity,
            diameter,
            busiest / np.where(size > 1, cells * (size - 1) / 2, np.nan),
            np.sqrt(spread),
            (shares * np.log(1 / np.where(shares > 0, shares, 1))).sum(axis=1),
        ]
    )


def _measure(subject: Subject) -> dict[str, float]:
    windows = _windows(subject) if subject.radius > 0 else []
    if not windows:
        return dict.fromkeys(NAMES, np.nan)
    graph, types = subject.once(network), subject.sample.once(cell_types)
    members, bounds = np.concatenate(windows), np.cumsum([0, *map(len, windows)])
    union, place = disjoint_union(*graph.lists, graph.points, members, bounds)
    codes = np.zeros(len(members), np.int8) if types is None else types.codes[graph.rows[members]]
    means = weighted_means(np.ones((1, len(windows))), _by_window(union, place, bounds, codes))
    return dict(zip(NAMES, means[:, 0].tolist(), strict=True))


FAMILY = Family(
    "windows",
    "Paths and components in discs of three link radii, averaged over the tissue",
    FEATURES,
    _measure,
    needs=("coordinates",),
)
