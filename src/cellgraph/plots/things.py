"""A quick look at any of the core types."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from cellgraph import features
from cellgraph.core import CellGraph, Cells, Image, InputError, Tissue, nearest_name
from cellgraph.plots.colours import MUTED, SEQUENTIAL
from cellgraph.plots.heat_maps import colour_bar
from cellgraph.plots.layers import MOST_CATEGORIES, Layer, colour_layer, plain_layer
from cellgraph.plots.marks import group_legend, scale_bar
from cellgraph.plots.overlays import OUTLINE_COLOURS, blank_backdrop, outlines
from cellgraph.plots.pictures import backdrop
from cellgraph.plots.style import new_figure

SIDE_INCHES = 6.0
PICTURE_SIDE = 1600
MOST_VECTOR_MARKS = 5000
MOST_EDGES = 2_000_000


def plot(
    thing: Cells | CellGraph | Tissue | Image,
    *,
    colour_by: str | ArrayLike | None = None,
    graph: CellGraph | None = None,
) -> Figure:
    """Draw cells, a graph, a tissue or an image, with a scale bar. Anything 3D is seen along z.

    `colour_by` is a column of the cells, a per-cell feature of the graph, or a value for each cell; by default,
    the cell type. `graph` adds its edges and cells to a tissue or an image.
    The figure shows in a notebook, and `figure.savefig("name.pdf")` keeps its text editable.
    """
    if not isinstance(thing, Cells | CellGraph | Tissue | Image):
        raise InputError(
            f"plot draws Cells, a CellGraph, a Tissue or an Image, not a {type(thing).__name__}."
        )
    graph = thing if isinstance(thing, CellGraph) else graph
    if graph is not None and graph.cells is None:
        raise InputError(
            "This graph has no coordinates to draw. Try networkx.draw(cellgraph.to_networkx(graph))."
        )
    tissue = _as_tissue(thing)
    cells = tissue.cells if graph is None or graph.cells is None else graph.cells
    layer = _layer(cells, graph, colour_by)
    ground = backdrop(tissue.image, PICTURE_SIDE) if tissue.image else blank_backdrop(cells.points[:, :2])
    left, right, bottom, top = ground.extent
    size = SIDE_INCHES * np.array([right - left, bottom - top]) / max(right - left, bottom - top)
    figure = new_figure(max(size[0], 2) + 1.4 * (layer is not None), max(size[1], 2.5))
    axes = figure.subplots()
    if tissue.image:
        # Fluorescence is dimmed under marks, which would otherwise be lost in it.
        dimmed = len(cells) and not ground.light
        axes.imshow(ground.rgb // 2 if dimmed else ground.rgb, extent=ground.extent)
    if (lines := outlines(tissue, PICTURE_SIDE)) is not None:
        axes.imshow(OUTLINE_COLOURS[lines], extent=ground.extent, alpha=0.6)
    spacing = 72 * np.sqrt(size.prod() / max(len(cells), 1))
    if graph is not None:
        _draw_edges(axes, cells, graph, MUTED if ground.light else "white", spacing)
    axes.scatter(
        cells.points[:, 0],
        cells.points[:, 1],
        c=(layer or plain_layer(1)).cell_colours() / 255,
        s=np.clip(spacing * (0.25 if tissue.image else 0.4), 0.6, 6) ** 2,
        linewidths=0,
        zorder=3,
        rasterized=len(cells) > MOST_VECTOR_MARKS,
    )
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_title(cells.sample)
    axes.set_axis_off()
    scale_bar(axes, cells.unit)
    if layer is not None:
        _draw_key(figure, axes, layer)
    return figure


def _as_tissue(thing: Cells | CellGraph | Tissue | Image) -> Tissue:
    if isinstance(thing, Image):
        return Tissue(Cells([], unit=thing.unit, sample=thing.name), thing)
    if isinstance(thing, CellGraph):
        return Tissue(thing.cells or Cells([]))
    return thing if isinstance(thing, Tissue) else Tissue(thing)


def _layer(cells: Cells, graph: CellGraph | None, colour_by: str | ArrayLike | None) -> Layer | None:
    if colour_by is None:
        return colour_layer(cells.table["cell_type"]) if cells.types else None
    if isinstance(colour_by, str):
        columns = dict(cells.to_frame().items())
        if colour_by not in columns and graph is not None:
            columns |= dict(features.cell_values(graph).items())
        if colour_by not in columns:
            raise InputError(f"The cells have no value '{colour_by}'. {nearest_name(colour_by, columns)}")
        column = columns[colour_by]
    else:
        column = pd.Series(colour_by, name=getattr(colour_by, "name", None) or "")
    if len(column) != len(cells):
        raise InputError(f"colour_by has {len(column)} values for {len(cells)} cells.")
    if (layer := colour_layer(column)) is None and len(cells):
        raise InputError(f"colour_by needs numbers, or from 1 to {MOST_CATEGORIES} different names.")
    return layer


def _draw_edges(axes: Axes, cells: Cells, graph: CellGraph, colour: str, spacing: float) -> None:
    if graph.edge_count > MOST_EDGES:
        raise InputError(
            f"At most {MOST_EDGES:,} edges are drawn. Plot a part, with graph.take(rows), or graph.cells."
        )
    # One line broken by NaN draws far quicker than a line for each edge; pieces stay within Agg's limits.
    broken = np.full((graph.edge_count, 3, 2), np.nan)
    broken[:, :2] = cells.points[graph.edges, :2]
    for start in range(0, len(broken), 20_000):
        axes.plot(
            *broken[start : start + 20_000].reshape(-1, 2).T,
            color=colour,
            linewidth=np.clip(spacing / 25, 0.1, 0.8),
            alpha=0.7,
            rasterized=len(broken) > MOST_VECTOR_MARKS,
        )


def _draw_key(figure: Figure, axes: Axes, layer: Layer) -> None:
    if layer.categories is None:
        colour_bar(
            axes,
            ScalarMappable(Normalize(layer.low, max(layer.high, layer.low + layer.step)), SEQUENTIAL),
            layer.name,
        )
    else:
        colours = dict(zip(layer.categories, map(to_hex, layer.colours / 255), strict=True))
        group_legend(figure, colours, layer.name.replace("cell_type", "Cell type") or None)
