"""Clone ordering on public patients, against their authors' trees.

    python benchmarks/published.py [DATA]

DATA holds ball/ and tracerx/, each with a published_trees.tsv.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cohort import Cohort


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


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
