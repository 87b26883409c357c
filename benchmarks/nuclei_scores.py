"""Scores for found nuclei. Each count is (right, found, annotated): sum them over images, then take `f1`."""

import numpy as np
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree

DOT_REACH = 6


def f1(counts):
    right, found, annotated = counts
    return 2 * right / (found + annotated) if found + annotated else float("nan")


def centres_of(labels):
    """(row, column) of each label."""
    rows, columns = np.nonzero(labels)
    inside = labels[rows, columns]
    areas = np.bincount(inside)
    sums = np.column_stack([np.bincount(inside, rows), np.bincount(inside, columns)])
    return sums[areas > 0] / areas[areas > 0, None]


def count_labels(labels):
    return np.count_nonzero(np.bincount(labels.ravel())[1:])


def count_centres(centres, truth):
    """An annotated nucleus is found when a centre lies in it. Further centres in it are wrong."""
    rows, columns = np.rint(centres).astype(int).T
    return np.array([count_labels(truth[rows, columns]), len(centres), count_labels(truth)])


def match_dots(centres, dots):
    """For each dot, the index of its centre in a largest one-to-one matching, or -1."""
    near = KDTree(centres).sparse_distance_matrix(KDTree(dots), DOT_REACH, output_type="coo_matrix")
    near.data[:] = 1
    return maximum_bipartite_matching(near.tocsr())


def count_dots(centres, dots):
    return np.array([np.count_nonzero(match_dots(centres, dots) >= 0), len(centres), len(dots)])


def count_outlines(labels, truth):
    """An outline is right when it shares more than half of its union with an annotated one."""
    both = (labels > 0) & (truth > 0)
    base = int(truth.max()) + 1
    pairs, shared = np.unique(labels[both].astype(np.int64) * base + truth[both], return_counts=True)
    union = np.bincount(labels.ravel())[pairs // base] + np.bincount(truth.ravel())[pairs % base] - shared
    return np.array([np.count_nonzero(2 * shared > union), count_labels(labels), count_labels(truth)])
