"""The update job: read stale patients in batches, compute with no connection, save briefly."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from cohort.store import Store, query

Progress = Callable[[int, int], None]
"""Called with the patients done so far, and their total."""

_BATCH_PATIENTS = 250
_BATCH_CELLS = 600_000


def update(
    store: Store, patients: Sequence[str], workers: int, scheduler: str | None, progress: Progress
) -> pl.DataFrame:
    """A row for each patient that was computed."""
    with store.read() as db:
        stale = db.rows(query("stale_patients"), patients=list(patients))
    rows = list(_compute(store, stale, workers, scheduler, progress)) if stale else []
    return pl.DataFrame(rows, dict.fromkeys(("patient", "state", "note"), pl.String), orient="row")


def _compute(
    store: Store,
    stale: list[tuple[int, int]],
    workers: int,
    scheduler: str | None,
    progress: Progress,
) -> Iterator[tuple[str, str, str | None]]:
    # These load the numeric libraries, which a job with nothing to do can spare.
    from cohort.pipeline.inputs import read_jobs
    from cohort.pipeline.saving import save
    from cohort.pipeline.workers import analyser

    done, run = 0, None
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
