"""Single variants on the tree: where those outside it would go, and where any were lost."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from cohort.methods.clustering.evidence import Evidence, Noise
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads
from cohort.model.tree import Tree

# A variant outside the tree fits no clone well, so mostly its presence in samples should count.
_LOOSE_NOISE = Noise(overdispersion=0.005, altered=0.2, cv=0.3)
_BARE_CALL_DEPTH = 12  # as much evidence as a call with no counts gives
_NO_PLACE_LOG_ODDS = -3  # that such a variant is in no clone, beforehand
_CELLS_AT_ONCE = 500_000

_LOST_SHARE = 0.25  # of the tumor, in some sample, from which a loss is reported


@dataclass(frozen=True)
class Placements:
    variants: Ints
    clones: Ints
    probability: Floats


def likeliest_clones(
    reads: Reads, bare_calls: Bools, variants: Ints, tree: Tree, levels: Floats
) -> Placements:
    """For those of `variants` that have any evidence. `levels` is clones by samples."""
    reads, bare_calls = reads.of_variants(variants), bare_calls[variants]
    reads = replace(
        reads,
        vaf=np.where(bare_calls, levels.max(axis=0) / 4, reads.vaf),
        depth=np.where(bare_calls, _BARE_CALL_DEPTH, reads.depth),
        purity=np.where(reads.purity > 0, reads.purity, levels.max(axis=0).clip(0.01, 1)),
    )
    is_seen = np.flatnonzero((reads.vaf_or_half_ccf() > 0).any(axis=1))
    log_shares = np.log(np.divide(tree.lengths, sum(tree.lengths)))[:, None]
    chances = [np.empty((len(levels), 0))]
    for rows in np.array_split(is_seen, len(is_seen) * levels.size // _CELLS_AT_ONCE + 1):
        if len(rows):
            evidence = Evidence.of(reads.of_variants(rows))
            fit = evidence.at(levels.T, _LOOSE_NOISE)
            by_row = evidence.log_likelihood(fit, levels.T, _LOOSE_NOISE)
            in_clones = np.logaddexp.reduceat(by_row, evidence.starts, axis=1) + log_shares
            nowhere = evidence.as_outlier() + _NO_PLACE_LOG_ODDS
            chances.append(softmax(np.vstack([in_clones, nowhere]), axis=0)[:-1])
    chance = np.hstack(chances)
    return Placements(variants[is_seen], chance.argmax(axis=0), chance.max(axis=0))


def losses(lost: Floats, clones: Ints, tree: Tree, ccf: Floats) -> tuple[Ints, Ints]:
    """The variants that were lost, and the clone in which each was.

    That is the descendant of its own clone whose cells best match those that lack it. If none is
    near, it is its own clone: the cells that lost it have no variants of their own.

    Args:
        lost: Variants by samples, as shares of their clone's cells.
        clones: Each variant's node, or -1.
        tree: The best one.
        ccf: Clones by samples.
    """
    variants = np.flatnonzero((clones >= 0) & (lost > 0).any(axis=1))
    lacking = lost[variants] * ccf[clones[variants]]
    is_reported = lacking.max(axis=1, initial=0) >= _LOST_SHARE
    variants, lacking = variants[is_reported], lacking[is_reported]

    descends = np.zeros((len(ccf) + 1, len(ccf)), dtype=bool)  # the first from the second
    for node in tree.preorder():
        descends[node] = descends[tree.parents[node]]
        if tree.parents[node] >= 0:
            descends[node, tree.parents[node]] = True
    gaps = np.abs(lacking[:, None] - ccf).max(axis=2, initial=0)
    gaps[~descends[:-1, clones[variants]].T] = np.inf
    is_near = gaps.min(axis=1, initial=np.inf) < lacking.max(axis=1, initial=0) / 2
    return variants, np.where(is_near, gaps.argmin(axis=1), clones[variants])
