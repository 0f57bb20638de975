"""Fit noisy levels to a tree. Levels are clones by samples, descendants included."""

import numpy as np

from cohort.model.arrays import Floats, ratio
from cohort.model.tree import NORMAL, Tree


def fit_to_tree(tree: Tree, levels: Floats, guesses: Floats | None = None) -> Floats:
    """Shares of the tumor in which no children overfill their parent: they shrink in proportion.

    A clone whose level is NaN holds its children, and as much more of its guess as has room.
    """
    children, order, unknown = tree.children(), tree.preorder(), np.isnan(levels)
    fitted = np.vstack([levels.clip(0), np.ones(levels.shape[1])])
    for node in reversed(order):
        fitted[node, unknown[node]] = fitted[children[node]].sum(axis=0)[unknown[node]]
    for node in (NORMAL, *order):
        if family := children[node]:
            fitted[family] *= _share_that_fits(fitted[family], fitted[node])
        if family and guesses is not None:
            more = unknown[family] * (guesses[family] - fitted[family]).clip(0)
            room = (fitted[node] - fitted[family].sum(axis=0)).clip(0)
            fitted[family] += more * _share_that_fits(more, room)
    return fitted[:-1]


def _share_that_fits(parts: Floats, room: Floats) -> Floats:
    return np.minimum(ratio(room, np.maximum(parts.sum(axis=0), room), 1), 1)
