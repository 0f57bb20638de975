"""What monitoring says of a variant, a clone or the whole tumor in each sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from cohort.model.arrays import Bools, Floats

CLEAR_FOLD = 2  # above the limit of its reads, a level is one that a sample would hardly ever miss
SURE_P = 0.001  # a positive that error gives once in about a thousand samples, or less


@dataclass(frozen=True)
class Detection:
    """Levels, with NaN where nothing was measured. The last axis is the samples."""

    detected: Bools
    is_clear: Bools
    """Far above the limit, or called by the lab."""
    p_value: Floats
    """The chance of such reads from error alone."""
    prevalence: Floats
    """For variants, this and the other levels are VAFs."""
    low: Floats
    high: Floats
    limit: Floats
    """The level that would be detected 95 times in 100."""
    variance: Floats
    variance_slope: Floats
    """What a unit of level adds to the variance."""

    @property
    def is_measured(self) -> Bools:
        return ~np.isnan(self.prevalence)

    @property
    def is_sure(self) -> Bools:
        return self.detected & (self.is_clear | (self.p_value < SURE_P))

    def __getitem__(self, index: Any) -> "Detection":
        return Detection(**{name: values[index] for name, values in vars(self).items()})

    def or_else(self, where: Bools, other: "Detection") -> "Detection":
        """The other's call where `where` holds."""
        return combine(lambda both: np.where(where, both[1], both[0]), [self, other])


def combine(join: Callable[[list[Any]], Any], parts: Sequence[Detection]) -> Detection:
    """Join the parts field by field, as with `np.stack`."""
    names = (field.name for field in fields(Detection))
    return Detection(**{name: join([getattr(part, name) for part in parts]) for name in names})
