import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from cellgraph.stats.correlations import cluster_agreement, cluster_features, correlations


def test_pearson_equals_scipy_on_the_patients_who_have_both_values():
    values = np.random.default_rng(0).normal(size=(3, 15)) + 1e6
    values[0, :2], values[1, -3:] = np.nan, np.nan
    r, p, patients = correlations(values, np.empty((0, 15)))
    assert (r[0, 1], p[0, 1]) == pytest.approx(stats.pearsonr(*values[:2, 2:-3]))
    assert patients[0, 1] == 10


def test_spearman_equals_scipy_with_ties():
    values = np.random.default_rng(0).integers(6, size=(4, 20)).astype(float)
    r, p, _ = correlations(values, np.empty((0, 20)), ranks=True)
    expected = stats.spearmanr(values, axis=1)
    np.testing.assert_allclose([r, p], [expected.statistic, expected.pvalue], atol=1e-9)


def test_a_covariate_gives_the_partial_correlation():
    values = np.random.default_rng(0).normal(size=(3, 25))
    values[:2] += 3 * values[2]
    inverse = np.linalg.inv(np.corrcoef(values))
    partial = -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    r, p, _ = correlations(values[:2], values[2:])
    assert r[0, 1] == pytest.approx(partial)
    assert p[0, 1] == pytest.approx(2 * stats.t.sf(abs(partial) * np.sqrt(22 / (1 - partial**2)), 22))


def test_planted_blocks_are_the_clusters_and_a_constant_is_in_none():
    random, blocks = np.random.default_rng(0), np.repeat([0, 1, 2], [8, 5, 3])
    values = random.normal(size=(3, 40))[blocks] + 0.3 * random.normal(size=(16, 40))
    r, _, _ = correlations(np.vstack([values, np.ones(40)]), np.empty((0, 40)))
    assert cluster_features(r, 3).tolist() == [*blocks + 1, 0]


def test_agreement_is_the_adjusted_rand_index():
    first, second = np.random.default_rng(0).integers(1, 5, (2, 60))
    second[:30] = first[:30]
    assert cluster_agreement(first, second) == pytest.approx(adjusted_rand_score(first, second))
