"""How much faster two workers are than one.

python benchmarks/workers.py [PATIENTS [FAMILY]]
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from meter import COHORT, measure

from cohort import Cohort


def main(patients: str = "2000", family: str = "A") -> None:
    with TemporaryDirectory() as name:
        cohort = Cohort(Path(name) / "cohort.duckdb")
        cohort.import_(*Cohort.simulate(name, int(patients), family=family, seed=2027))
        one, two = (
            measure([*COHORT, shutil.copy(cohort.path, f"{name}/{n}"), "update", "--workers", n])
            for n in (1, 2)
        )
    print(f"Two workers are {one.seconds / two.seconds:.2f} x one ({one.seconds:.1f} s).")


if __name__ == "__main__":
    main(*sys.argv[1:])
