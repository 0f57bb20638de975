"""Clustered variants as input for REVOLVER, by the rules of its vignette on input formats."""

import polars as pl

from cohort.db.connection import query
from cohort.model.errors import UsageError
from cohort.outputs.exports.request import Request

_FORBIDDEN = r"[-\s]"  # in an id
_FORBIDDEN_IN_SAMPLES = r"[-\s:;]"


def revolver(request: Request) -> pl.DataFrame:
    """Each variant takes its cluster's CCF, since REVOLVER reduces a cluster to one value."""
    found = request.db.frame(query("outputs/revolver"), patient=request.patient)
    rows = request.some(found, "clonal tree")
    samples = rows.select("patient", "samples").unique().explode("samples")
    _refuse_namesakes(rows, "patient", _FORBIDDEN)
    _refuse_namesakes(rows, "cluster", _FORBIDDEN)
    _refuse_namesakes(samples.rename({"samples": "sample"}), "sample", _FORBIDDEN_IN_SAMPLES)

    clusters = rows.unique(["patient", "cluster"]).explode("samples", "ccfs")
    pair = pl.format("{}:{}", _id("samples", _FORBIDDEN_IN_SAMPLES), "ccfs")
    ccfs = clusters.group_by("patient", "cluster").agg(CCF=pair.str.join(";"))

    # The hit of a gene that most cells have keeps its name, and so matches other patients' hits.
    id, is_driver = pl.col("id"), pl.col("is_driver")
    hit = pl.int_range(1, pl.len() + 1).over("patient", id, is_driver)
    return (
        rows.with_columns(id=_id("name"))
        .sort(pl.col("depth"), -pl.col("ccfs").list.sum(), "variant")
        .with_columns(
            id=pl.when(is_driver, hit > 1).then(pl.format("{}_hit{}", id, hit)).otherwise(id)
        )
        .join(ccfs, ["patient", "cluster"])
        .sort("patient", "cluster", "variant")
        .select(
            pl.col("variant").alias("Misc"),
            _id("patient").alias("patientID"),
            id.alias("variantID"),
            _id("cluster"),
            _logical(is_driver).alias("is.driver"),
            _logical(pl.col("depth") == 0).alias("is.clonal"),
            "CCF",
        )
    )


def _id(column: str, forbidden: str = _FORBIDDEN) -> pl.Expr:
    return pl.col(column).str.replace_all(forbidden, "_")


def _logical(flag: pl.Expr) -> pl.Expr:
    return flag.cast(pl.String).str.to_uppercase()


def _refuse_namesakes(rows: pl.DataFrame, column: str, forbidden: str) -> None:
    owner = [] if column == "patient" else ["patient"]
    names = rows.select(*owner, column).unique().sort(*owner, column)
    groups = names.group_by(*owner, id=_id(column, forbidden), maintain_order=True).agg(column)
    for group in groups.filter(pl.col(column).list.len() > 1).head(1).to_dicts():
        whose = f" of {group['patient']}" if owner else ""
        raise UsageError(
            f"REVOLVER takes no hyphen or space in an id, so the {column}s "
            f"{' and '.join(group[column])}{whose} would both be {group['id']}. Rename one."
        )
