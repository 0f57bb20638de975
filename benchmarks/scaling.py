"""Time every command on a usual cohort, and on ten times its patients, samples or variants.

python benchmarks/scaling.py [PATIENTS [COMMAND...]]

`report` is slow, so it runs only if it is named.
"""

import sys
import time
from collections.abc import Callable
from contextlib import chdir
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from meter import COHORT, Cost, measure

from cohort import Cohort
from cohort.cli.output import table

SEED = 20
PATIENT = "P0003"
# Each command's arguments, in the order that both the command line and the API take them.
COMMANDS = {
    "import": ["inputs"],
    "update": [],
    "recluster": [],
    **{name: [] for name in ("status", "patients", "changes", "subgroups", "associate", "config")},
    **{name: [PATIENT] for name in ("tree", "clusters", "seeding", "monitor", "panel", "similar")},
    "sql": ["SELECT count(*) FROM clone_fractions"],
    "export": ["variants", None, "out.tsv"],
    "plot fish": [PATIENT, "out.png"],
    "plot boxes": [PATIENT, "out.png"],
    "plot map": [None, "out.png"],
    "report": [None, "out"],
    "check": [],
    "backup": ["backup.duckdb"],
    "remove": [PATIENT],
}
ONCE = ("import", "update", "recluster", "report", "backup", "remove")  # others: the best of three


def write_inputs(n_patients: int, more: str) -> None:
    """Unlabelled variants. More samples or variants are new reads of the same clones."""
    Cohort.simulate("inputs", n_patients * (10 if more == "patients" else 1), seed=SEED)
    reads, samples = (
        pl.read_csv(f"inputs/{n}.tsv", separator="\t") for n in ("measurements", "samples")
    )
    reads = reads.with_columns(
        vaf=(pl.col("alt_reads") / pl.col("total_reads"))
        .mean()
        .over("patient", "sample", "cluster")
    )
    copies, copy = pl.DataFrame({"copy": range(10)}), pl.col("copy")
    if more == "samples":
        renamed = pl.format("{}{}", "sample", copy)
        reads = reads.join(copies, how="cross").with_columns(sample=renamed)
        samples = samples.join(copies, how="cross").with_columns(
            sample=renamed, day=pl.col("day") + copy
        )
    if more == "variants":
        reads = reads.join(copies, how="cross").with_columns(
            pos=pl.col("pos") + copy, is_driver=pl.col("is_driver") & (copy == 0)
        )
    alt = np.random.default_rng(SEED).binomial(reads["total_reads"], reads["vaf"])
    reads = reads.with_columns(alt_reads=alt).drop("vaf", "cluster", "copy", strict=False)
    reads.write_csv("inputs/measurements.tsv", separator="\t")
    samples.drop("copy", strict=False).write_csv("inputs/samples.tsv", separator="\t")


def run_command(name: str) -> Cost:
    words = [*name.split(), *filter(None, COMMANDS[name])]
    if words[-1].startswith("out"):
        words.insert(-1, "-o")
    command = [*COHORT, "cli.duckdb", *words, *["--yes"] * (name == "remove")]
    costs = [measure(command) for _ in range(1 if name in ONCE else 3)]
    return min(costs, key=lambda cost: cost.seconds)


def run_call(name: str) -> float:
    method, *kind = name.replace("import", "import_").split()
    call, start = getattr(Cohort("api.duckdb"), method), time.perf_counter()
    call(*kind, *COMMANDS[name])
    return time.perf_counter() - start


def run_all(names: list[str], n_patients: int, more: str, runner: Callable = run_command) -> dict:
    with TemporaryDirectory() as folder, chdir(folder):
        write_inputs(n_patients, more)
        return {name: runner(name) for name in names}


def main(n_patients: str = "50", *chosen: str) -> None:
    chosen = chosen or tuple(name for name in COMMANDS if name != "report")
    n, names = int(n_patients), list(dict.fromkeys([*ONCE[:3], *chosen]))
    bare = [sys.executable, "-c", "import duckdb, polars, typer"]
    unit = min(measure(bare).seconds for _ in range(5))
    run_all(names, 4, "", run_call)  # loads the libraries
    calls, usual = run_all(names, n, "", run_call), run_all(names, n, "")
    columns = {
        "command": names,
        "CLI": [round(usual[name].seconds / unit, 1) for name in names],
        "API": [round(calls[name] / unit, 1) for name in names],
        "MB": [round(usual[name].megabytes) for name in names],
    }
    for more in ("patients", "samples", "variants"):
        costs = run_all(names, n, more)
        columns[f"10x {more}"] = [
            f"{costs[name].seconds / usual[name].seconds:.1f} / "
            f"{costs[name].megabytes / usual[name].megabytes:.1f}"
            for name in names
        ]
    print(f"CLI and API are multiples of importing duckdb, polars and typer ({unit:.2f} s here).")
    print("The last columns are time / memory, as multiples of the CLI's on the usual cohort.")
    print(table(pl.DataFrame(columns)))


if __name__ == "__main__":
    main(*sys.argv[1:])
