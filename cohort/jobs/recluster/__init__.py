"""The recluster job: regroup the cohort from its stored vectors, if they or the options changed."""

import logging
from hashlib import sha256

import polars as pl

from cohort.db.connection import Connection
from cohort.db.groupings import chosen
from cohort.db.runs import Run
from cohort.db.store import Store
from cohort.model import versions
from cohort.model.errors import UsageError
from cohort.model.grouping import Grouping

log = logging.getLogger(__name__)

_MOST_SUBGROUPS = 200


def recluster(store: Store, run: Run, grouping: Grouping) -> None:
    with store.read() as db:
        patients = db.frame(
            "SELECT patient, patient_id, run_id FROM tree_shapes WHERE trees = $trees ORDER BY ALL",
            trees=grouping.trees,
        )
        if grouping.where:
            patients = patients.join(
                chosen(db, grouping.where), "patient", "semi", maintain_order="left"
            )
        _check_size(db, grouping, len(patients))
        seed = int(db.value("SELECT value FROM cohort_settings WHERE name = 'seed'"))
        inputs = f"{grouping} {versions.SUBGROUPS} {seed} {patients.write_csv()}"
        fingerprint = sha256(inputs.encode()).hexdigest()
        if db.rows("FROM groupings WHERE fingerprint = $new", new=fingerprint):
            log.info("The grouping %s is current.", grouping.name)
            return

        # These load the numeric libraries, which a job with nothing to do can spare.
        from cohort.db.memberships import read_entries
        from cohort.jobs.recluster.division import NamedDivision

        entries = read_entries(db, grouping, patients["patient_id"].to_list())

    log.info("Patients to group in %s: %d.", grouping.name, len(patients))
    division = NamedDivision(grouping, entries, seed)
    with store.write() as db:
        removed = "FROM grouped ANTI JOIN patients USING (patient_id, patient) LIMIT 1"
        lost_one = db.rows(removed, grouped=patients)
        if not lost_one:
            division.save(db, run.number(db), fingerprint)
    if lost_one:  # a patient who was removed meanwhile must leave no trace in the centers
        recluster(store, run, grouping)


def _check_size(db: Connection, grouping: Grouping, n_patients: int) -> None:
    if not n_patients:
        among = " among those that --where chooses" if grouping.where else ""
        kinds = db.frame("SELECT DISTINCT trees FROM tree_vectors ORDER BY 1")
        others = kinds.filter(pl.col("trees") != grouping.trees)["trees"].to_list()
        hint = f"Try --trees {' or --trees '.join(others)}" if others else "See `cohort status`"
        raise UsageError(f"No patient{among} has a {grouping.trees} tree. {hint}.")
    if grouping.k and grouping.k > min(n_patients, _MOST_SUBGROUPS):
        most = (
            f"the {n_patients} patients to group"
            if grouping.k > n_patients
            else f"the limit of {_MOST_SUBGROUPS}"
        )
        raise UsageError(f"--k {grouping.k} is more than {most}.")
