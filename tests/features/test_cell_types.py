"""Mixing, proximity, neighbourhoods, composition and density."""

import json
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import cellgraph as cg
from cellgraph.features import describe, measure_tissue
from cellgraph.features.neighbourhoods import shared_type_values
from cellgraph.settings.features import FeatureSettings


def scattered(count, side, seed=0, ndim=2, types="ABC"):
    rng = np.random.default_rng(seed)
    return cg.Cells(rng.random((count, ndim)) * side, cell_type=rng.choice(list(types), count))


def escorted(pairs, side, seed=0):
    """Every A has a B beside it; C and D lie anywhere."""
    rng = np.random.default_rng(seed)
    a, c, d = rng.random((3, pairs, 2)) * side
    points = np.vstack([a, a + rng.normal(0, 1, a.shape), c, d])
    return cg.Cells(points, cell_type=np.repeat(list("ABCD"), pairs))


def halves(share, seed):
    """Pure A on the left `share` of the field, and an even mixture of B and C on the right."""
    points = np.random.default_rng(seed).random((1500, 2)) * 400
    mixture = np.where(np.arange(len(points)) % 2, "B", "C")
    return cg.Cells(points, cell_type=np.where(points[:, 0] < 400 * share, "A", mixture))


def measured(cells, families, study=None, radius=20, tissue=None):
    settings = FeatureSettings.of(families=families)
    table = measure_tissue(cg.radius_graph(cells, radius), tissue, settings, study=study).table
    return table.set_index("compartment")


def test_the_null_is_that_of_all_permutations():
    types = np.array(list("AAABBBC"))
    graph = cg.radius_graph(cg.Cells(scattered(7, 10).points, cell_type=types), 6)
    ends = np.array(list(permutations(types)))[:, graph.edges]
    table = cg.type_mixing(graph)
    assert len(table) == 6 and table.edges.sum() == graph.edge_count
    for row in table.itertuples():
        counts = (np.sort(ends) == [row.type_a, row.type_b]).all(axis=2).sum(axis=1)
        assert (row.edges, row.expected) == pytest.approx((counts[0], counts.mean()))
        z_score = (counts[0] - counts.mean()) / counts.std() if counts.std() else np.nan
        assert row.z_score == pytest.approx(z_score, nan_ok=True)


@pytest.mark.parametrize(("ndim", "radius"), [(2, 3), (3, 10)])
def test_random_types_mix_at_one(ndim, radius):
    values = cg.measure(cg.radius_graph(scattered(6000, 150, ndim=ndim), radius), families="mixing")
    assert len(values) == 6 and values.to_numpy() == pytest.approx(1, abs=0.06)


def test_mixing_follows_neither_the_tissues_size_nor_a_types_numbers():
    small, large = escorted(1000, 500), escorted(9000, 1500)
    thinned = large.take((large.cell_type != "B") | (np.arange(len(large)) % 3 == 0))
    small, large, thinned = (
        cg.type_mixing(cg.radius_graph(cells, 8)).set_index(["type_a", "type_b"]).loc["A", "B"]
        for cells in (small, large, thinned)
    )
    assert large.z_score > 2.5 * small.z_score
    assert large.mixing > 1.8
    assert [small.mixing, thinned.mixing] == pytest.approx([large.mixing] * 2, rel=0.08)


def test_a_rare_type_has_no_mixing_and_one_type_has_no_chance():
    cells = scattered(600, 150, types="AB")
    rare = cells.assign(cell_type=np.where(np.arange(600) < 5, "rare", cells.cell_type))
    values = cg.measure(cg.radius_graph(rare, 10), families="mixing")
    assert list(values.index) == ["mixing_A_with_A", "mixing_A_with_B", "mixing_B_with_B"]
    alone = cg.type_mixing(cg.radius_graph(scattered(50, 40, types="A"), 10))
    assert alone.enrichment.item() == pytest.approx(1) and np.isnan(alone.z_score.item())
    with pytest.raises(cg.InputError, match="cell_type"):
        cg.type_mixing(cg.radius_graph(cg.Cells(cells.points), 10))


def test_assortativity_is_networkxs():
    graph = cg.radius_graph(halves(0.4, 0), 20)
    other = nx.Graph(graph.edges.tolist())
    nx.set_node_attributes(other, dict(enumerate(graph.cells.cell_type)), "type")
    expected = nx.attribute_assortativity_coefficient(other, "type")
    assert cg.measure(graph, families="proximity")["assortativity"] == pytest.approx(expected)


