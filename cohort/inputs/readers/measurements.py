"""The reader for tables of measurements, long or wide."""

from dataclasses import replace

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import TYPES
from cohort.inputs.readers.formats import CALLERS, SAMPLE_ROLES, VALUE_ROLES, VARIANT_ROLES
from cohort.inputs.readers.layout import Columns
from cohort.inputs.readers.limits import split_bounds
from cohort.inputs.readers.sheets import sample_rows
from cohort.inputs.readers.table import Table
from cohort.inputs.readers.visits import header_samples, name_by_date


def read_measurements(table: Table, batch: Batch) -> None:
    layout = table.layout
    sample_table, sample_keys = table.distinct(("patient", "sample", *SAMPLE_ROLES))
    samples = sample_rows(sample_table, batch).with_columns(sample_table.cells["key"])
    # A caller's file may hold many patients and name none. Its variants then follow their sample.
    owner = ["sample"] if layout.format.name in CALLERS else []
    if layout.sample_columns:
        keyed = table.cells.with_columns(key=pl.struct("source", "line").hash())
        variant_table, variant_keys = replace(table, cells=keyed), keyed["key"]
    else:
        variant_table, variant_keys = table.distinct(("patient", *VARIANT_ROLES, *owner))
    batch.add("variants", _variants(_with_known_roles(variant_table, batch), owner))

    rows = table.cells.select("source", "line", sample_key=sample_keys, variant_key=variant_keys)
    shared = tuple((role, index) for role, index in layout.columns if role in VALUE_ROLES)
    if not layout.sample_columns:
        batch.add("samples", name_by_date(samples, sample_table, batch.options))
        batch.add("measurements", rows.with_columns(_values(table, shared)))
        return
    for slot, (own, header) in enumerate(
        zip(layout.sample_columns, header_samples(table), strict=True)
    ):
        values = _values(table, shared + own)
        named = samples.update(header, "source").join(
            header.select("source", pl.exclude(samples.columns)), "source", maintain_order="left"
        )
        batch.add("samples", named.with_columns(pl.col("key").hash(slot)))
        batch.add("measurements", rows.with_columns(pl.col("sample_key").hash(slot), *values))


def _with_known_roles(table: Table, batch: Batch) -> Table:
    """A `role` column with none of our words, such as oncogene or suppressor, is another thing."""
    if not table.has("role") or "role" in batch.options.columns:
        return table
    cells = table.cells.select("source", text=table.text("role"), is_known=table.can_read("role"))
    is_unknown = ~pl.col("is_known").fill_null(True)
    is_unrelated = is_unknown & ~pl.col("is_known").any().over("source")
    examples = cells.filter(is_unrelated).unique("source", keep="first", maintain_order=True)
    for source, text, _ in examples.rows():
        batch.note(source, f"role is not used, since {text[:60]!r} is not {TYPES['role'].expects}")
    table.refuse(
        cells.select(is_unknown & ~is_unrelated).to_series(),
        table.index("role"),
        f"{{}} is not {TYPES['role'].expects}",
        "Correct it, or rename the column if it means something else",
    )
    return table.with_roles(role=cells.select(pl.when(~is_unknown).then("text")).to_series())


def _variants(table: Table, owner: list[str]) -> pl.DataFrame:
    ways = [["variant"], ["chr", "pos"]]
    if table.has("protein") or not table.layout.sample_columns:
        ways.append(["gene"])
    named_by = next((way for way in ways if all(map(table.has, way))), [])
    optional = [role for role in (*VARIANT_ROLES, *owner) if role not in named_by]
    variants = table.frame(*named_by, optional=optional).with_columns(table.cells["key"])
    if named_by == ["gene"]:
        change = ["protein"] if table.has("protein") else []
        gene = pl.col("gene").str.to_uppercase()
        name = pl.concat_str(gene, *change, separator="_", ignore_nulls=True)
        variants = variants.with_columns(variant=name, is_named_by_gene=True)
    if table.has("cluster"):
        variants = variants.with_columns(pl.col("cluster").fill_null("")).rename(
            {"cluster": "label"}
        )
    return variants


def _values(table: Table, columns: Columns) -> list[pl.Series]:
    values = {role: table.read(role, index) for role, index in columns}
    if (ref_reads := values.pop("ref_reads", None)) is not None:
        if "total_reads" not in values:
            values["total_reads"] = pl.repeat(None, len(ref_reads), dtype=pl.Int64, eager=True)
        if "alt_reads" in values:
            values["total_reads"] = values["total_reads"].fill_null(ref_reads + values["alt_reads"])
    if "vaf" in values:
        values |= split_bounds(table.cells[str(dict(columns)["vaf"])], values["vaf"])
    return [
        column.alias(role).cast(pl.UInt32) if role.endswith("_reads") else column.alias(role)
        for role, column in values.items()
    ]
