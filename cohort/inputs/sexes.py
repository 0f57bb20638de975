"""`M`, `Male` and PURPLE's `MALE` are one sex, and do not clash."""

import polars as pl

from cohort.db.connection import Connection, query
from cohort.inputs.readers.batch import Batch


def respell_sexes(db: Connection, batch: Batch) -> None:
    """Write each sex as the database, or else the first file, writes that of the same patient."""
    given = batch["attributes"]
    if "sex" in given["attribute"]:
        spellings = db.frame(query("inputs/sex_spellings"), given=given.filter(attribute="sex"))
        keys = ["patient", "attribute", "value"]
        batch["attributes"] = (
            given.join(spellings, keys, "left", maintain_order="left")
            .with_columns(value=pl.coalesce("spelling", "value"))
            .drop("spelling")
        )
