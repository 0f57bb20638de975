"""The exact search: every tree whose families are all allowed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cohort.methods.ordering.families import Families
from cohort.methods.ordering.lineage import all_nodes
from cohort.model.arrays import Bools, Floats, Ints

_TRIALS_PER_TREE = 10  # a step may try this many times the limit, since most trials fail


class Trees(NamedTuple):
    """Trees by nodes: each node's parent, and the number of the family that it heads."""

    parents: Ints
    families: Ints


def all_trees(
    families: Families, allowed: Callable[[Ints], Floats | Bools], limit: int
) -> Trees | None:
    """Every tree of `allowed` families, or None once more than `limit` partial trees are in hand.

    Clusters choose their parents in all partial trees at once, those with the least choice first.
    A family that is not allowed never becomes so by growing, so its trees are dropped on the spot.
    """
    nodes = all_nodes(families.n_clusters)
    may_be_parent = (allowed(families.pairs()) > 0) & (nodes[:, None] != nodes[:-1])

    # There is one partial tree at first, in which each node is its own parent.
    numbers = families.childless()[None].astype(np.int32)
    parents = nodes[None].astype(np.int16)
    roots = parents.copy()  # each node's highest ancestor so far
    for child in np.argsort(may_be_parent.sum(axis=0), kind="stable"):
        options = nodes[may_be_parent[:, child]]
        if len(parents) * len(options) > _TRIALS_PER_TREE * limit or families.is_crowded():
            return None
        joined = families.toggled(numbers[:, options], child)
        is_acyclic = roots[:, options] != child
        tree, option = np.nonzero((allowed(joined) > 0) & is_acyclic)
        if len(tree) > limit:
            return None

        rows, parent = np.arange(len(tree)), options[option]
        numbers, parents, roots = numbers[tree], parents[tree], roots[tree]
        numbers[rows, parent] = joined[tree, option]
        parents[:, child] = parent
        roots = np.where(roots == child, roots[rows, parent][:, None], roots)
    return Trees(parents=parents, families=numbers)
