"""Clone trees and patient subgroups from repeated cancer sequencing."""

from importlib import import_module
from typing import TYPE_CHECKING

from cohort.model.errors import CohortError, InputError, StaleWarning, UsageError

if TYPE_CHECKING:
    from cohort.api import Cohort, analyse
    from cohort.inputs.storing import Imported
    from cohort.jobs.single import PatientResult
    from cohort.outputs.exports.kinds import ExportKind
    from cohort.outputs.figures.kinds import PlotKind

__version__ = "0.1.0"
__all__ = [
    "Cohort",
    "CohortError",
    "ExportKind",
    "Imported",
    "InputError",
    "PatientResult",
    "PlotKind",
    "StaleWarning",
    "UsageError",
    "analyse",
]

_HOMES = {
    "Cohort": "cohort.api",
    "analyse": "cohort.api",
    "Imported": "cohort.inputs.storing",
    "PatientResult": "cohort.jobs.single",
    "ExportKind": "cohort.outputs.exports.kinds",
    "PlotKind": "cohort.outputs.figures.kinds",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `cohort --help` and the workers never import the database.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name]), name)
