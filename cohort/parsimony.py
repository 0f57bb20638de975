"""Maximum-parsimony trees of a patient's samples, as phyC builds them.

A set of characters is one Python integer with a bit for each, so that one operation runs Fitch's
algorithm on all of them. A shape is a sample's index or a pair of shapes, below the normal.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import TypeAlias

import numpy as np

from cohort.arrays import Bools, Floats, Ints, distinct_rows
from cohort.trees import Tree

EXACT_SAMPLES = 11
_EXACT_STEPS = 20_000  # partial trees that branch and bound may extend
_PLANE = 64  # a character of weight w takes the digits of w in this base, as bits

Shape: TypeAlias = "int | tuple[Shape, Shape]"
States: TypeAlias = tuple[int, int]
"""The characters that may be absent, and those that may be present."""


def parsimony_tree(vaf: Floats, normal_vaf: Floats, names: Sequence[str], threshold: float) -> Tree:
    """The samples are leaves, and an edge's length is its number of changes.

    `vaf` is variants by samples, with NaN where a site was not measured.
    """
    # 0 is the normal's state, 1 the other one, and 2 unknown.
    differs = (vaf >= threshold) != (normal_vaf >= threshold)[:, None]
    states = np.where(np.isnan(vaf), 2, differs).astype(np.uint8)
    states = states[(states == 1).any(axis=1)]
    first, same = distinct_rows(states)
    patterns, weights = states[first], np.bincount(same)
    order = _sample_order(patterns, weights)
    patterns = patterns[:, order]
    informative = ((patterns == 1).sum(axis=1) > 1) & (patterns == 0).any(axis=1)
    shape = _Characters(patterns[informative], weights[informative]).best_shape()
    return Tree.from_edges(_Characters(patterns, weights).edges(shape, [names[i] for i in order]))


def _sample_order(patterns: Ints, weights: Ints) -> Ints:
    """Each sample is the farthest from those before it, which makes the bounds tight early."""
    present, absent = (patterns == 1).astype(float), (patterns == 0).astype(float)
    apart = (present.T * weights) @ absent
    apart += apart.T
    nearest, order = weights @ present, []
    tiebreak = apart.sum(axis=1) / (apart.sum() + 1)
    for _ in apart:
        order.append(int((nearest + tiebreak).argmax()))
        nearest = np.minimum(nearest, apart[order[-1]])
        nearest[order[-1]] = -1
    return np.array(order)


def _bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _join(left: States, right: States) -> States:
    absent, present = left[0] & right[0], left[1] & right[1]
    apart = (left[0] | left[1]) ^ (absent | present)
    return absent | apart, present | apart


class _Characters:
    def __init__(self, patterns: Ints, weights: Ints) -> None:
        digits = weights // _PLANE ** np.arange(5)[:, None] % _PLANE
        plane, pattern = np.divmod(
            np.repeat(np.arange(digits.size), digits.ravel()), len(weights) or 1
        )
        self.planes = [(_PLANE**power, _bits(plane == power)) for power in set(plane.tolist())]
        self.leaves = [(_bits(column != 1), _bits(column != 0)) for column in patterns[pattern].T]
        self.all = (1 << len(pattern)) - 1
        self.normal = (self.all, 0)

    def weigh(self, characters: int) -> int:
        return sum(weight * (characters & mask).bit_count() for weight, mask in self.planes)

    def changes(self, left: States, right: States) -> int:
        return self.weigh(self.all ^ (left[0] & right[0] | left[1] & right[1]))

    def down(self, shape: Shape, states: dict[int, States]) -> States:
        """Fitch's pass from the leaves. Fills in `states` by each subtree's identity."""
        own = (
            self.leaves[shape]
            if isinstance(shape, int)
            else _join(self.down(shape[0], states), self.down(shape[1], states))
        )
        states[id(shape)] = own
        return own

    def placements(self, shape: Shape, graft: States) -> list[tuple[int, Shape]]:
        """What it costs to graft a subtree above each subtree of a shape, the cheapest first."""
        states: dict[int, States] = {}
        self.down(shape, states)
        costs, pending = [], [(shape, self.normal)]
        while pending:
            node, rest = pending.pop()
            costs.append((self.changes(_join(states[id(node)], rest), graft), node))
            if not isinstance(node, int):
                left, right = node
                pending.append((left, _join(rest, states[id(right)])))
                pending.append((right, _join(rest, states[id(left)])))
        return sorted(costs, key=lambda placement: placement[0])

    def best_shape(self) -> Shape:
        shape: Shape = 0
        score = self.changes(self.leaves[0], self.normal)
        for sample in range(1, len(self.leaves)):
            cost, place = self.placements(shape, self.leaves[sample])[0]
            shape, score = _replace(shape, place, (place, sample)), score + cost
        if len(self.leaves) > 6:  # below that, branch and bound is quick from any start
            shape, score = self.rearrange(shape, score)
        return self.branch_and_bound(shape, score) if len(self.leaves) <= EXACT_SAMPLES else shape

    def rearrange(self, shape: Shape, score: int) -> tuple[Shape, int]:
        """Prune and regraft subtrees until none has a better place."""
        tried = 0
        for turn in count():
            pairs = list(_pairs(shape))
            if tried == 2 * len(pairs):
                break
            pair = pairs[turn // 2 % len(pairs)]
            moved, sibling = pair[turn % 2], pair[1 - turn % 2]
            rest = _replace(shape, pair, sibling)
            options = self.placements(rest, self.down(moved, {}))
            gain = next(cost for cost, place in options if place is sibling) - options[0][0]
            tried = 0 if gain else tried + 1
            if gain:
                place = options[0][1]
                shape, score = _replace(rest, place, (place, moved)), score - gain
        return shape, score

    def branch_and_bound(self, best: Shape, best_score: int) -> Shape:
        # A character that only the samples still to come have costs at least one change.
        possible, to_come = 0, []
        for index, (_, present) in enumerate(self.leaves):
            possible |= present
            certain = 0
            for absent, _ in self.leaves[index + 1 :]:
                certain |= self.all ^ absent
            to_come.append(self.weigh(certain & ~possible))

        pending: list[tuple[Shape, int, int]] = [(0, self.changes(self.leaves[0], self.normal), 1)]
        steps = 0
        while pending and steps < _EXACT_STEPS:
            shape, score, sample = pending.pop()
            if score + to_come[sample - 1] >= best_score:
                continue
            if sample == len(self.leaves):
                best, best_score = shape, score
                continue
            steps += 1
            pending += [
                (_replace(shape, place, (place, sample)), score + cost, sample + 1)
                for cost, place in reversed(self.placements(shape, self.leaves[sample]))
                if score + cost + to_come[sample] < best_score
            ]
        return best

    def edges(self, shape: Shape, names: Sequence[str]) -> Iterator[tuple[str | None, str, float]]:
        """Changes are placed as near the root as they can be (ACCTRAN)."""
        states: dict[int, States] = {}
        self.down(shape, states)
        inner = (name for number in count(1) if (name := f"node{number}") not in names)
        pending: list[tuple[Shape, str | None, int]] = [(shape, None, 0)]
        while pending:
            node, parent, inherited = pending.pop()
            absent, present = states[id(node)]
            own = present & (inherited | ~absent)
            name = names[node] if isinstance(node, int) else next(inner)
            yield parent, name, self.weigh(own ^ inherited)
            if not isinstance(node, int):
                pending += [(child, name, own) for child in node]


def _pairs(shape: Shape) -> Iterator[tuple[Shape, Shape]]:
    pending = [shape]
    while pending:
        if not isinstance(node := pending.pop(), int):
            yield node
            pending += node


def _replace(shape: Shape, old: Shape, new: Shape) -> Shape:
    """A shape with one subtree replaced. Untouched subtrees keep their identity."""
    if shape is old:
        return new
    if isinstance(shape, int):
        return shape
    if (left := _replace(shape[0], old, new)) is not shape[0]:
        return left, shape[1]
    right = _replace(shape[1], old, new)
    return shape if right is shape[1] else (shape[0], right)
