"""What each network is shown, and what counts as its error."""

import numpy as np
import torch
from torch.nn import functional

from cellgraph.imaging.learned import contract
from cellgraph.imaging.learned.contract import BLOCK, DIAMETER, SIZES, SIZES_PER_OCTAVE, STRIDE

from . import targets
from .appearance import log_uniform
from .crops import Cropper

# In range; too small, where glands look like nuclei; too large, where nucleoli do.
_SIZE_RANGES = ((4, 40), (0.7, 4), (40, 220))


def nucleus_sample(cropper: Cropper, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    # The estimated diameter may be off, and one diameter serves all the samples of a study.
    crop = cropper.draw(rng, DIAMETER * np.exp(np.clip(rng.normal(0.03, 0.2), -0.5, 0.6)))
    return crop.channels, crop.maps


def nucleus_loss(maps: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    def cross_entropy(drawn: int, wanted: int, weight: int) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(maps[:, drawn], truth[:, wanted], truth[:, weight])

    maps = maps.contiguous()
    way = maps[:, contract.TO_ROW : contract.FIRST_TYPE] - truth[:, targets.TO_ROW : targets.TYPE]
    way_error = (way.square().sum(1) + 0.05).sqrt() * truth[:, targets.WAY_WEIGHT]
    types = functional.cross_entropy(
        maps[:, contract.FIRST_TYPE :], truth[:, targets.TYPE].long(), ignore_index=-1, reduction="none"
    )
    return (
        4 * cross_entropy(contract.CENTRE, targets.CENTRE, targets.CENTRE_WEIGHT)
        + cross_entropy(contract.INSIDE, targets.INSIDE, targets.INSIDE_WEIGHT)
        + 0.6 * way_error.mean()
        + 0.6 * types.mean()
    )


def size_sample(cropper: Cropper, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Blocks with a nucleus name the image's typical diameter; the others, and all out of range, name none."""
    diameter = log_uniform(rng, *_SIZE_RANGES[rng.choice(3, p=[0.65, 0.2, 0.15])])
    crop = cropper.draw(rng, diameter)
    cells, blocks = BLOCK // STRIDE, cropper.side // BLOCK
    occupied = crop.maps[targets.CENTRE].reshape(blocks, cells, blocks, cells).max(axis=(1, 3)) > 0.3
    steps = np.log2(SIZES / diameter) * SIZES_PER_OCTAVE
    sizes = np.exp(-((steps / 0.6) ** 2) / 2) / (0.6 * np.sqrt(2 * np.pi))
    votes = sizes[:, None, None] * occupied
    return crop.channels, np.concatenate(
        [votes, np.maximum(1 - votes.sum(0, keepdims=True), 0)], dtype=np.float32
    )


def size_loss(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(logits, truth)
