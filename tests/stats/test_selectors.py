import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import check_estimator

from cellgraph.stats import CFSSelector, ConsistencySelector, FCBFSelector, FScoreSelector, ReliefSelector

SELECTORS = [
    FScoreSelector(2),
    ReliefSelector(2),
    FCBFSelector(),
    CFSSelector(),
    ConsistencySelector(),
    ConsistencySelector("las-vegas"),
]


def fitted(selector, data, name):
    table = pd.read_csv(data / "weka" / f"{name}.csv")
    return selector.fit(table.drop(columns="label"), table["label"])


def counted_from_one(selector):
    return (selector.get_support(indices=True) + 1).tolist()


@pytest.mark.parametrize(
    ("name", "chosen", "searched", "merit"),
    [
        ("iris", [3, 4], [3, 4], 0.887),
        ("diabetes", [2, 6, 7, 8], [2, 6, 8], 0.164),
        ("glass", [1, 2, 3, 4, 6, 7, 8, 9], [1, 2, 3, 4, 6, 7, 8], 0.511),
    ],
)
def test_cfs_equals_wekas(data, name, chosen, searched, merit):
    selector = fitted(CFSSelector(), data, name)
    assert (counted_from_one(selector), round(selector.merit_, 3)) == (chosen, merit)
    assert counted_from_one(fitted(CFSSelector(locally_predictive=False), data, name)) == searched


@pytest.mark.parametrize(
    ("name", "chosen", "merit"),
    [("iris", [3, 4], 0.973), ("diabetes", [*range(1, 9)], 0.867), ("glass", [1, 2, 3, 4, 6, 7, 9], 0.855)],
)
def test_consistency_equals_wekas(data, name, chosen, merit):
    selector = fitted(ConsistencySelector(), data, name)
    assert (counted_from_one(selector), round(selector.merit_, 3)) == (chosen, merit)


def test_relief_and_symmetrical_uncertainty_equal_wekas(data):
    relief = [0.01156, 0.02753, 0.00563, 0.01251, 0.00426, 0.01554, 0.00796, 0.00990]
    uncertainty = [0.0463, 0.1329, 0.0147, 0.0304, 0.0487, 0.0832, 0.0224, 0.0750]
    assert fitted(ReliefSelector(), data, "diabetes").scores_ == pytest.approx(relief, abs=1e-5)
    assert fitted(FCBFSelector(), data, "diabetes").scores_ == pytest.approx(uncertainty, abs=1e-4)


def planted():
    """Columns 3 and 7 each decide a part of the class, and the rest is noise."""
    values = np.random.default_rng(0).normal(size=(300, 10))
    return values, (values[:, 3] > 0.5) | (values[:, 7] > 0.5)


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_each_selector_chooses_the_planted_columns_first(selector):
    assert sorted(selector.fit(*planted()).selected_[:2]) == [3, 7]


@pytest.mark.parametrize("selector", SELECTORS[2:], ids=repr)
def test_a_search_keeps_one_of_two_copies(selector):
    values, labels = planted()
    chosen = selector.fit(np.column_stack([values, 2 * values[:, 3]]), labels).get_support()
    assert chosen[7]
    assert chosen[3] != chosen[10]


def test_the_f_score_of_equal_classes_is_anovas_f_over_twice_their_size():
    values, labels = planted()[0], np.arange(300) % 2
    assert FScoreSelector().fit(values, labels).scores_ == pytest.approx(f_classif(values, labels)[0] / 300)


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("selector", SELECTORS[:-1], ids=repr)
def test_selectors_are_scikit_learn_estimators(selector):
    results = check_estimator(selector, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
