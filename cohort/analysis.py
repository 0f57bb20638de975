"""All that is computed for one patient. This is what a worker runs."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from cohort import arrays
from cohort.arrays import Bools, Ints
from cohort.errors import CohortError
from cohort.ordering import NothingToOrderError, Ordering, order_clones
from cohort.parsimony import parsimony_tree
from cohort.reads import Reads
from cohort.settings import Settings
from cohort.trees import Tree

MAX_SAMPLES = 250


@dataclass(frozen=True)
class Patient:
    settings: Settings
    reads: Reads
    samples: list[str]
    is_normal: Bools
    bare_calls: Bools
    """Variants by samples: called, but with no counts to say at what level."""
    labels: list[str]
    """The user's cluster labels."""
    clusters: Ints
    """Each variant's index in `labels`, or -1."""


@dataclass(frozen=True)
class Analysis:
    parsimony: Tree | None = None
    ordering: Ordering | None = None
    note: str | None = None
    """Why there is no clonal tree."""
    failure: str | None = None


def analyse(patient: Patient) -> Analysis:
    """Never raises: one patient's failure must not stop the others."""
    try:
        return _analyse(patient)
    except CohortError as error:
        return Analysis(failure=str(error))
    except Exception as error:
        return Analysis(failure=f"{type(error).__name__}: {error}")


def _analyse(patient: Patient) -> Analysis:
    if len(patient.samples) > MAX_SAMPLES:
        raise CohortError(f"{len(patient.samples)} samples is past the limit of {MAX_SAMPLES}")
    vaf = np.where(patient.bare_calls, 1, patient.reads.vaf_or_half_ccf())
    is_tumor = ~patient.is_normal & ~np.isnan(vaf).all(axis=0)
    if not is_tumor.any():
        return Analysis(note="no clonal tree: there are no measurements of a tumor")
    names = list(compress(patient.samples, is_tumor))
    in_use = [name not in patient.settings.exclude_samples for name in names]
    if not any(in_use):
        return Analysis(note="no clonal tree: every sample is excluded")
    normal_vaf = arrays.mean(vaf[:, patient.is_normal], axis=1)
    parsimony = parsimony_tree(
        vaf[:, is_tumor][:, in_use],
        normal_vaf,
        list(compress(names, in_use)),
        patient.settings.presence_vaf,
    )
    if not patient.labels:
        return Analysis(parsimony, note="no clonal tree: the variants have no cluster labels")
    labelled = patient.clusters >= 0
    reads = patient.reads.of_variants(labelled).of_samples(is_tumor)
    try:
        ordering = order_clones(
            reads, patient.clusters[labelled], patient.labels, names, patient.settings
        )
    except NothingToOrderError as error:
        return Analysis(parsimony, note=f"no clonal tree: {error}")
    return Analysis(parsimony, ordering)
