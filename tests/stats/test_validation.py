from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cellgraph.runner import limit_threads
from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats import Blend, Outcome, Tuned, batch_splits, patient_splits, validate
from cellgraph.stats.classifiers import COSTS, GAMMAS
from cellgraph.stats.metrics import balanced_accuracy, roc_curve, weighted_kappa
from cellgraph.stats.permutations import null_draws
from cellgraph.stats.splits import inner_splits

PATIENTS = np.arange(40).repeat(2)
LEARNERS = {
    "blend": Blend({"first": np.arange(5), "second": np.arange(5, 20)}),
    "f-score": Tuned(ModelSettings(selector="f-score")),
    "relief": Tuned(ModelSettings(selector="relief", classifier="knn")),
    "cfs": Tuned(ModelSettings(selector="cfs", classifier="naive-bayes")),
}


def study(seed=0):
    random = np.random.default_rng(seed)
    labels = (np.arange(40) % 3 == 0)[PATIENTS]
    values = random.normal(size=(40, 20))[PATIENTS] + 0.5 * random.normal(size=(80, 20))
    values[:, :3] += 1.2 * labels[:, None]
    return values, Outcome.of_labels(labels)


def share_of_pooled_accuracy(true, said, sizes):
    """Summed over the inner folds, this is the balanced accuracy of their pooled predictions."""
    return ((true == said) / sizes[true]).sum()


def first_best(results):
    return results["mean_test_score"].round(9).argmax()


def test_the_loop_equals_grid_search_in_every_fold():
    values, outcome = study()
    splits = patient_splits(PATIENTS, 4)
    found = validate(values, outcome, PATIENTS, Tuned(ModelSettings(balance="none")), splits=splits)
    grid = [{"gamma": [gamma / 20], "C": [cost]} for gamma in GAMMAS for cost in COSTS]
    for number, (train, test) in enumerate(splits):
        labels, scaler = outcome.values[train], StandardScaler().fit(values[train])
        pooled = make_scorer(share_of_pooled_accuracy, sizes=np.bincount(labels))
        inner = inner_splits(PATIENTS[train], number)
        search = GridSearchCV(SVC(), grid, scoring=pooled, cv=inner, refit=first_best)
        search.fit(scaler.transform(values[train]), labels)
        margins = search.decision_function(scaler.transform(values[test]))
        assert 2 * found.scores[test, 1] == pytest.approx(margins, abs=0.01)


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_a_fold_learns_nothing_from_its_test_rows(learner):
    values, outcome = study()
    splits = patient_splits(PATIENTS, 4)
    (watched, *others), labels, changed = splits[0][1], outcome.values.copy(), values.copy()
    labels[splits[0][1]] ^= 1
    changed[others] = np.nan
    before = validate(values, outcome, PATIENTS, learner, splits=splits)
    after = validate(changed, replace(outcome, values=labels), PATIENTS, learner, splits=splits)
    assert after.scores[watched] == pytest.approx(before.scores[watched], abs=1e-5)
    assert not np.allclose(after.scores, before.scores)


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_each_permutation_is_a_whole_validation_of_its_own(learner):
    values, outcome = study()
    splits = patient_splits(PATIENTS, 4)
    found = validate(values, outcome, PATIENTS, learner, splits=splits, permutations=3)
    (draws,) = null_draws(outcome, PATIENTS, None, 3, 0)
    singly = [validate(values, outcome.take(rows), PATIENTS, learner, splits=splits).value for rows in draws]
    assert found.null == pytest.approx(singly)
    assert found.p_value == 0.25


def test_threads_change_nothing():
    values, outcome = study()
    with limit_threads(1):
        alone = validate(values, outcome, PATIENTS, Blend(), permutations=9)
    together = validate(values, outcome, PATIENTS, Blend(), permutations=9)
    assert (alone.scores == together.scores).all()
    assert (alone.null == together.null).all()


@pytest.mark.parametrize("learner", [Blend(), LEARNERS["f-score"]], ids=["blend", "f-score"])
def test_many_images_of_patients_with_meaningless_labels_score_at_chance(learner):
    patients, random = np.arange(16).repeat(4), np.random.default_rng(0)
    studies = random.normal(size=(12, 16, 101))[:, patients] + 0.2 * random.normal(size=(12, 64, 101))
    outcome, splits = Outcome.of_labels(patients % 2), patient_splits(patients, 4)
    scores = [validate(values, outcome, patients, learner, splits=splits).value for values in studies]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.1)


def test_every_row_is_tested_once_a_repeat_and_never_beside_its_patient():
    splits = patient_splits(PATIENTS, 7, repeats=2)
    assert np.bincount(np.concatenate([test for _, test in splits])).tolist() == [2] * 80
    for train, test in [*splits, *batch_splits(np.arange(80) // 27, PATIENTS)]:
        assert not set(PATIENTS[train]) & set(PATIENTS[test])


def test_shuffles_keep_patients_whole_and_within_their_batch():
    outcome, batches = study()[1], PATIENTS // 10
    (draws,) = null_draws(outcome, PATIENTS, batches, 50, 0)
    shuffled = outcome.values[draws]
    assert (batches[draws] == batches).all()
    assert (shuffled[:, ::2] == shuffled[:, 1::2]).all()
    assert (shuffled.sum(axis=1) == outcome.values.sum()).all()
    assert len(np.unique(shuffled, axis=0)) == 50


def test_paired_labels_are_swapped_within_each_patient():
    outcome = Outcome.of_labels(np.arange(80) % 2)
    shuffled = outcome.values[null_draws(outcome, PATIENTS, None, 200, 0)[0]]
    assert (shuffled[:, ::2] != shuffled[:, 1::2]).all()
    assert shuffled[:, ::2].mean() == pytest.approx(0.5, abs=0.03)


def test_metrics_equal_scikit_learns():
    random = np.random.default_rng(0)
    labels, weights = random.integers(3, size=60), random.random(60)
    scores = (random.normal(size=(60, 3)) + np.eye(3)[labels]).round(1)
    given, said = (Outcome.of_labels(labels), scores[None], weights[None]), scores.argmax(axis=1)
    kappa = cohen_kappa_score(labels, said, weights="quadratic", sample_weight=weights)
    assert balanced_accuracy(*given) == pytest.approx(
        balanced_accuracy_score(labels, said, sample_weight=weights)
    )
    assert weighted_kappa(*given) == pytest.approx(kappa)
    false, true = roc_curve(labels == 0, scores[:, 0])
    assert np.trapezoid(true, false) == pytest.approx(roc_auc_score(labels == 0, scores[:, 0]))
