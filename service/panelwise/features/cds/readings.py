"""Read one factor's value from the record, or say why there is none."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from panelwise.features.cds.fhir import UCUM, Bundle, Finding, Observation, Patient, Quantity
from panelwise.features.cds.patients import age_of
from panelwise.features.cds.units import convert
from panelwise_design import Factor, InputError
from panelwise_design.cells import CellMatcher
from panelwise_design.record import Feed, read_duration
from panelwise_design.study import Level

_VALID = ("final", "amended", "corrected", "preliminary")
_CLOCK_ERROR = timedelta(minutes=10)


class Gap(Enum):
    NOT_FED = auto()
    NO_DATA = auto()
    TOO_OLD = auto()
    UNIT = auto()
    UNREADABLE = auto()
    CONFLICT = auto()
    OUTSIDE = auto()
    """Known, but beyond what the study covers."""


@dataclass(frozen=True)
class Reading:
    value: Level | Gap
    moment: datetime | None = None

    @property
    def level(self) -> Level | None:
        return None if isinstance(self.value, Gap) else self.value


def read_factor(factor: Factor, patient: Patient, found: Bundle, now: datetime) -> Reading:
    """`found` is what the record gave for this factor's Observations."""
    feed = factor.feed
    if feed is None:
        return Reading(Gap.NOT_FED)
    if feed.source == "observation":
        return _newest(factor, feed, patient, found, now)
    if feed.source == "sex":
        known = patient.gender not in (None, "unknown")
        return Reading(_coded(factor, feed, {str(patient.gender)}) if known else Gap.NO_DATA)
    age = age_of(patient, str(feed.unit), now.astimezone().date())
    return Reading(Gap.NO_DATA if age is None else _counted(factor, feed, age))


def _newest(factor: Factor, feed: Feed, patient: Patient, found: Bundle, now: datetime) -> Reading:
    """Where the newest cannot be used, an older one does not stand in for it."""
    dated = [
        (moment, finding)
        for observation in found.resources(Observation)
        if observation.status in _VALID and observation.subject.is_patient(patient.id)
        if (moment := observation.moment) and moment <= now + _CLOCK_ERROR
        for finding in observation.findings
        if not finding.code.codes.isdisjoint(feed.codes) and finding.data_absent_reason is None
    ]
    if not dated:
        return Reading(Gap.NO_DATA)
    moments = [moment for moment, _ in dated]
    if found.has_more and moments != sorted(moments, reverse=True):
        # The server did not sort, so the newest may be on a page that we were not given.
        return Reading(Gap.CONFLICT)
    newest = max(moments)
    if (now - newest).total_seconds() > (convert(*read_duration(str(feed.max_age)), "s") or 0):
        return Reading(Gap.TOO_OLD, newest)
    values = {_value(factor, feed, finding) for moment, finding in dated if moment == newest}
    return Reading(values.pop() if len(values) == 1 else Gap.CONFLICT, newest)


def _value(factor: Factor, feed: Feed, finding: Finding) -> Level | Gap:
    if finding.value_codeable_concept is not None:
        return _coded(factor, feed, finding.value_codeable_concept.codes)
    if finding.value_boolean is not None:
        return _coded(factor, feed, {str(finding.value_boolean).lower()})
    quantity = finding.value_quantity or Quantity(value=finding.value_integer)
    if quantity.value is None or quantity.comparator or not feed.unit:
        return Gap.UNREADABLE
    number = convert(quantity.value, _unit(factor, feed, quantity), feed.unit)
    return Gap.UNIT if number is None else _counted(factor, feed, number)


def _unit(factor: Factor, feed: Feed, quantity: Quantity) -> str:
    """The UCUM code. Free text counts only where it is the study's own unit, letter for letter."""
    if quantity.code and quantity.system in (UCUM, None):
        return quantity.code
    if quantity.unit is None and quantity.code is None:
        return "1"
    return str(feed.unit) if quantity.unit and quantity.unit in (feed.unit, factor.unit) else ""


def _coded(factor: Factor, feed: Feed, codes: set[str]) -> Level | Gap:
    names = {fed.level for fed in feed.levels if codes.intersection(fed.codes)}
    if len(names) != 1:
        return Gap.CONFLICT if names else Gap.UNREADABLE
    return factor.levels[factor.level_names.index(names.pop())]


def _counted(factor: Factor, feed: Feed, number: float) -> Level | Gap:
    if ranges := [(fed.level, bounds) for fed in feed.levels if (bounds := fed.bounds)]:
        within = (name for name, (low, high) in ranges if low <= number < high)
        return next((factor.levels[factor.level_names.index(n)] for n in within), Gap.OUTSIDE)
    if not factor.numeric:
        return Gap.UNREADABLE
    try:
        return factor.level_of(CellMatcher(factor, "case").value(float(number)))
    except InputError:
        return Gap.OUTSIDE
