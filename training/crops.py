"""Random training crops: which image, where, at what scale, and looking how."""

from dataclasses import dataclass

import cv2
import numpy as np

from cellgraph.imaging.learned.contract import DIAMETER, STRIDE
from cellgraph.imaging.learned.intensity import encode, intensity_levels

from . import appearance, targets
from .data import Example

SHARES = {"brca-m2c": 0.38, "tnbc": 0.17, "dsb2018-histology": 0.09, "dsb2018": 0.23, "bsst265": 0.13}
EMPTY_SHARE = 0.05


@dataclass(frozen=True)
class Crop:
    channels: np.ndarray
    maps: np.ndarray


class Cropper:
    def __init__(self, examples: list[Example], side: int, shares: dict[str, float] = SHARES) -> None:
        self.examples, self.side = examples, side
        groups = np.array([example.group for example in examples])
        weights = np.array([example.count for example in examples]) ** 0.6
        for group in set(groups):
            weights[groups == group] *= shares[group] / weights[groups == group].sum()
        self.cumulative = np.cumsum(weights / weights.sum())
        self.pyramids = [_pyramid(example.pixels) for example in examples]
        self.levels = [
            intensity_levels([example.pixels], brightfield=example.brightfield) for example in examples
        ]
        self.stroma = [index for index, group in enumerate(groups) if group in ("tnbc", "brca-m2c")]

    def draw(self, rng: np.random.Generator, diameter: float) -> Crop:
        """A crop whose typical nucleus is `diameter` pixels across."""
        if rng.random() < EMPTY_SHARE:
            return self._empty(rng)
        index = min(int(np.searchsorted(self.cumulative, rng.random())), len(self.examples) - 1)
        example = self.examples[index]
        zoom = diameter / example.diameter
        to_source = self._placement(rng, example, zoom)
        image = self._warp_pixels(index, to_source, zoom)
        shown = self._warp(np.ones((1, 1), np.uint8), _onto_one_pixel(to_source, example), cv2.INTER_NEAREST)
        if example.labels is None:
            to_crop = cv2.invertAffineTransform(to_source)
            places = example.dots[:, 1::-1] @ to_crop[:, :2].T + to_crop[:, 2]
            dots = np.column_stack([places[:, ::-1], example.dots[:, 2]])
            maps, labels = targets.from_dots(dots, self.side, diameter / DIAMETER), None
        else:
            labels = self._warp(example.labels, to_source, cv2.INTER_NEAREST)
            maps = targets.from_outlines(labels)
        if example.dots is not None:
            # Nuclei that the image's edge cuts are seldom dotted.
            maps[targets.CENTRE_WEIGHT :] *= cv2.erode(shown, np.ones((7, 7)))[::STRIDE, ::STRIDE]
        if example.brightfield:
            image = self._vary_brightfield(rng, image / np.float32(255), labels, maps)
        else:
            low, high = self.levels[index]
            image = self._vary_fluorescence(rng, (image - np.float32(low)) / np.float32(high - low))
        return Crop(_encode(rng, appearance.degrade(rng, image)) * shown, maps)

    def _placement(self, rng: np.random.Generator, example: Example, zoom: float) -> np.ndarray:
        """The affine map from (x, y) in the crop to (x, y) in the source."""
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
        stretch = np.exp(rng.normal(0, 0.08))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = turn * [stretch * rng.choice([-1, 1]), 1 / stretch] / zoom
        size = np.array(example.pixels.shape[1::-1])
        margin = np.minimum(0.42 * self.side / zoom, 0.47 * size)
        centre = rng.uniform(margin, size - margin)
        return np.column_stack([linear, centre - linear @ np.full(2, (self.side - 1) / 2)])

    def _warp(
        self, array: np.ndarray, to_source: np.ndarray, order: int, border: int = cv2.BORDER_CONSTANT
    ) -> np.ndarray:
        return cv2.warpAffine(
            array, to_source, (self.side, self.side), flags=order | cv2.WARP_INVERSE_MAP, borderMode=border
        )

    def _warp_pixels(self, index: int, to_source: np.ndarray, zoom: float) -> np.ndarray:
        pyramid = self.pyramids[index]
        level = int(np.clip(np.floor(-np.log2(zoom) + 0.3), 0, len(pyramid) - 1))
        to_level = to_source / 2**level
        to_level[:, 2] += 0.5 / 2**level - 0.5
        return self._warp(pyramid[level], to_level, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)

    def _vary_brightfield(
        self, rng: np.random.Generator, rgb: np.ndarray, labels: np.ndarray | None, maps: np.ndarray
    ) -> np.ndarray:
        draw = rng.random()
        if draw > 0.22:
            return appearance.restain(rng, rgb)
        maps[targets.TYPE] = -1
        if draw < 0.04:
            return appearance.as_fluorescence(rgb)
        if draw < 0.07:
            return cv2.cvtColor(
                cv2.cvtColor(appearance.restain(rng, rgb), cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
            )
        centres = cv2.resize(maps[targets.CENTRE], (self.side, self.side))
        if labels is None:
            positive = np.clip(6 * (appearance.smooth_field(rng, self.side, 8) - rng.random()), 0, 1)
            positive *= np.clip(12 * centres, 0, 1)
        else:
            chosen = (rng.random(int(labels.max()) + 1) < rng.random()).astype(np.float32)
            chosen[0] = 0
            positive = chosen[labels]
        return appearance.immunostain(rng, rgb, positive, centres > 0.6)

    def _vary_fluorescence(self, rng: np.random.Generator, dye: np.ndarray) -> np.ndarray:
        if rng.random() > 0.08:
            return appearance.relight(rng, dye)
        index = self.stroma[rng.integers(len(self.stroma))]
        stroma = self._warp_pixels(index, self._placement(rng, self.examples[index], 1), 1) / np.float32(255)
        return appearance.restain(rng, appearance.as_brightfield(rng, dye, stroma))

    def _empty(self, rng: np.random.Generator) -> Crop:
        draw = rng.random()
        image = (
            appearance.bare_glass(rng, self.side)
            if draw < 0.55
            else appearance.camera_noise(rng, self.side, draw < 0.65)
        )
        channels = _encode(rng, image)
        if rng.random() < 0.3:  # a small image, or a large one from afar
            height, width = rng.integers(16, self.side, 2)
            channels[:, height:], channels[:, :, width:] = 0, 0
        return Crop(channels, targets.from_outlines(np.zeros((self.side, self.side), np.uint16)))


def _pyramid(pixels: np.ndarray) -> list[np.ndarray]:
    levels = [pixels if pixels.ndim == 3 else pixels.astype(np.float32)]
    while min(levels[-1].shape[:2]) > 24:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


def _onto_one_pixel(to_source: np.ndarray, example: Example) -> np.ndarray:
    """The same map for a source shrunk to one pixel, which gives a cheap mask of where the source lies."""
    size = np.array(example.pixels.shape[1::-1])
    shrunk = to_source / size[:, None]
    shrunk[:, 2] += 0.5 / size - 0.5
    return shrunk


def _encode(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    if image.ndim == 2:
        return encode(image[None], False)
    # A whole image's range is at least as wide as that of a crop of it.
    low, high = intensity_levels([image[::3, ::3]], brightfield=True)
    low *= 1 - rng.random() ** 2
    high += max(1 - high, 0) * rng.random()
    return encode(np.ascontiguousarray(((image - float(low)) / float(high - low)).transpose(2, 0, 1)), True)
