"""How a study meets the patient record: whom it is for, and what feeds each factor."""

import re
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from panelwise_design.errors import Faults, not_among
from panelwise_design.parts import Name, StudyPart

if TYPE_CHECKING:
    from panelwise_design.study import Factor

AGE_UNITS = ("d", "wk", "mo", "a")
SEXES = ("female", "male", "other")
NO_PART = ("none",)

_TIME_UNITS = {"minute": "min", "hour": "h", "day": "d", "week": "wk", "month": "mo", "year": "a"}
_SYSTEMS = {"loinc": "http://loinc.org", "snomed": "http://snomed.info/sct"}


def read_duration(text: str) -> tuple[int, str]:
    """`24 hours` or `24 h` as its number and its UCUM unit."""
    if match := re.fullmatch(r"(\d{1,6}) *([a-z]+)", text.lower(), re.ASCII):
        unit = _TIME_UNITS.get(match[2].removesuffix("s"), match[2])
        if unit in _TIME_UNITS.values():
            return int(match[1]), unit
    raise ValueError("give a whole number and a unit, such as 24 hours, 90 days or 18 years.")


def _duration(text: str) -> str:
    read_duration(text)
    return text


def _listed(codes: Any) -> Any:
    return re.findall(r"[^\s,]+", codes) if isinstance(codes, str) else codes


def _full_code(code: str) -> str:
    system, bar, rest = code.partition("|")
    return f"{_SYSTEMS.get(system.lower(), system)}|{rest}" if bar else code


Duration = Annotated[Name, AfterValidator(_duration)]
Codes = Annotated[
    tuple[Annotated[Name, AfterValidator(_full_code)], ...],
    BeforeValidator(_listed),
    Field(max_length=200),
]
"""Each is `system|code`, as in a FHIR search."""


class Patients(StudyPart):
    """A patient must meet all that is given. Ages count completed units, ends included."""

    everyone: bool = False
    min_age: Duration | None = None
    max_age: Duration | None = None
    sex: Literal["female", "male"] | None = None
    conditions: Codes = ()
    """At least one must be active."""


class FedLevel(StudyPart):
    """The coded values, or the range of numbers, that stand for one level."""

    level: Name
    codes: Codes = ()
    at_least: float | None = None
    below: float | None = None

    @property
    def bounds(self) -> tuple[float, float] | None:
        if self.at_least is None and self.below is None:
            return None
        low, high = self.at_least, self.below
        return -float("inf") if low is None else low, float("inf") if high is None else high


class Feed(StudyPart):
    source: Literal["age", "sex", "observation"]
    codes: Codes = ()
    """Of the Observation."""
    part: Codes = ()
    """Of its component that holds the value, or `none` where each of `codes` names the value."""
    unit: Name | None = None
    """The UCUM code of the unit that the factor's numbers, or the levels' ranges, are in."""
    max_age: Duration | None = None
    """An older Observation counts as no data."""
    levels: tuple[FedLevel, ...] = Field(default=(), max_length=200)

    @property
    def ranges(self) -> list[tuple[str, tuple[float, float]]]:
        return [(fed.level, bounds) for fed in self.levels if (bounds := fed.bounds)]

    @property
    def value_codes(self) -> tuple[str, ...]:
        return self.codes if self.part in ((), NO_PART) else self.part

    @property
    def search_codes(self) -> tuple[str, ...]:
        """A part may also be recorded as an Observation of its own."""
        return tuple(dict.fromkeys(self.codes + self.value_codes))

    @property
    def ambiguous(self) -> bool:
        """Several codes may be names for one value, or a panel's and its part's."""
        return len(self.search_codes) > 1 and not self.part


def patient_faults(patients: Patients) -> Faults:
    limits = patients.min_age or patients.max_age or patients.sex or patients.conditions
    if patients.everyone == bool(limits):
        yield "everyone", "give ages, a sex or conditions, or else choose `everyone`; not both."
    for key in ("min_age", "max_age"):
        if (age := getattr(patients, key)) and read_duration(age)[1] not in AGE_UNITS:
            yield key, "a record has the date of birth only. Use days, weeks, months or years."
    yield from _code_faults("conditions", patients.conditions)


def feed_faults(feed: Feed, factor: "Factor") -> Faults:
    if feed.source == "observation":
        if not feed.codes:
            yield "codes", "give the Observation's code, such as loinc|8339-4."
        if not feed.max_age:
            yield "max_age", "say how old a value may be, such as 24 hours."
        yield from _code_faults("codes", feed.codes)
        yield from _code_faults("part", () if feed.part == NO_PART else feed.part)
    elif feed.codes or feed.part or feed.max_age:
        yield "source", "only an observation has codes, a part and a `max_age`. Remove them."
    if feed.source == "age" and feed.unit not in AGE_UNITS:
        yield "unit", "give the unit of the age: a (years), mo, wk or d."
    elif not feed.unit and feed.source != "sex" and (feed.ranges or not feed.levels):
        yield "unit", "give the UCUM code of the unit, such as g or mmol/L, or 1 for a score."
    if not feed.levels and (feed.source == "sex" or not factor.numeric):
        yield "levels", "say which codes, or which range of numbers, stand for each level."
    for n, fed in enumerate(feed.levels):
        for key, message in _level_faults(fed, feed.source, factor):
            yield f"levels[{n}].{key}", message
    for a, b in combinations(feed.levels, 2):
        (a_low, a_high), (b_low, b_high) = a.bounds or (0, 0), b.bounds or (0, 0)
        if set(a.codes) & set(b.codes) or max(a_low, b_low) < min(a_high, b_high):
            yield "levels", f"a value could be both '{a.level}' and '{b.level}'. Part them."


def _level_faults(fed: FedLevel, source: str, factor: "Factor") -> Faults:
    if fed.level not in factor.level_names:
        yield "level", not_among(fed.level, "a level", factor.level_names)
    if fed.bounds and fed.bounds[0] >= fed.bounds[1]:
        yield "below", "this must be above the start of the range (`at_least`)."
    if source == "sex" and (fed.bounds or not fed.codes or set(fed.codes) - set(SEXES)):
        yield "codes", f"give one or more of {', '.join(SEXES)}, and no range."
    elif source == "age" and (fed.codes or not fed.bounds):
        yield "at_least", "give a range of ages (`at_least, below`), and no codes."
    elif source == "observation":
        if not fed.codes and not fed.bounds:
            yield "codes", "give codes, or a range (`at_least, below`)."
        yield from _code_faults("codes", tuple(set(fed.codes) - {"true", "false"}))


def _code_faults(key: str, codes: tuple[str, ...]) -> Faults:
    for code in codes:
        if not re.fullmatch(r"[a-z]+:[^\s|,{}]+\|[^\s|,{}]+", code):
            yield key, f"'{code}' lacks its system. Write system|code, such as loinc|8339-4."
