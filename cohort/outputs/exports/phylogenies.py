"""Trees as edge tables and Newick, and as input for fishplot."""

import re

import numpy as np
import polars as pl

from cohort.db import config
from cohort.db.connection import query
from cohort.model.tree import NORMAL, Tree
from cohort.outputs.exports.request import Request

_STEPS = 256  # in a percent. A power of 2 keeps fishplot's own sums exact.


def edges(request: Request) -> pl.DataFrame:
    chosen = {"patient": request.patient, "trees": request.trees, "all": request.all}
    found = request.db.frame(query("outputs/edges"), **chosen)
    return request.some(found, f"{request.trees} tree" if request.trees else "tree")


def newick(request: Request) -> pl.DataFrame:
    request.one_patient()
    ranked = edges(request).partition_by("rank", maintain_order=True)
    trees = (Tree.from_edges(rows.select("parent", "child", "length").rows()) for rows in ranked)
    return pl.DataFrame({"rank": range(1, len(ranked) + 1), "newick": list(map(_newick, trees))})


def _newick(tree: Tree) -> str:
    children, texts = tree.children(), dict[int, str]()

    def below(node: int) -> str:
        return f"({','.join(map(texts.pop, children[node]))})" if children[node] else ""

    for node in reversed(tree.preorder()):
        name = tree.names[node]
        # An unquoted underscore would be read as a space.
        label = (
            name if re.fullmatch(r"[A-Za-z0-9.-]+", name) else "'" + name.replace("'", "''") + "'"
        )
        texts[node] = f"{below(node)}{label}:{str(tree.lengths[node]).removesuffix('.0')}"
    return f"{below(NORMAL)};"


def fishplot(request: Request) -> pl.DataFrame:
    """Percent of the tumor, by sample and clone.

    fishplot refuses children that sum to more than their parent, and a clone that is 0 and then
    returns. So cluster sizes are sums of clone fractions, and a gap is filled with one step.
    """
    excluded = list(config.in_force(request.db, request.one_patient()).exclude_samples)
    course = request.db.frame(query("outputs/course"), patient=request.patient, excluded=excluded)
    first = request.some(course, "clonal tree").filter(sample=course["sample"][0])
    tree = Tree.from_edges(
        (parent, clone, 1) for parent, clone in first.select("parent", "clone").rows()
    )
    fractions = course["clone_fraction"].to_numpy().reshape(-1, len(first)).T
    steps = np.floor(fractions * (100 * _STEPS - len(first)))
    for node in reversed(tree.preorder()):
        if len(seen := np.flatnonzero(steps[node])):
            steps[node, seen[0] : seen[-1]] = steps[node, seen[0] : seen[-1]].clip(1)
        if tree.parents[node] != NORMAL:
            steps[tree.parents[node]] += steps[node]

    days = course["day"].gather_every(len(first))
    times = days if days.null_count() == 0 and days.is_unique().all() else range(1, len(days) + 1)
    order = tree.preorder()  # fishplot wants a parent before its children
    number = {NORMAL: 0} | {node: place for place, node in enumerate(order, 1)}
    return pl.DataFrame(
        {"sample": sample, "timepoint": time, "clone": tree.names[node]}
        | {"parent": number[tree.parents[node]], "percent": steps[node, column] / _STEPS}
        for column, (sample, time) in enumerate(
            zip(course["sample"].gather_every(len(first)), times, strict=True)
        )
        for node in order
    )
