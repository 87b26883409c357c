"""Any selector, as the validation loop uses it: label-free work first, then many labellings."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.selection import subsets
from cellgraph.stats.selection.entropy import Discretiser
from cellgraph.stats.selection.rankings import Relief, f_scores

TOP_COUNTS = (2, 5, 10, 20, 50)
RANKERS = ("f-score", "relief")

type Selection = Callable[[Outcome], NDArray[np.intp]]
"""From outcomes to each draw's chosen columns, the best first, padded with -1."""


def kept_counts(settings: ModelSettings, width: int) -> tuple[int, ...]:
    """The numbers of a selection's leading features to try."""
    if settings.selector not in RANKERS:
        return (width,)
    counts = (settings.top_features,) if settings.top_features else TOP_COUNTS
    return tuple(sorted({min(count, width) for count in counts}))


def prepare_selection(values: NDArray, settings: ModelSettings) -> Selection:
    if settings.selector in RANKERS:
        relief = settings.selector == "relief"
        scores = Relief(values, settings.relief_neighbours).scores if relief else partial(f_scores, values)
        most = max(kept_counts(settings, values.shape[1]))
        return lambda outcome: _leading(scores(outcome), most)
    searches: dict[str, Callable[..., subsets.Found]] = {
        "cfs": subsets.cfs,
        "fcbf": subsets.fcbf,
        "best-first": subsets.consistency_best_first,
        "las-vegas": partial(subsets.consistency_las_vegas, seed=settings.seed),
    }
    search = searches[
        settings.consistency_search if settings.selector == "consistency" else settings.selector
    ]
    discretiser = Discretiser(values)

    def select(outcome: Outcome) -> NDArray[np.intp]:
        found = [search_subset(discretiser, labels, search)[0] for labels in outcome.values]
        padded = np.full((len(found), max(1, *map(len, found))), -1)
        for row, columns in zip(padded, found, strict=True):
            row[: len(columns)] = columns
        return padded

    return select


def search_subset(
    discretiser: Discretiser, labels: NDArray, search: Callable[..., subsets.Found]
) -> tuple[NDArray[np.intp], float]:
    """The columns that a search finds among those with a cut, and their merit."""
    columns, bins = discretiser.bins(labels)
    chosen, merit = search(bins, labels) if len(columns) else ([], 0.0)
    return columns[chosen], merit


def _leading(scores: NDArray, count: int) -> NDArray[np.intp]:
    leaders = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, leaders, axis=1), axis=1, kind="stable")
    return np.take_along_axis(leaders, order, axis=1)
