"""What the tree adds to the clones' calls: a clone's cells all carry its ancestors' variants.

So a positive clone makes its ancestors positive, and none is put below a descendant. Where a clone
and its parent disagree and one has far more variants, the other is the odd one, and gives way.
Clonal hematopoiesis is no evidence for a tumor clone.
"""

from dataclasses import replace

import numpy as np

from cohort.methods.monitoring.detection import Detection, combine
from cohort.model.arrays import Bools, Floats
from cohort.model.tree import NORMAL, Tree

_OUTWEIGHS = 10  # a working choice: times as many variants
_ODD_FOLD = 3  # how far an unseen change in copy number can lift a variant above its clone


def origins(tree: Tree, is_tumor: Bools, is_measured: Bools) -> Bools:
    """Clones by samples: the measured tumor clones that have no such ancestor."""
    is_origin = np.zeros_like(is_measured)
    is_covered = {NORMAL: np.zeros(is_measured.shape[1], dtype=bool)}
    for node in tree.preorder():
        counts, above = is_measured[node] & is_tumor[node], is_covered[tree.parents[node]]
        is_origin[node], is_covered[node] = counts & ~above, counts | above
    return is_origin


def with_lineage(clones: Detection, tree: Tree, is_tumor: Bools, n_sites: Floats) -> Detection:
    """`n_sites` is the variants measured, as clones by samples."""
    if len(tree.names) < 2:
        return clones
    calls = [clones[node] for node in range(len(tree.names))]
    order, children = tree.preorder(), tree.children()
    pairs = [
        (parent, node)
        for node in order
        if (parent := tree.parents[node]) != NORMAL and (is_tumor[node] or not is_tumor[parent])
    ]
    for parent, node in pairs:
        is_outweighed = calls[parent].detected & (n_sites[parent] >= _OUTWEIGHS * n_sites[node])
        calls[node] = _at_level(calls[node], calls[parent], is_outweighed, np.greater)

    for parent, node in reversed(pairs):
        is_top = tree.parents[parent] == NORMAL or not is_tumor[tree.parents[parent]]
        if is_top and is_tumor[parent] and children[parent] == [node]:
            is_small = n_sites[node] >= _OUTWEIGHS * n_sites[parent]
            calls[parent] = _without_odd_founder(calls[parent], calls[node], is_small)
        calls[parent] = _with_descendant(calls[parent], calls[node])

    # A clone that was not measured has passed its descendants' evidence on, and has none itself.
    return combine(np.stack, calls).or_else(~clones.is_measured, clones)


def _at_level(call: Detection, other: Detection, where: Bools, is_beyond: np.ufunc) -> Detection:
    """The call, with the other's level where `where` holds and its own is beyond that."""
    where = where & is_beyond(call.prevalence, other.prevalence)
    if not where.any():
        return call
    own = {name: getattr(call, name) for name in ("detected", "is_clear", "p_value", "limit")}
    return replace(call.or_else(where, other), **own)


def _without_odd_founder(founder: Detection, trunk: Detection, is_small: Bools) -> Detection:
    """A variant or two a little above a large only child are part of that trunk."""
    both = founder.detected & trunk.detected
    if founder.prevalence[both].sum() > _ODD_FOLD * trunk.prevalence[both].sum():
        return founder
    is_apart = founder.detected & (~trunk.detected | (founder.low > _ODD_FOLD * trunk.high))
    return founder.or_else(is_small & ~is_apart, trunk)


def _with_descendant(ancestor: Detection, descendant: Detection) -> Detection:
    if not ancestor.is_measured.all():
        ancestor = ancestor.or_else(~ancestor.is_measured, descendant)
    raised = _at_level(ancestor, descendant, descendant.is_measured, np.less)
    return replace(
        raised,
        detected=ancestor.detected | descendant.detected,
        is_clear=ancestor.is_clear | descendant.is_clear,
        p_value=np.minimum(ancestor.p_value, descendant.p_value),
    )
