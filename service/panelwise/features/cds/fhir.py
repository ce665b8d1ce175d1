"""The few parts of FHIR R4 resources that are read. All else in them is ignored."""

from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt
from pydantic.alias_generators import to_camel

UCUM = "http://unitsofmeasure.org"


class Element(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, allow_inf_nan=False)


class Coding(Element):
    system: str = ""
    code: str = ""


class Concept(Element):
    coding: list[Coding] = []

    @property
    def codes(self) -> set[str]:
        return {f"{own.system}|{own.code}" for own in self.coding}

    @property
    def bare_codes(self) -> set[str]:
        return {own.code for own in self.coding}


class Reference(Element):
    reference: str = ""

    def is_patient(self, patient_id: str) -> bool:
        address = f"/{self.reference}".partition("/_history/")[0]
        return address.endswith(f"/Patient/{patient_id}")


class Quantity(Element):
    value: StrictFloat | None = None
    comparator: str | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class Period(Element):
    start: str | None = None
    end: str | None = None


class Patient(Element):
    id: str
    gender: str | None = None
    birth_date: str | None = None
    deceased_boolean: bool = False
    deceased_date_time: str | None = None


class Condition(Element):
    subject: Reference = Reference()
    code: Concept = Concept()
    clinical_status: Concept = Concept()
    verification_status: Concept = Concept()
    abatement_date_time: str | None = None
    abatement_period: object = None
    abatement_age: object = None
    abatement_range: object = None
    abatement_string: str | None = None

    @property
    def abated(self) -> bool:
        ends = self.abatement_period, self.abatement_age, self.abatement_range
        return any((self.abatement_date_time, self.abatement_string, *ends))


class Finding(Element):
    """An Observation, or one of its components."""

    code: Concept = Concept()
    value_quantity: Quantity | None = None
    value_codeable_concept: Concept | None = None
    value_boolean: StrictBool | None = None
    value_integer: StrictInt | None = Field(default=None, ge=-(2**31), lt=2**31)
    data_absent_reason: Concept | None = None


class Observation(Finding):
    status: str = ""
    subject: Reference = Reference()
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period = Period()
    component: list[Finding] = []

    @property
    def findings(self) -> list[Finding]:
        """A panel, such as a blood pressure, has its values in its components only."""
        own = self.value_quantity or self.value_codeable_concept or self.value_integer is not None
        return [self, *self.component] if own or not self.component else self.component

    @property
    def moment(self) -> datetime | None:
        """When it held. A date counts from its start, in this server's zone."""
        period = self.effective_period
        text = self.effective_date_time or self.effective_instant or period.end or period.start
        try:
            return datetime.fromisoformat(text or "").astimezone(UTC)
        except (ValueError, OverflowError):
            return None


R = TypeVar("R", bound=Element)


class _Entry(Element):
    resource: dict[str, Any] = {}


class _Link(Element):
    relation: str = ""


class Bundle(Element):
    entry: list[_Entry] = []
    link: list[_Link] = []

    @classmethod
    def of(cls, prefetched: dict[str, Any] | None) -> "Bundle":
        """A prefetch value is a Bundle, one resource, or null for none."""
        if prefetched is None or prefetched.get("resourceType") == "Bundle":
            return cls.model_validate(prefetched or {})
        return cls(entry=[_Entry(resource=prefetched)])

    @property
    def has_more(self) -> bool:
        return any(link.relation == "next" for link in self.link)

    def resources(self, kind: type[R]) -> list[R]:
        """Each class above has the name of its resource type."""
        found = (entry.resource for entry in self.entry)
        return [kind.model_validate(r) for r in found if r.get("resourceType") == kind.__name__]
