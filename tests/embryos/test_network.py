import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.metrics import normalized_mutual_info_score

import cellgraph as cg
from cellgraph.embryos import checks, network, nulls
from cellgraph.embryos.communities import group_genes, louvain


def domains(centres, seed=0, noise=0.05, width=30):
    random = np.random.default_rng(seed)
    values = np.exp(-0.5 * ((np.arange(700) - np.array(centres)[:, None]) / width) ** 2)
    return pd.DataFrame(
        values + random.normal(0, noise, values.shape), [f"g{n:03}" for n in range(len(values))]
    )


def pairs_of(edges):
    return set(zip(edges["gene_a"], edges["gene_b"], strict=True))


def test_edges_are_the_pairs_that_numpy_puts_above_the_threshold():
    profiles = domains(np.random.default_rng(0).uniform(0, 700, 300))
    found = cg.gene_network(profiles, threshold=0.8)
    r = np.corrcoef(profiles)
    first, second = np.nonzero(np.triu(r > 0.8, 1))
    assert list(found.edges["gene_a"]) == list(profiles.index[first])
    assert list(found.edges["gene_b"]) == list(profiles.index[second])
    np.testing.assert_allclose(found.edges["r"], r[first, second])
    np.testing.assert_allclose(
        found.histogram, np.histogram(r[np.triu_indices(300, 1)], network.BINS)[0], atol=2
    )
    again = cg.gene_network(profiles.sample(frac=1, random_state=0), threshold=0.8)
    pd.testing.assert_frame_equal(again.edges, found.edges)
    pd.testing.assert_frame_equal(again.genes, found.genes)


def test_mutual_information_equals_scikit_learns_and_links_opposites():
    profiles = domains([100, 110, 130, 400], noise=0.02, width=80)
    profiles.loc["opposite"] = -profiles.iloc[0]
    edges = cg.gene_network(profiles, similarity="mutual-information", threshold=1e-6).edges
    levels = {
        gene: np.digitize(row, np.histogram_bin_edges(row, 8)[1:-1]) for gene, row in profiles.iterrows()
    }
    assert len(edges) == 10
    for edge in edges.itertuples():
        expected = normalized_mutual_info_score(levels[edge.gene_a], levels[edge.gene_b])
        assert edge.mutual_information == pytest.approx(expected)
        assert edge.r == pytest.approx(profiles.loc[edge.gene_a].corr(profiles.loc[edge.gene_b]))


def test_the_2d_pattern_parts_genes_whose_projections_agree():
    diagonal = np.kron(np.eye(2), np.ones((12, 32)))
    patterns = np.array([diagonal, diagonal[::-1], diagonal])
    found = cg.gene_network(domains([100] * 3), patterns=patterns, similarity="pattern")
    assert pairs_of(found.edges) == {("g000", "g002")}


def test_the_smooth_null_expects_the_chance_edges_that_shuffling_calls_significant():
    random = np.random.default_rng(1)
    waves = np.exp(2j * np.pi * np.arange(1, 4)[:, None] * np.arange(300) / 300)
    unrelated = ((random.normal(size=(150, 3)) + 1j * random.normal(size=(150, 3))) @ waves).real
    found = cg.gene_network(pd.DataFrame(unrelated))
    assert len(found.edges) > 200
    assert found.by_chance("smooth") == pytest.approx(len(found.edges), rel=0.15)
    assert found.edges["p_shuffled"].max() < 1e-5
    assert found.edges["q_smooth"].min() > 0.05
    shuffled = found.nulls["shuffled"].scores
    assert shuffled.std() == pytest.approx(299**-0.5, rel=0.03)


def test_shifting_keeps_each_axis_values_and_their_neighbours():
    moved = nulls.shifted(np.arange(700.0), np.random.default_rng(0))
    assert sorted(moved[:500]) == list(range(500))
    assert (np.abs(np.diff(moved)) != 1).sum() == 3


def test_components_and_the_communities_of_a_large_one():
    graph = nx.disjoint_union_all([nx.ring_of_cliques(3, 6), nx.barbell_graph(3, 0), nx.empty_graph(1)])
    components, communities = group_genes(nx.to_scipy_sparse_array(graph, dtype=float), split_above=10)
    assert list(components) == [1] * 18 + [2] * 6 + [0]
    assert list(communities) == [1] * 6 + [2] * 6 + [3] * 6 + [4] * 6 + [0]


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.random_geometric_graph(300, 0.12, seed=0)])
def test_communities_are_as_modular_as_networkxs(graph):
    labels = louvain(nx.to_scipy_sparse_array(graph, dtype=float))
    ours = nx.community.modularity(graph, [np.flatnonzero(labels == label) for label in set(labels)])
    assert ours > 0.97 * nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))


