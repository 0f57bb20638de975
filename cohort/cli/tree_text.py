"""Trees drawn in the terminal."""

import shlex
from typing import Any

import polars as pl

from cohort.cli.output import out_of_date, table
from cohort.model.phrases import clone_name, listed, plural
from cohort.model.settings import as_text
from cohort.model.tree import NORMAL, Tree

_CERTAIN = 0.9  # the probability of a shape, or the support of an edge, that needs no warning
_MOST_SAMPLES = 12
_MOST_CONFLICTS = 8
_SMALL, _LARGE = 5, 100  # variants of a cluster


def draw_trees(
    edges: pl.DataFrame, fractions: pl.DataFrame, clusters: pl.DataFrame, status: dict[str, Any]
) -> str:
    """`edges` is from `Cohort.tree`, and `status` is the patient's row of `Cohort.patients`."""
    names = _names(clusters) if "n_variants" in edges else {}
    trees = edges.partition_by("rank", maintain_order=True)
    return "\n\n".join(_draw(tree, fractions, names, status) for tree in trees)


def _names(clusters: pl.DataFrame) -> dict[str, str]:
    """Of the clusters that go by their genes."""
    named = clusters.select("cluster", "genes").drop_nulls().rows()
    return {cluster: clone_name(cluster, genes) for cluster, genes in named}


def _with_genes(cluster: str, names: dict[str, str]) -> str:
    """The id stays, since settings take it."""
    return f"{cluster} ({names[cluster]})" if cluster in names else cluster


def _draw(
    edges: pl.DataFrame, fractions: pl.DataFrame, names: dict[str, str], status: dict[str, Any]
) -> str:
    first = edges.row(0, named=True)
    is_clonal = "n_variants" in edges
    size = "n_variants" if is_clonal else "length"
    order, lines = branches(Tree.from_edges(edges.select("parent", "clone", size).rows()))
    rows = edges[order].select("clone", size, pl.col("support").round(2), "drivers")
    notes = _notes(edges, names) if is_clonal else []
    if first["trees"] == "clonal" and first["rank"] == 1:
        samples = fractions["sample"].unique(maintain_order=True)
        for sample in samples[:_MOST_SAMPLES]:
            shares = dict(fractions.filter(sample=sample).select("clone", "clone_fraction").rows())
            cells = [
                f"{shares[clone]:4.0%}" if clone in shares else "   ?" for clone in rows["clone"]
            ]
            name = f"{sample} " if sample in rows.columns else sample
            rows.insert_column(rows.width - 1, pl.Series(name, cells))
        shown = (
            f" (the first {_MOST_SAMPLES} of {len(samples)})"
            if len(samples) > _MOST_SAMPLES
            else ""
        )
        notes.insert(0, f"Percentages are clone fractions, in the samples that hold tumor{shown}.")
    labels = pl.Series([_with_genes(clone, names) for clone in rows["clone"]])
    is_in_label = pl.col("drivers").str.replace_all(", ", "+") == pl.col("clone").replace(names)
    if names and rows.select(is_in_label.all(ignore_nulls=False)).item():
        rows = rows.drop("drivers")
    rows = rows.with_columns(clone=pl.Series(lines) + labels)
    rows = rows.select(column for column in rows if column.null_count() < len(column))
    rows = pl.concat([pl.DataFrame({"clone": ["normal"]}), rows], how="diagonal")
    return "\n".join(
        [
            _title(first, status) + out_of_date(status),
            table(rows.rename({} if is_clonal else {"clone": "node"})),
            *notes,
        ]
    )


def branches(tree: Tree) -> tuple[list[int], list[str]]:
    """The nodes from top to bottom, and the lines that lead to each."""
    children, order = tree.children(), tree.preorder()
    indents, lines = {NORMAL: ""}, []
    for node in order:
        parent = tree.parents[node]
        is_last = node == children[parent][-1]
        lines.append(indents[parent] + ("└─ " if is_last else "├─ "))
        indents[node] = indents[parent] + ("   " if is_last else "│  ")
    return order, lines


