"""What is to be exported."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cohort.db.connection import Connection
from cohort.db.patients import TumorReads
from cohort.model.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Request:
    db: Connection
    what: str
    patient: str | None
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
    def tumors(self) -> TumorReads:
        found = TumorReads.read(self.db, self.one_patient())
        self.some(found.variants, "variant")
        return found
