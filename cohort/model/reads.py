"""One patient's measurements, as the numeric modules take them.

A field that nobody gave may be one number broadcast to its shape, which takes no memory. Indexing
and pickling keep it so.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints, median, ratio

PER_SAMPLE = ("purity", "ploidy", "error_rate", "vaf_limit", "is_lab_report")

ASSAY_CV = 0.035
"""How far an assay's VAF strays beyond its reads, as a share of it: a few percent on panels."""

# Working assumptions, for what a file does not say.
_CALLING_READS = 3  # that a caller needs to report a variant
_USUAL_DEPTH = 100  # of a sample whose calls have no counts
_ASSUMED_DEPTH = 500  # of a VAF or CCF that comes with no depth


@dataclass(frozen=True)
class Reads:
    """Variants by samples, with NaN where a value was not given or the site was not measured."""

    vaf: Floats
    depth: Floats
    ccf: Floats
    ccf_sd: Floats
    major_cn: Floats
    minor_cn: Floats
    """Each allele's copies are an average over the tumor cells, so they need not be whole."""
    normal_cn: Floats
    log2_ratio: Floats
    """Of the site's coverage to the sample's average, for segments that give no copies."""
    var_read_prob: Floats
    site_error_rate: Floats
    """The VAF of this variant in this sample with no tumor. It wins over `error_rate`."""
    not_called: Bools
    """A VAF of 0 that stands for a missing row, in a sample that lists only its calls."""
    on_sex_chromosome: Bools
    """For each variant."""
    purity: Floats
    """For each sample."""
    ploidy: Floats
    """For each sample: the tumor cells' average copies over the genome."""
    error_rate: Floats
    """For each sample."""
    vaf_limit: Floats
    """For each sample: the lowest VAF that the lab reports."""
    is_lab_report: Bools
    """For each sample: a VAF with no depth is a call that a lab made, and not raw noise."""

    @classmethod
    def of(
        cls, alt_reads: Ints | Floats, total_reads: Ints | Floats, **given: np.ndarray
    ) -> "Reads":
        """From counts, and any other fields that are known."""
        n_variants, n_samples = alt_reads.shape
        values: dict[str, Any] = {
            field.name: np.full(n_samples if field.name in PER_SAMPLE else alt_reads.shape, np.nan)
            for field in fields(cls)
        }
        values["vaf"] = alt_reads / total_reads
        values["depth"] = total_reads.astype(float)
        values["on_sex_chromosome"] = np.zeros(n_variants, dtype=bool)
        values["not_called"] = np.broadcast_to(False, alt_reads.shape)
        values["is_lab_report"] = np.zeros(n_samples, dtype=bool)
        return cls(**values | given)

    def __reduce__(self) -> tuple[Any, ...]:
        """On the way to a worker, a value that nobody gave stays one number."""
        packed = {
            name: (values.flat[0] if _is_broadcast(values) else values, values.shape)
            for name, values in vars(self).items()
        }
        return _unpacked, (packed,)

    def of_variants(self, rows: Ints | Bools) -> "Reads":
        """The reads of only these variants."""
        names = (field.name for field in fields(self) if field.name not in PER_SAMPLE)
        return replace(self, **{name: _taken(getattr(self, name), (rows,)) for name in names})

    def of_samples(self, columns: Ints | Bools) -> "Reads":
        """The reads of only these samples."""
        names = (field.name for field in fields(self) if field.name != "on_sex_chromosome")
        return replace(
            self, **{name: _taken(getattr(self, name), (..., columns)) for name in names}
        )

    def with_not_called(self, cells: Bools, is_panel: Bools | None = None) -> "Reads":
        """Fill in the sites that a caller covered but did not report.

        They are below the caller's limit of a few reads, at about their sample's depth. That is as
        much evidence as no reads at a few times less depth. Below a `vaf_limit`, it is as much as
        no reads where a few were expected. A panel with no counts has the other panels' depth.
        """
        usual = median(self.depth)
        depth = np.nan_to_num(usual, nan=_USUAL_DEPTH)
        if is_panel is not None and is_panel.any():
            of_panels = np.where(np.isnan(usual), median(usual[is_panel]), usual)
            depth = np.where(is_panel, of_panels, depth)
        at_limit = ratio(np.array(_CALLING_READS), self.vaf_limit)
        depth = np.where(self.vaf_limit > 0, at_limit, depth / _CALLING_READS)
        has_ccf = ~np.isnan(self.ccf).all(axis=0)
        return replace(
            self,
            vaf=np.where(cells, 0, self.vaf),
            depth=np.where(cells, depth, self.depth),
            ccf=np.where(cells & has_ccf, 0, self.ccf),
            not_called=cells,
        )

    def vaf_or_half_ccf(self) -> Floats:
        """The VAF, or else the one that the CCF would have in a pure diploid tumor."""
        return np.where(np.isnan(self.vaf), self.ccf / 2, self.vaf)

    def depth_or_assumed(self) -> Floats:
        return np.where(np.isnan(self.depth), _ASSUMED_DEPTH, self.depth)


def _is_broadcast(values: np.ndarray) -> bool:
    return values.size > 0 and not any(values.strides)


def _unpacked(packed: dict[str, tuple[Any, tuple[int, ...]]]) -> Reads:
    return Reads(
        **{name: np.broadcast_to(values, shape) for name, (values, shape) in packed.items()}
    )


def _taken(values: np.ndarray, index: tuple[Any, ...]) -> np.ndarray:
    """Indexing, which keeps a value that nobody gave from taking up memory."""
    if not _is_broadcast(values):
        return values[index]
    shape = np.broadcast_to(False, values.shape)[index].shape
    return np.broadcast_to(values.flat[0], shape)
