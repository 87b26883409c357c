"""Shuffles of the outcome that respect patients and batches."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.splits import Rows, as_codes


def null_draws(
    outcome: Outcome, patients: Rows, batches: NDArray | None, count: int, seed: int
) -> list[Rows]:
    """For each null hypothesis, a (count, rows) matrix of the rows whose outcomes each row takes.

    A patient's samples with one outcome move together. Where a patient has several outcomes and several
    samples of one, those samples may instead be independent, and neither null covers the other. Both
    are then drawn, and the larger p-value holds.
    """
    random = np.random.default_rng([seed, 1])
    strata = np.zeros(len(patients), np.intp) if batches is None else as_codes(batches)
    values = outcome.codes()
    units = as_codes(patients * (values.max() + 1) + values)
    draws = [_shuffle_units(units, patients, strata, count, random)]
    unit_counts = np.bincount(patients[np.unique(units, return_index=True)[1]])
    several = unit_counts[patients] > 1
    if (np.bincount(units)[units][several] > 1).any():
        singly = as_codes(np.where(several, len(units) + np.arange(len(units)), units))
        draws.append(_shuffle_units(singly, patients, strata, count, random))
    return draws


def _shuffle_units(
    units: Rows, patients: Rows, strata: Rows, count: int, random: np.random.Generator
) -> Rows:
    """Swap patients whose units lie in the same batches, and shuffle each patient's units within a batch."""
    first_rows = np.unique(units, return_index=True)[1]
    batches_of: list[set[int]] = [set() for _ in first_rows]
    for unit, stratum in zip(units.tolist(), strata.tolist(), strict=True):
        batches_of[unit].add(stratum)
    places = as_codes([str(sorted(batches)) for batches in batches_of])
    units_of = defaultdict(list)
    for unit in np.argsort(places, kind="stable"):
        units_of[patients[first_rows[unit]]].append(unit)
    alike = defaultdict(list)
    for own in units_of.values():
        alike[tuple(places[own])].append(own)

    sources = np.empty((count, len(first_rows)), np.intp)
    for layout, members in alike.items():
        slots = np.array(members)
        donors = slots[random.random((count, len(slots))).argsort(axis=1)]
        within = (np.array(layout) + random.random(donors.shape)).argsort(axis=2)
        sources[:, slots] = np.take_along_axis(donors, within, axis=2)
    return first_rows[sources][:, units]


def p_value(observed: float, null: NDArray) -> float:
    """The share of shuffles that did as well, counting the real labels as one.

    >>> p_value(0.8, np.array([0.5, 0.8, 0.4]))
    0.5
    """
    return float((1 + np.sum(~(null < observed - 1e-9))) / (1 + len(null)))


def smallest_p_value(outcome: Outcome, draws: Rows) -> float:
    """What a perfect model would get, since some shuffles leave the outcome as it was or only rename classes."""
    values = outcome.codes()
    if outcome.kind != "classes":
        return p_value(1, (values[draws] == values).all(axis=1))
    pairs = np.sort(values * (values.max() + 1) + values[draws], axis=1)
    return p_value(1, (np.diff(pairs, axis=1) > 0).sum(axis=1) == values.max())
