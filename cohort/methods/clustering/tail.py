"""A caller's censored tail: faint variants whose counts it zeroed wherever they fell below a limit.

Such variants are in every sample at about that limit, and chance decides where they show. Each
pattern of showing would pass for a clone. They are recurrent artefacts, or the neutral tail of
Caravagna et al. 2020.
"""

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

# Working choices.
_LIMIT_QUANTILE = 0.01  # of the VAFs above 0, so that a few stray ones do not hide the limit
_LEAST_LIMIT_READS = 3  # a limit below this is no more than the grain of the counts
_NEAR_LIMIT, _PILED_SHARE = 1.3, 0.1  # times the limit; of the VAFs above 0
_TAIL_HEIGHT = 1.8  # times the limit, that no cluster of the tail exceeds
_LEAST_CLUSTERS, _LEAST_VARIANTS = 3, 100
_RECURRENT_SHARE = 0.15  # that show in several samples, unlike one sample's own faint subclones


def censored_tail(reads: Reads, levels: Floats, clusters: Ints, slope: Floats) -> Bools:
    """For each cluster of `levels`. `slope` is each sample's typical VAF for a unit of level."""
    sizes = np.bincount(clusters[clusters >= 0], minlength=len(levels))
    none = np.zeros(len(sizes), dtype=bool)
    is_seen = (reads.vaf > 0) & (reads.depth > 0)
    if is_seen.sum() < _LEAST_VARIANTS or not (reads.vaf == 0).any():
        return none
    seen = reads.vaf[is_seen]
    limit = np.quantile(seen, _LIMIT_QUANTILE)
    is_cut = limit * np.median(reads.depth[is_seen]) >= _LEAST_LIMIT_READS
    if not is_cut or (seen < _NEAR_LIMIT * limit).mean() < _PILED_SHARE:
        return none
    in_tail = ~(levels * slope > _TAIL_HEIGHT * limit).any(axis=1) & (sizes > 0)
    n_showing = is_seen[np.isin(clusters, np.flatnonzero(in_tail))].sum(axis=1)
    if in_tail.sum() < _LEAST_CLUSTERS or len(n_showing) < _LEAST_VARIANTS:
        return none
    is_tail = (n_showing > 1).mean() >= _RECURRENT_SHARE
    return in_tail if is_tail and sizes[~in_tail].any() else none
