from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from panelwise.core.schemas import Body, View, example
from panelwise_design import limits
from panelwise_design.parts import Name
from panelwise_design.record import Feed, Patients

Id = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]


class _FromClient(BaseModel):
    """The standard lets a client send more than is read here, such as a server's address."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class Context(_FromClient):
    patient_id: Id


class HookRequest(_FromClient):
    model_config = example(
        hook="patient-view",
        hookInstance="d1577c69-dfbe-44ad-ba6d-3e05e953b2ea",
        context={"userId": "Practitioner/1", "patientId": "1"},
        prefetch={"patient": {"resourceType": "Patient", "id": "1", "birthDate": "1955-03-01"}},
    )

    hook: Literal["patient-view"]
    hook_instance: Id
    context: Context
    prefetch: dict[str, dict[str, Any] | None] = {}


class Feedback(_FromClient):
    card: Id
    outcome: Literal["accepted", "overridden"]
    outcome_timestamp: AwareDatetime


class FeedbackRequest(_FromClient):
    model_config = example(
        feedback=[
            {
                "card": "4e0a3a1e-3283-4575-ab82-028d55fe2719",
                "outcome": "overridden",
                "outcomeTimestamp": "2027-01-02T10:05:31Z",
            }
        ]
    )

    feedback: list[Feedback] = Field(max_length=1000)


class Service(View):
    hook: Literal["patient-view"] = "patient-view"
    id: str
    title: str
    description: str
    prefetch: dict[str, str]


class Services(View):
    services: list[Service]


class Source(View):
    label: str


class Link(View):
    label: str
    url: str
    type: Literal["absolute"] = "absolute"


class Card(View):
    uuid: str
    summary: str
    indicator: Literal["info"] = "info"
    """Urgency, which a panel's opinion never has."""
    detail: str
    source: Source
    links: list[Link]


class Cards(View):
    cards: list[Card]


class NewIssuer(Body):
    model_config = example(iss="https://ehr.example.org", jwks={"keys": []})

    iss: Name = Field(description="The `iss` claim of the record system's tokens.")
    jwks: dict[str, Any] | str = Field(description="Its public keys: a JWK Set, or that as text.")
    group: Name | None = Field(
        default=None,
        description="The centre or specialty whose figures its cards give. Default: as before.",
    )


class IssuerView(View):
    id: str
    iss: str
    key_ids: list[str]
    group: str | None
    created_at: datetime


class FedFactor(Body):
    id: Name
    feed: Feed | None = None


class RecordSetup(Body):
    model_config = example(
        patients={"min_age": "18 years"},
        factors=[{"id": "age", "feed": {"source": "age", "unit": "a"}}],
    )

    patients: Patients | None = Field(default=None, description="Null: the study is no service.")
    factors: list[FedFactor] = Field(
        default=[], max_length=limits.FACTORS, description="One that is left out has no feed."
    )


class RecordView(RecordSetup):
    service: str | None = Field(description="Its address, once it has patients and is published.")
    feedback: dict[str, int] = Field(description="How many cards had each outcome.")
