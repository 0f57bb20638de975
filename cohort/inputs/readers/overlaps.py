"""Segments that overlap. Battenberg writes a few; elsewhere they mean that samples are mixed."""

from itertools import pairwise
from typing import Any

import polars as pl

from cohort.inputs.readers.batch import Batch

_SAMPLE = ("source", "patient", "sample")
_MOST_DISPUTED = 0.5  # of a sample's bases, a working choice: two joined samples dispute more

Span = dict[str, Any]


def without_overlaps(spans: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """Bases to which two segments give different copies get none. Spans are in genome order."""
    overlaps = pl.col("first") < pl.col("last").shift().over(*_SAMPLE, "chr")
    faults = spans.filter(overlaps).unique(_SAMPLE, keep="first", maintain_order=True)
    for fault in faults.to_dicts():
        is_own = pl.all_horizontal(pl.col(name) == fault[name] for name in _SAMPLE)
        refusal = batch.error(
            fault,
            "start",
            "this segment overlaps another",
            "Give one sample in a file, or name each row's",
        )
        if batch.sources[fault["source"]].layout.format.name != "battenberg":
            raise refusal
        chromosomes = spans.filter(is_own).partition_by("chr", maintain_order=True)
        pieces = pl.DataFrame(
            [piece for rows in chromosomes for piece in _pieces(rows.to_dicts())], spans.schema
        )
        lengths = pieces["last"] - pieces["first"] + 1
        n_disputed = lengths.filter(pieces["major_cn"].is_null()).sum()
        if n_disputed > _MOST_DISPUTED * lengths.sum():
            raise refusal
        if n_disputed:
            batch.note(
                fault["source"],
                f"segments of {fault['sample']} overlap, first in line {fault['line']}. The "
                f"{n_disputed:,} bases on which they disagree get no copy number",
            )
        spans = pl.concat([spans.filter(~is_own), pieces])
    return spans


def _pieces(spans: list[Span]) -> list[Span]:
    """One chromosome's called bases, cut at every start and end."""
    called = [span for span in spans if span["major_cn"] is not None]
    cuts = sorted({cut for span in called for cut in (span["first"], span["last"] + 1)})
    pieces = []
    for first, after in pairwise(cuts):
        if covering := [span for span in called if span["first"] <= first <= span["last"]]:
            is_agreed = len({(span["major_cn"], span["minor_cn"]) for span in covering}) == 1
            copies = {} if is_agreed else {"major_cn": None, "minor_cn": None}
            pieces.append(covering[0] | {"first": first, "last": after - 1} | copies)
    return pieces
