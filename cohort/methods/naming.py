"""Names for inferred clusters, which stay with their variants as samples arrive."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

from cohort.model.arrays import Ints


def name_clusters(
    clusters: Ints, labels: Sequence[str], earlier: Sequence[str | None], taken: Iterable[str]
) -> list[str]:
    """Each cluster's name. The first clusters are the user's `labels`.

    `clusters` numbers each variant's cluster from 0, or is negative for none, and `earlier` is the
    name of its last cluster. Where a cluster split, or two merged, the larger part keeps its name.
    A name that was ever `taken` is not given out again.
    """
    names = dict(enumerate(labels))
    overlaps = Counter(zip(clusters.tolist(), earlier, strict=True))
    largest_first = sorted(
        (-size, cluster, name)
        for (cluster, name), size in overlaps.items()
        if name and cluster >= 0
    )
    for _, cluster, name in largest_first:
        if cluster not in names and name not in names.values():
            names[cluster] = name
    used = {*taken, *names.values()}
    fresh = (name for name in map(str, count(1)) if name not in used)
    n_clusters = max(clusters.max() + 1, len(labels))
    return [names.get(cluster) or next(fresh) for cluster in range(n_clusters)]
