"""Match what users typed in a cell to a factor's level or number."""

import math
import re
from typing import Literal

from panelwise_design.errors import InputError, choices_hint
from panelwise_design.folding import fold
from panelwise_design.notation import WEEKS, Notation, split_unit, weeks_and_days
from panelwise_design.parts import level_name
from panelwise_design.phrases import Phrase
from panelwise_design.study import Factor, Study

Use = Literal["design", "answer", "case"]
"""A design holds levels only; an answer also any number within a continuous factor's end
levels; a case any number that the factor accepts, or None for unknown."""

YES_NO_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "t", "ja", "j", "waar"), True),
    **dict.fromkeys(("no", "n", "false", "f", "nee", "onwaar"), False),
}
"""Folded, in the study languages. Excel writes true and false in the user's language."""

SPELLINGS = (
    ("male", "m", "man", "mannelijk"),
    ("female", "f", "woman", "v", "vrouw", "vrouwelijk"),
    ("positive", "pos", "positief"),
    ("negative", "neg", "negatief"),
    ("left", "l", "links"),
    ("right", "r", "rechts"),
)
"""Ways to write one level, folded. A single letter means it only where a word does."""

_OTHER_UNIT = 5
"""A number so many times too large or too small may be in another unit, as days are to weeks."""
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[-/](?:[^\W\d]{3}|\d\d?[-/]\d{2,4})|[^\W\d]{3}-\d\d")
_UNIT_NAMES = (
    ("g", "gr", "gram", "grams"),
    ("kg", "kilo", "kilogram", "kilograms"),
    ("%", "percent", "procent"),
    ("h", "hr", "hrs", "hour", "hours", "uur"),
    ("d", "day", "days", "dag", "dagen"),
    WEEKS,
    ("mo", "month", "months", "maand", "maanden"),
    ("y", "yr", "yrs", "year", "years", "jaar"),
    ("€", "eur", "euro", "euros"),
)
_SYMBOL = r"(?:[kdcmμunp]?(?:g|l|m|mol|eq|pa|s|iu|u)[23]?|mm ?hg|min|lbs?|oz|°[cf]|[$£]|10\^?\d+)"


def shown(text: str) -> str:
    """A cell as a message quotes it: short, on one line, and with no control character."""
    printable = "".join(c if c.isprintable() else " " for c in text[:60])
    return f"'{printable}{'…' if len(text) > 60 else ''}'"


def unit_names(unit: str) -> tuple[str, ...]:
    """The folded spellings of a unit."""
    folded = fold(unit)
    return next((names for names in _UNIT_NAMES if folded in names), (folded,) if folded else ())


def in_weeks(unit: str) -> bool:
    """True for `weeks` and `weeks of gestation`, and not for `per week`."""
    words = fold(unit).split()
    return "per" not in words and not set(WEEKS).isdisjoint(words)


def is_unit(text: str) -> bool:
    """Whether a text is a common unit, such as `kg`, `days` or `mmol/L`."""
    named = {name for names in _UNIT_NAMES for name in names} | {"pounds", "minutes", "minuten"}
    return all(part in named or re.fullmatch(_SYMBOL, part) for part in fold(text).split("/"))


def swaps_yes_and_no(one: Study, other: Study) -> bool:
    """Whether what one study calls yes is the other's no."""

    def meaning(word: str) -> object:
        return YES_NO_WORDS.get(fold(word), fold(word))

    pairs = ((one.positive, other.negative), (one.negative, other.positive))
    return any(meaning(ours) == meaning(theirs) for ours, theirs in pairs)


