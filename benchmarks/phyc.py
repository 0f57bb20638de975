"""phyC's simulations I to III (Matsui et al. 2017), for each way of grouping.

python benchmarks/phyc.py [REPLICATES]
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np
import polars as pl
from agreement import external_indices
from scipy.sparse import csr_array

from cohort import Cohort
from cohort.cli.output import table
from cohort.methods.subgroups.partition import partition
from cohort.methods.subgroups.vectors import Vectors, scaled
from cohort.model.grouping import Lengths
from cohort.model.tree import NORMAL, Tree

SEED = 2027
# The parent of each clone after the founder, which is clone 0.
TOPOLOGIES = {
    "MC": [0],
    "PL": [0, 0, 1, 1],
    "PM": [0, 0, 1, 1, 2, 2, 3, 3],
    "PH": [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7],
    "MT": [0] * 16,
}
TRUNKS = {"TR": 0.8, "BL": 0.5, "BR": 0.2}
SIMULATIONS = {
    "I": list(product(["MC", "PL", "PH", "MT"], [None])),
    "II": list(product(["PM"], TRUNKS)),
    "III": list(product(["PL", "PM", "PH"], TRUNKS)),
}
SPREADS = (0.4, 0.3, 0.2, 0.1, 0.05)
METHODS = ("ward", "average", "kmeans")


def random_tree(
    rng: np.random.Generator, topology: str, trunk: str | None, edits: float = 0, noise: float = 0
) -> Tree:
    """`edits` is the share of clones added or deleted, and `noise` the log sd of the lengths."""
    parents = [NORMAL, *TOPOLOGIES[topology]]
    added = rng.poisson(edits * len(parents) / 2)
    lengths = np.concatenate([[1], rng.random(len(parents) - 1) >= edits / 2, np.ones(added)])
    parents += rng.integers(len(parents), size=added).tolist()  # an edge of length 0 is deleted
    if trunk:
        lengths *= (1 - TRUNKS[trunk]) / max(lengths[1:].sum(), 1)
        lengths[0] = TRUNKS[trunk]
    lengths *= rng.lognormal(0, noise, len(parents))
    return Tree(tuple(map(str, range(len(parents)))), tuple(parents), tuple(lengths.tolist()))


def write_trees(path: Path, trees: list[Tree], first: int = 0) -> Path:
    rows = [
        (f"P{number:06}", parent or "normal", child, length)
        for number, tree in enumerate(trees, first)
        for parent, child, length in tree.edges()
    ]
    pl.DataFrame(rows, ["patient", "parent", "child", "length"], orient="row").write_csv(path)
    return path


def matrix(cohort: Cohort, lengths: str) -> csr_array:
    """The vectors that `recluster` would group, in order of patient."""
    entries = cohort.sql(
        "SELECT *, 1 AS probability FROM vectors JOIN patients USING (patient_id) ORDER BY patient"
    )
    return Vectors(scaled(entries, lengths)).best


def simulate(name: str, replicates: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    classes, spreads = SIMULATIONS[name], np.repeat(SPREADS, replicates)
    truth = np.repeat(np.arange(len(classes)), 10)
    trees = [
        random_tree(rng, *classes[kind], spread * (name != "II"), spread * (name != "I"))
        for spread, kind in product(spreads, truth)
    ]
    with TemporaryDirectory() as folder:
        cohort = Cohort(Path(folder) / "cohort.duckdb")
        cohort.import_(write_trees(Path(folder) / "trees.csv", trees))
        cohort.update()
        for lengths in get_args(Lengths):
            vectors = matrix(cohort, lengths)
            for method, (number, spread) in product(METHODS, enumerate(spreads)):
                own = vectors[number * len(truth) : (number + 1) * len(truth)]
                found = partition(own, len(classes), method, 0)
                row = {"simulation": name, "method": method, "lengths": lengths, "spread": spread}
                yield row | external_indices(pl.Series(truth), pl.Series(found))


def main(replicates: int = 100) -> None:
    rng = np.random.default_rng(SEED)
    scores = pl.DataFrame(row for name in SIMULATIONS for row in simulate(name, replicates, rng))
    keys = ["simulation", "method", "lengths"]
    means = scores.drop("spread").group_by(keys, maintain_order=True).mean()
    by_spread = scores.pivot("spread", index=keys, values="NMI", aggregate_function="mean")
    print("Means over all spreads, then NMI at each.")
    print(table(means.join(by_spread, keys).with_columns(pl.col(pl.Float64).round(3))))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
