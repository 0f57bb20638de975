"""From the names that users give to the ids that tables hold."""

from cohort.db.connection import Connection
from cohort.model.errors import UsageError, unknown


def patient_id(db: Connection, patient: str) -> int:
    if not isinstance(patient, str):
        raise UsageError(f"A patient's name is text, not {patient!r}.")
    found = db.value("SELECT patient_id FROM patients WHERE patient = $patient", patient=patient)
    if found is None:
        raise unknown("patient", patient, db.column("SELECT patient FROM patients"))
    return found
