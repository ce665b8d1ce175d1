"""An invented patient's record, and a study that it feeds."""

from datetime import UTC, date, datetime, timedelta

from fhirclient.models.fhirelementfactory import FHIRElementFactory

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
STUDY = {
    "id": "nec",
    "title": "Surgery or comfort care",
    "question": "What would you recommend?",
    "positive": "Surgery",
    "negative": "Comfort care",
    "patients": {"max_age": "90 days", "conditions": ["snomed|2707005"]},
    "factors": [
        {
            "id": "weight",
            "label": "Weight",
            "unit": "g",
            "levels": [500, 1500],
            "coding": "linear",
            "feed": {
                "source": "observation",
                "codes": "loinc|29463-7",
                "unit": "g",
                "max_age": "2 d",
            },
        },
        {
            "id": "age",
            "levels": ["0–7 days", "7–21 days"],
            "feed": {
                "source": "age",
                "unit": "d",
                "levels": [
                    {"level": "0–7 days", "below": 7},
                    {"level": "7–21 days", "at_least": 7, "below": 22},
                ],
            },
        },
        {
            "id": "sex",
            "levels": ["Boy", "Girl"],
            "feed": {
                "source": "sex",
                "levels": [{"level": "Boy", "codes": "male"}, {"level": "Girl", "codes": "female"}],
            },
        },
        {
            "id": "scan",
            "label": "Scan",
            "levels": ["Bad", "Good"],
            "feed": {
                "source": "observation",
                "codes": ["urn:example:tests|scan"],
                "max_age": "1 week",
                "levels": [
                    {"level": "Bad", "codes": ["urn:example:results|bad", "false"]},
                    {"level": "Good", "codes": ["urn:example:results|good", "true"]},
                ],
            },
        },
    ],
}
WEIGHTS = (
    "term,estimate\nconstant,-4\nweight,0.004\nage=7–21 days,0.5\nsex=Girl,0.02\nscan=Good,0.4"
)


def valid(kind, **fields):
    """A resource that the independent `fhirclient` accepts as FHIR R4."""
    resource = {"resourceType": kind} | {k: v for k, v in fields.items() if v is not None}
    FHIRElementFactory.instantiate(kind, resource).as_json()
    return resource


def concept(system, code):
    return {"coding": [{"system": system, "code": code}]}


def bundle(*resources, **fields):
    entries = [{"resource": resource} for resource in resources]
    return valid("Bundle", type="searchset", entry=entries or None, **fields)


def patient(days=10, **fields):
    born = (date.today() - timedelta(days=days)).isoformat()
    return valid("Patient", **{"id": "p1", "gender": "female", "birthDate": born} | fields)


def condition(code="2707005", status="active", **fields):
    clinical = concept("http://terminology.hl7.org/CodeSystem/condition-clinical", status)
    own = {"subject": {"reference": "Patient/p1"}, "clinicalStatus": clinical}
    return valid("Condition", code=concept(SNOMED, code), **own | fields)


def observation(code, hours=1, **fields):
    moment = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=hours)
    own = {"status": "final", "subject": {"reference": "Patient/p1"}, "code": code}
    return valid("Observation", **own | {"effectiveDateTime": moment.isoformat()} | fields)


def quantity(value, unit, **fields):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": unit} | fields


def weight(value, unit="g", **fields):
    own = {"valueQuantity": quantity(value, unit)} | fields
    return observation(concept(LOINC, "29463-7"), **own)


def scan(**value):
    own = value or {"valueCodeableConcept": concept("urn:example:results", "good")}
    return observation(concept("urn:example:tests", "scan"), **own)


def prefetch(**changes):
    return {
        "patient": patient(),
        "conditions": bundle(condition()),
        "factor_weight": bundle(weight(1.25, "kg")),
        "factor_scan": bundle(scan()),
    } | changes


def call(**changes):
    return {
        "hook": "patient-view",
        "hookInstance": "d1577c69-dfbe-44ad-ba6d-3e05e953b2ea",
        "context": {"userId": "Practitioner/1", "patientId": "p1"},
        "prefetch": prefetch(**changes),
    }


def publish(api, study=STUDY):
    api.post("/studies", study)
    model = api.post(f"/studies/{study['id']}/models/import", content=WEIGHTS)
    api.post(f"/studies/{study['id']}/publish", {"model": model["id"]})
