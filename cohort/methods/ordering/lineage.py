"""Ancestry in many trees at once. A tree is a row of parents, and node K is the normal cell."""

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints


def lineages(parents: Ints) -> Ints:
    """Generations by trees by nodes: each node, its parent and so on up, as flat indexes.

    A line ends by repeating a node that is its own parent, as the normal cell is.
    """
    flat = np.arange(parents.size).reshape(parents.shape)
    step = (parents + flat[:, :1]).ravel()
    lines = [flat]
    while ((up := step[lines[-1]]) != lines[-1]).any():
        lines.append(up)
    return np.stack(lines)


def subtree_sizes(lines: Ints) -> Ints:
    is_new = np.ones(lines.shape, dtype=bool)
    is_new[1:] = lines[1:] != lines[:-1]
    return np.bincount(lines[is_new]).reshape(lines.shape[1:])


def depths(parents: Ints) -> Ints:
    lines = lineages(parents)
    return (lines != lines[-1]).sum(axis=0)


def birth_prior(parents: Ints) -> Floats:
    """The log of the share of birth orders that each tree allows: parents precede children."""
    return -np.log(subtree_sizes(lineages(parents))[:, :-1]).sum(axis=1)


def child_mask(tree: Ints) -> Bools:
    """The members of one tree's families: nodes by clusters."""
    return tree[:-1] == np.arange(len(tree))[:, None]


def nearest_kept(parents: Ints, kept: Bools) -> Ints:
    """Each node's parent once the clusters that are not `kept` have been dropped from its tree."""
    stays = np.ones(parents.shape, dtype=bool)
    stays[:, :-1] = kept
    rows, result = np.arange(len(parents))[:, None], parents
    while not (arrived := stays[rows, result]).all():
        result = np.where(arrived, result, parents[rows, result])
    return result
