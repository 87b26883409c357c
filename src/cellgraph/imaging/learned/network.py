"""Running the two networks. Their files are ONNX graphs, which hold numbers and no code."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numba
import numpy as np

from .contract import BLOCK, FIRST_TYPE, NUCLEUS_TYPES, STRIDE

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

NUCLEUS_WEIGHTS = Path(__file__).with_name("nuclei.onnx")
SIZE_WEIGHTS = Path(__file__).with_name("size.onnx")
# Both are multiples of BLOCK. Pixels further away than the halo change a map by too little to matter.
TILE = 1024
HALO = 64


@cache
def _session(weights: Path, threads: int) -> InferenceSession:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def run(weights: Path, batch: np.ndarray) -> np.ndarray:
    return _session(weights, numba.get_num_threads()).run(None, {"channels": batch})[0]


def pad_to_blocks(channels: np.ndarray, top: int = 0, left: int = 0) -> np.ndarray:
    count, height, width = channels.shape
    bottom, right = top + height, left + width
    padded = np.zeros((count, bottom + -bottom % BLOCK, right + -right % BLOCK), np.float32)
    padded[:, top:bottom, left:right] = channels
    return padded


def draw_maps(weights: Path, channels: np.ndarray) -> np.ndarray:
    """The nucleus network's maps for an input of any number of blocks, a tile at a time."""
    _, height, width = channels.shape
    maps = np.empty((FIRST_TYPE + len(NUCLEUS_TYPES), height // STRIDE, width // STRIDE), np.float32)
    for read_rows, keep_rows, write_rows in _spans(height):
        for read_columns, keep_columns, write_columns in _spans(width):
            tile = run(weights, np.ascontiguousarray(channels[None, :, read_rows, read_columns]))
            maps[:, write_rows, write_columns] = tile[0, :, keep_rows, keep_columns]
    return maps


def _spans(size: int) -> list[tuple[slice, slice, slice]]:
    """Per tile along one axis: the input to read, the part of its maps to keep, and where that goes."""
    count = -(-size // TILE)
    edges = [size // BLOCK * index // count * BLOCK for index in range(count + 1)]
    spans = []
    for start, stop in pairwise(edges):
        first = max(start - HALO, 0)
        keep = slice((start - first) // STRIDE, (stop - first) // STRIDE)
        spans.append((slice(first, stop + HALO), keep, slice(start // STRIDE, stop // STRIDE)))
    return spans
