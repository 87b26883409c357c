"""The forms of the features that must not follow the amount of tissue."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.features import size_free
from tests.features.tissues import lattice, scattered

FAMILIES = "global,spectral,local,further,interior,windows"


@pytest.mark.parametrize("side", [10, 25])
def test_the_interior_of_a_lattice_has_no_border(side):
    values = cg.measure(lattice(side, side, radius=1.5), families="global,interior")
    assert values["average_degree"] < 7.6
    assert values["interior_degree"] == 8
    assert values["interior_clustering_c"] == pytest.approx(12 / 28)
    assert values["interior_degree_contrast"] == pytest.approx(0)
    assert values["interior_laplacian_energy"] == pytest.approx(1 + 1 / 8)


@pytest.mark.parametrize("side", [8, 40])
def test_windows_of_a_lattice_are_one_disc_of_it(side):
    disc = nx.grid_2d_graph(7, 7).subgraph((x, y) for x, y in np.ndindex(7, 7) if np.hypot(x - 3, y - 3) <= 3)
    expected = {
        "window_cells": 29,
        "window_components": 1 / 29,
        "window_giant_component_ratio": 1,
        "window_path_length": nx.average_shortest_path_length(disc),
        "window_eccentricity": np.mean(list(nx.eccentricity(disc).values())),
        "window_diameter": nx.diameter(disc),
        "window_bottleneck": max(nx.betweenness_centrality(disc, normalized=False).values()) / (29 * 14),
        "window_degree_spread": np.std([degree for _, degree in disc.degree]),
        "window_label_entropy": 0,
    }
    graph = lattice(side + 4, side + 4)
    assert cg.measure(graph, families="windows").to_dict() == pytest.approx(expected)


def test_no_size_free_feature_tells_small_from_large_samples_of_one_process():
    tables = [
        pd.DataFrame([cg.measure(scattered(count, 1.5, seed=seed), families=FAMILIES) for seed in range(16)])
        for count in (220, 880)
    ]

    def effects(small, large):
        return ((small.mean() - large.mean()) / np.sqrt((small.var() + large.var()) / 2)).abs()

    assert effects(*tables)[["average_degree", "diameter"]].min() > 1
    assert effects(*map(size_free, tables)).max() < 1


def test_a_feature_gives_way_only_to_a_form_that_is_there():
    table = pd.DataFrame(
        {"nodes": [4, 0], "edges": [6, 0], "clustering_c": [1, None], "shape_orientation": 3}
    )
    assert list(size_free(table)) == ["edges_per_cell", "clustering_c"]
    np.testing.assert_array_equal(size_free(table)["edges_per_cell"], [1.5, np.nan])
    assert list(size_free(table.assign(interior_degree=3))) == ["clustering_c", "interior_degree"]
