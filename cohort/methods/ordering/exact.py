"""The exact search: every tree whose families are all allowed."""

from collections.abc import Callable

import numpy as np

from cohort.methods.ordering.families import Families
from cohort.model.arrays import Bools, Floats, Ints


def all_trees(
    families: Families, allowed: Callable[[Ints], Floats | Bools], limit: int
) -> tuple[Ints, Ints] | None:
    """The trees' parents and families, or None once more than `limit` are in hand.

    Clusters choose their parents in all partial trees at once, those with the least choice first.
    A family that is not allowed never becomes so by growing, so its trees are dropped on the spot.
    """
    nodes = np.arange(families.n_clusters + 1)
    fits = (allowed(families.pairs()) > 0) & (nodes[:, None] != nodes[:-1])
    trees = nodes[None].astype(np.int32)
    parents = nodes[None].astype(np.int16)
    tops = parents.copy()  # each node's highest ancestor so far
    for child in np.argsort(fits.sum(axis=0), kind="stable"):
        options = nodes[fits[:, child]]
        if len(trees) * len(options) > 10 * limit or families.is_crowded():
            return None
        joined = families.toggled(trees[:, options], child)
        tree, option = np.nonzero((allowed(joined) > 0) & (tops[:, options] != child))
        if len(tree) > limit:
            return None
        rows, parent = np.arange(len(tree)), options[option]
        trees, parents, tops = trees[tree], parents[tree], tops[tree]
        trees[rows, parent], parents[:, child] = joined[tree, option], parent
        tops = np.where(tops == child, tops[rows, parent][:, None], tops)
    return parents, trees
