"""Somatic VCFs from Mutect2, Strelka2 and VarScan2, through htslib."""

from collections.abc import Iterator
from dataclasses import replace
from tempfile import NamedTemporaryFile
from typing import Any, TextIO

import polars as pl
import pysam

from cohort.errors import InputError
from cohort.readers import text
from cohort.readers.batch import Batch
from cohort.readers.measurements import read_measurements
from cohort.readers.sheets import read_samples
from cohort.readers.table import Source, Table

_BUILDS = {
    247249719: "GRCh36",
    249250621: "GRCh37",
    248956422: "GRCh38",
}  # by chromosome 1's length
_ROLES = ("sample", "chr", "pos", "ref", "alt", "alt_reads", "total_reads")


def read_vcf(source: Source, stream: TextIO, batch: Batch) -> None:
    # htslib gets a private plain copy: it reads neither UTF-16 nor gzip that is not in blocks.
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".vcf") as copy:
        lines, size = [], 0
        for number, line in enumerate(iter(lambda: stream.readline(text.BLOCK), ""), 1):
            text.check_size(source.path, size := size + len(line))
            if line.strip():
                copy.write(line.rstrip() + "\n")
                lines += [] if line.startswith("#") else [number]
        copy.flush()
        reader = _Reader(source, batch, lines)
        verbosity = pysam.set_verbosity(0)
        try:
            with pysam.VariantFile(copy.name) as vcf:
                reader.read(vcf)
        except (OSError, ValueError, KeyError, TypeError, IndexError) as error:
            cause = (
                "the record is cut short, or lacks the caller's read counts"
                if reader.line
                else "the VCF header cannot be read"
            )
            raise InputError(
                source.path, cause, "Copy or make the file again", reader.line
            ) from error
        finally:
            pysam.set_verbosity(verbosity)


class _Reader:
    def __init__(self, source: Source, batch: Batch, lines: list[int]) -> None:
        self.source, self.batch, self.lines = source, batch, lines
        self.line: int | None = None

    def read(self, vcf: Any) -> None:
        tumors, fields = self.tumors(vcf.header), set(vcf.header.formats)
        if not tumors or not fields & {"AD", "AU", "TAR"}:
            cause = "there is no tumor column with read counts (AD, or Strelka2's AU or TAR)"
            raise InputError(
                self.source.path, cause, "Use the output of Mutect2, Strelka2 or VarScan2"
            )
        lengths = {contig.length for contig in vcf.header.contigs.values()}
        build = next((name for length, name in _BUILDS.items() if length in lengths), "")
        rows: list[tuple[Any, ...]] = []
        records = iter(vcf)
        for line in self.lines:
            self.line = line
            rows += self.calls(next(records), tumors)

        def table(rows: list[tuple[Any, ...]], roles: tuple[str, ...]) -> Table:
            schema = {"line": pl.UInt32()} | dict.fromkeys(roles, pl.String())
            frame = pl.DataFrame(rows, schema, orient="row")
            cells = frame.select("line", source=pl.lit(self.source.index, pl.UInt32))
            bare = Table(
                replace(self.source.layout, separator="\t"), {self.source.index: self.source}, cells
            )
            constants = {"build": bare.constant(build), "calls_only": bare.constant("true")}
            return bare.with_roles(**{role: frame[role] for role in roles}, **constants)

        read_samples(table([(1, name) for name in tumors.values()], ("sample",)), self.batch)
        if rows:
            read_measurements(table(rows, _ROLES), self.batch)

    def tumors(self, header: Any) -> dict[str, str]:
        """The tumor columns, and the name of each one's sample."""
        normals = {record.value for record in header.records if record.key == "normal_sample"}
        columns = [
            name for name in header.samples if name not in normals and name.upper() != "NORMAL"
        ]
        if len(columns) != 1:
            return {name: name for name in columns}
        is_unnamed = columns[0].upper() in ("TUMOR", "TUMOUR")
        return {
            columns[0]: self.batch.options.sample
            or (self.source.stem if is_unnamed else columns[0])
        }

    def calls(self, record: Any, tumors: dict[str, str]) -> Iterator[tuple[Any, ...]]:
        alleles = record.alts or (".",)
        for index, allele in enumerate(alleles):
            if reason := _rejection(record, index, allele):
                self.source.left_out.append((self.line or 0, reason))
                continue
            for column, sample in tumors.items():
                counts = _counts(record.samples[column], record.ref, index, allele)
                cells = (sample, record.chrom, record.pos, record.ref, allele, *counts)
                yield self.line, *map(str, cells)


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
