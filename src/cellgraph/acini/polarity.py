"""The paper's features of shape and polarity, on one cross-section."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cellgraph.acini.section import Section
from cellgraph.imaging import distance_inside

PERCENTS = (30, 40, 50, 60, 70)
RINGS = np.arange(1, 21) / 20
"""The radial profile's steps, as shares of the circumscribed radius."""
RAYS = 360
MARKERS = ("basal", "lateral")
SECTION_FEATURES = (
    *("nuclei_in_section", "roundness", "lumen_ratio", "basal_continuity", "lateral_continuity"),
    *("basal_internal_density", *(f"basal_cumulative_{percent}" for percent in PERCENTS)),
    *("basal_colocalization", "lateral_colocalization", "lateral_density", "lateral_outside_lumen"),
)


@dataclass(frozen=True, eq=False)
class Polarity:
    """A section's geometry. With no `band_width`, the band is a tenth of the radius."""

    section: Section
    band_width: float | None

    @cached_property
    def points(self) -> NDArray:
        """The y and x of each pixel inside, from the window's corner."""
        return np.argwhere(self.section.inside) * self.section.spacing

    @cached_property
    def centre(self) -> NDArray:
        return self.points.mean(axis=0)

    @property
    def area(self) -> float:
        return len(self.points) * float(self.section.spacing.prod())

    @cached_property
    def radii(self) -> NDArray:
        """Each pixel's distance from the centroid."""
        y, x = np.ogrid[: len(self.section.inside), : self.section.inside.shape[1]]
        return np.hypot(
            y * self.section.spacing[0] - self.centre[0], x * self.section.spacing[1] - self.centre[1]
        )

    @cached_property
    def band(self) -> NDArray[np.bool_]:
        width = self.band_width or 0.1 * np.sqrt(self.area / np.pi)
        # Distances run between pixel centres, and the outline lies a little short of the first one outside.
        width = max(width + 0.3 * self.section.spacing.min(), 1.01 * self.section.spacing.max())
        depth = distance_inside(np.pad(self.section.inside, 1), self.section.spacing, 2 * width)[1:-1, 1:-1]
        return self.section.inside & (depth <= width)

    @cached_property
    def lumen_radius(self) -> float:
        to_nuclei = self.radii[self.section.masks["nuclei"]]
        return (
            max(float(to_nuclei.min() - 0.25 * self.section.spacing.min()), 0) if to_nuclei.size else np.nan
        )

    def cumulative(self, role: str, shares: NDArray) -> NDArray:
        """The share of a stain within each share of the circumscribed radius."""
        radii = np.sort(self.radii[self.section.masks[role]])
        within = np.searchsorted(radii, shares * self.radii[self.section.inside].max(), side="right")
        return within / (len(radii) or np.nan)

    def profile(self, role: str) -> NDArray:
        """The stained share of each ring's area."""
        radii = self.radii[self.section.inside]
        ring = np.searchsorted(RINGS * radii.max(), radii)
        pixels = np.bincount(ring, minlength=len(RINGS))
        stained = np.bincount(ring, self.section.masks[role][self.section.inside], len(RINGS))
        return stained / np.where(pixels, pixels, np.nan)

    def continuity(self, role: str) -> float:
        steps = np.arange(0, self.radii[self.section.inside].max() + 1e-9, self.section.spacing.min() / 3)
        angles = np.arange(RAYS)[:, None] * (2 * np.pi / RAYS)
        rays = self.centre + np.stack([np.sin(angles) * steps, np.cos(angles) * steps], axis=-1)
        marked = np.pad(self.section.masks[role] & self.band, 1)
        y, x = np.clip(np.rint(rays / self.section.spacing).astype(int) + 1, 0, np.array(marked.shape) - 1).T
        return float(marked[y, x].any(axis=0).mean())

    def features(self) -> dict[str, float]:
        """The features that need no count of nuclei. Those of a marker that was not given are left out."""
        masks, size = self.section.masks, len(self.points)
        moments = np.cov(self.points.T, bias=True) + np.diag(self.section.spacing**2 / 12)
        minor, major = np.sqrt(np.linalg.eigvalsh(moments))
        values = {"roundness": minor / major, "lumen_ratio": np.pi * self.lumen_radius**2 / self.area}
        values |= {f"{role}_continuity": self.continuity(role) for role in MARKERS if role in masks}
        if "basal" in masks:
            values["basal_internal_density"] = (masks["basal"] & ~self.band).sum() / size
            shares = self.cumulative("basal", np.array(PERCENTS) / 100)
            values |= {
                f"basal_cumulative_{percent}": share for percent, share in zip(PERCENTS, shares, strict=True)
            }
        if "lateral" in masks:
            values["lateral_density"] = masks["lateral"].sum() / size
            if not np.isnan(self.lumen_radius):
                wall = ~self.band & (self.radii >= self.lumen_radius)
                values["lateral_outside_lumen"] = _share(masks["lateral"], wall)
        if "basal" in masks and "lateral" in masks:
            values["basal_colocalization"] = _share(masks["basal"], masks["lateral"])
            values["lateral_colocalization"] = _share(masks["lateral"], masks["basal"])
        return values


def _share(marker: NDArray, region: NDArray) -> float:
    return float(region[marker].mean()) if marker.any() else np.nan
