"""Array operations and checks that all factorisations share. NaN marks a missing entry."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.errors import InputError

type Array = NDArray[np.float64]

WILD = 1.5
RESTRAINT = 0.1


def checked(values: ArrayLike, name: str = "The tensor") -> Array:
    """`values` as floats, once it is clear that they can be factorised."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}.")
    if array.ndim < 2 or not array.size:
        raise InputError(f"{name} needs at least two axes, none of them empty. Its shape is {array.shape}.")
    array = np.ascontiguousarray(array, dtype=float)
    if np.isinf(array).any():
        raise InputError(f"{name} holds infinite values. Replace them by NaN to leave them out.")
    missing = np.isnan(array)
    for mode in range(array.ndim if missing.any() else 0):
        for index in np.flatnonzero(unfold(missing, mode).all(axis=1)):
            raise InputError(f"{name} has only missing values at index {index} of axis {mode}. Remove it.")
    if not np.any(array, where=~missing):
        raise InputError(f"{name} holds only zeros, so it has no components.")
    return array


def check_rank(rank: int, limit: int, shape: Sequence[int]) -> None:
    if not 1 <= rank <= limit:
        size = " × ".join(map(str, shape))
        raise InputError(f"--rank {rank} is not possible for data of {size}. Choose from 1 to {limit}.")


def unfold(tensor: NDArray, mode: int) -> NDArray:
    """The matrix with a row for each index of `mode`.

    >>> unfold(np.arange(8).reshape(2, 2, 2), 1)
    array([[0, 1, 4, 5],
           [2, 3, 6, 7]])
    """
    rows = tensor.shape[mode]
    return tensor.reshape(math.prod(tensor.shape[:mode]), rows, -1).swapaxes(0, 1).reshape(rows, -1)


def multiply_modes(tensor: Array, matrices: Sequence[Array | None]) -> Array:
    """The tensor with each mode multiplied by its matrix (new size × old size), or left alone by None."""
    for mode, matrix in enumerate(matrices):
        if matrix is not None:
            before, after = tensor.shape[:mode], tensor.shape[mode + 1 :]
            stack = tensor.reshape(math.prod(before), tensor.shape[mode], -1)
            product = matrix @ stack if stack.shape[2] > 1 else stack[..., 0] @ matrix.T
            tensor = product.reshape(*before, -1, *after)
    return tensor


def khatri_rao(rows: Sequence[Array]) -> Array:
    """The Kronecker product along the last axis."""
    product = rows[0]
    for row in rows[1:]:
        product = (product[..., :, None] * row[..., None, :]).reshape(*row.shape[:-1], -1)
    return product


def leading_vectors(matrix: Array, count: int) -> Array:
    """The first left singular vectors, as columns."""
    if matrix.shape[0] > matrix.shape[1]:
        return np.linalg.qr(matrix @ leading_vectors(matrix.T, count))[0]
    return np.linalg.eigh(matrix @ matrix.T)[1][:, ::-1][:, :count]


def peak_signs(factor: Array) -> Array:
    """The sign of each column's entry of largest size. Near-ties go to the first row."""
    size = np.abs(factor)
    peaks = np.argmax(size >= (1 - 1e-4) * size.max(axis=0), axis=0)
    return np.where(factor[peaks, np.arange(factor.shape[1])] < 0, -1.0, 1.0)


def restraint_for(data: Array, model: Array) -> float:
    """0, or the weight with which a second fit should pull the model's missing entries towards zero.

    Where whole fibres are missing, a component can hide in them and grow without bound to fit a little noise.
    It shows as a row of the model that is far larger than any row of the data.
    """
    for mode in range(data.ndim):
        largest = [np.nanmean(unfold(array, mode) ** 2, axis=1).max() for array in (model, data)]
        if largest[0] > WILD**2 * largest[1]:
            return RESTRAINT * (1 - explained_percent(data, model) / 100)
    return 0


def explained_percent(data: Array, model: Array) -> float:
    """The share of the observed entries' sum of squares that `model` accounts for."""
    observed, error = data.ravel(), (data - model).ravel()
    if (missing := np.isnan(observed)).any():
        observed, error = observed[~missing], error[~missing]
    return float(100 * (1 - (error @ error) / (observed @ observed)))
