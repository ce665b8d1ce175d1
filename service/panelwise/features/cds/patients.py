"""Whether a study is for a patient, and the patient's age."""

from datetime import date

from panelwise.core.errors import MissingDataError
from panelwise.features.cds.fhir import Bundle, Condition, Patient
from panelwise_design.record import Patients, read_duration

_OVER = {"inactive", "remission", "resolved"}
_NOT_SO = {"refuted", "entered-in-error", "differential"}


def age_of(patient: Patient, unit: str, today: date) -> int | None:
    """In completed units, as clinicians give it. None without a whole date of birth."""
    try:
        born = date.fromisoformat(patient.birth_date or "")
    except ValueError:
        return None
    # The ward's today may be this server's tomorrow.
    if (days := (today - born).days) < -1:
        return None
    months = (today.year - born.year) * 12 + today.month - born.month - (today.day < born.day)
    return max(0, {"d": days, "wk": days // 7, "mo": months, "a": months // 12}[unit])


def has_age_and_sex(patients: Patients, patient: Patient, today: date) -> bool:
    """What the record does not show is not assumed."""
    if patient.deceased_boolean or patient.deceased_date_time:
        return False
    for bound, sign in ((patients.min_age, 1), (patients.max_age, -1)):
        if bound:
            limit, unit = read_duration(bound)
            age = age_of(patient, unit, today)
            if age is None or sign * (age - limit) < 0:
                return False
    return patients.sex in (None, patient.gender)


def _is_over(condition: Condition) -> bool:
    """The status is optional. Without one, an abatement says as much."""
    status = condition.clinical_status.bare_codes
    return not status.isdisjoint(_OVER) if status else condition.abated


def has_condition(patients: Patients, patient: Patient, found: Bundle) -> bool:
    """A part of the list can show that the patient has one. Only the whole shows the opposite."""
    active = [
        condition
        for condition in found.resources(Condition)
        if condition.may_be_about(patient.id)
        and not condition.code.codes.isdisjoint(patients.conditions)
        and not _is_over(condition)
        and condition.verification_status.bare_codes.isdisjoint(_NOT_SO)
    ]
    if any(condition.understood for condition in active):
        return True
    if active or found.failed or found.has_more(Condition):
        raise MissingDataError(
            "These do not show whether the study is for this patient. Send all their conditions "
            "on one page, each with a reference to the Patient and no modifier extension.",
            "prefetch.conditions",
        )
    return False
