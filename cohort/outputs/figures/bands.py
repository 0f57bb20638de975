"""The geometry of nested clones. Widths are clones by samples, descendants included."""

from dataclasses import dataclass

import numpy as np

from cohort.model.arrays import Floats, Ints
from cohort.model.tree import NORMAL, Tree

_STEPS = 24  # from one sample to the next
_LATEST_BIRTH = 0.75  # as a share of the way to the clone's first sample


@dataclass(frozen=True)
class Bands:
    """Clones by `x`. The whole sample runs from 0 to 1."""

    x: Floats
    low: Floats
    high: Floats
    margin: Floats
    """The clone's own strip along each of its edges."""


def nest(tree: Tree, widths: Floats, times: Floats, start: float) -> Bands:
    """Grow fitted widths from nothing at `start`, through rising times.

    Between two samples all clones follow one S-shaped blend of the two, which keeps children
    inside parents and overshoots neither. A new clone only sets out later than its parent.
    """
    knots, widths = np.append(start, times), np.pad(widths, ((0, 0), (1, 0)))
    children, order = tree.children(), tree.preorder()
    is_new = (widths.cumsum(axis=1)[:, :-1] == 0) & (widths[:, 1:] > 0)
    generation = np.zeros((len(order) + 1, len(times)))
    for node in order:
        generation[node] = (generation[tree.parents[node]] + 1) * is_new[node]
    generation[:, 0] -= is_new[:, 0].any()  # the first founders set out at once
    birth = (_LATEST_BIRTH * generation[:-1].clip(0) / (generation.max(axis=0) + 1).clip(1))[
        ..., None
    ]

    steps = np.arange(_STEPS) / _STEPS
    way = ((steps - birth) / (1 - birth)).clip(0)
    blend = widths[:, :-1, None] + np.diff(widths)[..., None] * way**2 * (3 - 2 * way)
    width = np.column_stack([blend.reshape(len(order), -1), widths[:, -1]])
    x = np.append(knots[:-1, None] + np.diff(knots)[:, None] * steps, knots[-1])

    width = np.vstack([width, np.ones(len(x))])
    low, margin = np.zeros(width.shape), np.zeros(width.shape)
    for node in (NORMAL, *order):
        family = children[node][::-1]  # so that the first child is on top
        own = (width[node] - width[family].sum(axis=0)).clip(0)
        margin[node] = own / (2 if node == NORMAL else len(family) + 1)
        strides = width[family] + (0 if node == NORMAL else margin[node])
        low[family] = low[node] + margin[node] + strides.cumsum(axis=0) - strides
    return Bands(x, low[:-1], (low + width)[:-1], margin[:-1])


def apportion(shares: Floats, total: int) -> Ints:
    """Whole numbers that add up to `total`, by largest remainder."""
    exact = shares / shares.sum() * total
    counts = exact.astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts
