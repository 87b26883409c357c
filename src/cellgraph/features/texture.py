"""Texture of the grey image: co-occurrence (Haralick), run lengths (Galloway) and fractal dimension."""

import math

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.features.fields import image_fields

LEVELS = 16
_LAGS = (1, 2, 4, 8)


def texture(greys: list[NDArray]) -> dict[str, float]:
    """The texture of 2D fields, in 16 levels from their 1st to 99th percentile. A flat image has none."""
    pooled = np.concatenate([grey.ravel() for grey in greys])
    low, high = np.percentile(pooled[:: 1 + len(pooled) // 100_003], (1, 99))
    if not high > low or min(greys[0].shape) <= _LAGS[-1]:
        return {}
    levels = [((grey - low) * (LEVELS / (high - low))).clip(0, LEVELS - 1).astype(np.uint8) for grey in greys]
    return _co_occurrence(levels) | _run_lengths(levels) | {"fractal_dimension": _fractal_dimension(greys)}


def _co_occurrence(fields: list[NDArray]) -> dict[str, float]:
    """Adjacent pixels in all eight directions."""
    counts = np.zeros(LEVELS**2)
    for at in fields:
        sides = ((at[1:], at[:-1]), (at[:, 1:], at[:, :-1]))
        for a, b in (*sides, (at[1:, 1:], at[:-1, :-1]), (at[1:, :-1], at[:-1, 1:])):
            counts += np.bincount((a * LEVELS + b).ravel(), minlength=LEVELS**2)
    matrix = counts.reshape(LEVELS, LEVELS)
    share = (matrix + matrix.T) / (2 * matrix.sum())
    i, j = np.indices(share.shape)
    mean = (share * i).sum()
    return {
        "contrast": (share * (i - j) ** 2).sum(),
        "homogeneity": (share / (1 + (i - j) ** 2)).sum(),
        "energy": (share**2).sum(),
        "entropy": -(share[share > 0] * np.log(share[share > 0])).sum(),
        "correlation": (share * (i - mean) * (j - mean)).sum() / (share * (i - mean) ** 2).sum(),
    }


def _run_lengths(fields: list[NDArray]) -> dict[str, float]:
    """Runs of one level along the rows and the columns."""
    by_length, by_level = np.zeros(max(max(field.shape) for field in fields) + 1), np.zeros(LEVELS)
    for lines in (*fields, *(np.ascontiguousarray(field.T) for field in fields)):
        new = np.ones(lines.shape, bool)
        new[:, 1:] = lines[:, 1:] != lines[:, :-1]
        starts = np.flatnonzero(new)
        by_length += np.bincount(np.diff(starts, append=lines.size), minlength=len(by_length))
        by_level += np.bincount(lines.ravel()[starts], minlength=LEVELS)
    lengths, share = np.arange(1.0, len(by_length)), by_length[1:] / by_length.sum()
    return {
        "short_runs": (share / lengths**2).sum(),
        "long_runs": (share * lengths**2).sum(),
        "run_share": 1 / (share * lengths).sum(),
        "run_length_uniformity": (share**2).sum(),
        "run_level_uniformity": ((by_level / by_level.sum()) ** 2).sum(),
    }


def _fractal_dimension(greys: list[NDArray]) -> float:
    """3 - H, where the mean squared difference of two pixels grows as their distance to the power 2H."""
    lines = [*greys, *(grey.T for grey in greys)]
    squares = [sum(float(np.square(at[lag:] - at[:-lag]).mean()) for at in lines) for lag in _LAGS]
    return 3 - np.polyfit(np.log(_LAGS), np.log(squares), 1)[0] / 2 if min(squares) > 0 else math.nan


def _compute(sample: Subject) -> dict[str, float]:
    fields = sample.once(image_fields)
    greys = [np.nan_to_num(field.mean(axis=0, dtype=np.float32)) for field in fields.pixels]
    values = {f"texture_{name}": float(value) for name, value in texture(greys).items()}
    if fields.sampled:
        sample.estimated.update(values)
    return values


FAMILY = Family(
    "texture",
    "The grain of the image, which follows the stain, the scanner and the pixel size.",
    (
        Feature("texture_contrast", "Mean squared difference in grey level of adjacent pixels."),
        Feature("texture_homogeneity", "1 if adjacent pixels are equal, less the more they differ."),
        Feature("texture_energy", "High if a few pairs of adjacent grey levels dominate."),
        Feature("texture_entropy", "High if adjacent pixels take many pairs of grey levels."),
        Feature("texture_correlation", "Correlation of adjacent pixels."),
        Feature("texture_short_runs", "High for a fine grain, with short runs of one grey level."),
        Feature("texture_long_runs", "High for a coarse grain, with long runs of one grey level."),
        Feature("texture_run_share", "Runs of one grey level per pixel."),
        Feature("texture_run_length_uniformity", "High if the runs have similar lengths."),
        Feature("texture_run_level_uniformity", "High if the runs have similar grey levels."),
        Feature("texture_fractal_dimension", "2 for smooth shading, 3 for pure noise."),
    ),
    _compute,
    needs=("coordinates", "image"),
    whole_only=True,
    role="stain",
)