@pytest.mark.parametrize("ndim", [2, 3])
def test_distances_to_each_type(ndim):
    cells = scattered(200, 60, ndim=ndim)
    apart = cdist(cells.points, cells.points) + np.diag(np.full(200, np.inf))
    nearest = pd.DataFrame({name: apart[:, cells.cell_type == name].min(axis=1) for name in "ABC"})
    pd.testing.assert_frame_equal(cg.type_distances(cells), nearest)
    found = measured(cells, "proximity").loc["A", "distance_to_B"]
    assert found == pytest.approx(nearest["B"][cells.cell_type == "A"].mean())


def test_neighbourhoods_recover_planted_regions():
    found = cg.find_neighbourhoods([halves(0.3, 0), halves(0.7, 1)], 2)
    assert found.composition.to_numpy() == pytest.approx(np.array([[1, 0, 0], [0, 0.5, 0.5]]), abs=0.04)
    new = halves(0.5, 2)
    assert np.mean(found.assign(new) == np.where(new.points[:, 0] < 200, 1, 2)) > 0.97


def test_saved_centres_measure_a_new_sample_whatever_its_row_order_or_types():
    settings = FeatureSettings.of(neighbourhoods=2)
    study = json.loads(json.dumps(shared_type_values([halves(0.3, 0), halves(0.7, 1)], settings)))
    new = halves(0.2, 2)
    shares = measured(new, "neighbourhoods", study).loc["all"].filter(like="share")
    assert shares.tolist() == pytest.approx([0.2, 0.8], abs=0.03)
    backwards = new.take(np.arange(len(new))[::-1])
    assert measured(backwards, "neighbourhoods", study).loc["all"].filter(like="share").equals(shares)
    only_a = measured(halves(1, 3), "neighbourhoods,composition", study).loc["all"]
    assert only_a[["neighbourhood_1_share", "share_A", "share_B"]].tolist() == [1, 1, 0]


def test_a_markers_cells_keep_the_surroundings_and_area_of_the_whole_tissue():
    cells = halves(0.5, 0)
    cells = cells.assign(
        bright=(np.arange(len(cells)) < 30) & (cells.points[:, 0] > 220) | (cells.points[:, 0] < 5)
    )
    study = shared_type_values([cells], FeatureSettings.of(neighbourhoods=2))
    positive = cg.marker_graphs(cells, "bright")["bright"].cells
    row = measured(positive, "neighbourhoods,density", study, tissue=cg.Tissue(cells)).loc["all"]
    assert row["neighbourhood_1_share"] == pytest.approx(np.mean(positive.points[:, 0] < 200))
    assert row["density"] == pytest.approx(len(positive) / 400**2, rel=0.08)


@pytest.mark.parametrize(("ndim", "side"), [(2, 600), (3, 170)])
def test_density_is_cells_per_size(ndim, side):
    cells = scattered(5000, side, ndim=ndim)
    row = measured(cells, "density,composition").loc["all"]
    assert row["density"] == pytest.approx(5000 / side**ndim, rel=0.1)
    assert row["share_B"] == np.mean(cells.cell_type == "B")
    assert row["density_B"] == pytest.approx(row["density"] * row["share_B"])


def test_density_uses_the_mask_where_there_is_one():
    image, mask = cg.Image.from_array(np.zeros((100, 100)), pixel_size=0.5), np.zeros((50, 50), bool)
    mask[:20] = True
    cells = scattered(30, 20)
    tissue = cg.Tissue(cells, image, masks={"all": mask})
    assert measured(cells, "density", tissue=tissue).loc["all", "density"] == pytest.approx(30 / (20 * 50))


@pytest.mark.parametrize("name", ["CD4+ T cells", "share_of_B", "neighbourhood_1", "A_with_B", "mean"])
def test_a_types_name_does_not_move_a_feature_to_another_family(name):
    patterns = {"share_{}": "composition", "density_{}": "density", "distance_to_{}": "proximity"}
    for pattern, family in (patterns | {"mixing_{0}_with_{0}": "mixing"}).items():
        assert describe(pattern.format(name)).family == family
