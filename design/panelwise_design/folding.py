"""Text as it is compared, so that case, spacing and typography do not matter."""

import re
import unicodedata
from collections.abc import Iterable

_DASHES = re.compile(r"\s*[-‐‑‒–—−]\s*")
_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "≤": "<=", "≥": ">="}
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)


def fold(text: str) -> str:
    """Text with the differences removed that people do not mean: case, spacing, typography."""
    plain = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold()
    return _DASHES.sub("-", " ".join(plain.split()))


def repeats(names: Iterable[str]) -> list[int]:
    """Positions of the names that a table could not tell from an earlier one."""
    folded = [fold(name) for name in names]
    return [i for i, name in enumerate(folded) if name in folded[:i]]
