import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellgraph.core import InputError
from cellgraph.stats.differences import group_differences, q_values


def uniform(rows, columns, seed=0):
    """Not skewed, so that no column is turned into logarithms."""
    return pd.DataFrame(np.random.default_rng(seed).uniform(-1, 1, (rows, columns)))


def test_equal_groups_give_students_test_and_hedges_g():
    values = uniform(40, 6)
    values.iloc[20:] += 0.4
    found = group_differences(values, ["a"] * 20 + ["b"] * 20)
    a, b = values.iloc[:20], values.iloc[20:]
    np.testing.assert_allclose(found["p_value"], stats.ttest_ind(a, b).pvalue)
    cohens_d = (b.mean() - a.mean()) / np.sqrt((a.var() + b.var()) / 2)
    np.testing.assert_allclose(found["effect"], cohens_d * (1 - 3 / (4 * 38 - 1)))


def test_patients_with_both_labels_give_the_paired_test():
    values = uniform(24, 5) + 5 * np.tile(uniform(12, 5, seed=1), (2, 1))
    found = group_differences(values, ["a"] * 12 + ["b"] * 12, patients=list(range(12)) * 2)
    np.testing.assert_allclose(found["p_value"], stats.ttest_rel(values[:12], values[12:]).pvalue)


def test_more_images_of_the_same_patients_change_nothing():
    values, labels = uniform(16, 4), np.repeat(["a", "b"], 8)
    rows = np.repeat(np.arange(16), np.arange(16) % 5 + 1)
    repeated = group_differences(values.iloc[rows], labels[rows], patients=rows)
    pd.testing.assert_frame_equal(repeated, group_differences(values, labels))


def test_q_values_equal_scipys():
    p_values = np.random.default_rng(0).random(200) ** 3
    np.testing.assert_allclose(q_values(p_values), stats.false_discovery_control(p_values))


NULL_DESIGNS = {
    "unequal groups": {"labels": ["a"] * 5 + ["b"] * 25},
    "three groups": {"labels": list("abc") * 10},
    "several images each": {"labels": ["a"] * 15 + ["b"] * 15, "patients": np.arange(30) // 3},
    "partly paired": {"labels": ["a"] * 15 + ["b"] * 15, "patients": np.r_[0:15, 8:23]},
    "grades": {"labels": list("abc") * 10, "order": list("abc")},
    "a number": {"labels": np.random.default_rng(1).lognormal(size=30), "numeric": True},
}


@pytest.mark.parametrize("design", NULL_DESIGNS.values(), ids=NULL_DESIGNS)
@pytest.mark.parametrize("shape", [np.asarray, np.exp], ids=["normal", "skewed"])
def test_about_one_in_twenty_null_features_passes(design, shape):
    random = np.random.default_rng(0)
    own = random.normal(size=(30, 3000))[design.get("patients", np.arange(30))]
    values = pd.DataFrame(shape(own + 0.5 * random.normal(size=own.shape)))
    assert 0.015 < (group_differences(values, **design)["p_value"] < 0.05).mean() < 0.065


def test_a_small_group_with_a_wide_spread_is_no_finding():
    values = np.random.default_rng(0).normal(size=(36, 3000)) * np.repeat([4, 1], [6, 30])[:, None]
    found = group_differences(pd.DataFrame(values), ["a"] * 6 + ["b"] * 30)
    assert (
        (found["p_value"] < 0.05).mean()
        < 0.07
        < (stats.ttest_ind(values[:6], values[6:]).pvalue < 0.05).mean()
    )


@pytest.mark.parametrize("effect", [0, 1, 3])
def test_intervals_cover_a_planted_effect(effect):
    values = np.random.default_rng(0).normal(size=(20, 3000)) + np.repeat([0, effect], 10)[:, None] - 50
    found = group_differences(pd.DataFrame(values), ["a"] * 10 + ["b"] * 10)
    assert 0.93 < ((found["effect_low"] < effect) & (effect < found["effect_high"])).mean() < 0.97
    assert found["effect"].mean() == pytest.approx(effect, abs=0.04)


def test_a_batch_that_follows_the_labels_is_allowed_for():
    labels, batches = np.repeat(["a", "b"], 20), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    values = uniform(40, 500) + 3 * batches[:, None]
    assert (group_differences(values, labels)["q_value"] < 0.05).all()
    assert not (group_differences(values, labels, batches=batches)["q_value"] < 0.05).any()


def test_the_clearest_of_three_groups_pairs_is_named():
    values = uniform(30, 1)
    values[0] += np.repeat([0, -2, 2], 10)
    found = group_differences(values, np.repeat(list("abc"), 10)).iloc[0]
    assert found["contrast"] == "c - b"
    assert found["effect"] > 5


def test_a_trend_follows_the_order_given():
    values = uniform(30, 1)
    values[0] += np.repeat([0, 1, 2], 10)
    found = group_differences(values, np.repeat(["low", "mid", "high"], 10), order=["low", "mid", "high"])
    line = stats.linregress(np.repeat([0, 1, 2], 10), values[0])
    assert found.loc[0, "effect"] > 1
    assert line.pvalue <= found.loc[0, "p_value"] < 1e-5


def test_untestable_columns_are_nan_and_cost_the_others_nothing():
    values = pd.DataFrame(
        {
            "good": [1, 2, 3, 5, 6, 7],
            "constant": 0.1,
            "empty": np.nan,
            "one group": [1, 2, 3, np.nan, np.nan, np.nan],
        }
    )
    found = group_differences(values, list("aaabbb"))
    assert found.iloc[1:][["effect", "p_value", "q_value"]].isna().all(axis=None)
    assert found.loc["good", "q_value"] == found.loc["good", "p_value"]


def test_one_label_is_refused():
    with pytest.raises(InputError, match="same label"):
        group_differences(uniform(4, 1), ["a"] * 4)
