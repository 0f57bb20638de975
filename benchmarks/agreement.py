"""How far clusters and trees agree with true ones. An unassigned variant is a cluster alone."""

import polars as pl
from sklearn.metrics import normalized_mutual_info_score, rand_score


def _table(truth: pl.Series, found: pl.Series) -> pl.DataFrame:
    alone = pl.format("alone {}", pl.int_range(pl.len()))
    both = pl.DataFrame({"truth": truth, "found": found}).with_columns(
        pl.col("found").fill_null(alone)
    )
    return both.group_by("truth", "found").agg(n=pl.len().cast(pl.Int64))


def adjusted_rand_index(truth: pl.Series, found: pl.Series) -> float:
    cells = _table(truth, found)

    def pairs(*columns: str) -> float:
        sizes = cells.group_by(columns).agg(pl.col("n").sum())["n"]
        return (sizes * (sizes - 1) / 2).sum()

    chance = pairs("truth") * pairs("found") / (len(truth) * (len(truth) - 1) / 2)
    most = (pairs("truth") + pairs("found")) / 2
    return (pairs("truth", "found") - chance) / (most - chance) if most > chance else 1.0


def external_indices(truth: pl.Series, found: pl.Series) -> dict[str, float]:
    cells = _table(truth, found)
    return {
        "purity": cells.group_by("found").agg(pl.max("n"))["n"].sum() / len(truth),
        "NMI": normalized_mutual_info_score(truth, found),
        "Rand": rand_score(truth, found),
    }


def relations_right(
    truth: pl.Series, found: pl.Series, true_tree: pl.DataFrame, found_tree: pl.DataFrame
) -> float:
    """The share of variant pairs that are rightly in one clone, in line of descent, or apart."""
    cells = _table(truth, found).rows()
    trees = [_ancestors(tree) for tree in (true_tree, found_tree)]
    right = sum(
        one[2] * (other[2] - (one is other))
        for one in cells
        for other in cells
        if _relation(one[0], other[0], trees[0]) == _relation(one[1], other[1], trees[1])
    )
    return right / (len(truth) * (len(truth) - 1))


def _ancestors(tree: pl.DataFrame) -> dict[str, set[str]]:
    parents = dict(tree.select("child", "parent").rows())
    lines = {node: set() for node in {*parents, *parents.values()}}
    for node, line in lines.items():
        while (node := parents.get(node)) is not None:
            line.add(node)
    return lines


def _relation(one: str, other: str, ancestors: dict[str, set[str]]) -> str:
    if one == other:
        return "same"
    if one not in ancestors or other not in ancestors:
        return "unknown"
    return "above" if one in ancestors[other] else "below" if other in ancestors[one] else "apart"
