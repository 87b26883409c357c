"""Features from the other cell-graph papers: the hop plot, link lengths and the mixing of labels."""

from dataclasses import replace

import numpy as np

from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.features.network import network
from cellgraph.features.paths import paths
from cellgraph.features.per_cell import moment_features
from cellgraph.features.spectrum import TOLERANCE, adjacency_leaders
from cellgraph.features.summaries import mean, slope
from cellgraph.features.surroundings import MOMENTS, cell_types, moments, surroundings

BORDER, GROWS = Size.BORDER, Size.GROWS

# fmt: off
FEATURES = (
    Feature("average_component_size", "Mean number of cells in a component",
            "cells", GROWS, None, "window_components"),
    Feature("hop_plot_exponent", "Power at which the pairs within reach grow with the hops", "", GROWS),
    Feature("effective_hop_diameter", "Hops within which 90% of the connected pairs lie",
            "hops", GROWS, None, "window_diameter", "eccentricity_90"),
    *(
        replace(feature, replaced_by=f"interior_{feature.name}", per_cell=feature.name)
        for feature in moment_features("edge_length", "the lengths of all links")
    ),
    Feature("eigen_exponent", "Power at which the 20 largest adjacency eigenvalues fall with rank", "", GROWS),
    Feature("label_entropy", "Diversity of the cell types", "nats", BORDER, None, "window_label_entropy"),
    Feature("link_impurity", "Share of the links that join two types",
            "", BORDER, None, "interior_hybrid_share", "hybrid_edges"),
    Feature("neighbourhood_impurity", "Mean number of neighbours of another type, in cells that have any",
            "cells", BORDER, None, "interior_hybrid_edges", "hybrid_edges"),
)
# fmt: on


def _measure(subject: Subject) -> dict[str, float]:
    graph, found, (leaders, exact) = (
        subject.once(network),
        subject.once(paths),
        subject.once(adjacency_leaders),
    )
    if found.sampled:
        subject.estimated |= {"hop_plot_exponent", "effective_hop_diameter"}
    if not exact:
        subject.estimated.add("eigen_exponent")
    count, within, leaders = len(graph), found.pairs.cumsum()[1:], leaders[leaders > TOLERANCE]
    hops = 1 + (10 * (within - count)).searchsorted(9 * (within[-1] - count)) if len(within) else np.nan
    once = graph.owners < graph.neighbours
    source, target = graph.owners[once], graph.neighbours[once]
    lengths = np.sqrt(sum(((axis[source] - axis[target]) ** 2 for axis in graph.points.T), np.float64(0)))

    types = subject.sample.once(cell_types)
    codes = np.zeros(count, np.int8) if types is None else types.codes[graph.rows]
    shares = np.bincount(codes) / count
    shares, hybrid = shares[shares > 0], subject.once(surroundings)["hybrid_edges"]
    return {
        "average_component_size": count / len(graph.sizes),
        "hop_plot_exponent": slope(np.log(np.arange(1, len(within) + 1)), np.log(within)),
        "effective_hop_diameter": hops,
        **{
            f"edge_length_{name}": value
            for name, value in zip(
                MOMENTS, moments(lengths if graph.points.size else np.zeros(0)), strict=True
            )
        },
        "eigen_exponent": slope(np.log(np.arange(1, len(leaders) + 1)), np.log(leaders)),
        "label_entropy": shares @ np.log(1 / shares),
        "link_impurity": mean(codes[source] != codes[target]),
        "neighbourhood_impurity": mean(hybrid[hybrid > 0]),
    }


FAMILY = Family(
    "further", "The hop plot, link lengths and label mixing of the other papers", FEATURES, _measure
)
