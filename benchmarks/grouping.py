"""Regroup a large cohort of trees of four shapes.

python benchmarks/grouping.py [PATIENTS]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from meter import COHORT, measure
from phyc import matrix, random_tree, write_trees
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import adjusted_rand_score

from cohort import Cohort
from cohort.methods.subgroups.partition import EXACT_PATIENTS, approximate

SEED = 2027
SHAPES = [("PL", "TR"), ("MC", "BL"), ("PL", "BR"), ("MT", "BR")]


def main(n: int = 10_000) -> None:
    rng = np.random.default_rng(SEED)
    truth = rng.integers(len(SHAPES), size=n + n // 100)
    trees = [random_tree(rng, *SHAPES[shape], noise=0.3) for shape in truth]
    with TemporaryDirectory() as name:
        cohort = Cohort(Path(name) / "cohort.duckdb")
        recluster = [*COHORT, cohort.path, "recluster", "--trees", "imported"]

        def subgroups() -> pl.Series:
            return cohort.sql("FROM patient_subgroups ORDER BY patient")["subgroup"][:n]

        cohort.import_(write_trees(Path(name) / "first.csv", trees[:n], 0))
        cohort.update()
        cost, before = measure(recluster), subgroups()
        start = time.perf_counter()
        linkage(rng.random((10_000, 60)), "ward")
        ward = time.perf_counter() - start
        agreement = adjusted_rand_score(truth[:n], before)
        print(f"{before.n_unique()} subgroups; ARI with the shapes {agreement:.3f}")
        print(
            f"recluster: {cost.seconds / ward:.2f} x Ward ({ward:.1f} s), {cost.megabytes:.0f} MB"
        )
        print(f"With nothing changed: {measure(recluster).seconds / ward:.2f} x")
        if n <= EXACT_PATIENTS:
            rough = approximate(matrix(cohort, "linear"), before.n_unique(), "ward", 0)
            print(f"Approximate against exact: ARI {adjusted_rand_score(before, rough):.3f}")
        cohort.import_(write_trees(Path(name) / "more.csv", trees[n:], n))
        measure(recluster)
        print(f"After 1% more, {(subgroups() == before).mean():.2%} keep their subgroup")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
