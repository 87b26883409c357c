"""Which end of each embryo is the head, and which side the back.

Evidence is counted as the log-odds that an embryo already lies the right way. It comes from the sheet, the
embryo's shape, the way that the study's embryos tend to lie, and the other embryos of the same gene and stage.
Another gene's pattern is never evidence.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.embryos.sheet import DIRECTIONS
from cellgraph.embryos.similarity import unit_rows

CERTAIN = 1e6
SURE = 2.2
"""Odds of nine to one."""
PER_TAPER, PER_BEND, MOST_FROM_SHAPE = 60, 30, 6
PER_AGREEMENT, MOST_WITNESSES = 10, 4
TIE_BREAK = 0.3
LEAST_ASYMMETRY = 0.05
"""A profile with less of its variance in the difference between its halves reads alike either way."""
SQUARE_TO_AXIS = 0.2
_SHARES = np.array([0.5, 0.03, 0.15, 0.85, 0.97])
_PRIOR = np.array([0.8, 0.02, 0.02, 0.06, 0.1])


def stated(directions: pd.Series, pointing: NDArray) -> NDArray:
    """Evidence from the sheet, where `pointing` is the direction in the image that needs no turn."""
    given = np.array([DIRECTIONS.get(name, 0j) for name in directions], complex)
    agreement = (given * pointing.conj()).real
    return CERTAIN * np.sign(agreement) * (np.abs(agreement) > SQUARE_TO_AXIS)


def direction_names(pointing: NDArray) -> NDArray:
    agreement = (pointing[:, None] * np.conj(list(DIRECTIONS.values()))).real
    return np.array(list(DIRECTIONS), object)[agreement.argmax(axis=1)]


def habit(shape: NDArray, level: NDArray) -> NDArray:
    """Evidence from how the other level embryos lie. Many collections put every head on the left.

    Only shapes are used. They weigh "at random" against four strengths of habit.
    """
    odds = np.exp(shape[level, None])
    likelihoods = np.log(_SHARES * odds + 1 - _SHARES)
    others = likelihoods.sum(axis=0) - likelihoods + np.log(_PRIOR)
    weights = np.exp(others - others.max(axis=1, keepdims=True))
    share = weights @ _SHARES / weights.sum(axis=1)
    evidence = np.zeros(len(shape))
    evidence[level] = np.log(share / (1 - share))
    return evidence


def orient(profiles: NDArray, evidence: NDArray) -> tuple[NDArray, NDArray]:
    """For one gene's profiles along one axis: 1 to keep each or -1 to reverse it, and which are doubtful."""
    units = unit_rows(profiles)
    # Reversing one of two profiles changes their correlation by twice the product of these odd parts.
    odd = (units - units[:, ::-1]) / 2
    asymmetry = np.square(odd).sum(axis=1)
    signs = _signs(evidence)
    margin = np.abs(evidence)
    if (others := len(odd) - 1) > 0:
        coupling = PER_AGREEMENT * min(others, MOST_WITNESSES) ** 0.5 / others
        alike = _signs(odd @ odd[asymmetry.argmax()])
        trials = [_settled(start, odd, evidence, coupling) for start in (signs, alike, -alike)]
        signs = max(trials, key=lambda trial: evidence @ trial + coupling / 2 * np.square(trial @ odd).sum())
        own, support = evidence * signs, coupling * (signs * (odd @ (signs @ odd)) - asymmetry)
        # Agreeing with the others is worth no more than the evidence that they lie the right way.
        margin = own + np.minimum(support, np.maximum(own.sum() - own, 0))
    return signs, (margin < SURE) & (asymmetry > LEAST_ASYMMETRY)


def _signs(values: NDArray) -> NDArray:
    return np.where(values < 0, -1.0, 1.0)


def _settled(start: NDArray, odd: NDArray, evidence: NDArray, coupling: float) -> NDArray:
    """Reverse one embryo at a time for as long as that makes the whole more likely."""
    signs, total, changed = start.copy(), start @ odd, True
    while changed:
        changed = False
        for place, own in enumerate(odd):
            if signs[place] * (evidence[place] + coupling * own @ (total - signs[place] * own)) < -1e-9:
                signs[place], changed = -signs[place], True
                total += 2 * signs[place] * own
    return signs
