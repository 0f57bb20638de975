"""The update job: read stale patients in batches, compute with no connection, save briefly."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from cohort.errors import UsageError
from cohort.store import Store, query

Progress = Callable[[int, int], None]
"""Called with the patients done so far, and their total."""

_BATCH_PATIENTS = 250
_BATCH_CELLS = 600_000


def update(
    store: Store,
    patients: Sequence[str],
    workers: int,
    scheduler: str | None,
    progress: Progress,
    run: int | None = None,
) -> pl.DataFrame:
    """A row for each patient that was computed. `run` is that of a job which this is part of."""
    if workers < 1:
        raise UsageError("There must be at least one worker.")
    with store.read() as db:
        stale = db.rows(query("stale_patients"), patients=list(patients))
    if not stale and run is None:
        with store.write() as db:
            db.start_run("update")  # so that `changes` does not repeat the job before
    rows = list(_compute(store, stale, workers, scheduler, progress, run)) if stale else []
    return pl.DataFrame(rows, dict.fromkeys(("patient", "state", "note"), pl.String), orient="row")


def _compute(
    store: Store,
    stale: list[tuple[int, int]],
    workers: int,
    scheduler: str | None,
    progress: Progress,
    run: int | None,
) -> Iterator[tuple[str, str, str | None]]:
    # These load the numeric libraries, which a job with nothing to do can spare.
    from cohort.pipeline.inputs import read_jobs
    from cohort.pipeline.saving import save
    from cohort.pipeline.workers import analyser

    done = 0
    with analyser(min(workers, len(stale)), scheduler) as analyse:
        for ids in _batches(stale):
            with store.read() as db:
                jobs = read_jobs(db, ids)
            results = []
            for result in zip(jobs, analyse([job.patient for job in jobs]), strict=True):
                results.append(result)
                progress(done := done + 1, len(stale))
            with store.write() as db:
                run = run or db.start_run("update")
                saved = save(db, run, results)
            for job, analysis in saved:
                state = "failed" if analysis.failure else "current"
                yield job.name, state, analysis.failure or analysis.note


def _batches(stale: list[tuple[int, int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    cells = 0
    for patient_id, size in stale:
        if batch and (len(batch) == _BATCH_PATIENTS or cells + size > _BATCH_CELLS):
            yield batch
            batch, cells = [], 0
        batch.append(patient_id)
        cells += size
    yield batch
