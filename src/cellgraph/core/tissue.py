"""Cells together with the image they were found in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.image import Image


@dataclass(frozen=True, eq=False, repr=False)
class Tissue:
    """One sample: its cells and, where present, their image, outlines and compartment masks.

    `labels` has the image's spatial shape; in it, the cell in row i has the value i + 1.
    `masks` holds a boolean mask for each compartment, by cell type; "all" is the analysed tissue.
    Masks cover the whole image, but those of a large image have fewer pixels than it.
    """

    cells: Cells
    image: Image | None = None
    labels: NDArray | None = None
    masks: Mapping[str, NDArray] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Tissue({self.cells!r}, {self.image!r})"

    @property
    def spacing(self) -> tuple[float, ...]:
        """The step of the image and `labels` along ([z,] y, x), in the cells' unit."""
        return self.image.spacing if self.image else (1.0,) * self.cells.ndim

    @property
    def mask_spacing(self) -> tuple[float, ...]:
        """The step of `masks` along ([z,] y, x), in the cells' unit."""
        if not (self.image and self.masks):
            return self.spacing
        coarse = next(iter(self.masks.values())).shape
        sizes = zip(self.spacing, self.image.shape, coarse, strict=True)
        return tuple(step * full / size for step, full, size in sizes)
