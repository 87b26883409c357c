"""The rates at which the simulation best follows later images of the same gland."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from cellgraph.core import InputError
from cellgraph.growth.clefting import FASTEST
from cellgraph.growth.gland import Gland, as_gland, redrawn
from cellgraph.growth.history import Growth, parameters_from
from cellgraph.growth.measuring import gland_clefts
from cellgraph.growth.parameters import Parameters
from cellgraph.runner import progress
from cellgraph.settings.growth import FASTEST_MITOSIS

type Observed = Sequence[tuple[int, Gland]]

CLEFT_RATES = (0.02, FASTEST)
"""The range that is searched, in cell diameters per step."""
_HALVINGS, _TRIALS = 4, 10
_SPREAD = 1.5
# The fit's random draws are not those of any replicate, so that it cannot be rewarded for sharing them.
_FIRST_STREAM = 10_000


@dataclass(frozen=True)
class RateFit:
    """The rates at EGF 1, and the 95% interval of each that was fitted. `notes` say what could not be."""

    mitosis_rate: float
    cleft_rate: float
    intervals: Mapping[str, tuple[float, float]]
    notes: tuple[str, ...]


def fit_growth(start: Any, later: Mapping[int, Any], **options: Any) -> RateFit:
    """Fit the rates of mitosis and cleft deepening to `later` glands, by step.

    Glands and options are as for `simulate_growth`. A rate that is given is held.
    """
    gland = as_gland(start)
    observed = [(int(step), as_gland(one)) for step, one in later.items()]
    return fit_rates(gland, observed, parameters_from(gland, options))


def fit_rates(start: Gland, observed: Observed, parameters: Parameters) -> RateFit:
    """Match the number of cells, and then the depth of the clefts, by trial simulations."""
    if not (observed := [(step, gland) for step, gland in observed if step > 0]):
        raise InputError("Fitting the rates needs a gland at a step after the first.")
    settings, trial = parameters.settings, replace(parameters, steps=max(step for step, _ in observed))
    intervals, notes = {}, []
    steps, gain = np.array([step for step, _ in observed]), _gain(start, [gland for _, gland in observed])
    fit_mitosis, fit_clefts = settings.mitosis_rate is None, settings.cleft_rate is None
    if fit_mitosis:
        if not trial.response:
            raise InputError("No cell divides at --egf 0, so the rate of mitosis cannot be fitted.")
        trial = replace(trial, mitosis_rate=max(math.expm1(gain / steps.sum()), 0) / trial.response)
        if trial.mitosis_rate > FASTEST_MITOSIS:
            raise InputError(
                "The gland grows too much between its images for so few steps. Take more --steps."
            )
        if gain <= 0:
            notes.append("The later images hold no more cells than the first, so the rate of mitosis is 0.")
    search = _Search(start, observed, trial)
    if fit_clefts:
        if found := search.cleft_rate():
            trial, intervals["cleft_rate"] = replace(trial, cleft_rate=found[0]), found[1]
            if start.drawn and gland_clefts(start, trial):
                notes.append(
                    "The first outline was drawn from cells, which hides the narrow part of a cleft. "
                    "The fitted cleft rate may then be too high: give a mask."
                )
        else:
            notes.append(
                "The clefts in these images do not tell how fast they deepen, so that rate is the default."
            )
    if fit_mitosis and gain > 0:
        # Some attempts to divide fail, so the rate is above the growth that is seen.
        gains = search.gains(at_least=4)
        rate = trial.mitosis_rate * gain / max(gains.mean(), gain / 2)
        margin = _margin(gains.std(ddof=1), len(gains), len(gains) - 1) / gain
        trial = replace(trial, mitosis_rate=rate)
        intervals["mitosis_rate"] = (rate * max(1 - margin, 0), rate * (1 + margin))
    return RateFit(float(trial.mitosis_rate), float(trial.cleft_rate), intervals, tuple(notes))


def as_observed(simulated: Gland, observed: Gland) -> Gland:
    """Outlines drawn from cells miss narrow clefts, so such a one is compared with one drawn alike."""
    return redrawn(simulated) if observed.drawn else simulated


class _Search:
    def __init__(self, start: Gland, observed: Observed, parameters: Parameters) -> None:
        self._start, self._observed, self._parameters = start, observed, parameters
        self._gains: list[float] = []

    def cleft_rate(self) -> tuple[float, tuple[float, float]] | None:
        """Halve the range, and then fit a line through trials around the answer, which averages their noise."""
        wanted, parameters = self._depth([gland for _, gland in self._observed]), self._parameters
        if not wanted:
            return None
        slowest, fastest = np.array(CLEFT_RATES) * parameters.spacing / (2 - parameters.response)
        low, high = slowest, fastest
        with progress("Fitting the rates", total=_HALVINGS + _TRIALS) as advance:
            for _ in range(_HALVINGS):
                middle = math.sqrt(low * high)
                low, high = (middle, high) if self._depth(self._trial(middle)) < wanted else (low, middle)
                advance()
            rates, depths = np.linspace(low / _SPREAD, min(high * _SPREAD, fastest), _TRIALS), []
            for rate in rates:
                depths.append(self._depth(self._trial(rate)))
                advance()
        line = stats.linregress(rates, depths)
        if not (line.slope > 0 and line.pvalue < 0.05):
            return None
        rate = float(np.clip((wanted - line.intercept) / line.slope, 0, fastest))
        scatter = np.std(depths - line.slope * rates, ddof=2)
        margin = _margin(scatter, _TRIALS, _TRIALS - 2) / line.slope
        return rate, (float(max(rate - margin, 0)), float(rate + margin))

    def gains(self, at_least: int) -> NDArray:
        while len(self._gains) < at_least:
            self._trial(self._parameters.cleft_rate)
        return np.array(self._gains)

    def _trial(self, cleft_rate: float) -> list[Gland]:
        parameters = replace(self._parameters, cleft_rate=cleft_rate)
        growth = Growth.of(self._start, parameters, _FIRST_STREAM + len(self._gains))
        glands = [as_observed(growth[step], gland) for step, gland in self._observed]
        self._gains.append(_gain(self._start, glands))
        return glands

    def _depth(self, glands: list[Gland]) -> float:
        """Summed over the images: the mean depth with each cleft weighted by its own, so new ones count little."""
        depths = [np.array([one.depth for one in gland_clefts(gland, self._parameters)]) for gland in glands]
        return float(sum(own @ own / own.sum() for own in depths if len(own)))


def _gain(start: Gland, glands: list[Gland]) -> float:
    return sum(math.log(len(gland.cells) / len(start.cells)) for gland in glands)


def _margin(scatter: float, trials: int, freedom: int) -> float:
    """How far one more gland may lie from the mean of the trials, 95 times in 100."""
    return float(stats.t.ppf(0.975, freedom) * scatter * math.sqrt(1 + 1 / trials))
