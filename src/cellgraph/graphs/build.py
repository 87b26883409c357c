"""From settings to graphs, and the label-free values that all samples of a study share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph
from cellgraph.core.tissue import Tissue
from cellgraph.graphs.contact import contact_graph
from cellgraph.graphs.delaunay import default_max_length, delaunay_graph, gabriel_graph, mst_graph
from cellgraph.graphs.ecm import ecm_graphs, matrix_classes
from cellgraph.graphs.hierarchical import find_glands, hierarchical_graphs, touching_distance
from cellgraph.graphs.knn import knn_graph
from cellgraph.graphs.limits import require_cells
from cellgraph.graphs.markers import marker_graphs, marker_thresholds
from cellgraph.graphs.probabilistic import default_scale, power_law_graph, waxman_graph
from cellgraph.graphs.radius import radius_graph, resolve_radius
from cellgraph.graphs.similar import similar_graph
from cellgraph.graphs.stain import some_stain_levels, stain_graph
from cellgraph.graphs.survey import survey
from cellgraph.graphs.thresholds import positive_threshold
from cellgraph.settings.graphs import GraphSettings

_BY_CHANCE = ("waxman", "power-law")
_TRIANGULATED = {"delaunay": delaunay_graph, "gabriel": gabriel_graph, "mst": mst_graph}


def build_graphs(sample: Tissue | Cells, settings: GraphSettings) -> dict[str, CellGraph]:
    """A sample's graphs by name; "" names the only one. Values not yet fixed come from this sample."""
    tissue = _as_tissue(sample)
    settings = settings.model_copy(update=shared_graph_values([tissue], settings))
    if len(settings.radius) > 1:
        each = {radius: settings.model_copy(update={"radius": (radius,)}) for radius in settings.radius}
        return {f"radius_{radius:g}": _link(tissue, one) for radius, one in each.items()}
    if settings.rule == "markers":
        return marker_graphs(tissue.cells, _markers(settings), partial(_link_some, tissue, settings))
    graph = _link(tissue, settings)
    if settings.rule == "hierarchical":
        link = partial(_link, settings=_between_glands(settings))
        return hierarchical_graphs(graph, link, min_cells=settings.gland_cells)
    if settings.rule == "ecm":
        return ecm_graphs(graph, tissue.image, colours=_colours(settings))
    if settings.rule == "stain":
        graph = stain_graph(graph, tissue.image, str(settings.edge_stain), settings.edge_threshold)
    return {"": graph}


def shared_graph_values(samples: Iterable[Tissue | Cells], settings: GraphSettings) -> dict[str, Any]:
    """The options that the data must decide, fixed once for all samples and without their labels.

    `samples` may load each sample on access: it is read a few times over, and no sample is kept.
    """
    cells = _CellsOf(samples)
    values = _lengths(cells, settings)
    settings = settings.model_copy(update=values)
    if settings.rule == "markers":
        thresholds = marker_thresholds(cells, _markers(settings))
        values["markers"] = tuple(f"{name}={threshold!r}" for name, threshold in thresholds.items())
    if settings.rule == "ecm" and not settings.matrix_colours:
        centres = matrix_classes(map(_as_tissue, samples), settings.matrix_classes, settings.seed)
        values["matrix_colours"] = tuple("/".join(f"{value:g}" for value in centre) for centre in centres)
    if settings.rule == "stain" and settings.edge_threshold is None:
        stain, tissues = str(settings.edge_stain), map(_as_tissue, samples)
        levels = survey(tissues, lambda one: some_stain_levels(_link(one, settings), one.image, stain))
        values["edge_threshold"] = positive_threshold(np.concatenate(levels))
    if settings.rule == "hierarchical" and settings.gland_length is None:
        values |= _gland_length(samples, settings)
    return values


@dataclass(frozen=True)
class _CellsOf:
    samples: Iterable[Tissue | Cells]

    def __iter__(self) -> Iterator[Cells]:
        for sample in self.samples:
            require_cells(cells := _as_tissue(sample).cells)
            yield cells


