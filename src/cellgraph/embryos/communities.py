"""Components of a network, and communities within the large ones."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def group_genes(adjacency: sparse.csr_array, split_above: int) -> tuple[NDArray, NDArray]:
    """Each node's component and community, numbered from 1 by falling size. A node with no edge gets 0."""
    components = connected_components(adjacency, directed=False)[1]
    communities = components.copy()
    for component in np.flatnonzero(np.bincount(components) > split_above):
        nodes = np.flatnonzero(components == component)
        communities[nodes] = communities.max() + 1 + louvain(adjacency[nodes][:, nodes])
    # Louvain's method can leave a community in pieces.
    edges = adjacency.tocoo()
    inner = communities[edges.row] == communities[edges.col]
    within = sparse.coo_array((edges.data[inner], (edges.row[inner], edges.col[inner])), adjacency.shape)
    return _by_size(components), _by_size(connected_components(within, directed=False)[1])


def louvain(adjacency: sparse.csr_array) -> NDArray:
    """Communities of high modularity, from a symmetric matrix of positive weights."""
    labels = np.arange(adjacency.shape[0])
    while True:
        size = adjacency.shape[0]
        moved = _moved(adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64), adjacency.data)
        names, moved = np.unique(moved, return_inverse=True)
        if len(names) == size:
            return labels
        members = sparse.csr_array((np.ones(size), (np.arange(size), moved)))
        labels, adjacency = moved[labels], sparse.csr_array(members.T @ adjacency @ members)


def _by_size(labels: NDArray) -> NDArray:
    sizes = np.bincount(labels)
    numbers = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    return np.where(sizes > 1, numbers, 0)[labels]


@njit(cache=True, nogil=True)
def _moved(starts: NDArray, neighbours: NDArray, weights: NDArray) -> NDArray:
    """Move each node to the neighbouring community that gains most modularity, until none gains."""
    size = len(starts) - 1
    labels, strength, links = np.arange(size), np.zeros(size), np.zeros(size)
    for node in range(size):
        for edge in range(starts[node], starts[node + 1]):
            strength[node] += weights[edge]
    totals, whole, changed = strength.copy(), strength.sum(), True
    while changed:
        changed = False
        for node in range(size):
            for edge in range(starts[node], starts[node + 1]):
                if neighbours[edge] != node:
                    links[labels[neighbours[edge]]] += weights[edge]
            best, share = labels[node], strength[node] / whole
            totals[best] -= strength[node]
            most = links[best] - share * totals[best] + 1e-9 * strength[node]
            for edge in range(starts[node], starts[node + 1]):
                label = labels[neighbours[edge]]
                if links[label] - share * totals[label] > most:
                    best, most = label, links[label] - share * totals[label]
                links[label] = 0
            changed |= best != labels[node]
            labels[node] = best
            totals[best] += strength[node]
    return labels
