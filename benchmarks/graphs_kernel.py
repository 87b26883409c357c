"""The feature-vector graph kernel on the TU Dortmund sets, by 10-fold nested cross-validation.

Each graph's features depend on that graph alone, so they are computed once. Scaling, and the choice among
support vector machines and a forest, happen inside each training fold.

    python -m benchmarks.graphs_kernel [SET ...]
"""

import sys
import time
import zipfile

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.common import data_folder
from cellgraph.core.graph import CellGraph, Rule, symmetric_adjacency
from cellgraph.features import GraphFeatures

# Rieck, Bock and Borgwardt, ICML 2019.
WEISFEILER_LEHMAN = {"MUTAG": 87.3, "PTC_MR": 63.1, "PROTEINS": 76.1, "DD": 79.5}
REPEATS = {"MUTAG": 3, "PTC_MR": 3, "PROTEINS": 1, "DD": 1}


def read_set(name):
    with zipfile.ZipFile(data_folder() / "graphs" / f"{name}.zip") as archive:
        parts = ("A", "graph_indicator", "node_labels", "graph_labels")
        edges, *columns = (
            pd.read_csv(archive.open(f"{name}/{name}_{part}.txt"), header=None) for part in parts
        )
    owners, labels, classes = (column[0].to_numpy() for column in columns)
    edges = edges.to_numpy() - 1
    adjacency = symmetric_adjacency(len(owners), edges[edges[:, 0] < edges[:, 1]])
    whole = CellGraph(adjacency, Rule(name), node_types=labels)
    return [whole.take(np.flatnonzero(owners == number)) for number in np.unique(owners)], classes


def nested_accuracy(features, classes, seed):
    choices = [
        {"model": [SVC()], "model__C": [1, 10]},
        {"model": [RandomForestClassifier(100, min_samples_leaf=2, random_state=seed)]},
    ]
    inner, outer = (StratifiedKFold(folds, shuffle=True, random_state=seed) for folds in (3, 10))
    search = GridSearchCV(Pipeline([("scale", StandardScaler()), ("model", SVC())]), choices, cv=inner)
    return 100 * cross_val_score(search, features, classes, cv=outer)


if __name__ == "__main__":
    for name in sys.argv[1:] or WEISFEILER_LEHMAN:
        graphs, classes = read_set(name)
        start = time.perf_counter()
        features = GraphFeatures().fit_transform(graphs)
        seconds = time.perf_counter() - start
        folds = np.array([nested_accuracy(features, classes, seed) for seed in range(REPEATS[name])])
        print(
            f"{name}: {folds.mean():.1f}% (standard error {folds.std(ddof=1) / 10**0.5:.1f}), "
            f"Weisfeiler-Lehman {WEISFEILER_LEHMAN[name]}%; "
            f"{features.shape[1]} features of {len(graphs):,} graphs in {seconds:.1f} s",
            flush=True,
        )
