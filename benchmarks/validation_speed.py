"""Nested validation with its permutation test: beside scikit-learn, and for survival beside classes."""

import logging

import numpy as np
from sklearn.model_selection import GridSearchCV, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import cellgraph as cg
from benchmarks.common import best_seconds, print_ratio
from benchmarks.null_studies import OPTIONS, study
from cellgraph.runner import limit_threads
from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats import Blend, Outcome, Tuned, patient_splits, validate
from cellgraph.stats.classifiers import COSTS, GAMMAS
from cellgraph.stats.permutations import null_draws
from cellgraph.stats.splits import inner_splits

# Patients and permutations. scikit-learn's time is in proportion to the permutations, and ours grows slower.
SIZES = [(40, 19), (200, 9)]


class OurShuffles(np.random.RandomState):
    def __init__(self, draws):
        super().__init__()
        self.draws = iter(draws)

    def permutation(self, _):
        return next(self.draws)


class OurInnerSplits:
    """Knows each outer fold by its scaled values."""

    def __init__(self, values, splits):
        self.seeds = {
            StandardScaler().fit_transform(values[train])[:, 0].tobytes(): seed
            for seed, (train, _) in enumerate(splits)
        }

    def split(self, values, *_, **__):
        return inner_splits(np.arange(len(values)), self.seeds[values[:, 0].tobytes()])

    def get_n_splits(self, values, *_, **__):
        return len(self.split(values))


def beside_scikit_learn(count, permutations):
    table, sheet = study("classes", count, 1, 0.5, 1, np.random.default_rng(0))
    values, patients = table.drop(columns="sample").to_numpy(), np.arange(count)
    outcome, splits = Outcome.of_labels(sheet["label"]), patient_splits(patients)
    search = GridSearchCV(
        SVC(class_weight="balanced"),
        {"gamma": [gamma / values.shape[1] for gamma in GAMMAS], "C": COSTS},
        scoring="accuracy",
        cv=OurInnerSplits(values, splits),
    )

    def peer():
        shuffles = OurShuffles(null_draws(outcome, patients, None, permutations, 0)[0])
        model = make_pipeline(StandardScaler(), search)
        permutation_test_score(
            model, values, outcome.values, cv=splits, n_permutations=permutations, random_state=shuffles
        )

    def ours(learner):
        return best_seconds(
            lambda: validate(values, outcome, patients, learner, splits=splits, permutations=permutations)
        )

    theirs, job = best_seconds(peer, 1), f"{count} patients, {permutations} permutations"
    print_ratio(f"SVM, {job}", ours(Tuned(ModelSettings(balance="weights"))), theirs, "scikit-learn")
    print_ratio(f"The default model, {job}", ours(Blend()), theirs, "scikit-learn's SVM")


def survival_beside_classes():
    table, sheet = study("survival", 150, 1, 0.5, 0.5, np.random.default_rng(0))
    classes = sheet[["sample", "patient"]].assign(label=np.where(sheet["truth"] > 0, "high", "low"))

    def seconds(samples, **options):
        return best_seconds(lambda: cg.classify(table, samples=samples, **options), 2)

    for name, survival, classical in [("defaults", None, None), ("Cox and SVM", "cox", "svm")]:
        first, second = (
            seconds(sheet, classifier=survival, **OPTIONS["survival"]),
            seconds(classes, classifier=classical),
        )
        print(f"150 patients, {name}: survival {first:.2f} s, {first / second:.1f} times as long as classes")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with limit_threads(1), threadpool_limits(1):
        for size in SIZES:
            beside_scikit_learn(*size)
        survival_beside_classes()
