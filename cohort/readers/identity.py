"""What makes two rows the same variant, and which cluster label a file gives it."""

import polars as pl

from cohort.readers.batch import Batch

_COLUMNS = {
    "variant": pl.String,
    "chr": pl.String,
    "pos": pl.Int64,
    "ref": pl.String,
    "alt": pl.String,
}


def name_variants(batch: Batch) -> None:
    """Name a variant by its id, else by its position and alleles, else by its row."""
    variants = batch["variants"].unique("key", keep="first", maintain_order=True)
    variants = variants.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in _COLUMNS.items() if name not in variants
    )
    locus = pl.format("{}:{}", "chr", "pos")
    change = pl.format("{}:{}>{}", locus, "ref", "alt")
    row = pl.format("row{}", pl.col("line").rank("dense").over("source"))
    variants = variants.with_columns(variant=pl.coalesce("variant", change, locus, row))
    if "label" in variants:
        label = pl.col("label")
        variants = variants.with_columns(
            # A label may stand on one row of a variant alone. A blank column is no labelling.
            label=pl.when(label != "")
            .then(label)
            .when((label != "").any().over("source", "patient", "variant").not_())
            .then(pl.when((label != "").any().over("source", "patient")).then(label))
        )
    batch["variants"] = variants
