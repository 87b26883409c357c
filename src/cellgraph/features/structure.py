"""The global features: connectedness, cliquishness and shortest paths of the whole graph."""

from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.features.network import network
from cellgraph.features.paths import paths
from cellgraph.features.summaries import mean
from cellgraph.features.surroundings import surroundings

BORDER, COUNT, GROWS = Size.BORDER, Size.COUNT, Size.GROWS

# fmt: off
FEATURES = (
    Feature("average_degree", "Mean number of neighbours of a cell",
            "cells", BORDER, 1, "interior_degree", "degree"),
    Feature("clustering_c", "Mean share of a cell's pairs of neighbours that are linked",
            "", BORDER, 2, "interior_clustering_c", "clustering_c"),
    Feature("clustering_d", "Mean share of linked pairs among a cell and its neighbours",
            "", BORDER, 3, "interior_clustering_d", "clustering_d"),
    Feature("clustering_e", "Mean share of linked pairs of neighbours, isolated cells left out",
            "", BORDER, 4, "interior_clustering_e", "clustering_e"),
    Feature("average_eccentricity", "Mean hops from a cell to the farthest one that it can reach",
            "hops", GROWS, 5, "window_eccentricity", "eccentricity"),
    Feature("diameter", "Hops along the longest shortest path",
            "hops", GROWS, 6, "window_diameter", "eccentricity"),
    Feature("radius", "Hops from the centre of the largest component to its farthest cell",
            "hops", GROWS, 7, None, "eccentricity"),
    Feature("average_eccentricity_90", "Mean hops from a cell that cover 90% of those it can reach",
            "hops", GROWS, 8, None, "eccentricity_90"),
    Feature("diameter_90", "Most hops that any cell needs to cover 90% of those it can reach",
            "hops", GROWS, 9, None, "eccentricity_90"),
    Feature("radius_90", "Fewest hops from any cell that cover 90% of the largest component",
            "hops", GROWS, 10, None, "eccentricity_90"),
    Feature("average_path_length", "Mean hops from a cell to those that it can reach",
            "hops", GROWS, 11, "window_path_length", "closeness"),
    Feature("giant_component_ratio", "Share of the cells that are in the largest component",
            "", GROWS, 12, "window_giant_component_ratio"),
    Feature("components", "Number of connected pieces, isolated cells included",
            "", COUNT, 13, "window_components"),
    Feature("percent_isolated", "Cells with no neighbour",
            "%", BORDER, 14, "interior_percent_isolated", "degree"),
    Feature("percent_end_points", "Cells with one neighbour",
            "%", BORDER, 15, "interior_percent_end_points", "degree"),
    Feature("central_points", "Cells of the largest component whose eccentricity is the radius",
            "cells", GROWS, 16, None, "eccentricity"),
    Feature("percent_central_points", "Central points among all cells",
            "%", GROWS, 17, None, "eccentricity"),
    Feature("nodes", "Number of cells", "cells", GROWS, 18),
    Feature("edges", "Number of links", "links", COUNT, 19, "interior_degree", "degree"),
)
# fmt: on
SAMPLED = {
    "average_eccentricity",
    "average_eccentricity_90",
    "diameter_90",
    "radius_90",
    "average_path_length",
}
BOUNDED = {"diameter", "radius", "central_points", "percent_central_points"}


def _measure(subject: Subject) -> dict[str, float]:
    graph, found, near = subject.once(network), subject.once(paths), subject.once(surroundings)
    eccentricity, eccentricity_90, closeness, _ = found.values
    count, degree = len(graph), graph.degrees
    giant = slice(graph.starts[graph.components_up_to(graph.sizes[-1] - 1)], None)
    radius = eccentricity[giant].min()
    central = (eccentricity[giant] == radius).sum()
    subject.estimated |= (SAMPLED if found.sampled else set()) | (set() if found.extremes_exact else BOUNDED)
    return {
        "average_degree": len(graph.neighbours) / count,
        **{name: mean(near[name]) for name in ("clustering_c", "clustering_d", "clustering_e")},
        "average_eccentricity": eccentricity.sum() / count,
        "diameter": eccentricity.max(),
        "radius": radius,
        "average_eccentricity_90": eccentricity_90.sum() / count,
        "diameter_90": eccentricity_90.max(),
        "radius_90": eccentricity_90[giant].min(),
        "average_path_length": mean(closeness),
        "giant_component_ratio": graph.sizes[-1] / count,
        "components": len(graph.sizes),
        "percent_isolated": 100 * (degree == 0).sum() / count,
        "percent_end_points": 100 * (degree == 1).sum() / count,
        "central_points": central,
        "percent_central_points": 100 * central / count,
        "nodes": count,
        "edges": len(graph.neighbours) / 2,
    }


FAMILY = Family(
    "global", "Connectedness, cliquishness and shortest paths of the whole graph", FEATURES, _measure
)
