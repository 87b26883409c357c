"""From pixel values of any type to the channels that the networks read. Training uses the same code."""

from collections.abc import Sequence

import numba
import numpy as np

CHANNELS = 4
_SAMPLED_PIXELS = 40_000


type Levels = tuple[float, float]


def intensity_levels(pictures: Sequence[np.ndarray], *, brightfield: bool) -> Levels:
    """The values that count as darkest and brightest in an image, from (Y, X) or (Y, X, 3) pieces of it.

    They are never so close that bare glass or camera noise is stretched into structure.
    """
    step = int(np.sqrt(sum(piece.shape[0] * piece.shape[1] for piece in pictures) / _SAMPLED_PIXELS)) + 1
    rows = [piece[::step] for piece in pictures]
    if not brightfield:
        rows = [piece.mean(axis=2, dtype=np.float32) if piece.ndim == 3 else piece for piece in rows]
    values = _in_order([piece[:, ::step] for piece in rows])
    if not values.size:
        return 0.0, 1.0
    if brightfield:
        white = _quantile(values, 0.999)
        low, high = min(_quantile(values, 0.001), white / 2), white
    else:
        noise = _noise(rows, step)
        low = _quantile(values, 0.02)
        # Judging by the pixels that stand out keeps the range right where nuclei are very sparse.
        signal = values[np.searchsorted(values, _quantile(values, 0.5) + 5 * noise, side="right") :]
        high = max(_quantile(signal if signal.size else values, 0.97), low + 12 * noise)
    return (low, high) if high > low else (low, low + max(1.0, abs(low)))


def _quantile(ordered: np.ndarray, share: float) -> float:
    return float(ordered[int(share * (len(ordered) - 1))])


def _in_order(arrays: Sequence[np.ndarray]) -> np.ndarray:
    values = np.concatenate([array.astype(np.float32).ravel() for array in arrays])
    return np.sort(values[np.isfinite(values)])


def _noise(pictures: Sequence[np.ndarray], step: int) -> float:
    """The standard deviation of white noise, from the median difference between neighbours."""
    with np.errstate(invalid="ignore"):
        differences = _in_order(
            [np.abs(piece[:, 1::step].astype(np.float32) - piece[:, :-1:step]) for piece in pictures]
        )
    return _quantile(differences, 0.5) / 0.954 if differences.size else 0.0


def to_planes(pixels: np.ndarray, levels: Levels, *, brightfield: bool) -> np.ndarray:
    """(Y, X) or (Y, X, 3) pixels as (1 or 3, Y, X) planes with the levels at 0 and 1. NaN is background."""
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float32, order="C")
    low, high = levels
    if pixels.dtype.kind == "f":
        planes[~np.isfinite(planes)] = high if brightfield else low
    if len(planes) > 1 and not brightfield:
        planes = planes.mean(axis=0, keepdims=True)
    planes -= low
    planes /= high - low
    return planes


@numba.njit(cache=True, nogil=True, fastmath=True)
def encode(planes: np.ndarray, brightfield: bool) -> np.ndarray:
    """The (4, Y, X) network input for (1 or 3, Y, X) planes from `to_planes`.

    Nuclei are high in the first three channels. The last is -1 for brightfield and 1 for fluorescence,
    so that the 0 of padding is neither.
    """
    count, height, width = planes.shape
    channels = np.empty((CHANNELS, height, width), np.float32)
    zero, one = np.float32(0), np.float32(1)
    for y in range(height):
        for x in range(width):
            channels[3, y, x] = -one if brightfield else one
        if brightfield:
            for channel in range(3):
                row = planes[channel % count, y]
                for x in range(width):
                    channels[channel, y, x] = one - min(max(row[x], np.float32(-0.2)), np.float32(1.2))
        else:
            for x in range(width):
                value = min(max(planes[0, y, x], zero), np.float32(4))
                channels[0, y, x] = min(value, np.float32(1.5))
                channels[1, y, x] = np.sqrt(value)
                channels[2, y, x] = value / (value + np.float32(0.1))
    return channels
