"""Features of the whole acinus: its form in 3D and its cell graph."""

import numpy as np
from numpy.typing import NDArray

from cellgraph import features, graphs
from cellgraph.acini.outlining import eroded, grown
from cellgraph.acini.stack import Stack
from cellgraph.core import Cells, Image
from cellgraph.imaging import components, distance_inside, smooth

BODY_FEATURES = ("volume", "sphericity", "lumen_volume")
GRAPH_FAMILIES = ("global", "spectral", "weights")
GRAPH_PREFIX = "graph_"
NARROWEST_LUMEN = 0.55
"""The radius, in nucleus diameters, of a ball that fits in a lumen but not between its cells."""
CUT_SHARE = 0.4
"""A sphere whose last slice has this share of its largest has lost 4% of its volume."""


def body_features(stack: Stack, number: int, box: tuple[slice, ...]) -> dict[str, float]:
    """Volume, sphericity and lumen volume. A plane has none, nor has an acinus that the stack's end cuts."""
    if len(box) == 2:
        return {}
    body, spacing = stack.labels[box] == number, stack.spacing
    areas = body.sum(axis=(1, 2))
    ends = [areas[0] * (box[0].start == 0), areas[-1] * (box[0].stop == len(stack.labels))]
    if max(ends) > CUT_SHARE * areas.max():
        return {}
    volume = body.sum() * spacing.prod()
    return {
        "volume": volume,
        "sphericity": _sphericity(body, spacing),
        "lumen_volume": _lumen(body, stack.stained[box], spacing / stack.diameter).sum() * spacing.prod(),
    }


def graph_features(cells: Cells, radius: float, lateral: Image | None) -> dict[str, float]:
    """Of the nuclei linked within `radius`. An edge weighs the share of its length that is in `lateral`."""
    graph = graphs.radius_graph(cells, radius)
    if lateral is not None and len(graph.edges):
        graph = graphs.stain_graph(graph, lateral, 0, "none")
    return features.measure(graph, families=GRAPH_FAMILIES).add_prefix(GRAPH_PREFIX).to_dict()


def _sphericity(body: NDArray, spacing: NDArray) -> float:
    """The surface of a sphere of equal volume over the body's own, both taken with the voxels' steps smoothed."""
    from skimage.measure import marching_cubes, mesh_surface_area

    rounded = smooth(np.pad(body, 4), 1.0)
    if rounded.max() <= 0.5:
        return np.nan
    corners, faces, *_ = marching_cubes(rounded, 0.5, spacing=tuple(spacing))
    volume = abs(np.linalg.det(corners[faces]).sum()) / 6
    return float((36 * np.pi * volume**2) ** (1 / 3) / mesh_surface_area(corners, faces))


def _lumen(body: NDArray, stained: NDArray, spacing: NDArray) -> NDArray[np.bool_]:
    """The largest unstained cavity that reaches the inner half of the body."""
    body, stained = np.pad(body, 1), np.pad(stained, 1)
    depth = distance_inside(body, spacing, float((spacing * body.shape).min()))
    cavities = components(eroded(body & ~stained, spacing, NARROWEST_LUMEN))
    sizes = np.bincount(cavities[depth > depth.max() / 2], minlength=2)[1:]
    return grown((cavities == 1 + sizes.argmax()) & sizes.any(), spacing, NARROWEST_LUMEN)
