"""Somatic VCFs, through htslib."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import NamedTemporaryFile
from typing import Any, TextIO

import polars as pl
import pysam

from cohort.inputs.readers import identity, text, vcf_alleles
from cohort.inputs.readers.annotations import Annotators
from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import TYPES
from cohort.inputs.readers.table import Source
from cohort.inputs.readers.vcf_alleles import Reads
from cohort.inputs.readers.vcf_columns import CHOOSE_COLUMN, Columns, find_columns, is_unfiltered
from cohort.model.errors import InputError

_BUILDS = {247249719: "GRCh36", 249250621: "GRCh37", 248956422: "GRCh38"}  # by chromosome 1's size
_ROWS_AT_ONCE = 100_000
_MALFORMED = (OSError, ValueError, LookupError, TypeError, StopIteration)
_HIGHEST_NORMAL_SHARE = 0.25  # of the tumor's summed VAFs; a working choice
_FILTERED_CALL = pl.Schema(
    {"line": pl.UInt32, "sample": pl.String, "chr": pl.String, "pos": pl.Int64}
    | {"ref": pl.String, "alt": pl.String, "alt_reads": pl.Int64, "total_reads": pl.Int64}
)


def blocks(source: Source, stream: TextIO, batch: Batch) -> Iterator[str]:
    """A line for each allele and tumor, with the cells of `layout.VCF_COLUMNS`."""
    line = None
    try:
        with _parsed(source, stream) as (vcf, lines):
            columns, records = find_columns(source, vcf.header, batch.options.sample), iter(vcf)
            sorter = _Sorter(source, columns, batch)
            sizes = {contig.length for contig in vcf.header.contigs.values()}
            build = next((name for size, name in _BUILDS.items() if size in sizes), "")
            rows, is_empty = [], True
            annotators = Annotators.declared_in(vcf.header)
            for line in lines:
                record = next(records)
                for call in sorter.calls(line, record):
                    annotation = annotators.annotate(record, record.alts.index(call[4]))
                    rows.append(text.CELL.join(map(str, (line, *call, build, "true", *annotation))))
                if rows and (len(rows) >= _ROWS_AT_ONCE or line == lines[-1]):
                    yield "\n".join(rows)
                    rows, is_empty = [], False
            says_unfiltered = is_unfiltered(vcf.header)
    except _MALFORMED as error:
        if isinstance(error, UnicodeError):
            raise
        cause = "the record is cut short, or lacks read counts" if line else "its header is not VCF"
        raise InputError(source.path, cause, "Copy or make the file again", line) from error
    sorter.finish(says_unfiltered)
    if is_empty:  # a sample with no calls was sequenced all the same
        sample = {"source": source.index, "line": 1, "patient": source.patient, "calls_only": True}
        frame = pl.DataFrame(sample | {"sample": name} for name in columns.tumors.values())
        frame = frame.with_columns(
            date=pl.lit(batch.options.date, pl.Date),
            build=pl.lit(build if build and lines else None, pl.String),
        )
        batch.add("samples", frame.cast({"source": pl.UInt32, "line": pl.UInt32}))


@contextmanager
def _parsed(source: Source, stream: TextIO) -> Iterator[tuple[Any, list[int]]]:
    """The file as htslib reads it, and each record's line.

    htslib gets a private plain copy: it reads neither UTF-16 nor gzip that is not in blocks.
    """
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".vcf") as copy:
        lines, size = [], 0
        for number, line in enumerate(iter(lambda: stream.readline(text.BLOCK), ""), 1):
            text.check_size(source.path, size := size + len(line))
            if line.strip():
                copy.write(line.rstrip() + "\n")
                lines += [] if line.startswith("#") else [number]
        copy.flush()
        verbosity = pysam.set_verbosity(0)
        try:
            with pysam.VariantFile(copy.name) as vcf:
                yield vcf, lines
        finally:
            pysam.set_verbosity(verbosity)


@dataclass
class _Sorter:
    """Parts one file's alleles into calls, and filtered calls, of which the reads are kept."""

    source: Source
    columns: Columns
    batch: Batch
    filtered: list[tuple[Any, ...]] = field(default_factory=list)
    has_unjudged: bool = False
    normal_vafs: float = 0
    tumor_vafs: float = 0

    def calls(self, line: int, record: Any) -> Iterator[tuple[Any, ...]]:
        for index, allele in enumerate(record.alts or (".",)):
            site = record.chrom, record.pos, record.ref, allele
            reason = vcf_alleles.rejection(record, index, allele) or self._judge(record, index)
            if reason:
                self.source.left_out.append((line, reason))
            for column, sample in self.columns.tumors.items():
                if not reason:
                    yield sample, *site, *(vcf_alleles.reads(record, column, index) or ("NA", "NA"))
                elif vcf_alleles.is_sequence(allele):
                    self.filtered.append((line, sample, *site, *_any_reads(record, column, index)))
        if len(self.filtered) >= _ROWS_AT_ONCE:
            self._keep_filtered()

    def finish(self, says_unfiltered: bool) -> None:
        self._keep_filtered()
        if self.columns.is_by_place:
            [normal], [tumor] = self.columns.normals, self.columns.tumors
            if self.normal_vafs > _HIGHEST_NORMAL_SHARE * self.tumor_vafs:
                cause = f"by its place {normal} would be the normal, but it has the variants too"
                raise InputError(self.source.path, cause, CHOOSE_COLUMN)
            self.batch.note(self.source.index, f"{tumor} is read as the tumor, {normal} as normal")
        if says_unfiltered and self.has_unjudged:
            risk = "artefacts" if self.columns.normals else "germline variants and artefacts"
            self.batch.note(
                self.source.index,
                f"its calls are not filtered, so {risk} may be among them. Import the filtered "
                "calls instead if you can, such as those of FilterMutectCalls",
            )

    def _judge(self, record: Any, index: int) -> str | None:
        """Why the normal speaks against an allele that its caller let through."""
        is_unjudged = vcf_alleles.is_unjudged(record)
        self.has_unjudged |= is_unjudged
        if not is_unjudged and not self.columns.is_by_place:
            return None
        normals = [_any_reads(record, column, index) for column in self.columns.normals]
        tumors = [_any_reads(record, column, index) for column in self.columns.tumors]
        self.normal_vafs += sum(reads.vaf for reads in normals)
        self.tumor_vafs += sum(reads.vaf for reads in tumors)
        if is_unjudged and any(vcf_alleles.is_in_normal(normal, tumors) for normal in normals):
            return "it is not filtered, and the normal has it too"
        return None

    def _keep_filtered(self) -> None:
        calls = pl.DataFrame(self.filtered, _FILTERED_CALL, orient="row").with_columns(
            *(TYPES[role].parse(pl.col(role), "\t").alias(role) for role in ("chr", "ref", "alt")),
            source=pl.lit(self.source.index, pl.UInt32),
            patient=pl.lit(self.source.patient),
        )
        self.batch.add("filtered_calls", identity.without_anchors(calls))
        self.filtered = []


def _any_reads(record: Any, column: str | None, index: int) -> Reads:
    """Where there is no call, missing counts are no fault. A depth of 0 means not measured."""
    try:
        return vcf_alleles.reads(record, column, index) or Reads(0, 0)
    except _MALFORMED:
        return Reads(0, 0)
