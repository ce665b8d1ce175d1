"""Search that ignores case and accents in any script.

SQLite knows the capitals of ASCII only, and PostgreSQL those of the locale that it was set up with.
So a word becomes a regular expression that lists each way to write each of its letters.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Text, cast, or_

from panelwise_design.folding import fold

_ACCENTS = "[\u0300-\u036f]*"
_MOST_WORDS = 10
_LONGEST_WORD = 100


def mentioning(search: str, *columns: Any) -> list[ColumnElement[bool]]:
    """The conditions that each word of a search is in one of the columns."""
    patterns = [_pattern(word[:_LONGEST_WORD]) for word in search.split()[:_MOST_WORDS]]
    return [or_(*(cast(own, Text).regexp_match(one) for own in columns)) for one in patterns]


def _pattern(word: str) -> str:
    def any_of(letter: str) -> str:
        return f"[{re.escape(letter + _spellings().get(letter, ''))}]{_ACCENTS}"

    return "".join(
        f"({any_of('s') * 2}|[ßẞ])" if letter == "ss" else any_of(letter)
        for letter in re.findall("ss|.", _bare(word))
    )


def _bare(text: str) -> str:
    """Greek capitals drop their accents, so case cannot be ignored while accents count."""
    parted = unicodedata.normalize("NFD", fold(text.upper()))
    return unicodedata.normalize("NFC", re.sub(_ACCENTS, "", parted))


@cache
def _spellings() -> dict[str, str]:
    """For each bare letter, the other characters that stand for it."""
    spellings: dict[str, str] = defaultdict(str)
    for character in map(chr, range(0x21, 0x1F000)):
        has_others = character.swapcase() != character or unicodedata.decomposition(character)
        if has_others or unicodedata.category(character) in ("Pd", "Pi", "Pf"):
            spellings[_bare(character)] += character
    return spellings
