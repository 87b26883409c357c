"""Any outcome as numbers to regress on, and regressed scores as predictions of that outcome.

Arrays are (draws, rows, columns).
"""

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.metrics import ratio
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.survival import cox_coefficients, martingale_residuals

COX_PENALTY = 1.0
ABSENT = -1e6
"""The score of a class that the training rows lack."""


def regression_targets(outcome: Outcome, weights: NDArray) -> NDArray[np.float64]:
    """Uncorrelated columns of weighted mean 0 and variance 1.

    Classes give contrasts, on which regression is discriminant analysis. Survival gives martingale
    residuals, on which it is a Newton step of Cox's partial likelihood.
    """
    if outcome.kind == "classes":
        return np.take_along_axis(_class_codes(outcome, weights), outcome.values[..., None], axis=1)
    values = (
        outcome.values if outcome.events is None else martingale_residuals(outcome.values, outcome.events)
    )
    centred = values - np.average(values, axis=1, weights=weights, keepdims=True)
    return ratio(centred, np.sqrt(np.average(centred**2, axis=1, weights=weights, keepdims=True)))[..., None]


def memberships(outcome: Outcome, weights: NDArray | float = 1.0) -> NDArray[np.float64]:
    """Each row's weight in the column of its class."""
    return (outcome.values[..., None] == np.arange(len(outcome.classes))) * np.asarray(weights, float)[
        ..., None
    ]


def _class_codes(outcome: Outcome, weights: NDArray) -> NDArray[np.float64]:
    """Helmert contrasts (draws, classes, classes - 1): each class against those before it."""
    shares = memberships(outcome, weights / weights.sum()).sum(axis=1)
    up_to = shares.cumsum(axis=1)
    own, before, both = shares[:, None, 1:], up_to[:, None, :-1], up_to[:, None, 1:]
    classes, contrasts = np.ogrid[: shares.shape[1], 1 : shares.shape[1]]
    earlier, latest = np.sqrt(ratio(own, before * both)), np.sqrt(ratio(before, own * both))
    return (classes == contrasts) * latest - (classes < contrasts) * earlier


def predictions(outcome: Outcome, weights: NDArray, inner: NDArray, outer: NDArray) -> NDArray:
    """The test rows' scores, from those of one or more models along a last axis.

    The models' `inner` out-of-fold scores set their weights, and the thresholds between classes.
    The score of a number or a hazard has unit variance in every fold. Folds that are shrunk by different
    amounts cannot be pooled: on noise, the fold that is surest of itself has left out the contrary patients.
    """
    if outcome.events is not None and inner.shape[-1] > 1:
        slopes = cox_coefficients(inner[:, :, 0], outcome.values, outcome.events, COX_PENALTY).clip(1e-3)
    else:
        slopes = _slopes(inner, regression_targets(outcome, weights), weights)
    inner, outer = (np.einsum("dntp,dp->dnt", scores, slopes) for scores in (inner, outer))
    size = np.sqrt(np.average(inner**2, axis=1, weights=weights).mean(axis=1))[:, None, None]
    unit = ratio(outer, size)
    if outcome.kind == "survival":
        return unit
    if outcome.kind == "number":
        mean = np.average(outcome.values, axis=1, weights=weights)[:, None, None]
        spread = np.sqrt(np.average((outcome.values[..., None] - mean) ** 2, axis=1, weights=weights))
        return np.concatenate([unit, mean + spread[:, None] * outer], axis=2)
    inner = ratio(inner, size)
    if outcome.kind == "ordered":
        return _nearest_grade(outcome, weights, inner, unit)
    codes = _class_codes(outcome, weights).swapaxes(1, 2)
    return recentre(outcome, weights, inner @ codes, unit @ codes)


def _slopes(scores: NDArray, targets: NDArray, weights: NDArray) -> NDArray:
    gram = np.einsum("dntp,dntq,n->dpq", scores, scores, weights) + 1e-3 * np.eye(scores.shape[-1])
    moments = np.einsum("dntp,dnt,n->dp", scores, targets, weights)
    return np.linalg.solve(gram, moments[..., None])[..., 0].clip(1e-3)


def _class_means(outcome: Outcome, weights: NDArray, scores: NDArray) -> tuple[NDArray, NDArray]:
    members = memberships(outcome, weights)
    sizes = members.sum(axis=1)
    return ratio(members.swapaxes(1, 2) @ scores, sizes[..., None]), sizes > 0


def recentre(outcome: Outcome, weights: NDArray, inner: NDArray, outer: NDArray) -> NDArray:
    """Shift class scores so that each boundary lies midway between two classes' out-of-fold means.

    With many features, a boundary fitted on the training rows themselves favours the larger class.
    """
    means, present = _class_means(outcome, weights, inner)
    leads = np.einsum("dkk->dk", means)[..., None] - means
    midpoints = (leads - leads.swapaxes(1, 2)) / 2
    shifts = (midpoints * present[:, None]).sum(axis=2) / present.sum(axis=1, keepdims=True)
    return np.where(present[:, None], outer - shifts[:, None], ABSENT)


def _nearest_grade(outcome: Outcome, weights: NDArray, inner: NDArray, outer: NDArray) -> NDArray:
    means, present = _class_means(outcome, weights, inner)
    rising = np.sort(np.where(present, means[..., 0], np.inf), axis=1)
    centres = np.take_along_axis(rising, (present.cumsum(axis=1) - 1).clip(0), axis=1)[:, None]
    return np.where(present[:, None], outer * centres - centres**2 / 2, ABSENT)
