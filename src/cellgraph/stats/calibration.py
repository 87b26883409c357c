"""From a model's scores to probabilities and ranges, learnt from its out-of-fold scores."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.splits import Rows
from cellgraph.stats.targets import ABSENT, memberships

STEEPEST = 50
"""In log odds per standard deviation of the scores."""


def sharpness(outcome: Outcome, scores: NDArray, patients: Rows) -> float:
    """The factor that turns class scores into log probabilities, were all classes equally common.

    As in Platt's scaling, each label is doubted by one patient's worth, so few patients never give certainty.
    """
    usable = (scores != ABSENT).all(axis=1)
    scores, patients = scores[usable], patients[usable]
    spread = (scores - scores.mean(axis=1, keepdims=True)).std() if usable.any() else 0
    if not spread:
        return 0.0
    members = memberships(outcome)[usable]
    shares = 1 / np.bincount(patients)[patients]
    sizes = members @ (shares @ members)
    wanted = (members * sizes[:, None] + 1) / (sizes[:, None] + members.shape[1])

    def loss(factor: float) -> float:
        return -float((shares / sizes) @ (wanted * log_softmax(factor * scores / spread, axis=1)).sum(axis=1))

    return float(minimize_scalar(loss, bounds=(0, STEEPEST), method="bounded").x / spread)


def probabilities(scores: NDArray, factor: float) -> NDArray[np.float64]:
    return softmax(np.where(scores == ABSENT, -np.inf, factor * scores), axis=1)


def error_reach(errors: NDArray) -> float:
    """The distance from a prediction within which 95% of new values should lie (a conformal bound).

    >>> error_reach(np.arange(-39.0, 0))
    38.0
    """
    rank = min(int(np.ceil(0.95 * (len(errors) + 1))), len(errors))
    return float(np.sort(abs(errors))[rank - 1])
