import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import binom

import cellgraph as cg

SEEDS = 200
CASES = {
    "waxman": (cg.waxman_graph, {"alpha": 0.7, "beta": 0.1}, lambda d: 0.7 * np.exp(-d / (0.1 * d.max()))),
    "power law": (cg.power_law_graph, {"alpha": 1.5, "scale": 4}, lambda d: np.minimum(1, (d / 4) ** -1.5)),
    "waxman between two lengths": (
        cg.waxman_graph,
        {"scale": 9, "radius": 12, "max_length": 30},
        lambda d: np.where(d <= 12, 1, np.exp(-d / 9) * (d <= 30)),
    ),
}


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("case", CASES)
def test_links_match_their_probabilities(case, ndim):
    rule, options, chance = CASES[case]
    cells = cg.Cells(np.random.default_rng(0).random((60, ndim)) * 60)
    draws = np.array(
        [squareform(rule(cells, seed=seed, **options).adjacency.toarray()) for seed in range(SEEDS)]
    )
    lengths, counts = pdist(cells.points), draws.sum(axis=0)
    p = chance(lengths)
    assert draws.max() == 1
    assert np.minimum(binom.cdf(counts, SEEDS, p), binom.sf(counts - 1, SEEDS, p)).min() > 1e-6
    for band in np.array_split(np.argsort(lengths), 8):
        spread = np.sqrt(SEEDS * (p[band] * (1 - p[band])).sum())
        assert abs(counts[band].sum() - SEEDS * p[band].sum()) <= 4 * spread
    # Independent links make the variance of their total the sum of theirs.
    assert draws.sum(axis=1).var() == pytest.approx((p * (1 - p)).sum(), rel=0.35)


@pytest.mark.parametrize("rule", [cg.waxman_graph, cg.power_law_graph])
def test_a_radius_and_the_same_limit_give_the_radius_graph(points, rule):
    cells = cg.Cells(points)
    graph = rule(cells, radius=6, max_length=6)
    assert np.array_equal(graph.edges, cg.radius_graph(cells, 6).edges)


def test_beta_works_on_degenerate_points(points):
    many = np.tile(points, (20, 1))[:600]
    graph = cg.waxman_graph(cg.Cells(many), beta=1e9)
    assert graph.edge_count == len(many) * (len(many) - 1) // 2


def test_many_cells_get_their_expected_degree_without_all_pairs():
    points = np.random.default_rng(0).random((100_000, 2)) * 100_000**0.5
    graph = cg.power_law_graph(cg.Cells(points), alpha=4, scale=0.5)
    assert graph.degrees.mean() == pytest.approx(2 * np.pi * 0.5**2, rel=0.02)
    assert graph.lengths.max() > 30
