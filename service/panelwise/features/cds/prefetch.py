"""What a service asks the record for, and the case that comes of it. Nothing is ever fetched."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError

from panelwise.core.errors import MissingDataError
from panelwise.features.cds.fhir import Bundle, Condition, Element, Observation, Patient
from panelwise.features.cds.patients import has_age_and_sex, has_condition
from panelwise.features.cds.readings import Gap, Reading, read_factor
from panelwise_design import Study
from panelwise_design.record import Patients

_PATIENT = "{{context.patientId}}"

Prefetched = Mapping[str, dict[str, Any] | None]


def _key(factor_id: str) -> str:
    return f"factor_{factor_id}"


def _codes(codes: tuple[str, ...]) -> str:
    return quote(",".join(codes), safe=":/|,")


def templates(study: Study, patients: Patients) -> dict[str, str]:
    queries = {"patient": f"Patient/{_PATIENT}"}
    if patients.conditions:
        queries["conditions"] = f"Condition?patient={_PATIENT}&code={_codes(patients.conditions)}"
    for factor in study.factors:
        if factor.feed and factor.feed.source == "observation":
            # Several, since the newest may have been entered in error.
            queries[_key(factor.id)] = (
                f"Observation?patient={_PATIENT}&code={_codes(factor.feed.search_codes)}"
                "&_sort=-date&_count=10"
            )
    return queries


def read_record(
    study: Study, patients: Patients, patient_id: str, prefetched: Prefetched, now: datetime
) -> list[Reading] | None:
    """A reading for each factor, or None if the study is not for this patient."""
    try:
        given = _required(prefetched, "patient", Patient).resources(Patient)
        patient = next((patient for patient in given if patient.id == patient_id), None)
        if patient is None:
            raise MissingDataError("Send the Patient of context.patientId.", "prefetch.patient")
        if not has_age_and_sex(patients, patient, now.astimezone().date()):
            return None
        if patients.conditions and not has_condition(
            patients, patient, _required(prefetched, "conditions", Condition)
        ):
            return None
    except ValidationError:
        raise MissingDataError("The Patient or a Condition is not valid.", "prefetch") from None
    readings = []
    for factor in study.factors:
        try:
            found = _fetched(prefetched, _key(factor.id), Observation)
            readings.append(read_factor(factor, patient, found, now))
        except ValidationError:
            readings.append(Reading(Gap.UNREADABLE))
    return readings


def _fetched(prefetched: Prefetched, key: str, kind: type[Element]) -> Bundle | None:
    """None where the fetch failed or was left out. Only null means that there are no data."""
    if key not in prefetched:
        return None
    if (given := prefetched[key]) is None:
        return Bundle()
    if given.get("resourceType") == kind.__name__:
        return Bundle.model_validate({"entry": [{"resource": given}]})
    return Bundle.model_validate(given) if given.get("resourceType") == "Bundle" else None


def _required(prefetched: Prefetched, key: str, kind: type[Element]) -> Bundle:
    if (found := _fetched(prefetched, key, kind)) is None:
        message = "This service works from prefetch only. Send this key as discovery asks."
        raise MissingDataError(message, f"prefetch.{key}")
    return found
