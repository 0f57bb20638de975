"""What in a patient's course is worth telling someone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cohort.methods.monitoring.detection import Detection
from cohort.methods.monitoring.events import Event
from cohort.model.arrays import Bools, Floats


@dataclass(frozen=True)
class Alert:
    change: str
    sample: int
    clone: int | None
    detail: str


def alerts(
    tumor: Detection,
    clones: Detection,
    events: Sequence[Event],
    looks_swapped: Bools,
    days: Floats,
    materials: Sequence[str | None],
) -> Iterator[Alert]:
    """Each event, each swap, and each positive after a negative or as a material's first."""
    for event in events:
        cell = event.clone, event.sample
        detail = f"prevalence {clones.prevalence[cell]:.3g}"
        if event.event == "cleared":
            detail = f"below {clones.limit[cell]:.2g}"
        yield Alert(event.event, event.sample, event.clone, detail)

    explained = {event.sample for event in events if event.event in ("returned", "emerged")}
    in_order = np.lexsort((~tumor.detected, days))
    measured = in_order[~np.isnan(tumor.prevalence[in_order])].tolist()
    was_detected: dict[str | None, bool] = {}
    for sample in measured:
        is_new = tumor.detected[sample] and not was_detected.get(materials[sample])
        was_detected[materials[sample]] = tumor.detected[sample]
        if looks_swapped[sample]:
            yield Alert("swap", sample, None, "tumor of its own, and none of the trunk")
        elif is_new and days[sample] > days[measured[0]] and sample not in explained:
            yield Alert("detected", sample, None, f"tumor fraction {tumor.prevalence[sample]:.3g}")
