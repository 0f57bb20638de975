"""Maximum-parsimony trees of a patient's samples, as phyC builds them (Matsui et al. 2017).

Each variant is a character, present or absent, and the best tree needs the fewest changes.

A set of characters is one Python integer with a bit for each, so that one operation runs Fitch's
algorithm on all of them. A shape is a sample's index or a pair of shapes, below the normal.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints, distinct_rows
from cohort.model.tree import Tree

EXACT_SAMPLES = 11
"""The most samples for which branch and bound is tried."""

_EXACT_STEPS = 12_000  # partial trees that branch and bound may extend: all that 8 samples have
_STEPWISE_EXACT_SAMPLES = 3  # up to this, stepwise addition has tried every shape
_QUICK_SAMPLES = 6  # up to this, branch and bound is quick from any start

# Like variants are one pattern, whose weight is their number. Each digit of the weight becomes that
# many bits, worth a power of the base each, so that weighing a set is counting its bits.
_WEIGHT_BASE = 64
_WEIGHT_DIGITS = 5  # enough for a billion variants

_ABSENT, _PRESENT, _UNKNOWN = 0, 1, 2  # "absent" is whichever state the normal has

Shape: TypeAlias = "int | tuple[Shape, Shape]"
States: TypeAlias = tuple[int, int]
"""The characters that may be absent, and those that may be present."""


class _PartialTree(NamedTuple):
    shape: Shape
    score: int
    unplaced: frozenset[int]


def parsimony_tree(vaf: Floats, normal_vaf: Floats, names: Sequence[str], threshold: float) -> Tree:
    """The tree of samples that needs the fewest changes, or for many samples a local optimum.

    Args:
        vaf: Variants by samples, with NaN where a site was not measured.
        normal_vaf: Each variant's VAF in the normal.
        names: The samples' names.
        threshold: The VAF from which a variant is present.

    Returns:
        A tree whose leaves are the samples. An edge's length is its number of changes.
    """
    patterns, weights = _patterns(vaf, normal_vaf, threshold)
    order = _sample_order(patterns, weights)
    patterns = patterns[:, order]
    # The other patterns cost the same on every shape.
    informative = ((patterns == _PRESENT).sum(axis=1) > 1) & (patterns == _ABSENT).any(axis=1)
    shape = _Characters(patterns[informative], weights[informative]).best_shape()
    edges = _Characters(patterns, weights).edges(shape, [names[sample] for sample in order])
    return Tree.from_edges(edges)


def _patterns(vaf: Floats, normal_vaf: Floats, threshold: float) -> tuple[Ints, Ints]:
    """The distinct rows of states that have a change, and each one's number of variants."""
    differs = (vaf >= threshold) != (normal_vaf >= threshold)[:, None]
    states = np.where(differs, np.uint8(_PRESENT), np.uint8(_ABSENT))
    states[np.isnan(vaf)] = _UNKNOWN
    states = states[(states == _PRESENT).any(axis=1)]
    first, same = distinct_rows(states)
    return states[first], np.bincount(same)


def _sample_order(patterns: Ints, weights: Ints) -> Ints:
    """Each sample is the farthest from those before it, which makes the bounds tight early."""
    present, absent = (patterns == _PRESENT).astype(float), (patterns == _ABSENT).astype(float)
    distance = (present.T * weights) @ absent
    distance += distance.T
    tiebreak = distance.sum(axis=1) / (distance.sum() + 1)  # below 1, the least real difference
    to_nearest = weights @ present  # at first, that is the normal
    order = []
    for _ in range(len(distance)):
        farthest = int((to_nearest + tiebreak).argmax())
        order.append(farthest)
        to_nearest = np.minimum(to_nearest, distance[farthest])
        to_nearest[farthest] = -1
    return np.array(order)


