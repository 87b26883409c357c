"""Decide and weigh edges by a stain between the two nuclei."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.graph import CellGraph, Rule
from cellgraph.core.image import Image
from cellgraph.graphs.custom import ordered_edges
from cellgraph.graphs.limits import cells_of
from cellgraph.graphs.pixels import pixels_at, require_image, unit_colours
from cellgraph.graphs.thresholds import positive_threshold

_DYES = ("hematoxylin", "eosin", "dab")
_SAMPLES_AT_ONCE = 2**21
_EDGES_SURVEYED = 2_000


def stain_graph(
    graph: CellGraph, image: Image | None, stain: str | int, threshold: float | str | None = None
) -> CellGraph:
    """Weigh each edge by the mean of a channel along it, and keep the edges above `threshold`.

    `stain` is a channel's name or index; for a colour image also "hematoxylin", "eosin" or "dab".
    The threshold is found from the edges by default; "none" keeps them all.
    """
    cells, edges = cells_of(graph), ordered_edges(graph)
    weights = _stain_along(graph, edges, image, stain)
    if threshold is None:
        threshold = positive_threshold(some_stain_levels(graph, image, stain))
    keep = weights > (-np.inf if threshold == "none" else float(threshold))
    parameters = {"on": graph.rule.name, **graph.rule.parameters, "stain": stain, "threshold": threshold}
    return CellGraph.from_edges(cells, edges[keep], Rule("stain", parameters), weights[keep])


def some_stain_levels(graph: CellGraph, image: Image | None, stain: str | int) -> NDArray:
    """The stain along edges spread over a sample, from which a threshold is found."""
    edges = ordered_edges(graph)
    return _stain_along(graph, edges[:: max(1, len(edges) // _EDGES_SURVEYED)], image, stain)


def _stain_along(graph: CellGraph, edges: NDArray, image: Image | None, stain: str | int) -> NDArray:
    """The mean over evenly spaced places on each edge, at most a pixel apart."""
    cells = cells_of(graph)
    image = require_image(image, cells.ndim, "stain")
    starts = cells.points[edges[:, 0]]
    spans = cells.points[edges[:, 1]] - starts
    steps = np.maximum(np.ceil(np.linalg.norm(spans / image.spacing[::-1], axis=1)), 1).astype(np.intp)
    means = np.empty(len(edges))
    part_of = np.cumsum(steps) // _SAMPLES_AT_ONCE
    for rows in np.split(np.arange(len(edges)), np.flatnonzero(np.diff(part_of)) + 1):
        edge = np.repeat(rows, steps[rows])
        along = np.arange(len(edge)) - np.repeat(np.cumsum(steps[rows]) - steps[rows], steps[rows])
        values = _read(image, starts[edge] + spans[edge] * ((along + 0.5) / steps[edge])[:, None], stain)
        seen, place = ~np.isnan(values), np.repeat(np.arange(len(rows)), steps[rows])
        totals, counts = np.bincount(place, np.where(seen, values, 0)), np.bincount(place, seen)
        means[rows] = totals / np.where(counts > 0, counts, np.nan)
    return means


def _read(image: Image, points: NDArray, stain: str | int) -> NDArray:
    dye = str(stain).casefold().replace("haem", "hem")
    if not (image.rgb and dye in _DYES):
        return pixels_at(image, points, [image.channel_index(stain)])[:, 0]
    from skimage.color import rgb2hed

    return rgb2hed(unit_colours(pixels_at(image, points), image))[:, _DYES.index(dye)]
