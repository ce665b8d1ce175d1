"""What is known of experts beside their names: its names, its numbers, and the groups it makes."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product

from panelwise.files.labels import label_key, natural_order
from panelwise.files.repeats import CENTRES
from panelwise_analysis.data.answers import FEWEST_EXPERTS, Answers
from panelwise_analysis.data.grouping import grouping_of
from panelwise_design import InputError, Study
from panelwise_design.about import AboutQuestion
from panelwise_design.cells import is_unit, unit_names
from panelwise_design.folding import fold
from panelwise_design.notation import Notation, split_unit
from panelwise_design.parts import level_name

_EMAIL = re.compile(r"(e[-_ ]?)?mail([-_ ]?add?ress?)?")
_VARIANTS = {"center": "centre", "speciality": "specialty"}
_SPECIALTIES = ("specialty", "speciality", "specialisme")
_QUANTITY = re.compile(
    r"years?\b|yrs|\bage\b|experience|\bper\b|number of|volume|beds|cases|hours|"
    r"jaa?r|leeftijd|ervaring|aantal|bedden|\buren\b"
)
_CODE = re.compile(
    r"cent(re|er|rum)|hospital|ziekenhuis|special|gro[ue]p|code|cluster|afdeling|"
    r"\b(site|id|nr|no|number|nummer|team|ward|unit|arm|region|practice|pair)\b"
)
_MOST_BANDS = 3


def attribute_key(name: str) -> str:
    """The same for `Centre`, `centre` and `center`."""
    key = label_key(name)
    return "email" if _EMAIL.fullmatch(key) else _VARIANTS.get(key, key)


def question_about(study: Study, attribute: str) -> AboutQuestion | None:
    key = attribute_key(attribute)
    return next((own for own in study.about_experts if attribute_key(own.id) == key), None)


def read_number(asked: AboutQuestion, text: str, notation: Notation) -> float | None:
    """`12,5` and `14 years` are numbers. `6 months` is none where years are asked."""
    digits, unit = split_unit(text.strip())
    named = [asked.unit] if asked.unit else filter(is_unit, _words(asked.id, asked.question))
    if unit and not any(fold(unit).rstrip(".") in unit_names(own) for own in named):
        return None
    with suppress(InputError):
        return notation.number(digits)
    return None


def groups_of(study: Study, attribute: str, values: Sequence[str]) -> tuple[str, ...]:
    """(E,) each expert's group: their value in one spelling, or for a number its band."""
    asked = question_about(study, attribute) or _as_if_asked(attribute, values)
    if asked.kind == "number":
        numbers = _numbers(asked, values)
        cuts = asked.bands or _cuts([number for number in numbers if number is not None])
        names = _band_names(cuts, asked.unit)
        values = [
            value if number is None else names[bisect_right(cuts, number)]
            for value, number in zip(values, numbers, strict=True)
        ]
    return one_spelling(values, asked.answers)


def with_centres(study: Study, answers: Answers, values: Callable[[str], Sequence[str]]) -> Answers:
    """With the experts' centres, or else their specialties, if any can have a share of its own.

    `values` gives each expert's value of an attribute, and the empty name for those who lack it.
    """
    for attribute in (*CENTRES, *_SPECIALTIES):
        if any(given := values(attribute)):
            own = replace(answers, centres=groups_of(study, attribute, given))
            if (grouping := grouping_of(own)) and grouping.shown:
                return own
    return answers


def one_spelling(values: Sequence[str], usual: Sequence[str] = ()) -> tuple[str, ...]:
    """`UMC North` and `umc north` are one centre."""
    spelling = {label_key(value): value for value in usual}
    return tuple(spelling.setdefault(label_key(value), value) for value in values)


def group_order(name: str) -> tuple[object, ...]:
    """A sort key that puts bands from low to high."""
    return not name.startswith("<"), name.startswith("≥"), natural_order(name)


def _words(*texts: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(" ".join(texts)))


def _numbers(asked: AboutQuestion, values: Sequence[str]) -> list[float | None]:
    notation = Notation().shown_by(values)
    return [read_number(asked, value, notation) for value in values]


def _as_if_asked(attribute: str, values: Sequence[str]) -> AboutQuestion:
    """An attribute that the study does not describe is a number, unless its numbers are codes."""
    given = [value for value in values if value]
    units = Counter(unit for value in given if is_unit(unit := split_unit(value)[1]))
    unit = max(units, key=units.__getitem__, default="")
    asked = AboutQuestion.model_construct(id=attribute, kind="number", unit=unit)
    numbers = [number for number in _numbers(asked, given) if number is not None]
    name, distinct = " ".join(_words(attribute)), sorted(set(numbers))
    counted_off = any(all(x == n for n, x in enumerate(distinct, first)) for first in (0, 1))
    codes = not (unit or _QUANTITY.search(name)) and (counted_off or _CODE.search(name))
    if codes or 2 * len(numbers) <= len(given):
        return AboutQuestion.model_construct(id=attribute)
    return asked


def _cuts(numbers: list[float]) -> tuple[float, ...]:
    """The roundest limits that give bands of about equal size, each large enough to be shown."""
    numbers = sorted(numbers)
    for bands in range(min(_MOST_BANDS, len(numbers) // FEWEST_EXPERTS), 1, -1):
        ideal = [numbers[len(numbers) * b // bands] for b in range(1, bands)]
        # With only two bands left to try, one that is small is better than no groups.
        for least in (len(numbers) / bands / 2, *[0] * (bands == 2)):
            for step in _steps(numbers):
                near = ([round((x // step + up) * step, 9) for up in (0, 1)] for x in ideal)
                best = max(product(*near), key=lambda cuts: _smallest_band(numbers, cuts))
                if _smallest_band(numbers, best) >= max(least, FEWEST_EXPERTS):
                    return best
    if not numbers:
        return (0.0,)
    # One band then holds everyone, and tells nobody's own number.
    step = max(5.0, 10.0 ** math.floor(math.log10(numbers[-1] - numbers[0] or 1)))
    return numbers[0] // step * step, (numbers[-1] // step + 1) * step


def _steps(numbers: list[float]) -> Iterator[float]:
    """…, 50, 10, 5, 1, 0.5, …"""
    largest = math.ceil(math.log10(max(map(abs, numbers)) or 1))
    for power in range(largest, -4, -1):
        yield from (10.0**power, 10.0**power / 2)


def _smallest_band(numbers: list[float], cuts: Sequence[float]) -> int:
    sizes = Counter(bisect_right(cuts, number) for number in numbers)
    return min(sizes[band] for band in range(len(cuts) + 1))


def _band_names(cuts: Sequence[float], unit: str) -> list[str]:
    """In signs, which read the same in every language."""
    limits = [level_name(float(cut) + 0.0) for cut in cuts]
    between = (f"{low}–<{high}" for low, high in pairwise(limits))
    return [f"{name} {unit}".strip() for name in (f"<{limits[0]}", *between, f"≥{limits[-1]}")]
