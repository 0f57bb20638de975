"""Divide vectors into k groups: by linkage, by k-means, or by both where there are too many."""

from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from cohort.model.arrays import Floats, Ints

EXACT_PATIENTS = 15_000
"""Linkage holds two copies of the distance between every two patients: 1.8 GB for these."""

_PROTOTYPES, _PROTOTYPE_POSITIONS, _PROTOTYPE_COPIES = 500, 2000, 5000
_BLOCK = 128


def partition(vectors: csr_array, k: int, method: str, seed: int) -> Ints:
    """Each row's group; group 0 is the largest. `k` is lowered to the number of distinct rows."""
    k = min(k, _n_distinct(vectors))
    if k == 1:
        return np.zeros(vectors.shape[0], dtype=int)
    if method == "kmeans":
        from sklearn.cluster import KMeans

        with threadpool_limits(1):  # since threads add up in any order, which could break ties
            labels = KMeans(k, n_init=10, random_state=seed).fit_predict(vectors)
    elif is_approximate(vectors.shape[0], method):
        labels = approximate(vectors, k, method, seed)
    else:
        labels = _cut(merges(vectors, method), k)
    _, first, groups, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[groups]


def is_approximate(n_patients: int, method: str) -> bool:
    return method != "kmeans" and n_patients > EXACT_PATIENTS


def approximate(vectors: csr_array, k: int, method: str, seed: int) -> Ints:
    """Mini-batch k-means finds prototypes. Each is linked in as many copies as it has weight."""
    from sklearn.cluster import MiniBatchKMeans

    weightiest = np.sort(np.argsort(-(vectors**2).sum(axis=0))[:_PROTOTYPE_POSITIONS])
    means = MiniBatchKMeans(max(_PROTOTYPES, k), batch_size=4096, random_state=seed)
    used, of_rows, sizes = np.unique(
        means.fit_predict(vectors[:, weightiest]), return_inverse=True, return_counts=True
    )
    copies = np.ceil(sizes / sizes.sum() * _PROTOTYPE_COPIES).astype(int)
    prototypes = csr_array(means.cluster_centers_)[np.repeat(used, copies)]
    return _cut(merges(prototypes, method), min(k, len(used)))[copies.cumsum() - 1][of_rows]


def merges(vectors: csr_array, method: str) -> Floats:
    """scipy's linkage matrix. The distances cost the same however many positions there are."""
    n, norms = vectors.shape[0], (vectors**2).sum(axis=1)
    distances, filled = np.empty(n * (n - 1) // 2), 0
    for start in range(0, n, _BLOCK):
        products = vectors[start:] @ vectors[start : start + _BLOCK].T.toarray()
        block = (norms[start:, None] - 2 * products + norms[start : start + _BLOCK]).T
        later = block[np.arange(n - start) > np.arange(len(block))[:, None]]
        distances[filled : (filled := filled + len(later))] = np.sqrt(later.clip(0))
    return linkage(distances, method)  # type: ignore[arg-type]


def _cut(merged: Floats, k: int) -> Ints:
    """Undo the last k - 1 merges. Unlike scipy's fcluster this gives k groups despite ties."""
    n = len(merged) + 1
    top = list(range(2 * n - 1))
    for step, (one, other) in reversed(list(enumerate(merged[: n - k, :2].astype(int).tolist()))):
        top[one] = top[other] = top[n + step]
    return np.array(top[:n])


def _n_distinct(vectors: csr_array) -> int:
    rows = pairwise(vectors.indptr.tolist())
    return len({(vectors.indices[a:b].tobytes(), vectors.data[a:b].tobytes()) for a, b in rows})
