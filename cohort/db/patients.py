"""Read stale patients from the views, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cohort.db.store import Connection
from cohort.methods.analysis import Patient
from cohort.model.arrays import Ints
from cohort.model.reads import Reads
from cohort.model.settings import Settings

_CELLS = ("vaf", "depth", "ccf", "ccf_sd", "major_cn", "minor_cn", "normal_cn", "var_read_prob")


@dataclass(frozen=True)
class Job:
    """One patient's inputs, and what identifies them in the database."""

    patient_id: int
    name: str
    fingerprint: int
    settings: str
    sample_ids: dict[str, int]
    variant_ids: Ints
    patient: Patient


def of_patients(view: str, ids: Sequence[int]) -> str:
    """A query for some patients' rows. The range lets DuckDB skip the rest of a large table."""
    listed = ", ".join(map(str, ids))
    within = f"patient_id BETWEEN {min(ids)} AND {max(ids)}"
    return f"FROM {view} WHERE {within} AND patient_id IN ({listed})"


def read_jobs(db: Connection, ids: Sequence[int], only_stale: bool = False) -> list[Job]:
    """Samples, variants and labels come in order of name, so import order plays no part."""
    samples = db.frame(f"{of_patients('analysis_samples', ids)} ORDER BY patient_id, sample")
    variants = db.frame(f"{of_patients('analysis_variants', ids)} ORDER BY patient_id, variant")
    columns = ", ".join(("patient_id", "sample_id", "variant_id", "has_no_level", *_CELLS))
    cells = db.frame(f"SELECT {columns} {of_patients('analysis_measurements', ids)}")
    cells = cells.drop(name for name in _CELLS if cells[name].null_count() == len(cells))
    patients = db.rows(
        f"SELECT patient_id, patient, fingerprint, settings {of_patients('patient_states', ids)} "
        "AND (state IN ('stale', 'failed') OR NOT $only_stale)",
        only_stale=only_stale,
    )

    earlier = dict(db.rows(of_patients("analysis_names", ids)))

    place = pl.int_range(pl.len()).over("patient_id")
    label = pl.col("label")
    variants = variants.with_columns(row=place, cluster=label.rank("dense").over("patient_id"))
    cells = cells.join(variants.select("variant_id", "row"), "variant_id").join(
        samples.select("sample_id", column=place), "sample_id"
    )
    parts = [
        (frame.clear(), frame.partition_by("patient_id", as_dict=True))
        for frame in (samples, variants, cells)
    ]
    return [
        _job(
            state,
            earlier.get(state[0], []),
            *(groups.get(state[:1], empty) for empty, groups in parts),
        )
        for state in sorted(patients)
    ]


def _job(
    state: tuple[int, str, int, str],
    earlier_names: list[str],
    samples: pl.DataFrame,
    variants: pl.DataFrame,
    cells: pl.DataFrame,
) -> Job:
    settings = Settings.from_json(state[3])
    where = cells["row"].to_numpy(), cells["column"].to_numpy()
    shape = len(variants), len(samples)

    def matrix(name: str) -> np.ndarray:
        if name not in cells:
            return np.broadcast_to(np.nan, shape)
        filled = np.full(shape, np.nan)
        filled[where] = cells[name].to_numpy()
        return filled

    reads = Reads(
        **{name: matrix(name) for name in _CELLS},
        on_sex_chromosome=variants["on_sex_chromosome"].to_numpy(),
        purity=samples["purity"].to_numpy(),
        error_rate=samples["error_rate"].to_numpy(),
    )
    bare_calls = np.zeros(shape, dtype=bool)
    bare_calls[where] = cells["has_no_level"].to_numpy()
    bare_calls &= samples["calls_only"].to_numpy()
    if samples["covers_all_sites"].any() and len(variants):
        not_called = np.tile(samples["covers_all_sites"].to_numpy(), (len(variants), 1))
        not_called[where] = False
        reads = reads.with_not_called(not_called)
    if settings.exclude_variants:
        marked = variants["variant"].is_in(settings.exclude_variants).to_numpy()[:, None]
        reads = replace(
            reads, vaf=np.where(marked, np.nan, reads.vaf), ccf=np.where(marked, np.nan, reads.ccf)
        )
        bare_calls &= ~marked
    names = samples["sample"].to_list()
    patient = Patient(
        settings,
        reads,
        names,
        samples["is_normal"].to_numpy(),
        samples["is_follow_up"].to_numpy(),
        samples["day"].to_numpy(),
        samples["material"].to_list(),
        bare_calls,
        sorted(set(variants["label"].to_list()) - {None}),
        np.nan_to_num(variants["cluster"].to_numpy()).astype(int) - 1,
        variants["is_left_out"].to_numpy(),
        variants["earlier"].to_list(),
        earlier_names,
    )
    return Job(
        *state,
        dict(zip(names, samples["sample_id"], strict=True)),
        variants["variant_id"].to_numpy(),
        patient,
    )
