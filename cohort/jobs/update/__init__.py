"""The update job: read stale patients in batches, compute with no connection, save briefly."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from cohort.db.runs import Run
from cohort.db.store import Store, query
from cohort.jobs.workers import Task, Workers, batched

if TYPE_CHECKING:
    from cohort.db.patients import Job

Progress = Callable[[int, int], None]
"""Called with the patients done so far, and their total."""

_BATCH_PATIENTS, _BATCH_CELLS, _BATCH_SECONDS = 250, 600_000, 10


def update(
    store: Store, run: Run, patients: Sequence[str], workers: Workers, progress: Progress
) -> pl.DataFrame:
    """A row for each patient that was computed."""
    with store.read() as db:
        stale = dict(db.rows(query("stale_patients"), patients=list(patients)))
    rows = sorted(_compute(store, run, stale, workers, progress)) if stale else []
    return pl.DataFrame(rows, dict.fromkeys(("patient", "state", "note"), pl.String), orient="row")


def _compute(
    store: Store, run: Run, stale: dict[int, int], workers: Workers, progress: Progress
) -> Iterator[tuple[str, str, str | None]]:
    # These load the numeric libraries, which a job with nothing to do can spare.
    from cohort.jobs.update.saving import save
    from cohort.methods.analysis import Analysis, analyse

    def timed() -> Iterator[tuple["Job", Analysis]]:
        outcomes = workers.map(analyse, _tasks(store, stale), list(stale.values()))
        for done, (job, result) in enumerate(outcomes, 1):
            progress(done, len(stale))
            yield job, Analysis(failure=result) if isinstance(result, str) else result

    def share(result: tuple["Job", Analysis]) -> float:
        is_due = time.monotonic() > saved_at + _BATCH_SECONDS
        return 1 if is_due else _share(stale[result[0].patient_id])

    saved_at = time.monotonic()
    for results in batched(timed(), share):
        with store.write() as db:
            saved = save(db, run.number(db), results)
        saved_at = time.monotonic()
        for job, analysis in saved:
            state = "failed" if analysis.failure else "current"
            yield job.name, state, analysis.failure or analysis.note


def _tasks(store: Store, stale: dict[int, int]) -> Iterator[Task["Job"]]:
    from cohort.db.patients import read_jobs

    for ids in batched(stale, lambda patient_id: _share(stale[patient_id])):
        with store.read() as db:
            jobs = read_jobs(db, ids, only_stale=True)  # another job may have come first
        yield from (Task(job, job.patient, stale[job.patient_id]) for job in jobs)


def _share(cells: int) -> float:
    """How much of a batch a patient fills."""
    return max(1 / _BATCH_PATIENTS, cells / _BATCH_CELLS)
