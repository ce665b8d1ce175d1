"""Read one factor's value from the record, or say why there is none."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import pairwise

from panelwise.features.cds.fhir import UCUM, Bundle, Finding, Observation, Patient, Quantity
from panelwise.features.cds.patients import age_of
from panelwise.features.cds.units import convert
from panelwise_design import Factor
from panelwise_design.record import Feed, read_duration
from panelwise_design.study import Level

_VALID = ("final", "amended", "corrected", "preliminary")
_NO_RESULT = ("registered", "cancelled", "entered-in-error")
_CLOCK_ERROR = timedelta(minutes=10)


class Gap(Enum):
    NOT_FED = auto()
    NOT_FETCHED = auto()
    NO_DATA = auto()
    NO_VALUE = auto()
    AMBIGUOUS = auto()
    UNDATED = auto()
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
    recorded: str = ""
    """Of a value that is outside: the number in the feed's unit, after any comparator."""

    @property
    def level(self) -> Level | None:
        return None if isinstance(self.value, Gap) else self.value


def read_factor(factor: Factor, patient: Patient, found: Bundle | None, now: datetime) -> Reading:
    """`found` is what the record gave for this factor's Observations, if it gave anything."""
    feed = factor.feed
    if feed is None:
        return Reading(Gap.NOT_FED)
    if feed.source == "observation":
        if found is None or found.failed:
            return Reading(Gap.NOT_FETCHED)
        return _newest(factor, feed, patient, found, now)
    if feed.source == "sex":
        known = patient.gender not in (None, "unknown")
        return Reading(_coded(factor, feed, {str(patient.gender)}) if known else Gap.NO_DATA)
    age = age_of(patient, str(feed.unit), now.astimezone().date())
    return Reading(Gap.NO_DATA) if age is None else _counted(factor, feed, age)


def _newest(factor: Factor, feed: Feed, patient: Patient, found: Bundle, now: datetime) -> Reading:
    """All that may be the newest must be usable and agree: an older one never stands in."""
    results = [
        (observation.held(now), observation)
        for observation in found.resources(Observation)
        if observation.status not in _NO_RESULT
        and observation.may_be_about(patient.id)
        and not observation.focus
        and any(_has(part, feed.search_codes) for part in (observation, *observation.component))
    ]
    if found.has_more(Observation):
        if not results:
            return Reading(Gap.NOT_FETCHED)
        if found.ignored_sort or any(a.latest < b.earliest for (a, _), (b, _) in pairwise(results)):
            # The server did not sort, so the newest may be on a page that we were not given.
            return Reading(Gap.CONFLICT)
    if not results:
        return Reading(Gap.NO_DATA)
    newest = max(held.earliest for held, _ in results)
    rivals = [(held, observation) for held, observation in results if held.latest >= newest]
    vague = any(held.latest - held.earliest > timedelta(days=1) for held, _ in rivals)
    if vague or newest > now + _CLOCK_ERROR:
        return Reading(Gap.UNDATED)
    if (now - newest).total_seconds() > (convert(*read_duration(str(feed.max_age)), "s") or 0):
        return Reading(Gap.TOO_OLD, newest)
    readings = {reading for _, rival in rivals for reading in _readings(factor, feed, rival)}
    return replace(readings.pop() if len(readings) == 1 else Reading(Gap.CONFLICT), moment=newest)


def _has(finding: Finding, codes: tuple[str, ...]) -> bool:
    return not finding.code.codes.isdisjoint(codes)


def _readings(factor: Factor, feed: Feed, observation: Observation) -> list[Reading]:
    """Of the components that the feed names, or else of the Observation's own value."""
    if observation.status not in _VALID or not observation.understood:
        return [Reading(Gap.UNREADABLE)]
    if parts := [part for part in observation.component if _has(part, feed.value_codes)]:
        return [_value(factor, feed, part) for part in parts]
    if feed.ambiguous and not observation.code.codes.issuperset(feed.codes):
        # This may be a panel's own value, such as the saturation where the oxygen is wanted.
        return [Reading(Gap.AMBIGUOUS)]
    own = _has(observation, feed.value_codes)
    return [_value(factor, feed, observation) if own else Reading(Gap.NO_VALUE)]


def _value(factor: Factor, feed: Feed, finding: Finding) -> Reading:
    if finding.data_absent_reason is not None:
        return Reading(Gap.NO_VALUE)
    if finding.modifier_extension:
        return Reading(Gap.UNREADABLE)
    if finding.value_codeable_concept is not None:
        return Reading(_coded(factor, feed, finding.value_codeable_concept.codes))
    if finding.value_boolean is not None:
        return Reading(_coded(factor, feed, {str(finding.value_boolean).lower()}))
    quantity = finding.value_quantity or Quantity(value=finding.value_integer)
    if quantity.value is None or not feed.unit:
        return Reading(Gap.UNREADABLE)
    number = convert(quantity.value, _unit(factor, feed, quantity), feed.unit)
    if number is None:
        return Reading(Gap.UNIT)
    return _counted(factor, feed, number, quantity.comparator or "")


def _unit(factor: Factor, feed: Feed, quantity: Quantity) -> str:
    """The UCUM code. Free text counts only where it is the study's own unit, letter for letter."""
    if quantity.code and quantity.system in (UCUM, None):
        return quantity.code
    if quantity.unit is None and quantity.code is None:
        return "1"
    # Ranges may be in days where the factor's levels are in weeks.
    names = (feed.unit,) if feed.ranges else (feed.unit, factor.unit)
    return str(feed.unit) if quantity.unit and quantity.unit in names else ""


def _coded(factor: Factor, feed: Feed, codes: set[str]) -> Level | Gap:
    names = {fed.level for fed in feed.levels if codes.intersection(fed.codes)}
    if len(names) != 1:
        return Gap.CONFLICT if names else Gap.UNREADABLE
    return factor.levels[factor.level_names.index(names.pop())]


def _counted(factor: Factor, feed: Feed, number: float, comparator: str = "") -> Reading:
    """`<5` is no value, but it can show that the patient is outside the study."""
    if not feed.ranges and not factor.numeric:
        return Reading(Gap.UNREADABLE)
    least, most = _meant(number, comparator)
    if feed.ranges:
        names = [name for name, (low, high) in feed.ranges if low <= most and least < high]
        levels = [factor.levels[factor.level_names.index(name)] for name in names]
    else:
        low, high = factor.accepts or (factor.level_values.min(), factor.level_values.max())
        levels = [factor.level_of(number)] if low <= most and least <= high else []
    if not levels:
        return Reading(Gap.OUTSIDE, recorded=f"{comparator}{number:.12g}")
    return Reading(Gap.UNREADABLE if comparator else levels[0])


def _meant(number: float, comparator: str) -> tuple[float, float]:
    """The least and the most that a quantity can be."""
    return {
        "": (number, number),
        "<": (-math.inf, math.nextafter(number, -math.inf)),
        "<=": (-math.inf, number),
        ">=": (number, math.inf),
        ">": (math.nextafter(number, math.inf), math.inf),
    }.get(comparator, (-math.inf, math.inf))
