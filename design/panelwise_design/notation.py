"""Numbers as people write them: decimal commas, grouped thousands, typographic minus signs."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from panelwise_design.errors import InputError
from panelwise_design.phrases import Phrase

_Role = Literal["decimal", "thousands"] | None

WEEKS = ("w", "wk", "wks", "week", "weeks", "weken")

_MINUS = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?(?:\d+|\d*([.,])\d+|\d+\.)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,\s'’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_NUMBER_FIRST = re.compile(r"([-+]?[.,]?\d(?:[\d.,\s'’]*\d)?(?:[eE][-+]?\d+)?)\s*(\D.*)?", re.S)

_WEEKS_DAYS = re.compile(
    r"(\d{1,3}) ?(?:(?:w[a-z]{0,4})? ?\+ ?|w[a-z]{0,4},? ?| (?=\d/7))([0-6])(?:/7)? ?([a-z]{0,5})"
)


def weeks_and_days(text: str) -> float | None:
    """`25+3`, `25w3d` or `25 3/7` in weeks."""
    found = _WEEKS_DAYS.fullmatch(unicodedata.normalize("NFKC", text).casefold())
    if found and found[3] in ("", "d", "day", "days", "dag", "dagen", *WEEKS):
        return int(found[1]) + int(found[2]) / 7
    return None


def gestational_ages(cells: Iterable[str]) -> dict[str, float]:
    """In a column with no unit, the cells such as `25+3`, in weeks. `3+4` is a Gleason score."""
    return {cell: weeks for cell in cells if 20 <= (weeks := weeks_and_days(cell) or 0) < 50}


def split_unit(text: str) -> tuple[str, str]:
    """`800 g` as its number and its unit. Text that starts with no number is all number."""
    parts = _NUMBER_FIRST.fullmatch(text.translate(_MINUS))
    return (parts[1], parts[2] or "") if parts and parts[2] != "." else (text, "")


@dataclass(frozen=True)
class Notation:
    """What the mark means in `1.500` and in `1,500`. None: nothing has settled it."""

    point: _Role = "decimal"
    comma: _Role = None

    def shown_by(self, cells: Iterable[str]) -> "Notation":
        """This notation, corrected by those cells that can be read in one way only."""
        decimal, thousands = set[str | None](), set[str | None]()
        for cell in cells:
            if "," not in cell and "." not in cell:
                continue
            text = split_unit(cell)[0]
            if _EITHER.fullmatch(text):
                continue
            if plain := _DECIMAL.fullmatch(text):
                decimal.add(plain[1])
            elif grouped := _GROUPED.fullmatch(text):
                thousands.add(grouped[1])
                decimal.add(grouped[2])

        def role(mark: str, other: str, otherwise: _Role) -> _Role:
            if mark in thousands:
                return None if mark in decimal else "thousands"
            if mark in decimal:
                return "decimal" if mark == "." or other not in decimal else None
            return None if other in decimal or other in thousands else otherwise

        return Notation(role(".", ",", self.point), role(",", ".", self.comma))

    def number(self, text: str) -> float | None:
        """The finite number that a text is, or None. Raises where it could be either of two."""
        text = text.translate(_MINUS)
        if either := _EITHER.fullmatch(text):
            role = self.point if either[1] == "." else self.comma
            whole, fraction = text.replace(either[1], ""), text.replace(",", ".")
            if role is None:
                small = f"{float(fraction):g}" if text.endswith("0") else f"{fraction}0"
                units, _, decimals = small.partition(".")
                if decimals:
                    small = Phrase("{units}.{decimals}", units=units, decimals=decimals)
                raise InputError(
                    Phrase(
                        "'{text}' is ambiguous: '{mark}' may group thousands or mark decimals. "
                        "Write {whole} or {small}.",
                        text=text,
                        mark=either[1],
                        whole=whole,
                        small=small,
                    )
                )
            return float(fraction if role == "decimal" else whole)
        if _DECIMAL.fullmatch(text):
            number = float(text.replace(",", "."))
        elif grouped := _GROUPED.fullmatch(text):
            number = float(text.replace(grouped[1], "").replace(",", "."))
        else:
            return None
        return number if math.isfinite(number) else None
