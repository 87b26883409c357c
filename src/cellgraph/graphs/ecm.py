"""One graph for each colour of the extracellular matrix around the cells."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.core.image import Image
from cellgraph.core.tissue import Tissue
from cellgraph.geometry.clusters import cluster_centres, nearest_centre
from cellgraph.geometry.nearest import PointTree
from cellgraph.graphs.limits import cells_of
from cellgraph.graphs.pixels import pixels_at, require_image, unit_colours
from cellgraph.graphs.radius import nuclear_diameters
from cellgraph.graphs.survey import survey

_RINGS = (1.4, 1.8)
"""Where the matrix is read, in radii of the nucleus."""
_DIRECTIONS = 16
_CELLS_SURVEYED = 1_000
_CELLS_AT_ONCE = 50_000


def ecm_graphs(
    graph: CellGraph,
    image: Image | None,
    classes: int = 3,
    *,
    colours: ArrayLike | None = None,
    seed: int = 0,
) -> dict[str, CellGraph]:
    """Split a graph by the colour class of the matrix around each cell: "matrix_1", the darkest, and so on.

    Classes are found by k-means, in Lab for a colour image and on log intensities otherwise, unless
    `colours` gives their centres. Each graph holds one class's cells, with their `input_row`.
    """
    cells = cells_of(graph)
    centres = (
        matrix_classes([Tissue(cells, image)], classes, seed) if colours is None else np.atleast_2d(colours)
    )
    around = np.empty((len(cells), len(require_image(image, cells.ndim, "ecm").channels)))
    if centres.size and centres.shape[1] != around.shape[1]:
        raise InputError(
            f"The matrix colours have {centres.shape[1]} channels; the image has {around.shape[1]}."
        )
    around[cells.order] = matrix_colours(cells, image, cells.order)
    colour = nearest_centre(around, centres)
    graphs = {}
    for index in range(len(centres) if centres.size else 0):
        rows = np.flatnonzero(colour == index)
        part, rule = graph.take(rows), Rule("ecm", {"on": graph.rule.name, **graph.rule.parameters})
        some = cells_of(part).assign(input_row=rows)
        graphs[f"matrix_{index + 1}"] = CellGraph(part.adjacency, rule, some, graph.weighted)
    return graphs


def matrix_classes(tissues: Iterable[Tissue], classes: int, seed: int = 0) -> NDArray:
    """The centres of the colour classes that all samples share, darkest first."""

    def some_colours(tissue: Tissue) -> tuple[NDArray, bool]:
        rows = tissue.cells.order[:: max(1, len(tissue.cells) // _CELLS_SURVEYED)]
        return matrix_colours(tissue.cells, tissue.image, rows), bool(tissue.image and tissue.image.rgb)

    surveyed = survey(tissues, some_colours)
    kinds = [(colours.shape[1], rgb) for colours, rgb in surveyed]
    usual = max(kinds, key=kinds.count)
    pooled = [colours for (colours, _), kind in zip(surveyed, kinds, strict=True) if kind == usual]
    centres = cluster_centres(np.concatenate(pooled), classes, seed).round(3)
    return centres[np.argsort(centres[:, 0] if usual[1] else centres.sum(axis=1), kind="stable")]


def matrix_colours(cells: Cells, image: Image | None, rows: NDArray) -> NDArray:
    """The median colour on two rings around each of these nuclei, leaving out other nuclei.

    In 3D the rings lie in the nucleus's own plane. An unknown radius is a third of the spacing.
    """
    image = require_image(image, cells.ndim, "ecm")
    tree, radii = PointTree(cells.points), nuclear_diameters(cells) / 2
    if np.isnan(radii).any():
        spacing = np.median(tree.neighbours(2)[0][:, -1]) if len(cells) > 2 else 10 * image.spacing[-1]
        radii = np.nan_to_num(radii, nan=spacing / 3)
    turns = np.outer(_RINGS, np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)).ravel()
    ring = np.column_stack([turns.real, turns.imag, np.zeros(len(turns))])[:, : cells.ndim]
    last = (np.array(image.shape) - 1)[::-1] * image.spacing[::-1]
    medians = np.empty((len(rows), len(image.channels)))
    for first in range(0, len(rows), _CELLS_AT_ONCE):
        some = rows[first : first + _CELLS_AT_ONCE]
        places = cells.points[some, None] + radii[some, None, None] * ring
        places = places.reshape(-1, cells.ndim).clip(0, last)
        distance, owner = tree.query(places)
        hidden = (distance <= radii[owner]).reshape(len(some), -1)
        hidden &= ~hidden.all(axis=1, keepdims=True)  # A cell that others hem in keeps its whole ring.
        values = np.nan_to_num(pixels_at(image, places)).reshape(len(some), len(ring), -1)
        medians[first : first + len(some)] = np.nanmedian(np.where(hidden[..., None], np.nan, values), axis=1)
    if image.rgb:
        from skimage.color import rgb2lab

        return rgb2lab(unit_colours(medians, image))
    return np.log1p(medians.clip(0))
