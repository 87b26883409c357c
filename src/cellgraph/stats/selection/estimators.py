"""The selectors as scikit-learn estimators, so that a pipeline keeps them inside the fold."""

from abc import abstractmethod
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.selection import subsets
from cellgraph.stats.selection.entropy import Discretiser, symmetrical_uncertainties
from cellgraph.stats.selection.rankings import Relief, f_scores
from cellgraph.stats.selection.selectors import search_subset


class _Selector(SelectorMixin, BaseEstimator):
    """After `fit`, `selected_` holds the chosen columns in the order in which they were chosen."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.selected_ = self._select(values, Outcome.of_labels(labels).take(np.arange(len(labels))[None]))
        return self

    @abstractmethod
    def _select(self, values: NDArray, outcome: Outcome) -> NDArray[np.intp]: ...

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class FScoreSelector(_Selector):
    """The `k` features of highest Fisher score. `scores_` has every feature's."""

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def _select(self, values: NDArray, outcome: Outcome) -> NDArray[np.intp]:
        self.scores_ = f_scores(values, outcome)[0]
        return np.argsort(-self.scores_, kind="stable")[: self.k]


class ReliefSelector(_Selector):
    """The `k` features of highest ReliefF weight. `scores_` has every feature's."""

    def __init__(self, k: int = 10, neighbours: int = 10) -> None:
        self.k = k
        self.neighbours = neighbours

    def _select(self, values: NDArray, outcome: Outcome) -> NDArray[np.intp]:
        self.scores_ = Relief(values, self.neighbours).scores(outcome)[0]
        return np.argsort(-self.scores_, kind="stable")[: self.k]


class FCBFSelector(_Selector):
    """The fast correlation-based filter. `scores_` has each feature's symmetrical uncertainty with the class."""

    def _select(self, values: NDArray, outcome: Outcome) -> NDArray[np.intp]:
        discretiser, labels = Discretiser(values), outcome.values[0]
        columns, bins = discretiser.bins(labels)
        self.scores_ = np.zeros(values.shape[1])
        self.scores_[columns] = symmetrical_uncertainties(bins, labels)
        return search_subset(discretiser, labels, subsets.fcbf)[0]


class CFSSelector(_Selector):
    """Correlation-based feature selection. `merit_` is from before `locally_predictive` features are added."""

    def __init__(self, locally_predictive: bool = True) -> None:
        self.locally_predictive = locally_predictive

    def _select(self, values: NDArray, outcome: Outcome) -> NDArray[np.intp]:
        search = partial(subsets.cfs, locally_predictive=self.locally_predictive)
        columns, self.merit_ = search_subset(Discretiser(values), outcome.values[0], search)
        return columns


class ConsistencySelector(_Selector):
    """A small subset whose values determine the class. `merit_` is its consistency."""

    def __init__(self, search: Literal["best-first", "las-vegas"] = "best-first", seed: int = 0) -> None:
        self.search = search
        self.seed = seed

    def _select(self, values: NDArray, outcome: Outcome) -> NDArray[np.intp]:
        searches: dict[str, Any] = {
            "best-first": subsets.consistency_best_first,
            "las-vegas": partial(subsets.consistency_las_vegas, seed=self.seed),
        }
        columns, self.merit_ = search_subset(Discretiser(values), outcome.values[0], searches[self.search])
        return columns
