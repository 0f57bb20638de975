"""Clone trees and patient subgroups from repeated cancer sequencing."""

from typing import TYPE_CHECKING

from cohort.model.errors import CohortError, InputError, UsageError

if TYPE_CHECKING:
    from cohort.api import Cohort

__version__ = "0.1.0"
__all__ = ["Cohort", "CohortError", "InputError", "UsageError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `cohort --help` and the workers never import the database.
    if name == "Cohort":
        from cohort.api import Cohort

        return Cohort
    raise AttributeError(name)
