"""Detection limits, false and true events, and the cost of one follow-up in a large cohort.

python benchmarks/monitoring.py [--seed N] [--patients N] [--cohort PATIENTS]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from meter import COHORT, measure, read

from cohort import Cohort
from cohort.cli.output import table
from cohort.methods.monitoring import Course, follow
from cohort.model.reads import Reads
from cohort.model.settings import Settings
from cohort.model.tree import NORMAL, Tree

ERROR = 1e-4


def course(
    rng, prevalence, sizes, depth, site_sd, hot=0.0, days=None, rate=ERROR, is_given=True
) -> Course:
    """`prevalence` is clones by samples. The background is lognormal by site, and 10% by run."""
    clones = np.repeat(np.arange(len(sizes)), sizes)
    shape = len(clones), prevalence.shape[1]
    error = (
        rate * rng.lognormal(-(site_sd**2) / 2, site_sd, shape) * rng.lognormal(0, 0.1, shape[1])
    )
    error[0] += hot
    total = rng.poisson(depth, shape)
    reads = Reads.of(
        rng.binomial(total, prevalence[clones] / 2 + error),
        total,
        error_rate=np.full(shape[1], rate if is_given else np.nan),
    )
    tree = Tree(tuple(map(str, range(len(sizes)))), (NORMAL, *[0] * (len(sizes) - 1)), sizes)
    days = np.full(shape[1], np.nan) if days is None else days
    return follow(reads, clones, tree, days, ["plasma"] * shape[1], Settings())


def detection(rng, site_sd: float) -> dict:
    """40 trunk variants at 5,000x, in 4,000 samples for each figure."""

    def share(fraction, holds=lambda tumor: tumor.detected, hot=0.0):
        batches = (
            course(rng, np.full((1, 200), fraction), (40,), 5000, site_sd, hot) for _ in range(20)
        )
        return np.mean([holds(batch.tumor) for batch in batches])

    limit = share(0, lambda tumor: tumor.limit)
    return {
        "site sd": site_sd,
        "found at 0.03%": share(3e-4),
        "at 0.02%": share(2e-4),
        "false": share(0),
        "with a hot site": max(share(0, hot=hot) for hot in (5e-4, 1e-3, 2e-3, 2e-2)),
        "least coverage": min(
            share(f, lambda tumor, f=f: (tumor.low <= f) & (f <= tumor.high))
            for f in (0, 3e-4, 1e-3, 0.01, 0.3)
        ),
        "limit": limit,
        "found at limit": share(limit),
    }


def tumor_free(rng, n_variants: int, error: float, is_given: bool) -> dict:
    """Patients with a diagnosis, then five samples with no tumor."""
    prevalence, days = np.array([[0.5, 0, 0, 0, 0, 0]]), 30.0 * np.arange(6)
    courses = (
        course(rng, prevalence, (n_variants,), 5000, 0.7, 0, days, error, is_given)
        for _ in range(400)
    )
    positive = np.mean([one.tumor.detected[1:] for one in courses])
    source = "given" if is_given else "learned"
    return {"variants": n_variants, "error": error, "background": source, "positive": positive}


def five_clones(rng, n_visits: int):
    """A trunk and four children, at a tumor fraction of 0.03% to 50%, and 3% apart by run."""
    tumor = np.exp(rng.uniform(np.log(3e-4), np.log(0.5)))
    shares = np.append(1, rng.dirichlet(np.ones(5))[1:])
    return tumor * shares[:, None] * rng.lognormal(0, 0.03, n_visits)


def visits(rng, prevalence, sizes=(8,) * 5) -> Course:
    days = 30.0 * np.arange(prevalence.shape[1])
    return course(rng, prevalence, sizes, 2000, 0.7, days=days)


def unchanged(rng, n_visits: int, n_patients: int) -> dict:
    """The share of patients with any event of a clone or a variant, or any alert."""

    def panel() -> Course:
        levels = np.array([[0.9], [0.5], [0.3]]) * rng.uniform(0.5, 1)
        return visits(rng, levels * rng.lognormal(0, 0.05, (3, n_visits)), (1, 1, 1))

    kinds = {
        "five clones": lambda: visits(rng, five_clones(rng, n_visits)),
        "three variants": panel,
        "no tumor": lambda: visits(rng, np.zeros((3, n_visits)), (1, 1, 1)),
    }
    shares = {}
    for name, make in kinds.items():
        courses = (make() for _ in range(n_patients))
        shares[name] = np.mean(
            [bool(one.events or one.alerts or len(one.variant_events.rows)) for one in courses]
        )
    return {"visits": n_visits} | shares


def step(rng, fold: float, n_patients: int) -> dict:
    """How often one clone's rise at the fifth of eight visits is found there."""
    found = {"to 0.5% or more": [], "to less": []}
    for _ in range(n_patients):
        prevalence = five_clones(rng, 8)
        prevalence[1, :4] /= fold
        is_found = any((e.clone, e.sample) == (1, 4) for e in visits(rng, prevalence).events)
        found["to less" if prevalence[1, 4] < 0.005 else "to 0.5% or more"].append(is_found)
    return {"fold": float(fold)} | {band: np.mean(hits) for band, hits in found.items()}


