"""Searches for a subset of discretised features. Each returns rows of `bins`, and the subset's merit."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.selection.entropy import Bins, consistencies, symmetrical_uncertainties

STALE_EXPANSIONS = 5
LEAST_GAIN = 1e-5
TRIES_PER_FEATURE, MOST_TRIES = 77, 300

type Found = tuple[list[int], float]


def fcbf(bins: Bins, labels: NDArray) -> Found:
    """By falling relevance, each survivor removes the later features that it explains better than the class."""
    relevance = symmetrical_uncertainties(bins, labels)
    waiting, chosen = np.argsort(-relevance, kind="stable"), []
    while len(waiting):
        chosen.append(int(waiting[0]))
        waiting = waiting[1:]
        waiting = waiting[
            symmetrical_uncertainties(bins[waiting], bins[chosen[-1]]) < relevance[waiting] - 1e-12
        ]
    return chosen, float(relevance[chosen].sum())


def cfs(bins: Bins, labels: NDArray, *, locally_predictive: bool = True) -> Found:
    """Hall's correlation-based selection: features that follow the class, and not each other."""
    relevance = symmetrical_uncertainties(bins, labels)

    @cache
    def redundancy(feature: int) -> NDArray:
        values = symmetrical_uncertainties(bins, bins[feature])
        return np.where(abs(values) < 1e-6, 1, values)

    def merits(members: list[int]) -> NDArray:
        shared = sum(map(redundancy, members), np.zeros(len(bins)))
        # The members' own entries hold their count, and twice their pairs.
        return (relevance[members].sum() + relevance) / np.sqrt(shared[members].sum() + 1 + 2 * shared)

    chosen, merit = _best_first(merits, 0.0)
    if locally_predictive and chosen:
        closest = np.max([redundancy(member) for member in chosen], axis=0)
        for feature in np.argsort(-relevance, kind="stable").tolist():
            if closest[feature] <= relevance[feature] and feature not in chosen:
                chosen.append(feature)
                closest = np.maximum(closest, redundancy(feature))
    return chosen, merit


def consistency_best_first(bins: Bins, labels: NDArray) -> Found:
    """The features whose patterns of values best determine the class."""
    return _best_first(
        lambda members: consistencies(bins, np.array(members, np.intp), labels),
        np.bincount(labels).max() / len(labels),
    )


def consistency_las_vegas(bins: Bins, labels: NDArray, *, seed: int = 0) -> Found:
    """Liu and Setiono's search: ever smaller random subsets that are as consistent as all features.

    Each try draws all but one of a subset's features, and tests every choice of the last.
    """
    random, best = np.random.default_rng(seed), np.arange(len(bins))
    needed = float(consistencies(bins, best, labels)[0])
    for _ in range(min(TRIES_PER_FEATURE * (len(bins) - 1), MOST_TRIES)):
        if len(best) == 1:
            break
        drawn = random.permutation(len(bins))[: random.integers(len(best) - 1)]
        if (enough := np.flatnonzero(consistencies(bins, drawn, labels) >= needed)).size:
            best = np.union1d(drawn, random.choice(enough))
    return best.tolist(), needed


def _best_first(merits: Callable[[list[int]], NDArray], start: float) -> Found:
    """Grow the most promising subset by each feature, until several expansions in a row bring no gain."""
    best: Found = ([], start)
    queue, stale = [best], 0
    while queue and stale < STALE_EXPANSIONS:
        members, _ = queue.pop(0)
        values = merits(members)
        values[members] = -np.inf
        stale += 1
        for feature in np.flatnonzero(values > best[1] + LEAST_GAIN).tolist():
            if values[feature] > best[1] + LEAST_GAIN:
                best, stale = ([*members, feature], float(values[feature])), 0
        leaders = np.argsort(-values, kind="stable")[: min(STALE_EXPANSIONS, len(values) - len(members))]
        queue += [([*members, feature], float(values[feature])) for feature in leaders.tolist()]
        queue = sorted(queue, key=lambda entry: -entry[1])[:STALE_EXPANSIONS]
    return best
