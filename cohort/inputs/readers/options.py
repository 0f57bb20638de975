"""What the user says about the files of one import."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from cohort.inputs.readers.formats import ALL_ROLES, FORMATS, Units
from cohort.model.errors import UsageError, unknown


@dataclass(frozen=True)
class Options:
    patient: str | None = None
    sample: str | None = None
    date: datetime.date | None = None
    format: str | None = None
    units: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """Exact column names, by role."""

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise unknown("format", self.format, FORMATS)
        if self.units is not None and self.units not in get_args(Units):
            raise unknown("unit", self.units, get_args(Units))
        for name in (self.patient, self.sample):
            if name is not None and not (name.strip() and name.isprintable()):
                raise UsageError(f"{name!r} cannot be a name.")
        for role in self.columns:
            if role not in ALL_ROLES:
                raise UsageError(f"{role!r} is not a column role. Use: {', '.join(ALL_ROLES)}.")
