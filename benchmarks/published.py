"""Ordering and clustering on public patients, against their authors' results.

    python benchmarks/published.py [DATA]

DATA holds aml/, metastasis/, and ball/ and tracerx/ with a published_trees.tsv each.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from agreement import adjusted_rand_index

from cohort import Cohort
from cohort.cli.output import table


def parents_right(cohort: Cohort, study: Path) -> tuple[int, int]:
    """The published parents that the first trees have, on the clusters that the authors kept."""
    published = pl.read_csv(study / "published_trees.tsv", separator="\t", infer_schema=False)
    kept = published.unpivot(index="patient", value_name="cluster")
    clusters = cohort.sql(
        "SELECT DISTINCT patient, cluster FROM variant_clusters WHERE cluster NOTNULL"
    )
    dropped = clusters.join(published, "patient", "semi").join(kept, ["patient", "cluster"], "anti")
    for patient, names in dropped.group_by("patient").agg("cluster").rows():
        cohort.config(patient, exclude_clusters=names)
    cohort.update()
    found = cohort.sql("SELECT patient, parent, clone AS child FROM clone_trees WHERE rank = 1")
    wanted = published.filter(pl.col("parent") != "0")
    return len(wanted.join(found, wanted.columns, "semi")), len(wanted)


def agreement(files: list[Path], folder: Path) -> pl.DataFrame:
    """Each patient's adjusted Rand index with the authors' clusters, when those are set aside."""
    cohort = Cohort(folder / "inferred.duckdb")
    cohort.import_(*files)
    cohort.config(clusters="inferred")
    cohort.update()
    variants = cohort.sql("FROM variant_clusters WHERE label NOTNULL")
    return pl.DataFrame(
        {"patient": patient, "ARI": adjusted_rand_index(own["label"], own["cluster"])}
        | {"published": own["label"].n_unique(), "found": own["cluster"].drop_nulls().n_unique()}
        for (patient,), own in variants.group_by("patient")
    ).sort("ARI")


def main(data: Path) -> None:
    studies = {
        "ball": sorted(data.glob("ball/*.ssm")),
        "tracerx": [data / "tracerx/mutations.tsv.gz"],
    }
    for name, files in studies.items():
        with TemporaryDirectory() as folder:
            cohort = Cohort(Path(folder) / "cohort.duckdb")
            cohort.import_(*files)
            cohort.update()
            with_tree = cohort.sql("SELECT count(DISTINCT patient) FROM clone_trees").item()
            right, total = parents_right(cohort, data / name)
        print(f"{name}: {with_tree} patients have a tree; {right} of {total} published parents")
    others = [data / name for name in ("aml/AML1.tsv", "aml/AML31.tsv", "metastasis/A7.tsv")]
    for files in (others, studies["tracerx"]):
        with TemporaryDirectory() as folder:
            found = agreement(files, Path(folder))
        print(f"Mean ARI {found['ARI'].mean():.3f}, median {found['ARI'].median():.3f}. Lowest:")
        print(table(found.head(5)))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