def steady_rise(rng, n_variants: int, start: float, n_patients: int) -> dict:
    """One clone that grows by 15% a visit."""
    first_alerts = []
    for _ in range(n_patients):
        prevalence = start * 1.15 ** np.arange(12) * rng.lognormal(0, 0.03, (1, 12))
        alerts = visits(rng, prevalence, (n_variants,)).alerts
        rises = (a.sample + 1 for a in alerts if a.change not in ("declined", "cleared"))
        first_alerts.append(min(rises, default=np.inf))
    return {
        "variants": n_variants,
        "from": start,
        "alerted in 12 visits": np.isfinite(first_alerts).mean(),
        "median visit": np.median(first_alerts),
    }


def follow_up(n_patients: int) -> float:
    """Seconds to import one sample, update and monitor, at the best of three patients."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        cohort = Cohort(folder / "cohort.duckdb")
        cohort.import_(*Cohort.simulate(folder, n_patients, seed=6))
        cohort.recluster(workers=2)
        reads, times = read(folder / "measurements.tsv").filter(sample="Relapse"), []
        for patient in ("P0002", "P0005", "P0008"):
            late = reads.filter(patient=patient).with_columns(
                sample=pl.lit("Late"), day=2000, material=pl.lit("marrow")
            )
            late.write_csv(folder / "late.csv")
            steps = (["import", folder / "late.csv"], ["update"], ["monitor", patient])
            times.append(sum(measure([*COHORT, cohort.path, *step]).seconds for step in steps))
        return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--patients", type=int, default=1000)
    parser.add_argument("--cohort", type=int)
    options = parser.parse_args()
    if options.cohort:
        large, small = follow_up(options.cohort), follow_up(10)
        print(f"{options.cohort:,} patients take {large / small:.2f} times 10's {small:.1f} s.")
        return
    rng = np.random.default_rng(options.seed)
    n = options.patients
    tables = {
        "Faint tumor": (detection(rng, site_sd) for site_sd in (0.5, 1.0)),
        "Tumor-free samples": (
            tumor_free(rng, n_variants, *background)
            for n_variants in (3, 40)
            for background in ((1e-4, True), (1e-4, False), (5e-4, False))
        ),
        "Unchanged patients with any event": (
            unchanged(rng, *size) for size in ((8, n), (50, n // 2))
        ),
        "A rise in one clone": (step(rng, fold, n) for fold in (1.25, 1.5, 2, 4, 10)),
        "A steady rise": (
            steady_rise(rng, *clone, n // 5) for clone in ((8, 0.005), (1, 0.02), (1, 0.1))
        ),
    }
    for title, rows in tables.items():
        print(f"{title}\n{table(pl.DataFrame(rows))}\n", flush=True)


if __name__ == "__main__":
    main()
