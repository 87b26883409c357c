"""k-means whose centres are plain data, the same whatever the order of the rows or the thread count."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq


def cluster_centres(values: NDArray, count: int, seed: int = 0) -> NDArray[np.float64]:
    """The centres of at most `count` clusters of the rows of `values`."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    distinct, repeats = np.unique(values, axis=0, return_counts=True)
    if len(distinct) <= count:
        return distinct.astype(np.float64)
    with threadpool_limits(1):
        model = KMeans(count, n_init=4, random_state=seed).fit(distinct.astype(np.float64), None, repeats)
    return model.cluster_centers_


def nearest_centre(values: NDArray, centres: NDArray) -> NDArray[np.intp]:
    """The row of `centres` nearest to each row of `values`."""
    if not len(values):
        return np.empty(0, np.intp)
    return vq(values.astype(np.float64), centres.astype(np.float64))[0].astype(np.intp)
