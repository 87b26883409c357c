"""Each classical model, on its grid, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats import Outcome, Tuned, fit_predict
from cellgraph.stats.classifiers import CLASSIFIERS, Task

WIDTH, ROWS = 4, 90


def blobs(classes):
    random = np.random.default_rng(classes)
    labels = np.arange(2 * ROWS) % (classes + 1) % classes
    values = random.normal(size=(2 * ROWS, WIDTH)) + 1.5 * np.eye(WIDTH)[labels]
    return values[:ROWS], labels[:ROWS], values[ROWS:]


def on_grid(name, train, outcome, test):
    ones, classifier = np.ones((1, ROWS)), CLASSIFIERS[name]
    draws = outcome.take(np.arange(ROWS)[None])
    task = Task(train[None], test[None], np.full((1, 1, 1), WIDTH), draws, ones, ones, 0)
    return zip(classifier.grid, classifier.scores(task)[:, 0], strict=True)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("svm", lambda gamma, cost: SVC(C=cost, gamma=gamma / WIDTH, break_ties=True)),
        ("linear-svm", lambda cost: SVC(C=cost / WIDTH, kernel="linear", break_ties=True)),
        ("knn", lambda neighbours: KNeighborsClassifier(neighbours)),
        ("lda", lambda shrinkage: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)),
        ("qda", lambda shrinkage: QuadraticDiscriminantAnalysis(reg_param=shrinkage)),
        ("naive-bayes", lambda: GaussianNB(var_smoothing=0.01 / 1.5)),
    ],
)
def test_predictions_equal_scikit_learns(name, peer, classes):
    train, labels, test = blobs(classes)
    for parameters, scores in on_grid(name, train, Outcome.of_labels(labels), test):
        differing = scores.argmax(axis=1) != peer(**parameters).fit(train, labels).predict(test)
        # The solvers' tolerances, and n against n - 1 in a variance, can move one row over a boundary.
        assert differing.sum() <= 1, parameters


def test_logistic_log_odds_equal_scikit_learns():
    train, labels, test = blobs(2)
    for parameters, scores in on_grid("logistic", train, Outcome.of_labels(labels), test):
        peer = LogisticRegression(alpha=parameters["penalty"] * WIDTH, tol=1e-8).fit(train, labels)
        assert scores[:, 1] - scores[:, 0] == pytest.approx(peer.decision_function(test), abs=1e-3)


def test_ridge_equals_scikit_learns():
    train, _, test = blobs(2)
    numbers = train[:, 0] + train[:, 1] ** 2
    for parameters, scores in on_grid("ridge", train, Outcome("number", numbers), test):
        peer = Ridge(parameters["penalty"] * WIDTH).fit(train, numbers)
        assert scores[:, 0] * numbers.std() + numbers.mean() == pytest.approx(peer.predict(test))


def predicted(values, labels, trained, **options):
    outcome, learner = Outcome.of_labels(labels[:trained]), Tuned(ModelSettings(**options))
    scores, _ = fit_predict(values[:trained], outcome, np.arange(trained), values[trained:], learner)
    return scores.argmax(axis=1)


def test_the_network_learns_what_no_line_can():
    values = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    labels = np.linalg.norm(values, axis=1) > 0.8
    right = {
        name: (predicted(values, labels, 200, classifier=name) == labels[200:]).mean()
        for name in ("neural-network", "logistic")
    }
    assert right["neural-network"] > 0.85 > 0.65 > right["logistic"]


@pytest.mark.parametrize("balance", ["thresholds", "weights", "under", "over", "none"])
def test_balancing_finds_the_rare_class(balance):
    labels = np.arange(3000) % 10 == 0
    values = np.random.default_rng(0).normal(size=(3000, 2)) + labels[:, None]
    found = predicted(values, labels, 300, classifier="lda", balance=balance)[labels[300:]].mean()
    # The best boundary for equal classes finds 76%, and the one for these shares 20%.
    assert found == pytest.approx(0.2 if balance == "none" else 0.76, abs=0.12)
