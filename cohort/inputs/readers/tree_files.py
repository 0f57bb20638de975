"""Readers for trees: edge tables and Newick."""

import re
from itertools import count
from typing import Any, NamedTuple

import newick
import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import clean_name
from cohort.inputs.readers.table import Source, Table
from cohort.model.errors import InputError
from cohort.model.tree import Tree

MAX_NESTING = 300
MAX_EDGES = 5_000


class _Edge(NamedTuple):
    source: int
    line: int
    patient: str
    parent: str | None
    child: str
    length: float | None
    gene: str | None


_SCHEMA = dict.fromkeys(_Edge._fields, pl.String()) | {
    "source": pl.UInt32(),
    "line": pl.UInt32(),
    "length": pl.Float64(),
}


def read_edges(table: Table, batch: Batch) -> None:
    table = table.leave_out(
        ~table.text("rank").is_in(["", "1"]), "an alternative to the first tree"
    )
    batch.add("imported_trees", table.frame("child", optional=("parent", "length", "gene")))


def read_newick(source: Source, text: str, batch: Batch) -> None:
    first, *others = re.split(r"(?<=;)\s*\n", text.strip())
    if others:
        batch.note(source.index, f"only the first of its {len(others) + 1} trees was read")
    root = _parse_newick(source, first)
    nodes = list(root.walk())
    labels = [clean_name(node.unquoted_name or "") for node in nodes]
    spare = (name for number in count(1) if (name := f"node{number}") not in labels)
    # Inner labels that repeat are support values, not names.
    names = {
        node: label if label and (node.is_leaf or labels.count(label) == 1) else next(spare)
        for node, label in zip(nodes, labels, strict=True)
    }
    above = {node: (node.ancestor, _length(source, node)) for node in nodes[1:]}
    if n_negative := sum(node.length < 0 for node in above):
        batch.note(source.index, f"negative lengths ({n_negative}) are stored as 0")
    normals = [node for node in nodes[1:] if node.is_leaf and names[node].lower() == "normal"]
    if normals:
        batch.note(source.index, f"the tree is rooted at its leaf {names[normals[0]]}")
        _reroot(above, normals[0])
    elif _length(source, root):
        batch.note(source.index, "the root has a length, so it is a clone below the normal cell")
        above[root] = (None, _length(source, root))
    edges = [
        _Edge(source.index, 1, source.patient, names.get(parent), names[node], length, None)
        for node, (parent, length) in above.items()
    ]
    batch.add("imported_trees", pl.DataFrame(edges, _SCHEMA, orient="row"))


def _parse_newick(source: Source, text: str) -> Any:
    try:
        if not text.endswith(";"):
            raise ValueError("it does not end with a semicolon")
        if text.count(",") > MAX_EDGES:
            raise ValueError(f"it has more than the limit of {MAX_EDGES:,} edges")
        if max(token.level for token in newick.NewickString(text)) > MAX_NESTING:
            raise ValueError(f"it nests deeper than the limit of {MAX_NESTING}")
        roots = newick.loads(text, strip_comments=True)
        if len(roots) != 1 or roots[0].is_leaf:
            raise ValueError("a line must hold one tree, with at least one edge")
    except ValueError as error:
        cause = f"the Newick cannot be read: {error}"
        raise InputError(
            source.path, cause, "Mend it, or give the tree as an edge table"
        ) from error
    return roots[0]


def _length(source: Source, node: Any) -> float | None:
    try:
        length = None if node._length is None else node.length  # `length` is 0 when missing
        if length is not None and not abs(length) < 1e12:
            raise ValueError
    except ValueError as error:
        cause = f"{node._length!r} is not an edge length"
        raise InputError(source.path, cause, "Correct it") from error
    return None if length is None else max(length, 0.0)  # neighbor joining gives negative ones


def _reroot(above: dict[Any, tuple[Any, float | None]], leaf: Any) -> None:
    """Turn round the edges between a leaf and the root."""
    lower, (upper, length) = leaf, above.pop(leaf)
    while upper in above:
        following = above[upper]
        above[upper] = (lower, length)
        lower, (upper, length) = upper, following
    above[upper] = (lower, length)
    below = [node for node, (parent, _) in above.items() if parent is upper]
    if len(below) == 1:  # the old root only marked a point on an edge
        parts = [part for part in (above.pop(upper)[1], above[below[0]][1]) if part is not None]
        above[below[0]] = (lower, sum(parts) if parts else None)


def assemble_trees(batch: Batch) -> None:
    """Turn edges into one row for each file and patient, once they are known to form a tree."""
    edges = pl.concat([pl.DataFrame(schema=_SCHEMA), batch["imported_trees"]], how="diagonal")
    trees: dict[tuple[int, str], list[_Edge]] = {}
    for edge in map(_Edge._make, edges.with_columns(pl.col("length").fill_null(1)).iter_rows()):
        trees.setdefault((edge.source, edge.patient), []).append(edge)
    checked = [edge for tree in trees.values() for edge in _check_tree(batch, tree)]
    batch["imported_trees"] = (
        pl.DataFrame(checked, _SCHEMA, orient="row")
        .group_by("source", "patient", maintain_order=True)
        .agg(
            pl.col("line").min(),
            edges=pl.struct("child", "parent", "length", "gene").sort_by("child"),
        )
    )


def _check_tree(batch: Batch, edges: list[_Edge]) -> list[_Edge]:
    """The distinct edges, with no name for the normal cell."""

    def fault(edge: _Edge, role: str, cause: str, remedy: str) -> InputError:
        return batch.error(edge._asdict(), role, f"in the tree of {edge.patient}, {cause}", remedy)

    if len(edges) > MAX_EDGES:
        raise fault(edges[0], "child", f"there are over {MAX_EDGES:,} edges", "Collapse some")
    by_child: dict[str, _Edge] = {}
    for edge in edges:
        if by_child.setdefault(edge.child, edge)[2:] != edge[2:]:
            raise fault(edge, "child", f"{edge.child} is a child twice", "Give each node one edge")
    tops = [edge for edge in edges if edge.parent not in by_child]
    for edge in tops:
        if edge.parent != tops[0].parent:
            cause = f"{tops[0].parent or 'NA'} and {edge.parent or 'NA'} are both roots"
            raise fault(edge, "parent", cause, "Join them under one normal cell")
    distinct = list(by_child.values())
    reached = set(Tree.from_edges((e.parent, e.child, 1) for e in distinct).preorder())
    for node, edge in enumerate(distinct):
        if node not in reached:
            raise fault(edge, "parent", f"the ancestors of {edge.child} form a cycle", "Break it")
    if not any(edge.length for edge in distinct):
        raise fault(edges[0], "length", "every length is 0", "Give lengths, or leave them out")
    return [edge if edge.parent in by_child else edge._replace(parent=None) for edge in distinct]
