"""How alike two genes' patterns are: Pearson's correlation or mutual information, for many pairs at once."""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

LEVELS = 8
ROWS_AT_ONCE = 256


def unit_rows(values: NDArray) -> NDArray:
    """Each row centred and of length 1, so that products are correlations. A flat row becomes 0."""
    centred = values - values.mean(axis=1, keepdims=True, dtype=float)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(np.ptp(values, axis=1, keepdims=True) > 0, lengths, np.inf)


def pair_correlations(units: NDArray, first: NDArray, second: NDArray) -> NDArray:
    """The correlation of each listed pair of unit rows."""
    r = np.empty(len(first))
    blocks = first // ROWS_AT_ONCE
    for block in np.unique(blocks):
        pairs, start = np.flatnonzero(blocks == block), block * ROWS_AT_ONCE
        partners, places = np.unique(second[pairs], return_inverse=True)
        r[pairs] = (units[start : start + ROWS_AT_ONCE] @ units[partners].T)[first[pairs] - start, places]
    return np.clip(r, -1, 1)


def similarity_blocks(values: NDArray, information: bool) -> Iterator[tuple[int, NDArray]]:
    """The upper triangle of the similarity matrix, as blocks that start on the diagonal. The rest is -1."""
    rows = _level_bits(values) if information else unit_rows(values)
    counts = np.arange(values.shape[1] + 1)
    surprise = counts * np.log(values.shape[1] / np.maximum(counts, 1))
    for start in range(0, len(rows), ROWS_AT_ONCE):
        own, later = rows[start : start + ROWS_AT_ONCE], rows[start:]
        block = _information(own, later, surprise) if information else own @ later.T
        block[np.tril_indices(len(own))] = -1
        yield start, block


def _level_bits(values: NDArray) -> NDArray[np.uint64]:
    """For each row and each of its equally wide levels, a bit per position."""
    spans = np.ptp(values, axis=1, keepdims=True)
    scaled = (values - values.min(axis=1, keepdims=True)) / np.where(spans > 0, spans, np.inf)
    levels = np.minimum((scaled * LEVELS).astype(np.int8), LEVELS - 1)
    padded = np.pad(levels, ((0, 0), (0, -values.shape[1] % 64)), constant_values=-1)
    return np.packbits(padded[:, None] == np.arange(LEVELS)[:, None], axis=-1).view(np.uint64)


@njit(cache=True, nogil=True)
def _information(own: NDArray, later: NDArray, surprise: NDArray) -> NDArray:
    """Mutual information over the mean of the two entropies. `own` is the start of `later`."""
    words = own.shape[2]
    bits = np.ascontiguousarray(later.transpose(1, 2, 0))
    entropy, result = np.zeros(len(later)), np.zeros((len(own), len(later)))
    counts = np.empty(len(later), np.uint64)
    for row in range(-1, len(own)):
        # A first pass, against a row with every bit set, gives each row's own entropy.
        joint = entropy if row < 0 else result[row]
        for level in range(1 if row < 0 else LEVELS):
            for other in range(LEVELS):
                counts[:] = 0
                for word in range(words):
                    mine = ~np.uint64(0) if row < 0 else own[row, level, word]
                    if mine:
                        for column in range(len(later)):
                            counts[column] += _ones(mine & bits[other, word, column])
                for column in range(len(later)):
                    joint[column] += surprise[counts[column]]
        if row >= 0:
            for column in range(len(later)):
                both = entropy[row] + entropy[column]
                joint[column] = 2 * (1 - joint[column] / both) if both > 0 else 0
    return result


@njit(cache=True, nogil=True)
def _ones(word: np.uint64) -> np.uint64:
    # The compiler recognises this sum and uses the processor's own count of bits.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)
