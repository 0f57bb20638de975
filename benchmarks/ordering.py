"""Accuracy and CPU time of clone ordering on simulated patients, beside any peers.

    python benchmarks/ordering.py [FAMILY[:PATIENTS]...] [--seed N] [--peer NAME:PATIENTS=COMMAND]

A peer is a command, installed elsewhere, that gets the first PATIENTS patients. It is given a
folder that holds measurements.tsv, and prints each first tree as a TSV of patient, parent, child.
"""

import argparse
import io
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from meter import COHORT, measure, read

from cohort import Cohort
from cohort.cli.output import table

FAMILIES = "A:300 B:300 sparse-10x5:300 dense-8x4:300 sparse-30x10:30 sparse-100x30:30".split()


def accuracy(truth: pl.DataFrame, found: pl.DataFrame) -> dict[str, float]:
    """Over the edges below the founder. A patient with no tree has every parent wrong."""
    edges = truth.filter(pl.col("parent") != "0").join(found, ["patient", "child"], "left")
    edges = edges.with_columns(right=pl.col("parent").eq_missing(pl.col("parent_right")))
    figures = {
        "exact": edges.group_by("patient").agg(pl.col("right").all())["right"].mean(),
        "parents": edges["right"].mean(),
    }
    if "support" in edges:
        figures["mean support"] = edges["support"].mean()
        figures["right if >= 0.9"] = edges.filter(pl.col("support") >= 0.9)["right"].mean()
    return figures


def seeding(truth: pl.DataFrame, fractions: pl.DataFrame, cohort: Cohort) -> dict[str, float]:
    """The share of monoclonal and of polyclonal seedings from sample 1 that are so called."""
    ccf = fractions.select(
        "patient", "sample", "clone", ccf=pl.col("cluster_ccf").cast(float)
    ).filter(pl.col("ccf") > 0)
    shared = ccf.filter(pl.col("sample") != "S1").join(
        ccf.filter(sample="S1"), ["patient", "clone"], "semi"
    )
    below = (
        shared.join(truth, left_on=["patient", "clone"], right_on=["patient", "child"])
        .group_by("patient", "sample", clone="parent")
        .agg(below=pl.col("ccf").sum())
    )
    expected = (
        shared.join(below, ["patient", "sample", "clone"], "left")
        .group_by("patient", "sample")
        .agg(seeds=(pl.col("ccf") - pl.col("below").fill_null(0) > 1e-4).sum())
        .select(
            "patient",
            "sample",
            truth=pl.when(seeds=1).then(pl.lit("monoclonal")).otherwise(pl.lit("polyclonal")),
        )
    )
    called = cohort.sql(
        "SELECT DISTINCT patient, target_sample AS sample, seeding FROM seeding_clones "
        "WHERE source_sample = 'S1'"
    )
    both = expected.join(called, ["patient", "sample"], "left")
    return dict(
        both.group_by("truth")
        .agg(right=pl.col("truth").eq_missing(pl.col("seeding")).mean())
        .sort("truth")
        .rows()
    )


def run_family(
    family: str, n_patients: int, seed: int, peers: list[str], folder: Path
) -> list[dict]:
    cohort = Cohort(folder / "cohort.duckdb")
    cohort.import_(*Cohort.simulate(folder / "all", n_patients, family=family, seed=seed))
    _, _, seconds, megabytes = measure([*COHORT, cohort.path, "update", "--workers", 1])
    truth = read(folder / "all/truth/trees.tsv")
    found = cohort.sql(
        "SELECT patient, parent, clone AS child, support FROM clone_trees WHERE rank = 1"
    )
    own = {"family": family, "tool": "cohort", "patients": n_patients} | accuracy(truth, found)
    if family in ("A", "B"):
        own |= seeding(truth, read(folder / "all/truth/fractions.tsv"), cohort)
    rows = [own | {"CPU s": seconds / n_patients, "x cohort": 1.0, "MB": round(megabytes)}]
    for number, peer in enumerate(peers):
        label, command = peer.split("=", 1)
        name, n_given = label.split(":")
        inputs = folder / f"peer{number}"
        Cohort.simulate(inputs, int(n_given), family=family, seed=seed)
        truth = read(inputs / "truth/trees.tsv")
        output, _, spent, _ = measure([*shlex.split(command), inputs])
        spent /= int(n_given)
        rows.append(
            {"family": family, "tool": name, "patients": int(n_given)}
            | accuracy(truth, read(io.BytesIO(output)))
            | {"CPU s": spent, "x cohort": spent / rows[0]["CPU s"]}
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--peer", action="append", default=[])
    options, rows = parser.parse_args(), []
    for family, _, count in (text.partition(":") for text in options.families):
        with TemporaryDirectory() as folder:
            rows += run_family(family, int(count or 300), options.seed, options.peer, Path(folder))
    print(table(pl.DataFrame(rows, infer_schema_length=None)))


if __name__ == "__main__":
    main()
