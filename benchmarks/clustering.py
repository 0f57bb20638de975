"""Clustering from raw counts: accuracy and CPU time beside a peer, and growth with the variants.

    python benchmarks/clustering.py [FAMILY[:PATIENTS]...] [--peer NAME:PATIENTS=COMMAND]
                                    [--orderer COMMAND] [--growth]

A peer is given a folder that holds measurements.tsv with no labels, and prints a TSV of patient,
chr, pos and cluster. The orderer makes trees from the peer's clusters, as in ordering.py.
"""

import argparse
import io
import shlex
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from agreement import adjusted_rand_index, relations_right
from importing import measurements
from meter import COHORT, measure, read
from threadpoolctl import threadpool_limits

from cohort import Cohort
from cohort.cli.output import table
from cohort.methods.clustering import cluster_variants
from cohort.methods.simulation import simulate
from cohort.model.reads import Reads

SITE = ["patient", "chr", "pos"]


def scores(folder: Path, clusters: pl.DataFrame, trees: pl.DataFrame | None) -> dict[str, float]:
    """Means over the patients, against the truth in a simulation's folder."""
    truth, true_trees = (
        read(folder / "measurements.tsv").unique(SITE),
        read(folder / "truth/trees.tsv"),
    )
    both = truth.join(clusters.select(*SITE, found="cluster").cast(pl.String), SITE, "left")
    rows = []
    for (patient,), own in both.group_by("patient"):
        rows.append({"ARI": adjusted_rand_index(own["cluster"], own["found"])})
        if trees is not None:
            pair = (tree.filter(patient=patient) for tree in (true_trees, trees))
            rows[-1]["relations"] = relations_right(own["cluster"], own["found"], *pair)
    return pl.DataFrame(rows).mean().row(0, named=True)


def unlabelled(folder: Path, family: str, n_patients: int, seed: int) -> Path:
    Cohort.simulate(folder, n_patients, family=family, seed=seed)
    (folder / "raw").mkdir()
    read(folder / "measurements.tsv").drop("cluster").write_csv(
        folder / "raw/measurements.tsv", separator="\t"
    )
    return folder / "raw"


def clustering_seconds(family: str, n_patients: int, seed: int) -> float:
    """For a patient, without the trees and the database work of a whole update."""
    patients = [simulate(family, seed, number) for number in range(n_patients)]
    start = time.process_time()
    with threadpool_limits(1):
        for patient in patients:
            everyone = np.ones(len(patient.clusters), dtype=bool)
            cluster_variants(
                Reads.of(patient.alt_reads, patient.total_reads), -1 * everyone, 0, everyone, seed=0
            )
    return (time.process_time() - start) / n_patients


def with_true_levels(family: str, n_patients: int, seed: int) -> float:
    """The ARI of putting each variant in its likeliest cluster, knowing the true levels."""
    background, found = (0.01 if family in ("A", "B") else 0.001) / 3, []
    for patient in (simulate(family, seed, number) for number in range(n_patients)):
        vaf = patient.ccf * patient.purity / 2 + background
        fit = patient.alt_reads @ np.log(vaf.T) + (
            patient.total_reads - patient.alt_reads
        ) @ np.log1p(-vaf.T)
        likeliest = (fit + np.log(np.bincount(patient.clusters))).argmax(axis=1)
        found.append(
            adjusted_rand_index(
                *(pl.Series(c).cast(pl.String) for c in (patient.clusters, likeliest))
            )
        )
    return np.mean(found)


def run_own(folder: Path, family: str, n_patients: int, seed: int) -> dict:
    cohort = Cohort(folder.with_suffix(".duckdb"))
    cohort.import_(unlabelled(folder, family, n_patients, seed))
    start = time.process_time()
    cohort.update()
    seconds = (time.process_time() - start) / n_patients
    trees = cohort.sql("SELECT patient, parent, clone AS child FROM clone_trees WHERE rank = 1")
    found = scores(folder, cohort.sql("FROM variant_clusters"), trees)
    return (
        {"family": family, "tool": "cohort", "patients": n_patients}
        | found
        | {"CPU s": clustering_seconds(family, n_patients, seed), "whole update": seconds}
        | {"ARI with true levels": with_true_levels(family, n_patients, seed)}
    )


def run_peer(folder: Path, family: str, options: argparse.Namespace) -> dict:
    label, command = options.peer.split("=", 1)
    name, n_patients = label.split(":")[0], int(label.split(":")[1])
    raw = unlabelled(folder, family, n_patients, options.seed)
    cost = measure([*shlex.split(command), raw])
    clusters, trees = read(io.BytesIO(cost.output)), None
    if options.orderer:  # which is told that cluster 1, the highest, is the founder
        reads = read(raw / "measurements.tsv").join(clusters, SITE, maintain_order="left")
        level = (pl.col("alt_reads").cast(int) / pl.col("total_reads").cast(int)).mean()
        reads = reads.with_columns(level=level.over("patient", "cluster"))
        clusters = reads.with_columns(
            cluster=pl.col("level").rank("dense", descending=True).over("patient")
        )
        clusters.drop("level").write_csv(raw / "measurements.tsv", separator="\t")
        trees = read(io.BytesIO(measure([*shlex.split(options.orderer), raw]).output))
    found = scores(folder, clusters.unique(SITE), trees)
    return (
        {"family": family, "tool": name, "patients": n_patients}
        | found
        | {"CPU s": cost.cpu_seconds / n_patients}
    )


def growth(folder: Path) -> None:
    """One patient with eight clones in ten samples."""
    rng, costs = np.random.default_rng(0), []
    vaf = np.triu(np.ones((8, 8))) @ rng.dirichlet(np.full(8, 0.5), 10).T * 0.45
    for size in (100_000, 1_000_000):
        reads = measurements(1, 10, size)
        levels = vaf[reads["cluster"].to_numpy() - 1, np.arange(len(reads)) % 10]
        reads = reads.drop("cluster").with_columns(
            alt_reads=rng.binomial(reads["total_reads"], levels)
        )
        reads.write_csv(folder / "large.tsv", separator="\t")
        cohort = Cohort(folder / f"{size}.duckdb")
        cohort.import_(folder / "large.tsv")
        costs.append(measure([*COHORT, cohort.path, "update"]))
        found, cost = cohort.patients()["n_clusters"][0], costs[-1]
        print(
            f"{size:,} variants: {found} clusters, {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"
        )
    print(f"Ten times the variants take {costs[1].seconds / costs[0].seconds:.1f} times as long.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("families", nargs="*", default=["A", "B", "sparse-10x5"])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--peer")
    parser.add_argument("--orderer")
    parser.add_argument("--growth", action="store_true")
    options, rows = parser.parse_args(), []
    with TemporaryDirectory() as name:
        if options.growth:
            return growth(Path(name))
        for family, _, count in (text.partition(":") for text in options.families):
            rows.append(run_own(Path(name) / family, family, int(count or 300), options.seed))
            if options.peer:
                rows.append(run_peer(Path(name) / f"{family}-peer", family, options))
                rows.append(
                    run_own(
                        Path(name) / f"{family}-same", family, rows[-1]["patients"], options.seed
                    )
                )
    print(table(pl.DataFrame(rows)))


if __name__ == "__main__":
    main()