def test_principal_components_equal_scikit_learns():
    profiles = domains(np.linspace(50, 400, 20) ** 1.05)
    found, pca = cg.gene_network(profiles), PCA(2, svd_solver="full").fit(profiles)
    np.testing.assert_allclose(found.explained, 100 * pca.explained_variance_ratio_)
    np.testing.assert_allclose(found.weights.T, pca.components_, atol=1e-9)
    np.testing.assert_allclose(found.genes[["pc1", "pc2"]], pca.transform(profiles), atol=1e-9)


def test_enrichment_equals_scipys():
    random = np.random.default_rng(0)
    genes = pd.DataFrame({"gene": [f"g{n}" for n in range(60)], "community": random.integers(0, 5, 60)})
    terms = pd.DataFrame(
        {
            "gene": [f"g{n}" for n in random.integers(0, 80, 150)],
            "term": random.choice([*"abcdefghijklmno"], 150),
        }
    )
    planted = genes.loc[genes["community"] == 2, ["gene"]].assign(term="gut")
    terms = pd.concat([terms, planted])
    expected = {}
    for term, own in terms.groupby("term"):
        for community in range(1, 5):
            table = pd.crosstab(genes["community"] == community, genes["gene"].isin(own["gene"]))
            expected[community, term] = stats.fisher_exact(table, alternative="greater").pvalue
    p_values = pd.Series(expected)
    q_values = pd.Series(stats.false_discovery_control(p_values), p_values.index)
    found = checks.enrichment(genes, terms).set_index(["community", "term"])
    assert found.index[0] == (2, "gut")
    assert len(found) == (p_values < 1 - 1e-12).sum() < len(p_values)
    np.testing.assert_allclose(found["p_value"], p_values[found.index])
    np.testing.assert_allclose(found["q_value"], q_values[found.index])


def test_known_pairs_worked_by_hand():
    found = cg.gene_network(domains([100, 100, 300, 300, 500]))
    known = pd.DataFrame(
        [("g000", "g001"), ("g002", "g003"), ("g000", "absent")], columns=["gene_a", "gene_b"]
    )
    summary, table = checks.against_known(found, known, seed=0)
    assert (summary["known_pairs"], summary["linked"], summary["expected"]) == (2, 2, 0.4)
    # Two of ten pairs are edges; there are 15 ways to choose two pairs that share no gene.
    assert summary["p_value"] == pytest.approx(1 / 45)
    assert summary["p_relabelled"] == pytest.approx(1 / 15, abs=0.025)
    assert table["linked"].all()


def test_edge_changes_count_only_genes_seen_at_both_stages():
    before = cg.gene_network(domains([100, 100, 300, 300, 500, 500]))
    counts, table = checks.edge_changes(before, cg.gene_network(domains([100, 100, 300, 500, 500])))
    assert counts == {"shared_genes": 5, "kept": 1, "gained": 1, "lost": 1}
    assert list(table["change"]) == ["kept", "lost", "gained"]
    assert list(table["r_before"] > 0.75) == [True, True, False]
    assert list(table["r_after"] > 0.75) == [True, False, True]


def test_one_gene_and_flat_profiles_have_no_edges():
    assert np.isnan(cg.gene_network(domains([100])).explained).all()
    for similarity in ("pearson", "mutual-information"):
        assert cg.gene_network(pd.DataFrame(np.full((3, 700), 0.1)), similarity=similarity).edges.empty


def test_refusals(monkeypatch):
    profiles = domains([100] * 5)
    with pytest.raises(cg.InputError, match="'g001' has missing"):
        cg.gene_network(profiles.mask(profiles == profiles.iloc[1, 3]))
    with pytest.raises(cg.InputError, match="genes in the index"):
        cg.gene_network(profiles.reset_index())
    monkeypatch.setattr(network, "MOST_EDGES", 9)
    with pytest.raises(cg.InputError, match="Raise --threshold"):
        cg.gene_network(profiles)
