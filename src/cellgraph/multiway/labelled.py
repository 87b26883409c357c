"""A tensor whose rows have names, and the centring and scaling of its features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, Self

import numpy as np
import pandas as pd

from cellgraph.core.errors import InputError
from cellgraph.multiway.arrays import Array, unfold

Centre = Literal["overall", "per-slice", "none"]

JOINER = " / "
MOST_ENTRIES = 50_000_000


@dataclass(frozen=True)
class LabelledTensor:
    """`values` with a named index for each mode. NaN marks a missing entry; features are the first mode."""

    values: Array
    modes: tuple[pd.Index, ...]

    @classmethod
    def from_array(cls, values: Array) -> Self:
        return cls(
            values, tuple(pd.RangeIndex(size, name=f"axis_{n}") for n, size in enumerate(values.shape))
        )

    @classmethod
    def from_rows(
        cls, features: pd.DataFrame, modes: Mapping[str, Sequence[str]], *, average: bool = False
    ) -> Self:
        """Features × modes, from rows of features and each row's place in every mode.

        Places that are numbers sort as numbers. Rows that share a place are averaged, if that is asked for.

        >>> rows = pd.DataFrame({"degree": [1.0, 2.0, 3.0]})
        >>> LabelledTensor.from_rows(rows, {"dish": list("aab"), "hour": ["10", "2", "2"]}).values
        array([[[ 2.,  1.],
                [ 3., nan]]])
        """
        indexes = [pd.Index(natural_order(places), name=name) for name, places in modes.items()]
        shape = tuple(map(len, indexes))
        if features.shape[1] * np.prod(shape, dtype=float) > MOST_ENTRIES:
            size = " × ".join(map(str, (features.shape[1], *shape)))
            raise InputError(
                f"A tensor of {size} has over {MOST_ENTRIES:,} entries. Choose fewer --features, or other modes."
            )
        codes = [index.get_indexer(places) for index, places in zip(indexes, modes.values(), strict=True)]
        flat = pd.Series(np.ravel_multi_index(codes, shape))
        if not average and flat.duplicated().any():
            repeated = flat[flat.duplicated()].iloc[0]
            places = zip(indexes, np.unravel_index(repeated, shape), strict=True)
            raise InputError(
                f"{(flat == repeated).sum()} rows have "
                f"{' and '.join(f'{index.name} {index[place]!r}' for index, place in places)}. "
                "Add a column that tells them apart to --series, narrow them with --where, or give --average."
            )
        means = features.groupby(flat.to_numpy()).mean()
        values = np.full((features.shape[1], int(np.prod(shape))), np.nan)
        values[:, means.index] = means.to_numpy(float).T
        return cls(values.reshape(-1, *shape), (features.columns.rename("feature"), *indexes))

    def take(self, mode: int, rows: np.ndarray) -> Self:
        """Only these rows of one mode, by position or by mask."""
        kept = np.arange(len(self.modes[mode]))[rows]
        modes = tuple(index[kept] if place == mode else index for place, index in enumerate(self.modes))
        return type(self)(self.values.take(kept, axis=mode), modes)

    def unfolded(self, mode: int = 0) -> Self:
        """The matrix with this mode's rows, and a column for each combination of the others."""
        others = [index for place, index in enumerate(self.modes) if place != mode]
        names = [JOINER.join(map(str, parts)) for parts in product(*others)]
        columns = pd.Index(names, name=JOINER.join(str(index.name) for index in others))
        return type(self)(unfold(self.values, mode), (self.modes[mode], columns))

    def describe(self) -> str:
        return " × ".join(f"{index.name} ({len(index)})" for index in self.modes)


def natural_order(names: Sequence[str]) -> list[str]:
    """The distinct names, with the numbers in them compared as numbers.

    >>> natural_order(["day 10", "day 2", "day 0.5", "day 0.25"]), natural_order(["1", "-2", "-10"])
    (['day 0.25', 'day 0.5', 'day 2', 'day 10'], ['-10', '-2', '1'])
    """

    def key(name: str) -> tuple[list[str | float], str]:
        parts = re.split(r"((?:^-)?\d+(?:[.,]\d+)?)", name)
        numbers = (
            float(part.replace(",", ".")) if n % 2 else part.casefold() for n, part in enumerate(parts)
        )
        return list(numbers), name

    return sorted(set(names), key=key)


@dataclass(frozen=True)
class Scaling:
    """What is subtracted from each feature, and what it is then divided by."""

    centre: Array
    scale: Array

    @classmethod
    def of(cls, tensor: LabelledTensor, *, centre: Centre = "overall", scale: bool = True) -> Self:
        """Each feature's mean, over all its entries or in each slice, and the root mean square of the rest."""
        values, seen = np.nan_to_num(tensor.values), np.isfinite(tensor.values)
        others = tuple(range(1, values.ndim))

        def mean(of: Array, axes: tuple[int, ...]) -> Array:
            return np.sum(of * seen, axis=axes, keepdims=True) / np.maximum(
                seen.sum(axis=axes, keepdims=True), 1
            )

        means = mean(values, (1,) if centre == "per-slice" else others) * (centre != "none")
        sizes = np.sqrt(mean((values - means) ** 2, others))
        # What is left of a constant is rounding error, which must not be scaled up.
        varies = sizes > 1e-11 * np.sqrt(mean(values**2, others))
        return cls(means, np.where(varies & scale, sizes, 1))

    def apply(self, tensor: LabelledTensor) -> LabelledTensor:
        return replace(tensor, values=(tensor.values - self.centre) / self.scale)
