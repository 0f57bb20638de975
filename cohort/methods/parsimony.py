"""Maximum-parsimony trees of a patient's samples, as phyC builds them.

A set of characters is one Python integer with a bit for each, so that one operation runs Fitch's
algorithm on all of them. A shape is a sample's index or a pair of shapes, below the normal.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import TypeAlias

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints, distinct_rows
from cohort.model.tree import Tree

EXACT_SAMPLES = 11
_EXACT_STEPS = 12_000  # partial trees that branch and bound may extend: all that 8 samples have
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


class _Characters:
    def __init__(self, patterns: Ints, weights: Ints) -> None:
        digits = weights // _PLANE ** np.arange(5)[:, None] % _PLANE
        plane, pattern = np.divmod(
            np.repeat(np.arange(digits.size), digits.ravel()), len(weights) or 1
        )
        self.heavy = [(_PLANE**power, _bits(plane == power)) for power in set(plane.tolist()) - {0}]
        self.leaves = [(_bits(column != 1), _bits(column != 0)) for column in patterns[pattern].T]
        self.all = (1 << len(pattern)) - 1
        self.normal = (self.all, 0)

    def weigh(self, sets: list[int]) -> list[int]:
        weights = list(map(int.bit_count, sets))
        for weight, mask in self.heavy:
            weights = [
                w + (weight - 1) * (bits & mask).bit_count()
                for w, bits in zip(weights, sets, strict=True)
            ]
        return weights

    def join(self, left: States, right: States) -> States:
        absent, present = left[0] & right[0], left[1] & right[1]
        apart = self.all ^ (absent | present)
        return absent | apart, present | apart

    def down(self, shape: Shape) -> tuple[list[Shape], list[States]]:
        """Fitch's pass from the leaves: the subtrees, level by level, and the states of each.

        The children of the n-th pair, counting from 0, are at 2n + 1 and 2n + 2.
        """
        nodes, pairs = [shape], []
        for index, node in enumerate(nodes):
            if not isinstance(node, int):
                nodes += node
                pairs.append(index)
        states = [self.leaves[node] if isinstance(node, int) else self.normal for node in nodes]
        for index, left in zip(reversed(pairs), range(len(nodes) - 2, 0, -2), strict=True):
            states[index] = self.join(states[left], states[left + 1])
        return nodes, states

    def edge_states(self, shape: Shape) -> list[tuple[States, Shape]]:
        """Fitch's states on the edge above each subtree, from all the leaves and the normal."""
        (nodes, below), above, join = self.down(shape), [self.normal], self.join
        for node, rest in zip(nodes, above, strict=False):
            if not isinstance(node, int):
                above += join(rest, below[len(above) + 1]), join(rest, below[len(above)])
        return list(zip(map(join, below, above), nodes, strict=True))

    def costs(self, edges: list[tuple[States, Shape]], graft: States) -> list[int]:
        """What it costs to graft a subtree onto each edge."""
        absent, present, every = *graft, self.all
        return self.weigh([every ^ (a & absent | p & present) for (a, p), _ in edges])

    def best_shape(self) -> Shape:
        """Scores here leave out the changes that the first sample alone needs."""
        shape: Shape = 0
        score = 0
        for sample in range(1, len(self.leaves)):
            edges = self.edge_states(shape)
            costs = self.costs(edges, self.leaves[sample])
            place = edges[costs.index(min(costs))][1]
            shape, score = _replace(shape, place, (place, sample)), score + min(costs)
        if len(self.leaves) > 6:  # below that, branch and bound is quick from any start
            shape, score = self.rearrange(shape, score)
        return (
            self.branch_and_bound(shape, score) if 3 < len(self.leaves) <= EXACT_SAMPLES else shape
        )

    def rearrange(self, shape: Shape, score: int) -> tuple[Shape, int]:
        """Prune and regraft subtrees until none has a better place."""
        tried = 0
        for turn in count():
            pairs = [node for node in self.down(shape)[0] if not isinstance(node, int)]
            if tried == 2 * len(pairs):
                break
            pair = pairs[turn // 2 % len(pairs)]
            moved, sibling = pair[turn % 2], pair[1 - turn % 2]
            rest = _replace(shape, pair, sibling)
            edges = self.edge_states(rest)
            costs = self.costs(edges, self.down(moved)[1][0])
            places = [id(node) for _, node in edges]
            gain = costs[places.index(id(sibling))] - min(costs)
            tried = 0 if gain else tried + 1
            if gain:
                place = edges[costs.index(min(costs))][1]
                shape, score = _replace(rest, place, (place, moved)), score - gain
        return shape, score

    def branch_and_bound(self, best: Shape, best_score: int) -> Shape:
        """Each step adds the sample that has the fewest places left, so most branches end soon."""

        @cache
        def to_come(left: frozenset[int]) -> int:
            """A character that only the samples still left have costs at least one change."""
            possible = certain = 0
            for sample, (absent, present) in enumerate(self.leaves):
                certain |= self.all ^ absent if sample in left else 0
                possible |= 0 if sample in left else present
            return self.weigh([certain & ~possible])[0]

        pending: list[tuple[Shape, int, frozenset[int]]] = [
            (0, 0, frozenset(range(1, len(self.leaves))))
        ]
        for _ in range(_EXACT_STEPS):
            if not pending:
                break
            shape, score, left = pending.pop()
            edges, options = self.edge_states(shape), []
            for sample in left:
                costs = self.costs(edges, self.leaves[sample])
                floor = score + to_come(left - {sample})
                options.append(
                    (
                        [i for i, cost in enumerate(costs) if floor + cost < best_score],
                        sample,
                        costs,
                    )
                )
                if not options[-1][0]:
                    break
            open_edges, sample, costs = min(options, key=lambda option: len(option[0]))
            for index in sorted(open_edges, key=costs.__getitem__, reverse=True):
                place = edges[index][1]
                grown = _replace(shape, place, (place, sample))
                if len(left) > 1:
                    pending.append((grown, score + costs[index], left - {sample}))
                else:
                    best, best_score = grown, score + costs[index]
        return best

    def edges(self, shape: Shape, names: Sequence[str]) -> Iterator[tuple[str | None, str, float]]:
        """Changes are placed as near the root as they can be (ACCTRAN)."""
        inner = (name for number in count(1) if (name := f"node{number}") not in names)
        parents: list[tuple[str | None, int]] = [(None, 0)]
        for node, (absent, present), (parent, inherited) in zip(
            *self.down(shape), parents, strict=False
        ):
            own = present & (inherited | ~absent)
            name = names[node] if isinstance(node, int) else next(inner)
            yield parent, name, self.weigh([own ^ inherited])[0]
            if not isinstance(node, int):
                parents += [(name, own)] * 2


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
