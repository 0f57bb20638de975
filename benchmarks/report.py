"""Write a report, change one patient, and write it again.

python benchmarks/report.py [PATIENTS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from meter import COHORT, measure

from cohort import Cohort


def main(patients: int = 500) -> None:
    with TemporaryDirectory() as name:
        cohort = Cohort(Path(name) / "cohort.duckdb")
        cohort.import_(*Cohort.simulate(name, patients, seed=2027))
        cohort.recluster(workers=2)
        report = [*COHORT, cohort.path, "report", "-o", Path(name) / "report", "--workers", 2]
        first = measure(report).seconds
        cohort.config("P0002", exclude_samples="Response")
        cohort.recluster()
        print(f"Rebuilding takes {measure(report).seconds / first:.3f} of the first {first:.0f} s.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
