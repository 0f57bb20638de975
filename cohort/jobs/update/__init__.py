"""The update job: read stale patients in batches, compute with no connection, save briefly."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from cohort.db.connection import query
from cohort.db.runs import Run
from cohort.db.store import Store
from cohort.jobs.workers import Progress, Task, Workers
from cohort.model.batches import batched
from cohort.model.errors import Failure

if TYPE_CHECKING:
    from cohort.db.patients import State
    from cohort.model.patient import Patient

log = logging.getLogger(__name__)

_BATCH_PATIENTS, _BATCH_CELLS, _BATCH_SECONDS = 250, 600_000, 10


class _Due(NamedTuple):
    """A patient to compute."""

    cells: int
    """Their variants times their samples."""
    run_id: int | None
    """That of the analysis to be replaced."""

    @property
    def share(self) -> float:
        """How much of a batch they fill."""
        return max(1 / _BATCH_PATIENTS, self.cells / _BATCH_CELLS)


def update(
    store: Store,
    run: Run,
    workers: Workers,
    progress: Progress,
    patients: Sequence[str] | None = None,
    all: bool = False,
) -> pl.DataFrame:
    """A row for each patient that was computed. With `all`, the current ones are too."""
    with store.read() as db:
        found = db.rows(query("jobs/stale_patients"), patients=patients, all=all)
    due = {patient_id: _Due(cells, run_id) for patient_id, cells, run_id in found}
    log.info("Patients to compute: %d.", len(due))
    rows = sorted(_compute(store, run, due, workers, progress)) if due else []
    return pl.DataFrame(rows, dict.fromkeys(("patient", "state", "note"), pl.String), orient="row")


def _compute(
    store: Store, run: Run, due: dict[int, _Due], workers: Workers, progress: Progress
) -> Iterator[tuple[str, str, str | None]]:
    # These load the numeric libraries, which a job with nothing to do can spare.
    from cohort.jobs.update.saving import Outcome, save
    from cohort.methods.analysis import analyse

    def outcomes() -> Iterator[Outcome]:
        results = workers.map(analyse, _tasks(store, due), [one.cells for one in due.values()])
        for done, ((state, patient), result) in enumerate(results, 1):
            if isinstance(result, Failure):
                log.info("%s failed: %s\n%s", state.patient, result.reason, result.traceback or "")
            progress(done, len(due))
            yield Outcome(state, patient, result)

    def share(outcome: Outcome) -> float:
        is_late = time.monotonic() > saved_at + _BATCH_SECONDS
        return 1 if is_late else due[outcome.state.patient_id].share

    saved_at = time.monotonic()
    for batch in batched(outcomes(), share):
        with store.write() as db:
            saved = save(db, run.number(db), batch)
        log.info("Saved %d of %d results; any others were overtaken.", len(saved), len(batch))
        saved_at = time.monotonic()
        for state, _, result in saved:
            if isinstance(result, Failure):
                yield state.patient, "failed", result.reason
            else:
                yield state.patient, "current", result.note


def _tasks(store: Store, due: dict[int, _Due]) -> Iterator[Task[tuple["State", "Patient"]]]:
    from cohort.db.patients import read_patients, read_states

    for ids in batched(due, lambda patient_id: due[patient_id].share):
        with store.read() as db:
            # Another job may have come first.
            states = [s for s in read_states(db, ids) if s.run_id == due[s.patient_id].run_id]
            patients = read_patients(db, states) if states else []
        for state, patient in zip(states, patients, strict=True):
            yield Task((state, patient), patient, due[state.patient_id].cells)
