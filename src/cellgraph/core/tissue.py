"""Cells together with the image they were found in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.image import Image


@dataclass(frozen=True, eq=False, repr=False)
class Tissue:
    """One sample: its cells and, where present, their image, outlines and compartment masks.

    `labels` and `masks` have the image's spatial shape. In `labels`, the cell in row i has the value i + 1.
    `masks` holds a boolean mask for each compartment, by cell type; "all" is the analysed tissue.
    """

    cells: Cells
    image: Image | None = None
    labels: NDArray | None = None
    masks: Mapping[str, NDArray] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Tissue({self.cells!r}, {self.image!r})"

    @property
    def spacing(self) -> tuple[float, ...]:
        """The step of `labels` and `masks` along ([z,] y, x), in the cells' unit."""
        return self.image.spacing if self.image else (1.0,) * self.cells.ndim
