"""The calls of the clones and of the whole sample, from those of the variants.

Each clone pools its variants. Tumor variants outside the tree are pooled as further groups, which
count for the sample alone. A sample is positive if a tumor variant is, or a group, or all the tumor
variants together; those tests share one allowance for false positives. A clone is positive only in
a positive sample, unless it is not tumor.
"""

from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.monitoring.background import Background
from cohort.methods.monitoring.burden import burden
from cohort.methods.monitoring.detection import Detection
from cohort.methods.monitoring.hot_sites import MANY_SITES, hot_among
from cohort.methods.monitoring.lineage import origins, with_lineage
from cohort.methods.monitoring.pooling import Pool, call_groups
from cohort.methods.monitoring.sites import Counts, Groups
from cohort.methods.prevalence import prevalence
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads
from cohort.model.roles import FEW_VARIANTS
from cohort.model.tree import Tree

_FALSE_POSITIVE = 0.012  # of a sample's pooled tests; chosen by benchmarks/monitoring.py
_SHARE_WHEN_SEVERAL = 0.4  # of that for the origins, and again for all the variants together
_SHARE_OF_OTHERS = 0.2  # for all the other groups


@dataclass(frozen=True)
class Evidence:
    """What is known of each variant before any pooling."""

    reads: Reads
    counts: Counts
    background: Background
    calls: Detection
    is_tumor: Bools


@dataclass(frozen=True)
class Pooled:
    tumor: Detection
    clones: Detection
    is_tumor_clone: Bools
    hot: Bools
    """Variants by samples."""


def call_clones(found: Evidence, clones: Ints, tree: Tree, days: Floats, alpha: float) -> Pooled:
    n_clones = len(tree.names)
    group_of, is_tumor_group = _assign_groups(clones, n_clones, found.is_tumor)
    members, per_vaf = _members(found.reads, group_of)
    rows, groups = np.concatenate(members), Groups.of_sizes(*map(len, members))
    is_tumor_row = groups.spread(is_tumor_group)
    hot = _hot(found, rows, groups, days)

    def call(rows: Ints, groups: Groups, false_positive: float) -> Detection:
        counts = found.counts.of_variants(rows).without(hot[rows])
        noise, exposure = found.background.vaf[rows] * counts.depth, counts.depth / per_vaf[rows]
        pool = Pool(groups, counts, noise, exposure, found.background.run_cv)
        return call_groups(pool, false_positive, alpha)

    is_alone = is_tumor_group.sum() <= 1
    level = _FALSE_POSITIVE * (1 if is_alone else _SHARE_WHEN_SEVERAL)
    each = call(rows, groups, level)
    if not is_tumor_group.any():
        return Pooled(_not_measured(len(days)), each[:n_clones], is_tumor_group[:n_clones], hot)
    together = each[is_tumor_group.argmax()]
    if not is_alone:
        together = call(rows[is_tumor_row], Groups.of_sizes(is_tumor_row.sum()), level)[0]

    # Bonferroni weights: a group's p-value is multiplied by this to stand for the sample.
    is_origin = np.zeros(each.detected.shape, dtype=bool)
    is_origin[:n_clones] = origins(tree, is_tumor_group, each.is_measured[:n_clones])
    other_weight = is_tumor_group.sum() * _SHARE_WHEN_SEVERAL / _SHARE_OF_OTHERS
    weight = np.where(is_origin, is_origin.sum(axis=0), other_weight)
    group_p = np.min(each.p_value * weight, axis=0, where=is_tumor_group[:, None], initial=1)
    pooled_p = np.minimum(group_p, together.p_value)
    is_pooled_positive = pooled_p < level

    counted = found.calls.detected & ~hot
    tumor_cells = counted & found.is_tumor[:, None]
    detected = is_pooled_positive | tumor_cells.any(axis=0)
    n_sites = groups.total(found.counts.depth[rows] > 0)
    # A stray variant does not speak for a large cluster, unless it is all that the sample has.
    variants_speak = (n_sites < MANY_SITES) | ~is_pooled_positive
    has_positive = variants_speak & (groups.total(counted[rows]) > 0)
    has_clear = has_positive & (groups.total((counted & found.calls.is_clear)[rows]) > 0)
    variant_p = np.where(counted, found.calls.p_value, 1)
    best_p = np.where(has_positive, groups.lowest(variant_p[rows]) * n_sites, 1)
    is_positive = (each.detected | has_positive) & (detected | ~is_tumor_group[:, None])
    is_unexplained = together.detected & ~is_positive[is_tumor_group].any(axis=0)
    is_positive |= is_unexplained & is_origin & (is_origin.sum(axis=0) == 1)
    each = replace(
        each,
        detected=is_positive,
        is_clear=is_positive & each.is_clear | has_clear,
        p_value=np.minimum(each.p_value, best_p),
    )

    in_tree = with_lineage(each[:n_clones], tree, is_tumor_group, n_sites)
    is_few = bool(found.is_tumor.sum() <= FEW_VARIANTS)
    tumor = burden(in_tree, is_origin[:n_clones], each[n_clones:], together, is_few)
    n_variants = (found.counts.depth[found.is_tumor] > 0).sum(axis=0)
    tumor = replace(
        tumor,
        detected=detected & tumor.is_measured,
        is_clear=each.is_clear[is_tumor_group].any(axis=0) | together.is_clear,
        p_value=np.minimum(pooled_p, variant_p[found.is_tumor].min(axis=0) * n_variants.clip(1)),
    )
    return Pooled(tumor, in_tree, is_tumor_group[:n_clones], hot)


