"""Ancestry in many trees at once.

The nodes are the clusters and then the normal cell, which is always written `NORMAL`. That is -1,
so it indexes the last place of any array over nodes. A tree is a row of each node's parent, in
which the normal cell is its own. `parents` is such rows: trees by nodes.
"""

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.tree import NORMAL


def all_nodes(n_clusters: int) -> Ints:
    """The node at each place of an array over nodes: 0, 1, and so on, and last `NORMAL`."""
    nodes = np.arange(n_clusters + 1)
    nodes[-1] = NORMAL
    return nodes


def lineages(parents: Ints) -> Ints:
    """Generations by trees by nodes: each node, its parent and so on up, as flat indexes.

    A line ends by repeating a node that is its own parent, as the normal cell is.
    """
    flat = np.arange(parents.size).reshape(parents.shape)
    flat_parent = (flat[:, :1] + parents % parents.shape[1]).ravel()
    lines = [flat]
    while ((up := flat_parent[lines[-1]]) != lines[-1]).any():
        lines.append(up)
    return np.stack(lines)


def subtree_sizes(lines: Ints) -> Ints:
    """Trees by nodes: each node and its descendants, counted from their `lineages`."""
    is_new = np.ones(lines.shape, dtype=bool)
    is_new[1:] = lines[1:] != lines[:-1]
    return np.bincount(lines[is_new]).reshape(lines.shape[1:])


def depths(parents: Ints) -> Ints:
    """Trees by nodes: the number of edges up to the normal cell."""
    lines = lineages(parents)
    return (lines != lines[-1]).sum(axis=0)


def birth_prior(parents: Ints) -> Floats:
    """The log of the share of birth orders that each tree allows: parents precede children.

    By the hook length formula for forests, that is 1 over the product of the subtrees' sizes.
    """
    sizes = subtree_sizes(lineages(parents))[:, :-1]
    return -np.log(sizes).sum(axis=1)


def child_mask(tree: Ints) -> Bools:
    """The members of one tree's families: nodes by clusters."""
    return tree[:-1] == all_nodes(len(tree) - 1)[:, None]


def nearest_kept(parents: Ints, kept: Bools) -> Ints:
    """Each node's parent once the clusters that are not `kept` have been dropped from its tree."""
    stays = np.ones(parents.shape, dtype=bool)
    stays[:, :-1] = kept
    rows, result = np.arange(len(parents))[:, None], parents
    while not (arrived := stays[rows, result]).all():
        result = np.where(arrived, result, parents[rows, result])
    return result
