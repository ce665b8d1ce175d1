"""Match what users typed in a cell to a factor's level or number."""

import math
import re
import unicodedata
from typing import Literal

from panelwise_design.errors import InputError, choices_hint
from panelwise_design.study import Factor, level_name

Use = Literal["design", "answer", "case"]
"""A design holds levels only; an answer also any number within a continuous factor's end
levels; a case any number that the factor accepts, or None for unknown."""

_DASHES = re.compile(r"\s*[-‐‑‒–—−]\s*")


def fold(text: str) -> str:
    """Text with the differences removed that people do not mean: case, spacing, kind of dash."""
    return _DASHES.sub("-", " ".join(unicodedata.normalize("NFKC", text).casefold().split()))


class CellMatcher:
    """Reads one factor's cells into the `values` form."""

    def __init__(self, factor: Factor, use: Use):
        self.factor, self.use = factor, use
        values: list[float] = factor.level_values.tolist()
        self._folded = dict(zip(map(fold, factor.level_names), values, strict=True))
        self._range = (use == "case" and factor.accepts) or (min(values), max(values))
        self._between = factor.numeric and (
            use == "case" or (use == "answer" and factor.continuous)
        )

    def value(self, cell: object) -> float:
        factor = self.factor
        if cell is None and self.use == "case":
            return math.nan
        text = level_name(cell)
        if (known := self._folded.get(fold(text))) is not None:
            return known
        if not self._between:
            hint = choices_hint(text, factor.level_names)
            raise InputError(f"'{text}' is not a level. {hint}", factor.id)
        try:
            number = float(text)
        except ValueError:
            raise InputError(f"'{text}' is not a number.", factor.id) from None
        low, high = self._range
        if not low <= number <= high:
            accepted = f"{low:g} to {high:g} {factor.unit}".strip()
            raise InputError(f"{text} is outside {accepted}. Check the unit.", factor.id)
        return number
