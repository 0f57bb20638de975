"""What makes two rows the same variant, and which cluster label a file gives it."""

import polars as pl

from cohort.inputs.readers.batch import Batch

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
    variants = without_anchors(variants)
    locus = pl.format("{}:{}", "chr", "pos")
    change = pl.format("{}:{}>{}", locus, "ref", "alt")
    row = pl.format("row{}", pl.col("line").rank("dense").over("source"))
    if "gene" in variants:  # where only the row tells, even having no gene must agree between files
        no_gene = pl.when(pl.coalesce("variant", locus).is_null()).then(pl.lit(""))
        variants = variants.with_columns(pl.coalesce("gene", no_gene))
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


def without_anchors(variants: pl.DataFrame) -> pl.DataFrame:
    """Write alleles as MAF does: without the bases that both share, which VCF keeps on an indel."""
    ref, alt = pl.col("ref"), pl.col("alt")
    is_longer = (
        (ref.str.len_bytes() + alt.str.len_bytes() > 2) & (ref != alt) & pl.col("pos").is_not_null()
    )
    rows = (
        variants.select(is_longer & (ref + alt).str.contains("^[ACGTN]+$")).to_series().arg_true()
    )
    if rows.is_empty():
        return variants
    alleles = variants.select("pos", "ref", "alt")
    trimmed = pl.DataFrame(
        [_trim(*row) for row in alleles[rows].rows()], alleles.schema, orient="row"
    )
    return variants.with_columns(column.scatter(rows, trimmed[column.name]) for column in alleles)


def _trim(pos: int, ref: str, alt: str) -> tuple[int, str, str]:
    shared = _shared_start(ref[::-1], alt[::-1])
    shared = min(shared, len(ref) - 1, len(alt) - 1)  # the first base is the anchor, if any is
    ref, alt = ref[: len(ref) - shared], alt[: len(alt) - shared]
    shared = _shared_start(ref, alt)
    ref, alt = ref[shared:], alt[shared:]
    return pos + shared - (not ref), ref or "-", alt or "-"  # an insertion is at the base before it


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
