"""Time `cohort import` on one large file against DuckDB's own load, and on many small files.

python benchmarks/importing.py [MEASUREMENTS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from meter import COHORT, measure

BARE_LOAD = """import duckdb, sys
duckdb.connect(sys.argv[1]).execute("CREATE TABLE t AS FROM read_csv(?)", [sys.argv[2]]).close()"""


def measurements(n_patients: int, n_samples: int, n_variants: int) -> pl.DataFrame:
    rng = np.random.default_rng(4)
    patient, variant, sample = np.indices((n_patients, n_variants, n_samples)).reshape(3, -1)
    site = patient * n_variants + variant
    depth = rng.poisson(150, len(site))
    return pl.DataFrame(
        {
            "patient": "P" + pl.Series(patient).cast(pl.String),
            "sample": "S" + pl.Series(sample).cast(pl.String),
            "chr": rng.integers(1, 23, site.max() + 1)[site],
            "pos": 1 + 200 * variant + rng.integers(200, size=site.max() + 1)[site],
            "cluster": rng.integers(1, 9, site.max() + 1)[site],
            "alt_reads": rng.binomial(depth, 0.2),
            "total_reads": depth,
        }
    )


def main(size: int = 10_000_000) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for n_patients, n_samples in [(1, 10), (1000, 5)]:
            n_variants = size // n_patients // n_samples
            table = folder / f"{n_patients}.tsv"
            measurements(n_patients, n_samples, n_variants).write_csv(table, separator="\t")
            bare = measure([sys.executable, "-c", BARE_LOAD, table.with_suffix(".bare"), table])
            own = measure([*COHORT, table.with_suffix(".duckdb"), "import", table])
            print(
                f"{n_patients:,} x {n_samples} samples x {n_variants:,} variants: "
                f"{own.seconds / bare.seconds:.1f} times DuckDB's load ({bare.seconds:.1f} s), "
                f"{own.megabytes:,.0f} MB"
            )

        (small := folder / "small").mkdir()
        rows = measurements(2000, 4, 100)
        rows.write_csv(folder / "one.tsv", separator="\t")
        for (patient,), part in rows.partition_by("patient", as_dict=True).items():
            part.drop("patient").write_csv(small / f"{patient}.tsv", separator="\t")
        one = measure([*COHORT, folder / "one.duckdb", "import", folder / "one.tsv"])
        many = measure([*COHORT, folder / "many.duckdb", "import", small])
        print(f"2,000 files of 400 rows: {many.seconds / one.seconds:.1f} times one file")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