def _assign_groups(clones: Ints, n_clones: int, is_tumor: Bools) -> tuple[Ints, Bools]:
    """Each variant's group or -1, and which groups are tumor. The clones come first.

    A clone that has tumor variants is judged by those alone. Outside the tree, a few variants are
    a group each, and many are one.
    """
    in_tree = clones >= 0
    is_tumor_clone = np.bincount(clones[in_tree & is_tumor], minlength=n_clones) > 0
    group_of = np.where(np.append(is_tumor_clone, True)[clones] & ~is_tumor, -1, clones)
    outside = ~in_tree & (is_tumor | ~(is_tumor | in_tree).any())
    n_outside = outside.sum()
    group_of[outside] = n_clones + np.arange(n_outside) * (n_outside <= FEW_VARIANTS)
    further = np.full(group_of.max() + 1 - n_clones, is_tumor.any())
    return group_of, np.append(is_tumor_clone, further)


def _members(reads: Reads, group_of: Ints) -> tuple[list[Ints], Floats]:
    """The variants that each group pools, and the prevalence that a unit of each VAF stands for."""
    rows = np.flatnonzero(group_of >= 0)
    no_ccf = np.broadcast_to(np.nan, reads.vaf.shape)
    scale = prevalence(replace(reads, ccf=no_ccf).of_variants(rows))
    per_vaf = np.ones(reads.vaf.shape)
    per_vaf[rows] = scale.per_vaf
    return [rows[members] for members in scale.members(group_of[rows])], per_vaf


def _hot(found: Evidence, rows: Ints, groups: Groups, days: Floats) -> Bools:
    """The sites that are hot among all the tumor variants, or within their own group."""
    hot = np.zeros(found.counts.alt.shape, dtype=bool)
    tumor = np.flatnonzero(found.is_tumor)
    for among, grouped in ((tumor, Groups.of_sizes(len(tumor))), (rows, groups)):
        if len(among) >= MANY_SITES:
            counts, detected = found.counts.of_variants(among), found.calls.detected[among]
            hot[among] |= hot_among(grouped, counts, found.background.vaf[among], detected, days)
    return hot


def _not_measured(n_samples: int) -> Detection:
    no, unknown = np.zeros(n_samples, dtype=bool), np.full(n_samples, np.nan)
    return Detection(no, no, *[unknown] * 7)
