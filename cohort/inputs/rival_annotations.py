"""One gene, consequence and protein change for a variant that files annotate differently.

Annotators differ in their transcripts and their words, so this is no clash to refuse.
"""

import polars as pl

from cohort.db.connection import Connection, query
from cohort.inputs.readers.batch import Batch
from cohort.model.phrases import listed

_FIELDS = ("gene", "consequence", "protein")
_MOST_NAMED = 3


def settle_annotations(db: Connection, batch: Batch, patients: list[int], replace: bool) -> int:
    """Give the chosen annotation to new and stored rows. Returns the number of those altered."""
    if "variants" not in batch or not any(name in batch["variants"] for name in _FIELDS):
        return 0
    variants = batch["variants"]
    variants = variants.with_columns(
        pl.lit(None, pl.String).alias(name) for name in _FIELDS if name not in variants
    )
    chosen = db.frame(
        query("inputs/choose_annotations"), annotated=variants, patients=patients, replace=replace
    )
    if chosen.is_empty():
        return 0
    batch["variants"] = variants.update(
        chosen, ["patient", "variant"], include_nulls=True, maintain_order="left"
    )
    kept = "the last file's" if replace else "the one that does most to the protein"
    batch.notes.append(
        f"Variants with more than one annotation keep {kept}: "
        f"{listed(chosen['variant'].unique().sort().to_list(), _MOST_NAMED)}"
    )
    return int(db.value(query("inputs/reannotate"), chosen=chosen))