def _title(first: dict[str, Any], status: dict[str, Any]) -> str:
    title = f"{first['patient']}: {first['trees']} tree"
    if first["probability"] is None:
        return title
    passing = status["n_passing"]
    found = "" if status["search"] == "exact" else " found"
    verdict = f"{plural(passing, 'passing tree')}{found}" if passing else "FAILS the sum rule"
    return (
        f"{title} {first['rank']}, probability {first['probability']:.2g} "
        f"({verdict}; {status['search']} search; {status['origin']} origin)"
    )


def _notes(edges: pl.DataFrame, names: dict[str, str]) -> list[str]:
    if edges["rank"][0] > 1 or edges["probability"][0] >= _CERTAIN:
        return []
    parent, clone = pl.col("parent").replace(names), pl.col("clone").replace(names)
    edge = pl.format("{}>{}", parent.fill_null("normal"), clone)
    firm = edges.filter(pl.col("support") >= _CERTAIN).select(edge).to_series()
    doubtful = edges.filter(pl.col("support") < _CERTAIN).select(edge).to_series()
    return [
        f"The shape is uncertain. Well supported: {', '.join(firm) or 'no edge'}. "
        f"In doubt: {', '.join(doubtful) or 'no single edge'}."
    ]


def explain_flags(clusters: pl.DataFrame) -> list[str]:
    lines, genes = [], _names(clusters)
    flagged = clusters.drop_nulls(["cluster", "flags"])
    alike = flagged.group_by("flags", "in_tree", maintain_order=True).agg("cluster")
    for flags, in_tree, ids in alike.rows():
        names = listed([_with_genes(cluster, genes) for cluster in ids], 20)
        subject = f"Cluster {names} is" if len(ids) == 1 else f"Clusters {names} are each"
        lines.append(f"{subject} flagged{'' if in_tree else ' and not in the tree'}: {flags}.")
    for row in clusters.filter(~pl.col("in_tree")).iter_rows(named=True):
        why = row["flags"] or f"cluster {row['cluster']} is left out"
        if row["drivers"]:
            lines.append(f"Drivers that are not in the tree: {row['drivers']} ({why}).")
        elif row["genes"]:
            lines.append(f"Not in the tree: {row['genes']} ({why}).")
    return lines


def explain_conflicts(
    conflicts: pl.DataFrame, settings: pl.DataFrame, clusters: pl.DataFrame
) -> str:
    """From those calls of the API, for a patient whom no tree passes."""
    lines = ["No tree was found that passes the sum rule. In the best one:"]
    genes = _names(clusters)
    for row in conflicts.head(_MOST_CONFLICTS).iter_rows(named=True):
        children = " and ".join(_with_genes(child, genes) for child in row["children"])
        subject = (
            f"cluster {children} exceeds"
            if len(row["children"]) == 1
            else f"clusters {children} together exceed"
        )
        parent = (
            f"cluster {_with_genes(row['parent'], genes)}" if row["parent"] else "the whole sample"
        )
        lines.append(
            f"  In sample {row['sample']}, {subject} {parent} by {row['excess']:.1%} of the tumor."
        )
        if row["reversed_in"]:
            lines[-1] += f" They cross: in sample {row['reversed_in']} it is the other way round."
    if len(conflicts) > _MOST_CONFLICTS:
        lines.append(
            f"  {len(conflicts) - _MOST_CONFLICTS} smaller ones are in the view sum_rule_conflicts."
        )
    first, values = conflicts.row(0, named=True), dict(settings.select("setting", "value").rows())
    command = ["cohort", "config", "--patient", first["patient"]]
    for kind in ("clusters", "samples"):
        if names := first[f"resolving_{kind}"]:
            both = ",".join(filter(None, [values[f"exclude_{kind}"], as_text(names)]))
            command.append(f"exclude_{kind}={both}")
    sizes = clusters.filter("in_tree")["n_variants"]
    if (sizes < _SMALL).sum() > 1 and (sizes >= _LARGE).any():
        lines.append(
            f"{(sizes < _SMALL).sum()} clusters have under {_SMALL} variants, and may be noise. "
            f"To leave out all such: cohort config min_cluster_size={_SMALL}"
        )
    return "\n".join([*lines, f"The smallest exclusion that resolves it: {shlex.join(command)}"])
