"""The spectral features: eigenvalues of the adjacency matrix and of the normalised Laplacian."""

import numpy as np

from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.features.network import network
from cellgraph.features.spectrum import adjacency_leaders, laplacian
from cellgraph.settings.features import ALWAYS_EXACT

COUNT, GROWS = Size.COUNT, Size.GROWS
# NumPy keeps the GIL while it solves a smaller matrix.
WORTH_A_CORE = 500

# fmt: off
FEATURES = (
    Feature("adjacency_eigenvalue_1", "Largest adjacency eigenvalue: the degree in the densest spot",
            "", GROWS, 20),
    Feature("adjacency_eigenvalue_2", "Second largest adjacency eigenvalue", "", GROWS, 21),
    Feature("adjacency_trace", "Sum of the adjacency eigenvalues, which is always 0",
            "", COUNT, 22, "interior_degree"),
    Feature("adjacency_energy", "Sum of the squared adjacency eigenvalues: twice the links",
            "", COUNT, 23, "interior_degree", "degree"),
    Feature("laplacian_zeros", "Laplacian eigenvalues equal to 0: the components",
            "", COUNT, 24, "window_components"),
    Feature("laplacian_lower_slope", "Rise from one Laplacian eigenvalue to the next between 0 and 1",
            "", GROWS, 25),
    Feature("laplacian_ones", "Laplacian eigenvalues equal to 1, mostly from cells with the same neighbours",
            "", COUNT, 26, "interior_percent_end_points"),
    Feature("laplacian_upper_slope", "Rise from one Laplacian eigenvalue to the next between 1 and 2",
            "", GROWS, 27),
    Feature("laplacian_twos", "Laplacian eigenvalues equal to 2: linked components with no odd cycle",
            "", COUNT, 28, "window_components"),
    Feature("laplacian_trace", "Sum of the Laplacian eigenvalues: the cells with a neighbour",
            "", COUNT, 29, "interior_percent_isolated"),
    Feature("laplacian_energy", "Sum of the squared Laplacian eigenvalues",
            "", COUNT, 30, "interior_laplacian_energy"),
)
# fmt: on


def _measure(subject: Subject) -> dict[str, float]:
    graph, (leaders, leaders_exact) = subject.once(network), subject.once(adjacency_leaders)
    found = subject.once(laplacian)
    if not leaders_exact:
        subject.estimated |= {"adjacency_eigenvalue_1", "adjacency_eigenvalue_2"}
    if not found.slopes_exact:
        subject.estimated |= {"laplacian_lower_slope", "laplacian_upper_slope"}
    if not found.ones_exact:
        subject.estimated.add("laplacian_ones")
    linked, inverse = np.count_nonzero(graph.degrees), 1 / np.maximum(graph.degrees, 1)
    return {
        "adjacency_eigenvalue_1": leaders[0],
        "adjacency_eigenvalue_2": leaders[1] if len(leaders) > 1 else np.nan,
        "adjacency_trace": 0.0,
        "adjacency_energy": len(graph.neighbours),
        "laplacian_zeros": len(graph.sizes),
        "laplacian_lower_slope": found.slopes[0],
        "laplacian_ones": found.ones,
        "laplacian_upper_slope": found.slopes[1],
        "laplacian_twos": found.twos,
        "laplacian_trace": linked,
        "laplacian_energy": linked + inverse[graph.owners] @ inverse[graph.neighbours],
    }


def _head_start(subject: Subject) -> None:
    """One component's eigenvalues take most of a small sample's time, and cannot be shared among cores."""
    if len(subject) > WORTH_A_CORE and WORTH_A_CORE < subject.once(network).sizes[-1] <= ALWAYS_EXACT:
        subject.begin(laplacian)


FAMILY = Family(
    "spectral",
    "Eigenvalues of the adjacency matrix and normalised Laplacian",
    FEATURES,
    _measure,
    head_start=_head_start,
)
