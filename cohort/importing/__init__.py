"""The one write path: merge a batch into what is stored, whole or not at all."""

from dataclasses import dataclass

import polars as pl

from cohort.importing.merge import Merge
from cohort.readers.batch import Batch
from cohort.store import Store, query

_MERGES = (
    Merge("attributes", "patient_id attribute", "value", rows="incoming_attributes"),
    Merge("treatments", "patient_id treatment start_date start_day", "end_date end_day"),
    Merge("imported_trees", "patient_id", "edges"),
    Merge(
        "samples",
        "patient_id sample",
        "date, day, site, material, assay, purity, error_rate, calls_only",
        id="sample_id",
    ),
    Merge(
        "variants",
        "patient_id variant",
        "chr, pos, ref, alt, gene, is_driver, label",
        id="variant_id",
    ),
    Merge(
        "measurements",
        "patient_id sample_id variant_id",
        "alt_reads total_reads vaf, ccf ccf_sd, major_cn minor_cn, normal_cn, var_read_prob",
        rows="incoming_measurements",
    ),
)


@dataclass(frozen=True)
class Imported:
    """What an import stored, or would store."""

    files: pl.DataFrame
    """A row for each file: its format, units and counts."""
    changed: dict[str, int]
    """The number of rows added or altered, by table."""
    notes: list[str]


def store_batch(store: Store, batch: Batch, replace: bool, dry_run: bool) -> Imported:
    named = [batch[part] for part in batch.parts() if part != "measurements"]
    patients = pl.concat(frame.select("source", "patient").unique() for frame in named).unique()
    with store.write(create=True) as db:
        db.register("new_patients", patients)
        changed = {"patients": db.value(query("import_patients"))}
        for merge in _MERGES:
            if merge.table in batch:
                changed[merge.table] = merge.run(db, batch, replace)
        db.discard = dry_run or not any(changed.values())
        if not db.discard:
            db.run(query("refresh_fingerprints"))
            db.start_run("import")
    return Imported(_summarize(batch, patients), changed, batch.notes)


def _summarize(batch: Batch, patients: pl.DataFrame) -> pl.DataFrame:
    rows = {"patients": patients}
    if "samples" in batch:
        rows["samples"] = batch["samples"].unique(["source", "patient", "sample"])
    if "variants" in batch:
        rows["variants"] = batch["variants"].unique(["source", "patient", "variant"])
        rows["measurements"] = batch["measurements"]
    counts = {name: dict(frame["source"].value_counts().rows()) for name, frame in rows.items()}
    return pl.DataFrame(
        {
            "file": str(source.path),
            "format": source.layout.format.name,
            "units": ", ".join(f"{role} {unit}" for role, unit in source.units.items()),
        }
        | {
            name: counts.get(name, {}).get(source.index, 0)
            for name in ("patients", "samples", "variants", "measurements")
        }
        for source in batch.sources
    )
