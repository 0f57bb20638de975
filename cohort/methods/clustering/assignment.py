"""Each variant's likeliest cluster and reading, under a fitted mixture."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.clustering.evidence import Evidence
from cohort.methods.clustering.mixture import Mixture, Variants
from cohort.methods.copy_number.readings import DOUBTFUL_LOSS, LOSS
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

OUTLIER, UNMEASURED, CENSORED = -1, -2, -3
"""In place of a cluster."""

_CELLS_AT_ONCE = 500_000  # so that memory does not grow with the variants


@dataclass(frozen=True)
class Assignment:
    clusters: Ints
    """Each variant's cluster, or OUTLIER."""
    probability: Floats
    """Of that."""
    slope: Floats
    offset: Floats
    """Variants by samples, of each variant's reading: its VAF is slope x level + offset."""
    is_lost: Bools
    """For each variant: its reading is that some cells have lost their one copy of it."""

    def sizes(self, n_clusters: int) -> Ints:
        return np.bincount(self.clusters[self.clusters >= 0], minlength=n_clusters)


def assign(reads: Reads, labels: Ints, n_labels: int, mixture: Mixture) -> Assignment:
    n_pieces = min(len(labels) * mixture.levels.size // _CELLS_AT_ONCE + 1, len(labels))
    pieces = [
        _assign(Variants(Evidence.of(reads.of_variants(rows)), labels[rows], n_labels), mixture)
        for rows in np.array_split(np.arange(len(labels)), n_pieces)
    ]
    fields = Assignment.__dataclass_fields__
    return Assignment(
        **{name: np.concatenate([getattr(p, name) for p in pieces]) for name in fields}
    )


def _assign(variants: Variants, mixture: Mixture) -> Assignment:
    evidence, member = variants.evidence, variants.membership(mixture)
    nearest = member.log_by_variant.argmax(axis=0)
    chance, outlier = member.by_variant.max(axis=0), np.exp(member.log_outlier)
    of_row = member.by_row[nearest[evidence.owners], np.arange(len(evidence.owners))]
    best_row = np.lexsort((-of_row, evidence.owners))[evidence.starts]
    offset = np.float32(0) if evidence.offset is None else evidence.offset
    slope, offset = (np.broadcast_to(it, evidence.alt.shape) for it in (evidence.slope, offset))
    return Assignment(
        clusters=np.where(outlier >= chance, OUTLIER, nearest),
        probability=np.maximum(chance, outlier),
        slope=slope.T[best_row],
        offset=offset.T[best_row],
        is_lost=np.isin(evidence.readings.events[best_row], (LOSS, DOUBTFUL_LOSS)),
    )
