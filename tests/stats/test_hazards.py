import numpy as np
import pytest
from lifelines import CoxPHFitter
from lifelines.datasets import load_lung, load_rossi

from cellgraph.stats.hazards import hazard_effects


@pytest.mark.parametrize(
    ("table", "time", "event", "feature", "covariates", "stratum"),
    [
        (load_rossi(), "week", "arrest", "prio", [], None),
        (load_rossi(), "week", "arrest", "age", ["fin", "prio"], "wexp"),
        (load_lung(), "time", "status", "meal.cal", ["age"], None),
    ],
)
def test_hazard_ratios_equal_lifelines(table, time, event, feature, covariates, stratum):
    found = hazard_effects(
        table[[feature]].to_numpy(float).T,
        table[time].to_numpy(float),
        table[event].to_numpy(bool),
        covariates=list(table[covariates].to_numpy(float).T),
        strata=stratum and table[stratum].to_numpy(),
    ).iloc[0]
    known = table.filter([time, event, feature, *covariates, stratum]).dropna()
    known[feature] /= known[feature].std()
    expected = CoxPHFitter().fit(known, time, event, strata=stratum).summary.loc[feature]
    np.testing.assert_allclose(
        found[["effect", "effect_low", "effect_high"]],
        expected[["coef", "coef lower 95%", "coef upper 95%"]],
        atol=1e-5,
    )
    assert found["p_value"] >= 0.999 * expected["p"]
    assert found["patients"] == len(known)


def test_about_one_in_twenty_skewed_null_features_passes():
    random = np.random.default_rng(0)
    found = hazard_effects(
        random.lognormal(size=(1000, 40)), random.exponential(size=40), random.random(40) < 0.6
    )
    assert 0.02 < (found["p_value"] < 0.05).mean() < 0.07


def test_a_feature_that_orders_the_events_perfectly_stays_finite():
    times = np.arange(1.0, 21)
    found = hazard_effects(np.array([-times, np.ones(20)]), times, np.ones(20, bool))
    assert 1 < found.loc[0, "effect"] < 10
    assert found.loc[0, "p_value"] < 1e-3
    assert np.isnan(found.loc[1, "effect"])
