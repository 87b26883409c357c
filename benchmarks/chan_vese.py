"""Chan-Vese beside scikit-image's, on a noisy lobed phantom of 1,024² pixels.

    python -m benchmarks.chan_vese

scikit-image runs twice: with its defaults, and as the paper has it, from Otsu's threshold.
"""

import time

import numpy as np
from scipy import ndimage
from skimage import filters, segmentation

from benchmarks.common import best_seconds, print_ratio
from cellgraph.imaging import chan_vese

SIDE, NOISE = 1024, 0.4


def dice(mask, truth):
    """Of the side that fits better, since scikit-image may call either one the inside."""
    return max(2 * (side & truth).sum() / (side.sum() + truth.sum()) for side in (mask, ~mask))


def from_otsu(image):
    blurred = ndimage.gaussian_filter(image, 2)
    start = np.where(blurred > filters.threshold_otsu(blurred), 1.0, -1.0)
    return segmentation.chan_vese(image, mu=0.1, init_level_set=start, max_num_iter=100)


if __name__ == "__main__":
    y, x = np.indices((SIDE, SIDE)) / SIDE - 0.5
    truth = np.hypot(y, x) < 0.33 * (1 + 0.25 * np.cos(7 * np.arctan2(y, x)))
    image = (truth + np.random.default_rng(0).normal(0, NOISE, truth.shape)).astype(np.float32)
    ours, seconds = chan_vese(image), best_seconds(lambda: chan_vese(image))
    for name, peer in {"its defaults": segmentation.chan_vese, "Otsu's threshold": from_otsu}.items():
        start = time.perf_counter()
        mask = peer(image)
        print_ratio("Chan-Vese", seconds, time.perf_counter() - start, f"scikit-image from {name}")
        print(f"Dice: cellgraph {dice(ours, truth):.4f}, scikit-image {dice(mask, truth):.4f}")