class CellMatcher:
    """Reads one factor's cells into the `values` form."""

    def __init__(self, factor: Factor, use: Use, notation: Notation | None = None):
        self.factor, self.use, self.notation = factor, use, notation or Notation()
        values: list[float] = factor.level_values.tolist()
        self._values = frozenset(values)
        self._exact = dict(zip(factor.level_names, values, strict=True))
        self._units = unit_names(factor.unit)
        self._in_weeks = in_weeks(factor.unit or re.sub(r"[\W_]", " ", factor.name))
        levels = {fold(name): value for name, value in self._exact.items()}
        former = {fold(was): self._exact[now] for was, now in factor.formerly if now in self._exact}
        self._folded = (
            former
            | _respelt(levels)
            | _synonyms(levels)
            | ({} if factor.numeric else self._with_units(levels))
        )
        self._range = (use == "case" and factor.accepts) or (min(values), max(values))
        self._between = factor.numeric and (
            use == "case" or (use == "answer" and factor.continuous)
        )

    def value(self, cell: object) -> float:
        if cell is None and self.use == "case":
            return math.nan
        text = "" if cell is None else level_name(cell).strip()
        if (known := self._exact.get(text)) is not None:
            return known
        if not text:
            raise InputError(Phrase("this is empty. Fill it in."), self.factor.id)
        number = float(text) if type(cell) is float else self._number(text)
        if number is not None and self.factor.numeric:
            return self._accepted(number, text)
        # Spreadsheets keep the apostrophe that stops a level such as `+` from being a formula.
        spellings = [text, text.removeprefix("'")]
        if number is not None:
            spellings.append(level_name(number))
        for spelling in spellings:
            if (known := self._folded.get(fold(spelling))) is not None:
                return known
        raise InputError(self._no_match(text), self.factor.id)

    def _with_units(self, levels: dict[str, float]) -> dict[str, float]:
        return {
            f"{name}{space}{unit}": value
            for name, value in levels.items()
            for unit in self._units
            for space in ("", " ")
        } | levels

    def _number(self, text: str) -> float | None:
        if self._in_weeks and (weeks := weeks_and_days(text)) is not None:
            return weeks
        if text[0] in "€$£":
            digits, unit = text[1:].strip(), text[0]
        else:
            digits, unit = split_unit(text)
        if unit and fold(unit) not in self._units:
            return None
        try:
            return self.notation.number(digits)
        except InputError as error:
            if self.factor.numeric:
                raise InputError(error.problems[0].message, self.factor.id) from None
            return None

    def _accepted(self, number: float, text: str) -> float:
        low, high = self._range
        if number in self._values or (self._between and low <= number <= high):
            return number
        if self._between:
            message = Phrase(
                "{value} is outside {low} to {high}{unit}, the range that a case may have.",
                value=text[:60],
                low=low,
                high=high,
                unit=self._after_number,
            )
            if number >= _OTHER_UNIT * high > 0 or 0 < _OTHER_UNIT * number <= low:
                message = Phrase("{fault} Check the unit.", fault=message)
        else:
            levels = ", ".join(self.factor.level_names)
            message = Phrase(
                "{value} is not a level. Use one of {levels}.", value=shown(text), levels=levels
            )
        if "." in text and low <= number * 1000 <= high and re.search(r"\.\d{3}(?!\d)", text):
            message = Phrase(
                "{fault} If the point groups thousands, write {number}.",
                fault=message,
                number=number * 1000,
            )
        raise InputError(message, self.factor.id)

    def _no_match(self, text: str) -> str:
        factor, value = self.factor, shown(text)
        if _DATE.fullmatch(text):
            return Phrase(
                "{value} is a date. Spreadsheets turn cells such as 1-2 into dates: "
                "format the column as text and type it again.",
                value=value,
            )
        if not factor.numeric:
            hint = choices_hint(text[:300], factor.level_names)
            return Phrase("{value} is not a level. {hint}", value=value, hint=hint)
        if self._in_weeks and "+" in text:
            return Phrase(
                "{value} is not weeks and 0 to 6 days. Write one such as 25+3.", value=value
            )
        if factor.unit and (unit := split_unit(text)[1])[:1].isalpha():
            return Phrase(
                "{value} is in {other}. Give the number in {unit}.",
                value=value,
                other=shown(unit),
                unit=factor.unit,
            )
        return Phrase(
            "{value} is not a number. Write one such as {number}{unit}.",
            value=value,
            number=factor.levels[0],
            unit=self._after_number,
        )

    @property
    def _after_number(self) -> str:
        return f" {self.factor.unit}".rstrip()


def _respelt(levels: dict[str, float]) -> dict[str, float]:
    """`M` for the level `Male`, where no other level could be meant."""
    found: dict[str, float] = {}
    for same in SPELLINGS:
        own = [name for name in levels if name in same]
        if len(own) == 1 and len(own[0]) > 1:
            rivals = {name[:1] for name in levels if name != own[0]}
            found |= {word: levels[own[0]] for word in same if word not in rivals}
    return found


def _synonyms(levels: dict[str, float]) -> dict[str, float]:
    """The other spellings of a factor's yes and no, where it has exactly one of each."""
    # A single letter is too weak a sign that a level means yes or no: F may be female.
    words = {word: meaning for word, meaning in YES_NO_WORDS.items() if len(word) > 1}
    spellings = YES_NO_WORDS
    if len(levels) == 2:
        # With more levels, 0 and 1 may as well be positions in the list.
        digits = {"1": True, "0": False}
        words, spellings = words | digits | {"y": True, "n": False}, spellings | digits
    meant = [(words[name], value) for name, value in levels.items() if name in words]
    if sorted(meaning for meaning, _ in meant) != [False, True]:
        return {}
    return {word: dict(meant)[meaning] for word, meaning in spellings.items()}
