"""Somatic VCFs from Mutect2, Strelka2 and VarScan2, through htslib."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Any, TextIO

import polars as pl
import pysam

from cohort.inputs.readers import text
from cohort.inputs.readers.annotations import Annotators
from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import clean_name
from cohort.inputs.readers.table import Source
from cohort.model.errors import InputError

_BUILDS = {247249719: "GRCh36", 249250621: "GRCh37", 248956422: "GRCh38"}  # by chromosome 1's size
_ROWS_AT_ONCE = 100_000


def blocks(source: Source, stream: TextIO, batch: Batch) -> Iterator[str]:
    """A line for each allele and tumor, with the cells of `layout.VCF_COLUMNS`."""
    line = None
    try:
        with _parsed(source, stream) as (vcf, lines):
            tumors, records = _tumors(source, vcf.header, batch.options.sample), iter(vcf)
            sizes = {contig.length for contig in vcf.header.contigs.values()}
            build = next((name for size, name in _BUILDS.items() if size in sizes), "")
            rows, is_empty = [], True
            annotators = Annotators.declared_in(vcf.header)
            for line in lines:
                record = next(records)
                for call in _calls(source, line, record, tumors):
                    annotation = annotators.annotate(record, record.alts.index(call[4]))
                    rows.append(text.CELL.join(map(str, (line, *call, build, "true", *annotation))))
                if rows and (len(rows) >= _ROWS_AT_ONCE or line == lines[-1]):
                    yield "\n".join(rows)
                    rows, is_empty = [], False
    except (OSError, ValueError, LookupError, TypeError, StopIteration) as error:
        if isinstance(error, UnicodeError):
            raise
        cause = "the record is cut short, or lacks read counts" if line else "its header is not VCF"
        raise InputError(source.path, cause, "Copy or make the file again", line) from error
    if is_empty:  # a sample with no calls was sequenced all the same
        sample = {"source": source.index, "line": 1, "patient": source.patient, "calls_only": True}
        frame = pl.DataFrame(sample | {"sample": name} for name in tumors.values())
        dated = frame.with_columns(date=pl.lit(batch.options.date, pl.Date))
        batch.add("samples", dated.cast({"source": pl.UInt32, "line": pl.UInt32}))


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


def _tumors(source: Source, header: Any, named: str | None) -> dict[str, str]:
    """The tumor columns, and the name of each one's sample."""
    normals = {record.value for record in header.records if record.key == "normal_sample"}
    columns = [name for name in header.samples if name not in normals and name.upper() != "NORMAL"]
    if not columns or not {"AD", "AU", "TAR"} & set(header.formats):
        cause = "there is no tumor column with read counts (AD, or Strelka2's AU or TAR)"
        raise InputError(source.path, cause, "Use the output of Mutect2, Strelka2 or VarScan2")
    if len(columns) > 1:
        declared = {record.value for record in header.records if record.key == "tumor_sample"}
        columns = [name for name in columns if name in declared] or columns
        if not declared and len(columns) == len(header.samples):
            cause = f"nothing says whether any of {', '.join(columns)} is the normal"
            remedy = "Add a ##normal_sample=NAME line, or a ##tumor_sample=NAME line for each tumor"
            raise InputError(source.path, cause, remedy)
    if len(columns) > 1:
        if named:
            cause = f"--sample names one sample, but the file has {', '.join(columns)}"
            raise InputError(source.path, cause, "Leave --sample out")
        return {name: name for name in columns}
    own = source.stem if columns[0].upper() in ("TUMOR", "TUMOUR") else columns[0]
    return {columns[0]: clean_name(named or own)}


def _calls(
    source: Source, line: int, record: Any, tumors: dict[str, str]
) -> Iterator[tuple[Any, ...]]:
    for index, allele in enumerate(record.alts or (".",)):
        if reason := _rejection(record, index, allele):
            source.left_out.append((line, reason))
            continue
        for column, sample in tumors.items():
            counts = _counts(record.samples[column], record.ref, index, allele)
            yield sample, record.chrom, record.pos, record.ref, allele, *counts


def _rejection(record: Any, index: int, allele: str) -> str | None:
    if filters := [name for name in record.filter if name != "PASS"]:
        return f"FILTER is {';'.join(filters)}"
    if allele.upper().strip("ACGTN"):
        return "the allele is not a sequence of bases"
    if "RD" in record.format:  # VarScan2, which counts only the first allele
        if "SS" in record.info and str(record.info["SS"]) != "2":
            return "VarScan2 does not call it somatic (SS is not 2)"
        return "VarScan2 gives no count for a second allele" if index else None
    if "AS_FilterStatus" in record.info:  # htslib splits at commas, but bars separate the alleles
        given = record.info["AS_FilterStatus"]
        statuses = (given if isinstance(given, str) else ",".join(filter(None, given))).split("|")
        if index < len(statuses) and statuses[index] not in ("SITE", "PASS", ".", ""):
            return f"the allele's AS_FilterStatus is {statuses[index]}"
    return None


def _counts(call: Any, ref: str, index: int, allele: str) -> tuple[int, int] | tuple[str, str]:
    """Variant reads and depth. Strelka2's counts come in two tiers, of which the first is used."""
    if "TIR" in call:
        reads = [call["TAR"][0], call["TIR"][0]]
    elif "AU" in call:
        reads = [call[f"{ref.upper()}U"][0], call[f"{allele.upper()}U"][0]]
    elif "RD" in call:
        reads = [call["RD"], call["AD"][0] if isinstance(call["AD"], tuple) else call["AD"]]
    else:
        reads = list(call["AD"])
        return ("NA", "NA") if None in reads else (reads[index + 1], sum(reads))
    return ("NA", "NA") if None in reads else (reads[1], sum(reads))
