"""What is predicted: classes, ordered grades, a number, or the time to an event."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Kind = Literal["classes", "ordered", "number", "survival"]


@dataclass(frozen=True)
class Outcome:
    """One outcome per row.

    `values` are indices into `classes`, numbers, or follow-up times; `events` says which times ended in
    the event. Inside the validation loop both have a leading axis, with an entry per permutation, and `kept`
    may mark the rows that a classical model is to learn from.
    """

    kind: Kind
    values: NDArray
    classes: tuple[str, ...] = ()
    events: NDArray[np.bool_] | None = None
    name: str = "label"
    kept: NDArray[np.bool_] | None = None

    @classmethod
    def of_labels(cls, labels: ArrayLike, *, order: tuple[str, ...] = (), name: str = "label") -> Self:
        """Classes, or grades where their `order` is given.

        >>> Outcome.of_labels(["low", "high", "low"], order=("low", "high")).values.tolist()
        [0, 1, 0]
        """
        names = np.asarray(labels).astype(str)
        classes = tuple(order) or tuple(np.unique(names).tolist())
        index = {label: place for place, label in enumerate(classes)}
        codes = np.array([index[label] for label in names], dtype=np.int64)
        return cls("ordered" if order else "classes", codes, classes, name=name)

    @property
    def has_classes(self) -> bool:
        return self.kind in ("classes", "ordered")

    @property
    def labels(self) -> NDArray:
        """The class name of each row."""
        return np.asarray(self.classes, dtype=object)[self.values]

    def take(self, rows: NDArray) -> Self:
        """The outcome of some rows. A matrix of rows gives one outcome per permutation."""
        return self._indexed((..., rows))

    def draws(self, which: slice) -> Self:
        """Some of the permutations."""
        return self._indexed(which)

    def _indexed(self, index: Any) -> Self:
        arrays = {name: getattr(self, name) for name in ("values", "events", "kept")}
        parts: dict[str, Any] = {
            name: np.ascontiguousarray(array[index]) for name, array in arrays.items() if array is not None
        }
        return replace(self, **parts)

    def codes(self) -> NDArray[np.int64]:
        """A whole number per row, equal where the outcome is."""
        columns = [self.values] if self.events is None else [self.values, self.events]
        return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
