"""Cluster CCFs and clone fractions on one tree."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.lineage import child_mask, depths
from cohort.methods.ordering.sum_rule import SumRule
from cohort.methods.tree_fit import fit_to_tree
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.tree import NORMAL, Tree

# A failing tree's founder may be absent. These keep the tumor, a divisor, above 0.
_LEAST_ORIGIN = 1e-9
_LEAST_RESAMPLED_TUMOR = 1e-6


@dataclass(frozen=True)
class Fractions:
    """Clones by samples, as shares of the tumor."""

    cluster_ccf: Floats
    """The clone with its descendants."""
    clone_fraction: Floats
    """The clone alone."""
    low: Floats
    high: Floats
    """The ends of the clone fraction's interval."""
    p_negative: Floats
    """The share of resamples in which the cluster is below its children."""


def clone_fractions(tree: Ints, levels: Levels, rule: SumRule, alpha: float) -> Fractions:
    """Fractions fitted to `tree`, with intervals that cover 1 - `alpha`.

    They are never negative, and they sum to 1.
    """
    members = child_mask(tree)
    level, draws = _with_unmeasured_filled(tree, levels)
    origins = members[NORMAL]
    level[origins] = level[origins].clip(_LEAST_ORIGIN)
    tumor = level[origins].sum(axis=0)

    shape = Tree(names=(), parents=tuple(tree[:-1].tolist()), lengths=())
    cluster_ccf = fit_to_tree(shape, level / tumor)
    clone_fraction = shape.own_shares(cluster_ccf)
    low, high = _interval(members, draws, alpha)
    return Fractions(
        cluster_ccf=cluster_ccf,
        clone_fraction=clone_fraction,
        low=np.minimum(low, clone_fraction),
        high=np.maximum(high, clone_fraction),
        p_negative=rule.p_negative(members)[:-1],
    )


def _with_unmeasured_filled(tree: Ints, levels: Levels) -> tuple[Floats, Floats]:
    """The levels and their draws. A cluster that was not measured is the sum of its children."""
    members = child_mask(tree)
    level, draws = levels.center.clip(0), levels.draws.copy()
    clusters_top_down = np.argsort(depths(tree[None])[0])[1:]
    for node in clusters_top_down[::-1]:
        if (gaps := ~levels.measured[node]).any():
            level[node, gaps] = level[members[node]].sum(axis=0)[gaps]
            draws[node, gaps] = draws[members[node]].sum(axis=0)[gaps]
    return level, draws


def _interval(members: Bools, draws: Floats, alpha: float) -> tuple[Floats, Floats]:
    """The percentile bootstrap of each clone's fraction."""
    children = np.tensordot(members.astype(np.float32), draws, axes=1)
    tumor = np.maximum(children[NORMAL], _LEAST_RESAMPLED_TUMOR)
    fractions = np.sort((draws - children[:-1]) / tumor, axis=2)
    tail = int(alpha / 2 * fractions.shape[2])
    return fractions[..., tail].clip(0, 1), fractions[..., -1 - tail].clip(0, 1)
