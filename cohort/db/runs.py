"""A job's entry in the table of runs."""

from cohort import __version__
from cohort.db.connection import Connection, query
from cohort.db.store import Store


def start_run(db: Connection, command: str) -> int:
    number = db.value("SELECT coalesce(max(run_id), 0) + 1 FROM runs")
    db.insert("runs", {"run_id": [number], "command": [command], "program_version": [__version__]})
    return number


class Run:
    """It gets a number at its first write, so a job with nothing to do need write nothing."""

    def __init__(self, store: Store, command: str) -> None:
        self._store, self._command, self._number = store, command, 0

    def number(self, db: Connection) -> int:
        """A new one if another job has written since, so that later results have higher ones."""
        if self._number != db.value("SELECT max(run_id) FROM runs WHERE command <> 'import'"):
            self._number = start_run(db, self._command)
        return self._number

    def finish(self) -> None:
        """From now on, `changes` leaves out what the last finished job found."""
        if not self._number:
            with self._store.read() as db:
                if not db.rows(f"{query('db/changes')} LIMIT 1", run=None, date=None):
                    return
        with self._store.write() as db:
            db.run("UPDATE runs SET is_finished = true WHERE run_id = $run", run=self.number(db))
