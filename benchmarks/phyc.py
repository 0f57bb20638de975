"""phyC's simulations I to III (Matsui et al. 2017), for each way of grouping.

python benchmarks/phyc.py [REPLICATES]
"""

import sys
from itertools import product

import numpy as np
import polars as pl
from agreement import external_indices
from scipy.sparse import csr_array

from cohort.cli.output import table
from cohort.registration import register
from cohort.subgroups.partition import partition
from cohort.trees import NORMAL, Tree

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
OPTIONS = list(product(["ward", "average", "complete", "kmeans"], ["linear", "sqrt"]))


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


def matrix(trees: list[Tree]) -> np.ndarray:
    vectors = pl.DataFrame(list(map(register, trees)), infer_schema_length=None)
    return vectors.fill_null(0).to_numpy()


def main(replicates: int = 100) -> None:
    rng, rows = np.random.default_rng(SEED), []
    for (name, classes), spread, _ in product(SIMULATIONS.items(), SPREADS, range(replicates)):
        truth = np.repeat(np.arange(len(classes)), 10)
        edits, noise = spread * (name != "II"), spread * (name != "I")
        vectors = matrix([random_tree(rng, *classes[kind], edits, noise) for kind in truth])
        for method, lengths in OPTIONS:
            scaled = csr_array(np.sqrt(vectors) if lengths == "sqrt" else vectors)
            found = partition(scaled, len(classes), method, 0)
            scores = external_indices(pl.Series(truth), pl.Series(found))
            rows.append(
                {"simulation": name, "method": method, "lengths": lengths, "spread": spread}
                | scores
            )
    keys, scores = ["simulation", "method", "lengths"], pl.DataFrame(rows)
    means = scores.drop("spread").group_by(keys, maintain_order=True).mean()
    by_spread = scores.pivot("spread", index=keys, values="NMI", aggregate_function="mean")
    print("Means over all spreads, then NMI at each.")
    print(table(means.join(by_spread, keys).with_columns(pl.col(pl.Float64).round(3))))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
