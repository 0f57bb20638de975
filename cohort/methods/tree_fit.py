"""Fit noisy levels to a tree. Levels are clones by samples, descendants included."""

import numpy as np

from cohort.model.arrays import Floats, ratio
from cohort.model.tree import NORMAL, Tree


def fit_to_tree(tree: Tree, levels: Floats, guesses: Floats | None = None) -> Floats:
    """Shares of the tumor in which no children overfill their parent: they shrink in proportion.

    `levels`, `guesses` and the result are clones by samples. A clone whose level is NaN holds its
    children, and as much more of its guess as has room.
    """
    children, top_down = tree.children(), tree.preorder()
    unknown = np.isnan(levels)
    fitted = np.vstack([levels.clip(0), np.ones(levels.shape[1])])  # the normal cell is last
    for node in reversed(top_down):
        fitted[node, unknown[node]] = fitted[children[node]].sum(axis=0)[unknown[node]]
    for node in (NORMAL, *top_down):
        family = children[node]
        if not family:
            continue
        fitted[family] *= _share_that_fits(fitted[family], fitted[node])
        if guesses is not None:
            wanted = unknown[family] * (guesses[family] - fitted[family]).clip(0)
            room = (fitted[node] - fitted[family].sum(axis=0)).clip(0)
            fitted[family] += wanted * _share_that_fits(wanted, room)
    return fitted[:-1]


def _share_that_fits(parts: Floats, room: Floats) -> Floats:
    """For each sample, the factor of at most 1 that brings the sum of the parts within the room."""
    needed = np.maximum(parts.sum(axis=0), room)
    return np.minimum(ratio(room, needed, otherwise=1), 1)
