"""What some tools' tables need beyond other column names, to become the product's own."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import MISSING
from cohort.inputs.readers.measurements import read_measurements
from cohort.inputs.readers.table import Table

_NOT_SOMATIC = ("germline", "loh", "wildtype", "none")
_NO_POSITION = (*MISSING, "-", "-1")
# A MAF's columns for one thing, the best first.
_CONSEQUENCES = ("consequence", "classification")
_PROTEINS = ("protein", "protein_change", "amino_acid_change", "aa_change", "hgvsp")


def maf(table: Table, batch: Batch) -> Table:
    table = _somatic_calls(table)
    gene = table.text("gene")
    table = table.with_roles(
        gene=gene.set(gene == "Unknown", ""),
        consequence=first_given(table, _CONSEQUENCES),
        protein=first_given(table, _PROTEINS),
        calls_only=table.constant("true"),
    )
    if table.has("alt"):
        first, second = table.text("first_allele"), table.text("alt")
        is_second = (second != table.text("ref")) & (second != "")
        table = table.with_roles(alt=second.zip_with(is_second | (first == ""), first))
    return table if table.has("variant") else _without_placeless(table, batch)


def first_given(table: Table, roles: Sequence[str]) -> pl.Series:
    """Each row's first cell among these roles that is not missing."""
    found = table.constant("")
    for cells in map(table.text, filter(table.has, reversed(roles))):
        found = found.zip_with(cells.str.to_lowercase().is_in(MISSING), cells)
    return found


def _somatic_calls(table: Table) -> Table:
    status, filters, validation = map(table.text, ("status", "filter", "validation"))
    inherited = status.str.to_lowercase().is_in(_NOT_SOMATIC)
    failed = ~filters.str.to_lowercase().is_in(["pass", *MISSING])
    withdrawn = validation.str.to_lowercase() == "redacted"
    reasons = ("FILTER is " + filters).zip_with(failed, "Validation_Status is " + validation)
    reasons = ("Mutation_Status is " + status).zip_with(inherited, reasons)
    return table.leave_out(inherited | failed | withdrawn, reasons)


def _without_placeless(table: Table, batch: Batch) -> Table:
    """Read the calls that have no position, as FLT3-ITD often has, by gene and change."""
    lacks_position = table.text("pos").str.to_lowercase().is_in(_NO_POSITION)
    if not lacks_position.any():
        return table
    gene, protein = first_given(table, ["gene"]), table.text("protein")
    is_itd = (gene + " " + table.text("consequence")).str.contains(r"[ _-]ITD\b")
    change = protein.str.strip_prefix("p.").set(is_itd & (protein == ""), "ITD")
    is_named = lacks_position & (gene != "") & (change != "")
    if is_named.any():
        gene = gene.str.replace(r"[ _-]ITD$", "")
        named = table.with_roles(variant=gene + "_" + change, gene=gene, pos=table.constant(""))
        read_measurements(named.only(is_named), batch)
    return table.only(~is_named)


def vcf(table: Table, batch: Batch) -> Table:
    """A record may make several rows, so each row says which line it came from."""
    return replace(table, cells=table.cells.with_columns(line=table.text("line").cast(pl.UInt32)))


def sciclone(table: Table, batch: Batch) -> Table:
    """Cluster 0 holds the outliers."""
    labels = table.text("cluster")
    return table.with_roles(cluster=labels.set(labels.is_in(["0", "0.0"]), ""))


def pyclone(table: Table, batch: Batch) -> Table:
    """With no VAF there were no reads, and the CCF beside it is only the prior."""
    no_reads = table.text("vaf").str.to_lowercase().is_in(MISSING)
    return table.with_roles(ccf=table.text("ccf").set(no_reads, ""))


def calder(table: Table, batch: Batch) -> Table:
    """Rows are samples. A variant has a column of reference reads, then one of variant reads."""
    long = replace(table, layout=replace(table.layout, sample_columns=()))
    pieces = [
        long.with_roles(
            variant=table.slot_names(slot),
            **{role: table.read(role, index).cast(pl.String).fill_null("") for role, index in own},
        )
        for slot, own in enumerate(table.layout.sample_columns)
    ]
    kept = ["source", "line", *(str(index) for _, index in pieces[0].layout.columns)]
    return replace(pieces[0], cells=pl.concat(piece.cells.select(kept) for piece in pieces))
