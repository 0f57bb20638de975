"""What some tools' tables need beyond other column names, to become the product's own."""

from dataclasses import replace

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import MISSING
from cohort.inputs.readers.table import Table


def maf(table: Table, batch: Batch) -> Table:
    status, filters = table.text("status"), table.text("filter")
    inherited = status.str.to_lowercase().is_in(["germline", "loh", "wildtype", "none"])
    failed = ~filters.str.to_lowercase().is_in(["pass", *MISSING])
    reasons = ("Mutation_Status is " + status).zip_with(inherited, "FILTER is " + filters)
    table = table.leave_out(inherited | failed, reasons)
    gene = table.text("gene")
    table = table.with_roles(
        gene=gene.set(gene == "Unknown", ""), calls_only=table.constant("true")
    )
    if not table.has("alt"):
        return table
    second = table.text("alt")
    is_second = (second != table.text("ref")) & (second != "")
    return table.with_roles(
        alt=second.zip_with(
            is_second | (table.text("first_allele") == ""), table.text("first_allele")
        )
    )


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
