"""Edges as springs, stiffer where they run through collagen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from cellgraph.core import CellGraph, Image, InputError
from cellgraph.graphs import stain_graph

_MOST_PIXELS_SURVEYED = 2**20
# A faint tie to the substrate holds the network in place without bending it.
_DRAG = 1e-6


@dataclass(frozen=True, eq=False)
class Collagen:
    """A channel that stays in place while the gland grows. From `low` to `high`, stiffness goes from 1 to `most`."""

    image: Image
    channel: int
    low: float
    high: float
    most: float

    @classmethod
    def of(cls, image: Image, channel: int, most: float) -> Collagen:
        pixels = image.read(level=len(image.levels) - 1, channels=[channel]).ravel()
        low, high = np.nanquantile(
            pixels[:: 1 + len(pixels) // _MOST_PIXELS_SURVEYED].astype(float), [0.01, 0.999]
        )
        if not high > low:
            raise InputError(f"--collagen: channel '{image.channels[channel]}' of {image.name} is blank.")
        return cls(image, channel, low, high, most)

    def springs(self, graph: CellGraph) -> sparse.csr_array:
        """The stiffness of each edge. One that lies off the image has no collagen."""
        levels = stain_graph(graph, self.image, self.channel, self.low).adjacency
        levels.data = np.minimum((levels.data - self.low) / (self.high - self.low), 1)
        return graph.adjacency + (self.most - 1) * levels


def relaxed(points: NDArray, springs: sparse.csr_array, strain: float) -> NDArray[np.float64]:
    """How far each cell moves until the springs balance a pressure that pulls evenly on every edge.

    The pressure is such that the edges' mean strain is `strain`, so springs of one stiffness swell evenly.
    """
    centred, edges = points - points.mean(axis=0), springs.sign()
    load = edges.sum(axis=1)[:, np.newaxis] * centred - edges @ centred
    held = springs.sum(axis=1)
    network = sparse.diags_array(held + _DRAG * np.maximum(held, 1)) - springs
    moves = splu(network.tocsc(), permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}).solve(load)
    return moves * strain * np.vdot(load, centred) / max(np.vdot(load, moves), 1e-300)
