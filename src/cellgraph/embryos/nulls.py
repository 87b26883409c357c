"""How alike two genes would be by chance, under two ideas of chance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.embryos.aligning import ACROSS, ALONG
from cellgraph.embryos.similarity import similarity_blocks
from cellgraph.stats import q_values

DRAWS = 700
"""Altered copies of the stage's genes. Their pairs number over 100,000 even when there are two genes."""


@dataclass(frozen=True, eq=False)
class Null:
    """The sorted similarities of pairs of different genes whose patterns were altered."""

    scores: NDArray[np.float32]

    def p_value(self, score: ArrayLike) -> NDArray:
        beyond = len(self.scores) - np.searchsorted(self.scores, np.asarray(score, np.float32))
        return (beyond + 1) / (len(self.scores) + 1)


def shuffled(values: NDArray, random: np.random.Generator) -> NDArray:
    """The paper's null: a pattern's values in random order."""
    return random.permutation(values.ravel())


def shifted(values: NDArray, random: np.random.Generator) -> NDArray:
    """The pattern slid round each axis by a random distance, and perhaps reversed. Stripes stay stripes."""
    if values.shape == (ALONG + ACROSS,):
        return np.concatenate([shifted(values[:ALONG], random), shifted(values[ALONG:], random)])
    for axis, size in enumerate(values.shape):
        way, distance = divmod(int(random.integers(2 * size)), size)
        values = values.take((1 - 2 * way) * np.arange(size) + distance, axis, mode="wrap")
    return values.ravel()


def null_of(
    patterns: NDArray,
    alter: Callable[[NDArray, np.random.Generator], NDArray],
    *,
    information: bool,
    seed: int,
) -> Null:
    if len(patterns) < 2:
        return Null(np.zeros(0, np.float32))
    random = np.random.default_rng(seed)
    genes = np.resize(random.permutation(len(patterns)), DRAWS)
    copies = np.array([alter(patterns[gene], random) for gene in genes])
    scores = [
        block[np.triu(genes[start : start + len(block), None] != genes[start:])]
        for start, block in similarity_blocks(copies, information)
    ]
    return Null(np.sort(np.concatenate(scores).astype(np.float32)))


def q_values_among(p_values: NDArray, tests: float) -> NDArray:
    """Benjamini-Hochberg q-values of the smallest p-values of so many tests. They err on the high side."""
    return np.minimum(q_values(p_values) * tests / max(len(p_values), 1), 1)
