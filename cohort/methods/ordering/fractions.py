"""Cluster CCFs and clone fractions on one tree."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.lineage import child_mask, depths
from cohort.methods.ordering.sum_rule import SumRule
from cohort.methods.tree_fit import fit_to_tree
from cohort.model.arrays import Floats, Ints
from cohort.model.tree import NORMAL, Tree


@dataclass(frozen=True)
class Fractions:
    """Clones by samples, as shares of the tumor."""

    cluster_ccf: Floats
    clone_fraction: Floats
    low: Floats
    high: Floats
    p_negative: Floats


def clone_fractions(tree: Ints, levels: Levels, rule: SumRule, alpha: float) -> Fractions:
    """The fractions are fitted to the tree: they are never negative, and they sum to 1."""
    members = child_mask(tree)
    top_down = np.argsort(depths(tree[None])[0])
    level, draws = levels.center.clip(0), levels.draws.copy()
    for node in top_down[:0:-1]:  # a cluster that was not measured is at least its children
        if (gaps := ~levels.measured[node]).any():
            level[node, gaps] = level[members[node]].sum(axis=0)[gaps]
            draws[node, gaps] = draws[members[node]].sum(axis=0)[gaps]

    level[members[-1]] = level[members[-1]].clip(1e-9)  # a failing tree's founder may be absent
    shape = Tree((), tuple(np.where(tree == len(level), NORMAL, tree)[:-1].tolist()), ())
    ccf = fit_to_tree(shape, level / level[members[-1]].sum(axis=0))
    own = shape.own_shares(ccf)

    below = np.tensordot(members.astype(np.float32), draws, axes=1)
    resampled = np.sort((draws - below[:-1]) / np.maximum(below[-1], 1e-6), axis=2)
    tail = int(alpha / 2 * resampled.shape[2])
    low, high = resampled[..., tail].clip(0, 1), resampled[..., -1 - tail].clip(0, 1)
    p_negative = rule.p_negative(members)[:-1]
    return Fractions(ccf, own, np.minimum(low, own), np.maximum(high, own), p_negative)
