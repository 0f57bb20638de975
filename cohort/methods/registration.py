"""Registration: a tree as a sparse vector that depends on its shape and lengths alone.

phyC maps every tree into one full binary reference tree. Here an edge's position is its path in
that reference tree, as text, so the reference is never built and no vector depends on another.
"""

from bisect import insort
from collections.abc import Mapping
from math import fsum
from typing import NamedTuple

from cohort.model.tree import NORMAL, Tree


class _Branch(NamedTuple):
    """An edge and all that hangs from it. Tuple order is the canonical order."""

    depth: int
    total: float
    edges: tuple[tuple[str, float], ...]  # (path below this edge, length), in preorder


def register(tree: Tree) -> dict[str, float]:
    """Each non-zero edge's share of the tree's length, by position.

    A position is a path from the normal cell, with 0 for the larger branch and 1 for the smaller.
    A trunk of 6 with branches of 3 and 1 gives {"0": 0.6, "00": 0.3, "01": 0.1}.
    """
    below: list[list[_Branch]] = [[] for _ in range(len(tree.parents) + 1)]
    for node in reversed(tree.preorder()):
        length, branches = tree.lengths[node], below[node]
        # An edge of length 0 collapses: its branches hang from its parent.
        below[tree.parents[node]] += [_join(length, branches)] if length else branches
        branches.clear()
    root = _join(0, below[NORMAL])
    return {position: length / root.total for position, length in root.edges if length}


def unfold(vector: Mapping[str, float]) -> Tree:
    """The tree of a vector, with each node named by its position."""

    def parent(position: str) -> str | None:
        above = (position[:end] for end in range(len(position) - 1, 0, -1))
        return next((other for other in above if other in vector), None)

    return Tree.from_edges(
        (parent(position), position, vector[position]) for position in sorted(vector)
    )


def levels(vector: Mapping[str, float]) -> list[int]:
    """Each edge's place in its line of descent, from 1."""
    return [sum(path[:end] in vector for end in range(len(path) + 1)) for path in vector]


def shape(vector: Mapping[str, float]) -> tuple[float, int, int]:
    """The trunk's share of the length, the number of tips, and the most edges in a line."""
    tree = unfold(vector)
    children = tree.children()
    trunk = tree.lengths[0] if len(children[NORMAL]) == 1 else 0.0
    n_tips = children.count([])
    return trunk, n_tips, max(levels(vector))


def _join(length: float, branches: list[_Branch]) -> _Branch:
    """Hang branches from an edge, pairing the smallest under empty edges until two are left."""
    ordered = sorted(branches)
    while len(ordered) > 2:
        two_smallest = [ordered.pop(0), ordered.pop(0)]
        insort(ordered, _join(0, two_smallest))
    edges = [("", length)]
    for side, branch in zip("01", reversed(ordered), strict=False):
        edges += [(side + path, edge_length) for path, edge_length in branch.edges]
    depth = 1 + (ordered[-1].depth if ordered else 0)
    total = fsum(edge_length for _, edge_length in edges)
    return _Branch(depth=depth, total=total, edges=tuple(edges))
