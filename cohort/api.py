"""The Python API. It has the command line's verbs, and returns polars frames."""

import datetime
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import polars as pl

from cohort.db import config as configuring
from cohort.db import groupings, upkeep
from cohort.db.runs import Run
from cohort.db.store import Connection, Store, query
from cohort.jobs.recluster import recluster
from cohort.jobs.update import Progress, update
from cohort.jobs.workers import Workers
from cohort.model.errors import UsageError, unknown
from cohort.model.settings import TIMEOUT_SECONDS
from cohort.model.tree import Kind, Lengths, Method

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cohort.inputs.storing import Imported

PathLike = str | os.PathLike[str]
Moment = int | str | datetime.date
"""A run's number, or a date."""


def _quiet(done: int, total: int) -> None:
    pass


class Cohort:
    """One cohort database. It holds no connection between calls."""

    def __init__(self, path: PathLike | None = None, progress: Progress = _quiet) -> None:
        self.path = Path(path or os.environ.get("COHORT_DB") or "cohort.duckdb").expanduser()
        self._store, self._progress = Store(self.path), progress

    def __repr__(self) -> str:
        return f"Cohort({str(self.path)!r})"

    @contextmanager
    def _snapshot(self) -> Iterator["Cohort"]:
        """For several questions in a row, whose answers then agree and come sooner."""
        same = Cohort(self.path)
        with self._store.holding() as same._store:
            yield same

    def import_(
        self,
        *paths: PathLike,
        patient: str | None = None,
        sample: str | None = None,
        date: datetime.date | str | None = None,
        format: str | None = None,
        units: str | None = None,
        columns: Mapping[str, str] | None = None,
        replace: bool = False,
        dry_run: bool = False,
    ) -> "Imported":
        """Store all of these files and folders, or none. Creates the database if need be."""
        from cohort.inputs import readers
        from cohort.inputs.readers.options import Options
        from cohort.inputs.storing import store_batch

        options = Options(patient, sample, _date(date), format, units, columns or {})
        batch = readers.read(map(Path, paths), options)
        return store_batch(self._store, batch, replace, dry_run)

    def update(
        self,
        *patients: str,
        workers: int = 1,
        scheduler: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> pl.DataFrame:
        """Recompute the stale patients, or those of them named. Returns a row for each."""
        if patients:
            self.patients(*patients)
        run = Run(self._store, "update")
        computed = update(
            self._store, run, patients, Workers(workers, scheduler, timeout), self._progress
        )
        run.finish()
        return computed

    def recluster(
        self,
        name: str = "main",
        *,
        trees: Kind | None = None,
        k: int | None = None,
        where: str | None = None,
        method: Method | None = None,
        lengths: Lengths | None = None,
        workers: int = 1,
        scheduler: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> pl.DataFrame:
        """Update, then regroup. A grouping remembers its options; `k=0` and `where=""` clear."""
        with self._store.read() as db:
            grouping = groupings.remembered(
                db, name, trees=trees, k=k, where=where, method=method, lengths=lengths
            )
        run = Run(self._store, "recluster")
        update(self._store, run, [], Workers(workers, scheduler, timeout), self._progress)
        recluster(self._store, run, grouping)
        run.finish()
        return self.subgroups(name)

    def status(self) -> pl.DataFrame:
        """How many patients are current, stale, failed or flagged, and why."""
        return self._frame(query("status"))

    def patients(self, *names: str) -> pl.DataFrame:
        """A row for each patient, or for those named."""
        with self._store.read() as db:
            if not names:
                return db.frame("FROM patient_status ORDER BY patient")
            for name in names:
                _patient_id(db, name)
            return db.frame(
                "FROM patient_status WHERE patient IN $names ORDER BY patient", names=list(names)
            )

    def tree(
        self,
        patient: str,
        *,
        rank: int = 1,
        all: bool = False,
        trees: Kind | None = None,
        pruned: bool = False,
    ) -> pl.DataFrame:
        """A row for each edge. `trees` defaults to the first kind that the patient has."""
        if pruned and trees not in (None, "clonal"):
            raise UsageError("Only clonal trees can be pruned.")
        with self._store.read() as db:
            _patient_id(db, patient)
            stored = dict(db.rows(query("tree_counts"), patient=patient))
            kinds = ["pruned"] if pruned else [_kind(trees)] if trees else get_args(Kind)
            kind = next((kind for kind in kinds if kind in stored), None)
            edges = db.frame(query("tree"), patient=patient, trees=kind, rank=None if all else rank)
        if kind is None:
            raise self._no_tree(patient, "clonal" if pruned else trees)
        if edges.is_empty():
            raise UsageError(f"{patient} has {kind} trees of rank 1 to {stored[kind]}, not {rank}.")
        return (
            edges.rename({"length": "n_variants"}).cast({"n_variants": pl.Int32})
            if kind in ("clonal", "pruned")
            else edges
        )

    def fractions(self, patient: str) -> pl.DataFrame:
        """Each clone's share of each sample on the best tree, with the samples in time order."""
        return self._of(patient, query("fractions"))

    def clusters(self, patient: str) -> pl.DataFrame:
        """A row for each cluster with its flags, then one for each reason to be unassigned."""
        return self._of(patient, query("clusters"))

    def conflicts(self, patient: str) -> pl.DataFrame:
        """Where the best tree breaks the sum rule, the largest excess first."""
        return self._of(
            patient, "FROM sum_rule_conflicts WHERE patient = $patient ORDER BY excess DESC"
        )

    def seeding(self, patient: str, *, source: str | None = None) -> pl.DataFrame:
        """The clones that seeded each later sample from the source, by default the earliest."""
        samples = self.fractions(patient)["sample"].unique(maintain_order=True)
        if samples.is_empty():
            raise self._no_tree(patient, "clonal")
        if source is not None and source not in samples:
            raise unknown("sample with tumor", source, samples)
        return self._frame(query("seeding"), patient=patient, source=source)

    def monitor(self, patient: str, *, as_of: Moment | None = None) -> pl.DataFrame:
        """A row for each sample and clone, as reported now, after a run or on a date."""
        with self._store.read() as db:
            run = db.value(
                query("reported_run"), patient_id=_patient_id(db, patient), **_moment(as_of)
            )
            course = db.frame(query("monitor"), patient=patient, run=run or 0)
        if course.is_empty() and as_of is not None:
            raise UsageError(f"No course had been reported for {patient} as of {as_of}.")
        if course.is_empty():
            raise self._no_tree(patient, "clonal")
        return course

    def monitor_details(self, patient: str) -> dict[str, pl.DataFrame]:
        """The patient's current `treatments`, `growth` and `hot_sites`."""
        views = {
            "treatments": "patient_treatments",
            "growth": "clone_growth",
            "hot_sites": "hot_sites",
        }
        with self._store.read() as db:
            return {
                name: db.frame(
                    f"FROM {view} WHERE patient = $patient ORDER BY ALL", patient=patient
                )
                for name, view in views.items()
            }

    def changes(self, since: Moment | None = None) -> pl.DataFrame:
        """What the last job found, or all after a run or from a date, the most urgent first."""
        return self._frame(query("changes"), **_moment(since))

    def panel(self, patient: str, size: int = 24) -> pl.DataFrame:
        """The variants that best track every clone of a patient, the most useful first."""
        n_clones = len(self.tree(patient, trees="clonal"))
        if size < n_clones:
            raise UsageError(
                f"{patient} has {n_clones} clones, so a panel needs that many variants."
            )
        with self._store.read() as db:
            chosen = db.value(
                "SELECT settings FROM patient_states WHERE patient = $patient", patient=patient
            )
            return db.frame(
                query("panel"),
                patient=patient,
                size=size,
                excluded=json.loads(chosen)["exclude_variants"],
            )

    def subgroups(self, name: str = "main") -> pl.DataFrame:
        """A row for each subgroup of a grouping."""
        with self._store.read() as db:
            groupings.named(db, name)
            return db.frame("FROM subgroup_summary WHERE name = $name ORDER BY subgroup", name=name)

    def associate(self, name: str = "main") -> pl.DataFrame:
        """Test the subgroups against the number of samples, attributes, survival and drivers."""
        from cohort.methods.association.variables import Facts, associate

        with self._store.read() as db:
            facts = Facts.read(db, groupings.named(db, name).name)
        return associate(facts)

    def driver_order(self) -> pl.DataFrame:
        """Which driver precedes which across the cohort, with each tree counted by its chance."""
        return self._frame("FROM driver_order ORDER BY precedes DESC, earlier, later")

    def similar(self, patient: str, n: int = 10, *, trees: Kind | None = None) -> pl.DataFrame:
        """The patients whose trees are nearest in shape, by the distance between their vectors."""
        kind = self.tree(patient, trees=trees)["trees"][0]
        return self._frame(query("similar"), patient=patient, trees=kind, n=max(n, 0))

    def sql(self, query: str) -> pl.DataFrame:
        """Run one read-only query. It can reach nothing but this database."""
        with self._store.read() as db:
            return db.user_frame(query)

    def export(
        self,
        what: str,
        patient: str | None = None,
        output: PathLike | None = None,
        *,
        trees: Kind | None = None,
        all: bool = False,
    ) -> pl.DataFrame:
        """Results, a view, or input for another tool. With `output`, write it there too."""
        from cohort.outputs.exports import Request, export

        with self._store.read() as db:
            patient_id = None if patient is None else _patient_id(db, patient)
            path = None if output is None else Path(output)
            if path and path.resolve() == self._store.path:
                raise UsageError(f"{path} is the database itself.")
            return export(Request(db, what, patient, patient_id, trees and _kind(trees), all), path)

    def plot(
        self,
        kind: str,
        patient: str | None = None,
        output: PathLike | None = None,
        *,
        ax: "Axes | None" = None,
        rank: int = 1,
        trees: Kind | None = None,
        pruned: bool = False,
        samples: Sequence[str] = (),
        name: str = "main",
    ) -> "Figure":
        """Draw a figure, or draw on `ax`. With `output`, also save it as PNG, SVG or PDF."""
        from cohort.jobs import plot as plotting

        path = None if output is None else Path(output)
        plotting.check(kind, patient, path, bool(rank != 1 or trees or pruned), samples)
        if patient is None:
            return plotting.plot(kind, plotting.overview(self._store, name), ax, path)
        if kind in ("boxes", "flow", "pairs"):  # which need no tree
            self.patients(patient)
            chosen = "clonal"
        else:
            chosen = self.tree(patient, rank=rank, trees=trees, pruned=pruned)["trees"][0]
        subject = plotting.portrait(self._store, patient, chosen, rank, samples)
        return plotting.plot(kind, subject, ax, path)

    def report(
        self,
        patient: str | None = None,
        output: PathLike = "report",
        *,
        workers: int = 1,
        scheduler: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> pl.DataFrame:
        """Write the HTML report into a folder. Returns a row for each patient's page."""
        from cohort.jobs.report import write_report

        if patient is not None:
            self.patients(patient)
        pool = Workers(workers, scheduler, timeout)
        return write_report(self._store, patient, Path(output), pool, self._progress)

    def config(self, patient: str | None = None, **changes: Any) -> pl.DataFrame:
        """Change settings of the cohort or of one patient, and list them. None unsets one."""
        with self._store.write() if changes else self._store.read() as db:
            scope = 0 if patient is None else _patient_id(db, patient)
            configuring.change(db, scope, patient, changes)
            return configuring.listing(db, scope)

    def check(self) -> pl.DataFrame:
        """A row for each kind of fault in the database, so none if it is sound."""
        with self._store.read() as db:
            return upkeep.check(db)

    def backup(self, path: PathLike) -> None:
        """Copy the database to a new file."""
        self._store.back_up(Path(path))

    def remove(self, patient: str) -> None:
        """Erase a patient and their history, leaving no trace in the file. It cannot be undone."""
        self.patients(patient)  # so that a mistyped name costs no copy
        self._store.rewrite(lambda db: upkeep.erase(db, _patient_id(db, patient), patient))

    @staticmethod
    def simulate(
        folder: PathLike, patients: int = 20, *, family: str = "course", seed: int = 0
    ) -> list[Path]:
        """Write simulated patients, with the truth in `truth/`. Returns the files to import."""
        from cohort.jobs.simulate import write_simulation

        return write_simulation(Path(folder), family, patients, seed)

    @classmethod
    def demo(cls, folder: PathLike = "cohort-demo", progress: Progress = _quiet) -> "Cohort":
        """Simulate a small longitudinal cohort in a folder, and run the whole job on it."""
        cohort = cls(Path(folder) / "cohort.duckdb", progress)
        if cohort.path.exists() and not (Path(folder) / "inputs" / "truth").is_dir():
            raise UsageError(f"{cohort.path} exists and is not a demo. Name another folder.")
        cohort.import_(*cls.simulate(Path(folder) / "inputs", 18))
        cohort.recluster()
        cohort.report(output=Path(folder) / "report")
        return cohort

    def _frame(self, sql: str, **parameters: Any) -> pl.DataFrame:
        with self._store.read() as db:
            return db.frame(sql, **parameters)

    def _of(self, patient: str, sql: str) -> pl.DataFrame:
        with self._store.read() as db:
            _patient_id(db, patient)
            return db.frame(sql, patient=patient)

    def _no_tree(self, patient: str, kind: str | None) -> UsageError:
        state, note = self.patients(patient).select("state", "note").row(0)
        why = "Run `cohort update`" if state == "stale" else f"State: {state} ({note or 'ok'})"
        return UsageError(f"{patient} has no {f'{kind} ' if kind else ''}tree. {why}.")


def _patient_id(db: Connection, patient: str) -> int:
    found = db.value("SELECT patient_id FROM patients WHERE patient = $patient", patient=patient)
    if found is None:
        raise unknown("patient", patient, db.frame("SELECT patient FROM patients")["patient"])
    return found


def _kind(trees: Kind) -> Kind:
    if trees not in get_args(Kind):
        raise unknown("kind of tree", trees, get_args(Kind))
    return trees


def _date(date: datetime.date | str | None) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(date) if isinstance(date, str) else date
    except ValueError as error:
        raise UsageError(f"{date!r} is not a date such as 2026-03-17.") from error


def _moment(moment: Moment | None) -> dict[str, Any]:
    if isinstance(moment, int) or (
        isinstance(moment, str) and moment.isdecimal() and len(moment) < 8
    ):
        return {"run": int(moment), "date": None}
    return {"run": None, "date": _date(moment)}
