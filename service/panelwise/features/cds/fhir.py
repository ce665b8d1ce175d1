"""The few parts of FHIR R4 resources that are read. All else in them is ignored."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt
from pydantic.alias_generators import to_camel

UCUM = "http://unitsofmeasure.org"

_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_LEFT_OUT = {"incomplete", "too-costly", "timeout", "throttled", "suppressed", "forbidden"}
"""The issues that mean that a search left results out, even as a mere warning."""


class Span(NamedTuple):
    """The earliest and the latest that a time can be."""

    earliest: datetime = _FIRST
    latest: datetime = _LAST

    @classmethod
    def of(cls, text: str | None) -> "Span":
        """A dateTime, which may be only a year, a month or a day, in this server's zone."""
        try:
            if not (date := _DATE.fullmatch(text or "")):
                moment = datetime.fromisoformat(text or "").astimezone(UTC)
                return cls(moment, moment)
            year, month, day = date.groups()
            start = datetime(int(year), int(month or 1), int(day or 1)).astimezone(UTC)
            return cls(start, start + timedelta(1 if day else 31 if month else 366, -1))
        except (ValueError, OverflowError):
            return cls()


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

    @property
    def patient_id(self) -> str | None:
        """None where it does not name a Patient by id."""
        found = re.search(r"(?:^|/)Patient/([^/]+)(?:/_history/[^/]+)?$", self.reference)
        return found[1] if found else None


class Statement(Element):
    """A resource that says something about a patient."""

    subject: Reference = Reference()
    modifier_extension: list[object] = []
    implicit_rules: str | None = None

    def may_be_about(self, patient_id: str) -> bool:
        return self.subject.patient_id in (None, patient_id)

    @property
    def understood(self) -> bool:
        """It names its patient, and has nothing that FHIR says may change its meaning."""
        return bool(self.subject.patient_id) and not (
            self.modifier_extension or self.implicit_rules
        )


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


class Condition(Statement):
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
    modifier_extension: list[object] = []


class Observation(Finding, Statement):
    status: str = ""
    focus: list[object] = []
    """What it is about where that is not the patient, such as a foetus or a donor."""
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period = Period()
    issued: str | None = None
    component: list[Finding] = []

    def held(self, now: datetime) -> Span:
        """When it last held. Without a date, that was at some time before it was issued."""
        start, end = self.effective_period.start, self.effective_period.end
        if start and end and Span.of(start).earliest <= now < Span.of(end).earliest:
            return Span(now, now)
        text = self.effective_date_time or self.effective_instant or end or start
        return Span.of(text) if text else Span(latest=Span.of(self.issued).latest)


class Issue(Element):
    severity: str = ""
    code: str = ""


class OperationOutcome(Element):
    issue: list[Issue] = []

    @property
    def failed(self) -> bool:
        return any(i.severity in ("error", "fatal") or i.code in _LEFT_OUT for i in self.issue)


R = TypeVar("R", bound=Element)


class _Entry(Element):
    resource: dict[str, Any] = {}


class _Link(Element):
    relation: str = ""
    url: str = ""


class Bundle(Element):
    entry: list[_Entry] = []
    link: list[_Link] = []
    total: int = 0

    @property
    def failed(self) -> bool:
        """Results may be missing from anywhere in it."""
        later_page = any(link.relation in ("previous", "prev") for link in self.link)
        return later_page or any(each.failed for each in self.resources(OperationOutcome))

    def has_more(self, kind: type[Element]) -> bool:
        """Results follow those that it holds."""
        has_next = any(link.relation == "next" for link in self.link)
        return has_next or self.total > len(self.resources(kind))

    @property
    def ignored_sort(self) -> bool:
        """A server repeats in the self link the parameters that it heeded."""
        own = [link.url for link in self.link if link.relation == "self"]
        return any("code=" in url and "_sort" not in url for url in own)

    def resources(self, kind: type[R]) -> list[R]:
        """Each class above has the name of its resource type."""
        found = (entry.resource for entry in self.entry)
        return [kind.model_validate(r) for r in found if r.get("resourceType") == kind.__name__]
