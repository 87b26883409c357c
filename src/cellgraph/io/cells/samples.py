"""Which rows of a table belong to which sample."""

import logging
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import quoted
from cellgraph.core.errors import InputError
from cellgraph.io.cells.columns import Columns
from cellgraph.io.files import natural_order
from cellgraph.io.tables.names import text_categories

log = logging.getLogger(__name__)

MOST_SAMPLES = 100_000

type Rows = slice | NDArray[np.intp]


def split_samples(
    frame: pd.DataFrame, columns: Columns, stem: str, source: str
) -> list[tuple[str, str, Rows]]:
    """Each sample's name, its name without time point and slice, and its rows, sorted by name."""
    splits = {name: prefix for name, prefix in ((columns.time, "t"), (columns.plane, "z")) if name}
    names = [*columns.sample, *splits]
    if not names or frame.empty:
        return [(stem, stem, slice(None))]
    parts = [_labels(frame[name], source) for name in names]
    codes = parts[0].codes
    for part in parts[1:]:
        codes = pd.factorize(codes.astype(np.int64) * len(part.categories) + part.codes)[0]
    groups = _group_rows(codes)
    if len(groups) > MOST_SAMPLES or (splits and len(groups) == len(frame) > 2):
        raise InputError(
            f"{source}: {quoted(names)} would split {len(frame):,} cells into {len(groups):,} samples. "
            "Name the right columns with --columns sample=...,time=..., or none for either."
        )

    samples: dict[str, tuple[str, str, Rows]] = {}
    for rows in groups:
        first = rows.start if isinstance(rows, slice) else rows[0]
        values = [part[first] for part in parts]
        origin = "_".join(values[: len(columns.sample)]) or stem
        endings = [
            prefix + value
            for prefix, value in zip(splits.values(), values[len(columns.sample) :], strict=True)
        ]
        name = "_".join(filter(None, [origin, *endings]))
        if name in samples:
            raise InputError(
                f"{source}: two combinations of {quoted(names)} both give the sample name '{name}'."
            )
        samples[name] = (name, origin, rows)
    if splits:
        log.info("%s: each value of %s is a sample of its own.", source, quoted(splits))
    return [samples[name] for name in sorted(samples, key=natural_order)]


def _labels(column: pd.Series, source: str) -> pd.Categorical:
    labels = text_categories(column)
    if labels.array.codes.min() < 0:
        raise InputError(
            f"{source}, row {labels.isna().idxmax() + 1} below the header, has no '{column.name}'. "
            "Fill it in or remove the row."
        )
    return labels.array


def _group_rows(codes: NDArray) -> list[Rows]:
    """The rows of each code: slices, which copy nothing, where each sample's rows lie together."""
    starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    if len(starts) <= MOST_SAMPLES and len(np.unique(codes[starts])) == len(starts):
        return [slice(start, stop) for start, stop in pairwise([*starts.tolist(), len(codes)])]
    order = np.argsort(codes, kind="stable")
    return list(np.split(order, np.flatnonzero(np.diff(codes[order])) + 1))
