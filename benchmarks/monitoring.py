"""Detection limits, false and true events, and the cost of one follow-up in a large cohort.

python benchmarks/monitoring.py [--seed N] [--cohort PATIENTS]
"""

import argparse
from collections import Counter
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


def course(rng, prevalence, sizes, depth, site_sd, hot=0.0, days=None) -> Course:
    """`prevalence` is clones by samples. The background is lognormal by site, and 10% by run."""
    clones = np.repeat(np.arange(len(sizes)), sizes)
    shape = len(clones), prevalence.shape[1]
    error = (
        ERROR * rng.lognormal(-(site_sd**2) / 2, site_sd, shape) * rng.lognormal(0, 0.1, shape[1])
    )
    error[0] += hot
    total = rng.poisson(depth, shape)
    reads = Reads.of(
        rng.binomial(total, prevalence[clones] / 2 + error),
        total,
        error_rate=np.full(shape[1], ERROR),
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


def events(rng, n_patients: int = 1000) -> None:
    """Five clones of 8 variants at 2,000x in eight visits, at a tumor fraction of 0.03% to 50%."""
    found = Counter()
    for fold in (1, 1.25, 1.5, 2, 4, 10):
        for _ in range(n_patients):
            tumor = np.exp(rng.uniform(np.log(3e-4), np.log(0.5)))
            prevalence = np.tile(tumor * np.append(1, rng.dirichlet(np.ones(5))[1:])[:, None], 8)
            prevalence[1, :4] /= fold
            prevalence *= rng.lognormal(0, 0.03, 8)
            called = course(rng, prevalence, (8,) * 5, 2000, 0.7, days=30.0 * np.arange(8)).events
            is_found = any(fold == 1 or (e.clone, e.sample) == (1, 4) for e in called)
            band = "all" if fold == 1 else "below 0.5%" if prevalence[1, 4] < 0.005 else "from 0.5%"
            found[fold, band, is_found] += 1
    for fold, band in sorted({key[:2] for key in found}):
        hits, misses = found[fold, band, True], found[fold, band, False]
        what = "Unchanged patients with any event" if fold == 1 else f"A {fold}-fold rise to {band}"
        print(f"{what}: {hits / (hits + misses):.1%}")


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
    parser.add_argument("--cohort", type=int)
    options = parser.parse_args()
    if options.cohort:
        large, small = follow_up(options.cohort), follow_up(10)
        print(f"{options.cohort:,} patients take {large / small:.2f} times 10's {small:.1f} s.")
        return
    rng = np.random.default_rng(options.seed)
    print(table(pl.DataFrame(detection(rng, site_sd) for site_sd in (0.5, 1.0))))
    events(rng)


if __name__ == "__main__":
    main()
