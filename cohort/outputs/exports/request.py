"""What is to be exported."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cohort.db.patients import Job, read_jobs
from cohort.db.store import Connection
from cohort.model.errors import UsageError


@dataclass(frozen=True)
class Request:
    db: Connection
    what: str
    patient: str | None
    patient_id: int | None
    trees: str | None
    all: bool

    def one_patient(self) -> str:
        if self.patient is None:
            raise UsageError(
                f"{self.what} is for one patient: `cohort export {self.what} PATIENT`."
            )
        return self.patient

    def some(self, frame: pl.DataFrame, needed: str) -> pl.DataFrame:
        if frame.is_empty():
            owner = f"{self.patient} has no" if self.patient else "No patient has a"
            raise UsageError(f"{owner} {needed}. See `cohort status`.")
        return frame

    @cached_property
    def job(self) -> Job:
        """The patient as analysis sees them, with not-called sites filled in."""
        self.one_patient()
        return read_jobs(self.db, [self.patient_id or 0])[0]

    @cached_property
    def variants(self) -> pl.DataFrame:
        """In the order of the job's rows."""
        chosen = "FROM variant_clusters WHERE patient = $patient ORDER BY variant"
        return self.some(self.db.frame(chosen, patient=self.one_patient()), "variant")
