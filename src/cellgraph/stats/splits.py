"""Training and test rows, with no patient on both sides.

Splits never look at the outcome. That keeps the permutation test exact, and lets every permutation
share a fold's label-free work.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Rows = NDArray[np.intp]
type Split = tuple[Rows, Rows]

FOLDS = 10
MOST_PATIENTS_LEFT_OUT_SINGLY = 30
INNER_FOLDS = 5
MOST_INNER_PATIENTS_LEFT_OUT_SINGLY = 12


def as_codes(names: ArrayLike) -> Rows:
    """A number per distinct name, in sorted order."""
    return np.unique(np.asarray(names), return_inverse=True)[1].ravel()


def patient_splits(
    patients: ArrayLike, folds: int | None = None, *, repeats: int = 1, seed: int = 0
) -> list[Split]:
    """Seeded folds of whole patients. With as many folds as patients, each is left out once.

    >>> [test.tolist() for _, test in patient_splits(["a", "b", "a", "c"])]
    [[0, 2], [1], [3]]
    """
    codes = as_codes(patients)
    count = int(codes.max()) + 1
    folds = folds or (count if count <= MOST_PATIENTS_LEFT_OUT_SINGLY else FOLDS)
    if folds >= count:
        return _splits_of(codes)
    random = np.random.default_rng(seed)
    return [split for _ in range(repeats) for split in _splits_of((random.permutation(count) % folds)[codes])]


def inner_splits(patients: ArrayLike, seed: int = 0) -> list[Split]:
    """The splits of a training fold on which a model is tuned."""
    count = len(np.unique(patients))
    folds = count if count <= MOST_INNER_PATIENTS_LEFT_OUT_SINGLY else INNER_FOLDS
    return patient_splits(patients, folds, seed=seed)


def batch_splits(batches: ArrayLike, patients: ArrayLike) -> list[Split]:
    """Each batch against the others, less any samples there of the batch's own patients."""
    codes = as_codes(patients)
    return [
        (train[~np.isin(codes[train], codes[test])], test) for train, test in _splits_of(as_codes(batches))
    ]


def _splits_of(folds: Rows) -> list[Split]:
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]