def _lengths(cells: Iterable[Cells], settings: GraphSettings) -> dict[str, Any]:
    rule = settings.simple_rule
    values: dict[str, Any] = {}
    if settings.radius:
        values["radius"] = tuple(dict.fromkeys(resolve_radius(cells, radius) for radius in settings.radius))
    elif rule in ("radius", "similar"):
        in_glands = settings.rule == "hierarchical"
        values["radius"] = (touching_distance(cells) if in_glands else resolve_radius(cells, None),)
    if rule == "delaunay" and settings.max_length is None:
        values["max_length"] = default_max_length(cells)
    if (
        rule in _BY_CHANCE
        and settings.link_scale is None
        and (settings.link_beta is None or rule != "waxman")
    ):
        values["link_scale"] = default_scale(cells)
    return values


def _gland_length(samples: Iterable[Tissue | Cells], settings: GraphSettings) -> dict[str, float]:
    if settings.gland_rule in ("knn", "gabriel", "mst"):
        return {}
    glands = survey(samples, lambda sample: find_glands(_link(sample, settings), settings.gland_cells)[0])
    lengths = list(_lengths(glands, _between_glands(settings)).values())
    return {"gland_length": float(np.ravel(lengths)[0])} if lengths else {}


def _between_glands(settings: GraphSettings) -> GraphSettings:
    rule, length = settings.gland_rule, settings.gland_length
    return settings.model_copy(
        update={
            "rule": rule,
            "radius": (length,) if rule == "radius" and length else (),
            "link_scale": length if rule in _BY_CHANCE else None,
            "max_length": length if rule in _TRIANGULATED else None,
        }
    )


def _link(sample: Tissue | Cells, settings: GraphSettings) -> CellGraph:
    """The graph of the rule between cells."""
    cells, rule = _as_tissue(sample).cells, settings.simple_rule
    radius = settings.radius[0] if settings.radius else None
    if rule in _TRIANGULATED:
        return _TRIANGULATED[rule](cells, settings.max_length)
    if rule in _BY_CHANCE:
        options: dict[str, Any] = {"alpha": settings.link_alpha} if settings.link_alpha else {}
        options |= {"scale": settings.link_scale, "radius": radius, "max_length": settings.max_length}
        if rule == "waxman":
            return waxman_graph(cells, beta=settings.link_beta, seed=settings.seed, **options)
        return power_law_graph(cells, seed=settings.seed, **options)
    if rule == "knn":
        return knn_graph(cells, settings.k, mutual=settings.mutual)
    if rule == "contact":
        return contact_graph(_as_tissue(sample), settings.contact_gap)
    if rule == "similar":
        return similar_graph(cells, settings.alike, radius=radius, tolerance=settings.alike_within)
    return radius_graph(cells, radius, metric=settings.metric)


def _link_some(tissue: Tissue, settings: GraphSettings, some: Cells) -> CellGraph:
    if not settings.needs_labels:
        return _link(some, settings)
    part = _link(tissue, settings).take(some.table["input_row"].to_numpy())
    return CellGraph(part.adjacency, part.rule, some)


def _as_tissue(sample: Tissue | Cells) -> Tissue:
    return Tissue(sample) if isinstance(sample, Cells) else sample


def _markers(settings: GraphSettings) -> dict[str, float | None]:
    markers: dict[str, float | None] = {}
    for name, item in zip(settings.marker_names, settings.markers, strict=True):
        markers[name] = _number(item.rsplit("=", 1)[1], "--markers", item) if "=" in item else None
    return markers


def _colours(settings: GraphSettings) -> list[list[float]]:
    items = settings.matrix_colours
    colours = [[_number(value, "--matrix-colours", item) for value in item.split("/")] for item in items]
    if len(set(map(len, colours))) > 1:
        raise InputError("Each of --matrix-colours must have the same number of values.")
    return colours


def _number(text: str, option: str, item: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option} cannot read '{text}' in '{item}' as a number.") from None
