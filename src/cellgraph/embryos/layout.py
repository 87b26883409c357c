"""Where each gene goes in the picture of a network. A linked gene takes up about one square unit."""

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_FOR_SPRINGS = 120
MARGIN = np.array([1.7, 1.1])
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def lay_out(genes: pd.DataFrame, pairs: NDArray) -> NDArray:
    """x and y of each gene, with the components packed in rows. Genes with no edge are NaN."""
    places = np.full((len(genes), 2), np.nan)
    component, community = genes["component"].to_numpy(), genes["community"].to_numpy()
    groups = [np.flatnonzero(component == number) for number in range(1, component.max() + 1)]
    for number, nodes in enumerate(groups, 1):
        own = (
            np.searchsorted(nodes, pairs[:, component[pairs[0]] == number])
            if len(nodes) > 3
            else pairs[:, :0]
        )
        points = (
            _springs(len(nodes), own) if len(nodes) <= MOST_FOR_SPRINGS else _discs(community[nodes], own)
        )
        places[nodes] = points - points.min(axis=0)
    boxes = [places[nodes].max(axis=0) + MARGIN for nodes in groups]
    width = max(boxes[0][0], 1.5 * np.sqrt(sum(box.prod() for box in boxes)))
    x = y = tallest = 0.0
    for nodes, box in zip(groups, boxes, strict=True):
        if x + box[0] > width:
            x, y, tallest = 0, y + tallest, 0
        places[nodes] += (x, y)
        x, tallest = x + box[0], max(tallest, box[1])
    return places


def _springs(count: int, pairs: NDArray) -> NDArray:
    if count <= 3 and not pairs.size:
        return np.array([[0, 0], [1.5, 0], [0.75, 1.1]])[:count]
    graph = nx.empty_graph(count)
    graph.add_edges_from(pairs.T.tolist())
    points = np.array(list(nx.kamada_kawai_layout(graph).values()))
    points = (points - points.mean(axis=0)) @ np.linalg.svd(points - points.mean(axis=0))[2].T
    gaps = np.linalg.norm(points[:, None] - points, axis=-1) + np.diag(np.full(count, np.inf))
    return points * 1.3 / max(np.median(gaps.min(axis=1)), 1e-3)


def _discs(communities: NDArray, pairs: NDArray) -> NDArray:
    """Each community as a disc, with linked communities near each other."""
    _, member, sizes = np.unique(communities, return_inverse=True, return_counts=True)
    links = np.unique(member[pairs[0]] * len(sizes) + member[pairs[1]])
    centres = (
        _springs(len(sizes), np.array(np.divmod(links, len(sizes)))) if len(sizes) > 1 else np.zeros((1, 2))
    )
    radii = 0.6 * np.sqrt(sizes)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=-1) + np.diag(np.full(len(sizes), np.inf))
    centres = centres * np.max(1.15 * (radii[:, None] + radii) / np.maximum(gaps, 0.5))
    rank = pd.Series(member).groupby(member).cumcount().to_numpy()
    offsets = 0.6 * np.sqrt(rank + 0.5) * np.exp(1j * _GOLDEN_ANGLE * rank)
    return centres[member] + np.column_stack([offsets.real, offsets.imag])
