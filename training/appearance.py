"""Random stains, lighting, focus and noise. Images are float32, with 0 for black and about 1 for white."""

import io

import cv2
import numpy as np
from PIL import Image

# Optical densities in red, green and blue (Ruifrok and Johnston 2001).
HAEMATOXYLIN = np.array([0.65, 0.70, 0.29])
EOSIN = np.array([0.07, 0.99, 0.11])
DAB = np.array([0.27, 0.57, 0.78])
_RESIDUAL = np.cross(HAEMATOXYLIN, EOSIN) / np.linalg.norm(np.cross(HAEMATOXYLIN, EOSIN))
_UNMIX = np.linalg.inv(np.column_stack([HAEMATOXYLIN, EOSIN, _RESIDUAL]))
_INKS = np.array([[2, 2, 2], [2.2, 1.5, 0.3], [2, 0.6, 1.2], [0.2, 2, 1.8], [1.5, 0.7, 0.2]])
_NOISE = np.random.default_rng(0).standard_normal(1 << 20, np.float32)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def white_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    size = int(np.prod(shape))
    start = rng.integers(len(_NOISE) - size)
    return _NOISE[start : start + size].reshape(shape)


def smooth_field(rng: np.random.Generator, side: int, knots: int) -> np.ndarray:
    return cv2.resize(rng.random((knots, knots), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def _tint(amount: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return cv2.merge([amount * float(density) for density in colour])


def _density(rgb: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(rgb, 0.02))


def restain(rng: np.random.Generator, rgb: np.ndarray) -> np.ndarray:
    """Another laboratory's H&E: other amounts and hues of both stains."""
    strength = rng.uniform(0.2, 1.2)
    stains = np.column_stack([HAEMATOXYLIN, EOSIN, _RESIDUAL])
    stains[:, :2] += rng.normal(0, 0.09 * strength, (3, 2))
    stains *= np.exp(rng.normal(0, strength * np.array([0.25, 0.5, 0.4])) + rng.normal(0, 0.25 * strength))
    if rng.random() < 0.3:  # haematoxylin that has also taken to the cytoplasm
        stains[:, 1] += rng.uniform(0, 0.4) * HAEMATOXYLIN
    return np.exp(cv2.transform(_density(rgb), -stains @ _UNMIX))


def immunostain(
    rng: np.random.Generator, rgb: np.ndarray, positive: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """H&E redrawn as DAB with a haematoxylin counterstain.

    `positive` is 1 on the nuclei that turn brown, and `centres` is true in the middle of every nucleus.
    """
    blue, pink, _ = cv2.split(np.maximum(cv2.transform(_density(rgb), _UNMIX), 0))
    outside_nuclei = rng.random() < 0.55
    positive = cv2.GaussianBlur(positive, (0, 0), 0.8) * (not outside_nuclei or rng.random() < 0.15)
    brown = blue * positive * log_uniform(rng, 0.7, 2.5)
    if outside_nuclei:
        cytoplasm = np.clip(1 - blue / (float(np.percentile(blue[::3, ::3], 97)) + 1e-3), 0, 1)
        stain = cytoplasm * (pink * rng.random() + rng.uniform(0.1, 0.7)) + rng.uniform(0, 0.8)
        stain += _membranes(rng, centres) * rng.uniform(0, 2.5) * smooth_field(rng, len(rgb), 14)
        stain *= np.exp(cv2.GaussianBlur(white_noise(rng, stain.shape), (0, 0), 0.8) * rng.uniform(0, 0.8))
        sharpness = log_uniform(rng, 3, 40)
        brown += stain * np.clip(sharpness * (smooth_field(rng, len(rgb), 4) - rng.uniform(0, 0.6)), 0, 1)
    counterstain = blue * (1 - positive * rng.uniform(0.4, 1)) * log_uniform(rng, 0.35, 1.1)
    counterstain += pink * rng.uniform(0, 0.2)
    hue = np.array([0.72, 0.62, 0.28]) + rng.normal(0, 0.05, 3)
    return np.exp(-_tint(counterstain, hue) - _tint(brown, DAB + rng.normal(0, 0.05, 3)))


def _membranes(rng: np.random.Generator, centres: np.ndarray) -> np.ndarray:
    """Soft lines midway between neighbouring nuclei."""
    distance, owner = cv2.distanceTransformWithLabels((~centres).astype(np.uint8), cv2.DIST_L2, 5)
    borders = (owner != np.roll(owner, 1, axis=0)) | (owner != np.roll(owner, 1, axis=1))
    return cv2.GaussianBlur((borders & (distance < 25)).astype(np.float32), (0, 0), rng.uniform(0.5, 1.3))


def as_fluorescence(rgb: np.ndarray) -> np.ndarray:
    """Haematoxylin as a nuclear dye, since few of the fluorescence images show tissue."""
    dye = _density(rgb[..., 0])
    low, high = np.percentile(dye[::3, ::3], (30, 99.5))
    return np.maximum(dye - float(low), 0) / float(max(high - low, 0.4))


def as_brightfield(rng: np.random.Generator, dye: np.ndarray, stroma: np.ndarray) -> np.ndarray:
    """Fluorescent nuclei as haematoxylin or DAB on the eosin of another image."""
    pink = np.maximum(cv2.transform(_density(stroma), _UNMIX[1:2]), 0) * rng.uniform(0, 1)
    nuclei = np.sqrt(np.clip(dye - 0.05, 0, 1.5)) * rng.uniform(0.8, 2)
    return np.exp(-_tint(nuclei, DAB if rng.random() < 0.2 else HAEMATOXYLIN) - _tint(pink, EOSIN))


def relight(rng: np.random.Generator, dye: np.ndarray) -> np.ndarray:
    """Another exposure, uneven light and background glow."""
    side = len(dye)
    dye = np.maximum(dye, 0) ** log_uniform(rng, 0.7, 1.4) * log_uniform(rng, 0.45, 1.7)
    if rng.random() < 0.4:
        dye *= np.exp(rng.uniform(0, 1.5) * (smooth_field(rng, side, 4) - 0.7))
    if rng.random() < 0.2:
        dye += cv2.blur(dye, (15, 15)) * rng.uniform(0, 0.8)
    if rng.random() < 0.4:
        dye += smooth_field(rng, side, int(rng.integers(2, 5))) * log_uniform(rng, 0.02, 0.4)
    return dye


def degrade(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Another camera: focus, sharpening, noise and compression."""
    draw = rng.random()
    if draw < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.25))
    elif draw < 0.5:
        amount = rng.uniform(0.3, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), 1), -amount, 0)
    if rng.random() < 0.35:
        noise = white_noise(rng, image.shape)
        if rng.random() < 0.3:
            noise = cv2.GaussianBlur(noise, (0, 0), 0.7) * 1.5
        image = image + noise * log_uniform(rng, 0.005, 0.05 if image.ndim == 3 else 0.13)
    if image.ndim == 3 and rng.random() < 0.08:
        file = io.BytesIO()
        Image.fromarray(np.clip(image * 255, 0, 255).astype(np.uint8)).save(
            file, "jpeg", quality=int(rng.integers(40, 90))
        )
        image = np.asarray(Image.open(file), np.float32) / 255
    return image


def bare_glass(rng: np.random.Generator, side: int) -> np.ndarray:
    """Glass, usually with strokes of a marker pen."""
    density = _tint(1 + smooth_field(rng, side, 3), rng.uniform(0.01, 0.1) + rng.uniform(0, 0.03, 3))
    if rng.random() < 0.75:
        ink = np.zeros((side, side), np.uint8)
        for _ in range(rng.integers(1, 3)):
            width, turns = log_uniform(rng, 1, 120), rng.uniform(0, 2 * np.pi, 2)
            # Arms several widths long, so that a stroke is never a dot.
            arms = np.column_stack([np.cos(turns), np.sin(turns)]) * (width + 2) * log_uniform(rng, 4, 30)
            path = (np.insert(arms, 1, 0, axis=0) + rng.uniform(0, side, 2)).astype(np.int32)
            cv2.polylines(ink, [path], False, 255, int(width), cv2.LINE_AA)
        amount = cv2.GaussianBlur(ink.astype(np.float32) / 255, (0, 0), log_uniform(rng, 0.3, 2))
        amount *= 1 - rng.uniform(0, 0.7) * smooth_field(rng, side, int(log_uniform(rng, 3, 60)))
        density += _tint(
            amount, _INKS[rng.integers(len(_INKS))] * np.exp(rng.normal(0, 0.3, 3) + rng.normal(0, 0.3))
        )
    return np.exp(-density) + white_noise(rng, density.shape) * log_uniform(rng, 0.002, 0.04)


def camera_noise(rng: np.random.Generator, side: int, colour: bool) -> np.ndarray:
    """An empty field: read noise, rare photons or uneven glow, at any grain."""
    shape = (side, side, 3) if colour else (side, side)
    noise = white_noise(rng, shape)
    if not colour and rng.random() < 0.25:
        noise = (noise > rng.uniform(1, 3.5)).astype(np.float32) * 4
    if rng.random() < 0.6:
        noise = cv2.GaussianBlur(noise, (0, 0), log_uniform(rng, 0.4, 1.6)) * 1.5
    noise = noise * log_uniform(rng, 0.02, 0.3)
    if colour:
        return noise + rng.uniform(0.4, 0.9)
    return noise + rng.uniform(0, 0.4) + smooth_field(rng, side, int(rng.integers(2, 4))) * rng.random() ** 2
