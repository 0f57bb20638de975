"""Time each job through the command line and the API, on a small and a large simulated cohort.

python benchmarks/scaling.py [SMALL LARGE]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from meter import COHORT, measure

from cohort import Cohort
from cohort.cli.output import table

SEED = 20


def seconds(work: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def time_jobs(n_patients: int) -> dict[tuple[str, str], float]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = Cohort.simulate(folder, n_patients, seed=SEED)
        cohort, times = Cohort(folder / "api.duckdb"), {}
        for job, call, args in [
            ("import", cohort.import_, files),
            ("update", cohort.update, []),
            ("recluster", cohort.recluster, []),
            ("tree", cohort.tree, ["P0002"]),
        ]:
            times[job, "CLI"] = measure([*COHORT, folder / "cli.duckdb", job, *args]).seconds
            times[job, "API"] = seconds(call, *args)
        return times


def main(small: int = 20, large: int = 2000) -> None:
    time_jobs(3)  # loads the libraries, which the API then has for both sizes
    start_up = min(
        measure([sys.executable, "-c", "import duckdb, polars, typer"]).seconds for _ in range(5)
    )
    few, many = time_jobs(small), time_jobs(large)
    rows = [
        {
            "job": job,
            "through": through,
            f"{small} patients": round(few[job, through] / start_up, 2),
            f"{large} patients": round(many[job, through] / start_up, 2),
            "per patient, large/small": round(
                many[job, through] / large / (few[job, through] / small), 2
            ),
        }
        for job, through in few
    ]
    print(f"Times are multiples of importing duckdb, polars and typer ({start_up:.2f} s here).")
    print(table(pl.DataFrame(rows)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