def _bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class _Characters:
    """Weighted patterns as sets of bits, and the search for the shape that suits them."""

    def __init__(self, patterns: Ints, weights: Ints) -> None:
        digits = weights // _WEIGHT_BASE ** np.arange(_WEIGHT_DIGITS)[:, None] % _WEIGHT_BASE
        digit_of_bit = np.repeat(np.arange(digits.size), digits.ravel())
        power_of_bit, pattern_of_bit = np.divmod(digit_of_bit, len(weights) or 1)
        self.heavy_bits = [
            (_WEIGHT_BASE**power, _bits(power_of_bit == power))
            for power in set(power_of_bit.tolist()) - {0}
        ]
        self.leaves = [
            (_bits(sample != _PRESENT), _bits(sample != _ABSENT))
            for sample in patterns[pattern_of_bit].T
        ]
        self.all = (1 << len(pattern_of_bit)) - 1
        self.normal = (self.all, 0)

    def weigh(self, sets: list[int]) -> list[int]:
        """The number of variants in each set."""
        totals = list(map(int.bit_count, sets))
        for weight, mask in self.heavy_bits:
            totals = [
                total + (weight - 1) * (bits & mask).bit_count()
                for total, bits in zip(totals, sets, strict=True)
            ]
        return totals

    def join(self, left: States, right: States) -> States:
        """Fitch's rule: the states that both allow, or either state where they disagree."""
        absent, present = left[0] & right[0], left[1] & right[1]
        disagree = self.all ^ (absent | present)
        return absent | disagree, present | disagree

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
        nodes, below = self.down(shape)
        join = self.join
        above = [self.normal]  # grows a pair ahead of the loop, in the order of `nodes`
        for node, outside in zip(nodes, above, strict=False):
            if not isinstance(node, int):
                left = len(above)
                above += join(outside, below[left + 1]), join(outside, below[left])
        return list(zip(map(join, below, above), nodes, strict=True))

    def costs(self, edges: list[tuple[States, Shape]], graft: States) -> list[int]:
        """What it costs to graft a subtree onto each edge: the characters with no shared state."""
        graft_absent, graft_present = graft
        every = self.all
        changes = [
            every ^ (absent & graft_absent | present & graft_present)
            for (absent, present), _ in edges
        ]
        return self.weigh(changes)

    def best_shape(self) -> Shape:
        """Scores here leave out the changes that the first sample alone needs."""
        n_samples = len(self.leaves)
        shape, score = self.add_stepwise()
        if n_samples > _QUICK_SAMPLES:
            shape, score = self.rearrange(shape, score)
        if _STEPWISE_EXACT_SAMPLES < n_samples <= EXACT_SAMPLES:
            shape = self.branch_and_bound(shape, score)
        return shape

    def add_stepwise(self) -> tuple[Shape, int]:
        """Graft each sample in turn where it costs the least."""
        shape: Shape = 0
        score = 0
        for sample in range(1, len(self.leaves)):
            edges = self.edge_states(shape)
            costs = self.costs(edges, self.leaves[sample])
            _, place = edges[costs.index(min(costs))]
            shape = _graft(shape, place, sample)
            score += min(costs)
        return shape, score

    def rearrange(self, shape: Shape, score: int) -> tuple[Shape, int]:
        """Prune and regraft subtrees until none has a better place."""
        tries_without_gain = 0
        for turn in count():
            nodes, _ = self.down(shape)
            pairs = [node for node in nodes if not isinstance(node, int)]
            if tries_without_gain == 2 * len(pairs):
                break
            pair, side = pairs[turn // 2 % len(pairs)], turn % 2
            moved, sibling = pair[side], pair[1 - side]
            rest = _replace(shape, pair, sibling)
            edges = self.edge_states(rest)
            _, moved_states = self.down(moved)
            costs = self.costs(edges, moved_states[0])
            old_edge = [id(node) for _, node in edges].index(id(sibling))
            gain = costs[old_edge] - min(costs)
            tries_without_gain = 0 if gain else tries_without_gain + 1
            if gain:
                _, place = edges[costs.index(min(costs))]
                shape = _graft(rest, place, moved)
                score -= gain
        return shape, score

    def unavoidable_cost(self, unplaced: frozenset[int]) -> int:
        """A character that only the samples still unplaced have costs at least one change."""
        surely_to_come = possibly_placed = 0
        for sample, (absent, present) in enumerate(self.leaves):
            if sample in unplaced:
                surely_to_come |= self.all ^ absent
            else:
                possibly_placed |= present
        return self.weigh([surely_to_come & ~possibly_placed])[0]

    def branch_and_bound(self, best: Shape, best_score: int) -> Shape:
        """Each step adds the sample that has the fewest places left, so most branches end soon."""
        unavoidable_cost = cache(self.unavoidable_cost)
        pending = [_PartialTree(shape=0, score=0, unplaced=frozenset(range(1, len(self.leaves))))]
        for _ in range(_EXACT_STEPS):
            if not pending:
                break
            shape, score, unplaced = pending.pop()
            edges = self.edge_states(shape)
            options = []
            for sample in unplaced:
                costs = self.costs(edges, self.leaves[sample])
                budget = best_score - score - unavoidable_cost(unplaced - {sample})
                open_edges = [edge for edge, cost in enumerate(costs) if cost < budget]
                options.append((open_edges, sample, costs))
                if not open_edges:
                    break
            open_edges, sample, costs = min(options, key=lambda option: len(option[0]))

            # The cheapest comes last, so that it is the next to be extended.
            for edge in sorted(open_edges, key=costs.__getitem__, reverse=True):
                _, place = edges[edge]
                grown, grown_score = _graft(shape, place, sample), score + costs[edge]
                if len(unplaced) > 1:
                    pending.append(_PartialTree(grown, grown_score, unplaced - {sample}))
                else:
                    best, best_score = grown, grown_score
        return best

    def edges(self, shape: Shape, names: Sequence[str]) -> Iterator[tuple[str | None, str, float]]:
        """Each (parent, child, changes), with changes as near the root as can be (ACCTRAN)."""
        inner_names = (name for number in count(1) if (name := f"node{number}") not in names)
        nodes, states = self.down(shape)
        # Each node's parent and its characters. This grows ahead of the loop.
        parents: list[tuple[str | None, int]] = [(None, 0)]
        for node, (absent, present), (parent, inherited) in zip(
            nodes, states, parents, strict=False
        ):
            carried = present & (inherited | ~absent)
            name = names[node] if isinstance(node, int) else next(inner_names)
            yield parent, name, self.weigh([carried ^ inherited])[0]
            if not isinstance(node, int):
                parents += [(name, carried)] * 2


def _graft(shape: Shape, place: Shape, subtree: Shape) -> Shape:
    """A shape with `subtree` as the sibling of `place`."""
    return _replace(shape, place, (place, subtree))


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
