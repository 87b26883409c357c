"""Minimising an `Objective` over all its factors at once, from several starts."""

from typing import Literal

import numpy as np

from cellgraph.multiway.arrays import Array
from cellgraph.multiway.objective import Objective

Optimiser = Literal["ncg", "lbfgs"]

MOST_EVALUATIONS = 3000
# A start has converged when a full step would gain less than this share of its loss.
TOLERANCE = 1e-7
LOSS_FLOOR = 1e-5
# The strong Wolfe conditions, which a step must meet.
SUFFICIENT_DECREASE = 1e-4
FLAT_ENOUGH = 0.5
MOST_TRIALS = 4
ENTRIES_AT_ONCE = 2**24


def descend(objective: Objective, points: Array, optimiser: Optimiser) -> tuple[Array, Array, np.ndarray]:
    """Each start's end, its loss, and whether it converged."""
    method = {"ncg": _conjugate_gradients, "lbfgs": _lbfgs}[optimiser]
    entries = len(points) * sum(block.data.size for block in objective.blocks)
    groups = np.array_split(points, min(len(points), 1 + entries // ENTRIES_AT_ONCE))
    ends, losses, converged = zip(*(method(objective, group) for group in groups), strict=True)
    return np.concatenate(ends), np.concatenate(losses), np.concatenate(converged)


def _conjugate_gradients(objective: Objective, starts: Array) -> tuple[Array, Array, np.ndarray]:
    """Preconditioned Polak-Ribière descent.

    Each round tries one step per start: the start either takes it or corrects its length.
    """

    def evaluate(flat: Array) -> tuple[Array, Array, Array]:
        loss, gradient, scaled = objective(flat.reshape(-1, *starts.shape[1:]))
        return loss, gradient.reshape(flat.shape), scaled.reshape(flat.shape)

    point = starts.reshape(len(starts), -1)
    loss, gradient, scaled = evaluate(point)
    direction, gain = -scaled, np.vecdot(gradient, scaled)
    step, trials, slope = np.full(len(point), 0.5), np.zeros(len(point)), -gain
    ends, losses, converged = point.copy(), loss.copy(), np.zeros(len(point), bool)
    running, best = np.arange(len(point)), np.inf
    for remaining in range(MOST_EVALUATIONS, 0, -1):
        settled = gain <= TOLERANCE * (loss + LOSS_FLOOR)
        # A start that could not catch up with a finished one at its present pace is dropped.
        finished = settled | (loss - remaining * gain > best) | (remaining == 1)
        if finished.any():
            done = running[finished]
            ends[done], losses[done], converged[done] = point[finished], loss[finished], settled[finished]
            best = min(best, losses[done].min())
            if finished.all():
                break
            state = (running, point, loss, gradient, direction, gain, step, trials, slope)
            running, point, loss, gradient, direction, gain, step, trials, slope = (
                values[~finished] for values in state
            )
        trial = point + step[:, None] * direction
        new_loss, new_gradient, scaled = evaluate(trial)
        new_slope, new_gain = np.vecdot(new_gradient, direction), np.vecdot(new_gradient, scaled)
        lower = new_loss <= loss + SUFFICIENT_DECREASE * step * slope + 1e-15
        taken = lower & ((np.abs(new_slope) <= -FLAT_ENOUGH * slope) | (trials >= MOST_TRIALS))

        memory = np.maximum(new_gain - np.vecdot(gradient, scaled), 0) / gain
        memory *= memory * new_slope < 0.9 * new_gain
        # The secant of the two slopes gives the length that would have been best.
        stretch = slope / np.minimum(slope - new_slope, slope / 4)
        step = step * np.where(lower, np.maximum(stretch, 0.1), np.clip(stretch, 0.1, 0.5))
        trials = np.where(taken, 0, trials + 1)
        loss, gain = np.where(taken, new_loss, loss), np.where(taken, new_gain, gain)
        slope = np.where(taken, memory * new_slope - new_gain, slope)
        moved = taken[:, None]
        point, gradient = np.where(moved, trial, point), np.where(moved, new_gradient, gradient)
        direction = np.where(moved, memory[:, None] * direction - scaled, direction)
    return ends.reshape(starts.shape), losses, converged


def _lbfgs(objective: Objective, starts: Array) -> tuple[Array, Array, np.ndarray]:
    from scipy.optimize import minimize

    def evaluate(flat: Array) -> tuple[float, Array]:
        loss, gradient, _ = objective(flat.reshape(1, *starts.shape[1:]))
        return loss[0], gradient.ravel()

    options = {"maxfun": MOST_EVALUATIONS, "ftol": 1e-14, "gtol": 1e-9}
    runs = [
        minimize(evaluate, start.ravel(), jac=True, method="L-BFGS-B", options=options) for start in starts
    ]
    ends = np.reshape([run.x for run in runs], starts.shape)
    return ends, np.array([run.fun for run in runs]), np.array([run.nfev < MOST_EVALUATIONS for run in runs])
