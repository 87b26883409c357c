"""From a model's scores to probabilities and ranges, learnt from its out-of-fold scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.splits import Rows
from cellgraph.stats.survival import fit_cox
from cellgraph.stats.targets import ABSENT, COX_PENALTY, memberships
from cellgraph.stats.validation import Validation

STEEPEST = 50
"""In log odds per standard deviation of the scores."""


def calibrate(validation: Validation) -> dict[str, float]:
    """What `readable` needs."""
    outcome, scores = validation.outcome, validation.scores
    if outcome.has_classes:
        return {"sharpness": _sharpness(outcome, scores, validation.patients)}
    if outcome.events is None:
        return {"reach": _error_reach(validation.predicted - outcome.values)}
    slope = fit_cox(scores, outcome.values, outcome.events, penalty=COX_PENALTY).coefficients[0]
    return {"median": float(np.median(scores)), "slope": max(float(slope), 0)}


def readable(outcome: Outcome, scores: NDArray, calibration: Mapping[str, float]) -> pd.DataFrame:
    """Scores as users read them: a `prediction`, and the columns that say how sure it is."""
    if outcome.has_classes:
        chances = softmax(np.where(scores == ABSENT, -np.inf, calibration["sharpness"] * scores), axis=1)
        found = pd.DataFrame(chances, columns=[f"score_{name}" for name in outcome.classes])
        found.insert(0, "prediction", np.array(outcome.classes)[scores.argmax(axis=1)])
        return found
    if outcome.events is None:
        (score, value), reach = scores.T, calibration["reach"]
        return pd.DataFrame(
            {"prediction": value, "low": value - reach, "high": value + reach, "score": score}
        )
    risk = scores[:, 0] - calibration["median"]
    ratios = np.exp(calibration["slope"] * risk)
    return pd.DataFrame(
        {"prediction": risk, "hazard_ratio": ratios, "risk": np.where(risk > 0, "high", "low")}
    )


def _sharpness(outcome: Outcome, scores: NDArray, patients: Rows) -> float:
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


def _error_reach(errors: NDArray) -> float:
    """The distance from a prediction within which 95% of new values should lie (a conformal bound).

    >>> _error_reach(np.arange(-39.0, 0))
    38.0
    """
    rank = min(int(np.ceil(0.95 * (len(errors) + 1))), len(errors))
    return float(np.sort(abs(errors))[rank - 1])
