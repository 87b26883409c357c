"""What the validation loop asks of a model.

A learner offers candidates, such as the points of a grid. The loop scores each on the inner splits
and on the test rows, for many permutations at once, and the learner then decides among them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.splits import Rows, Split

type Scorer = Callable[[Outcome], NDArray]
"""From the fold's outcomes (draws, training rows) to scores (candidates, test rows, draws, columns)."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Scaled features, the training rows first, and the patients and inner splits of those rows."""

    values: NDArray[np.float64]
    patients: Rows
    splits: list[Split]
    seed: int

    @property
    def trained(self) -> int:
        return len(self.patients)


@dataclass(frozen=True, eq=False)
class Choice:
    """What a fitted model rests on: its features, the most important first, and its parameters."""

    features: Rows
    parameters: dict[str, Any]


class Prepared(Protocol):
    """A learner that has done a fold's label-free work."""

    @property
    def candidates(self) -> int: ...

    def scorer(self, train: Rows, test: Rows) -> Scorer:
        """Do the label-free work of one split of the fold's rows."""

    def decide(self, outcome: Outcome, inner: NDArray, outer: NDArray) -> tuple[NDArray, NDArray]:
        """The final scores (draws, test rows, columns), and the candidates' weights (candidates, draws)."""

    def explain(self, outcome: Outcome, weights: NDArray) -> Choice:
        """The choice behind one draw, given its candidates' weights."""


class Learner(Protocol):
    @property
    def robust(self) -> bool:
        """Whether features' tails are drawn in when they are scaled."""

    def prepare(self, fold: Fold) -> Prepared: ...
