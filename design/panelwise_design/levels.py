"""The levels that someone wrote, which are numbers or words, and their frequencies."""

import re
from collections.abc import Sequence

from panelwise_design.errors import InputError
from panelwise_design.notation import Notation
from panelwise_design.parts import level_name

_CODE = re.compile(r"0\d+")
_RANGE = re.compile(r"[<>≤≥].*\d.*|\d[\d.,]*\s*(\+|[-–]\s*\d.*|\s\w+\s+\w+)")
"""`<5`, `3+`, `1-2`, `2 or more`: beside these, a number is the name of a category."""


class Unquoted(str):
    """Text that stood without quotes in a file, and so may be a number as people write it."""


def read_levels(written: Sequence[object]) -> Sequence[str | float]:
    """All numbers or all text. Levels that are nearly all numbers are refused as a likely slip."""
    names = [level_name(level) for level in written]
    has_number = any(type(level) in (int, float) for level in written)
    if not has_number and not all(isinstance(level, Unquoted) for level in written):
        return names
    texts = [level.strip() for level in written if isinstance(level, str)]
    if any(_CODE.fullmatch(text) or _RANGE.fullmatch(text) for text in texts):
        return names
    notation = Notation().shown_by(texts)
    numbers = [_number(level, notation) for level in written]
    words = [name for name, number in zip(names, numbers, strict=True) if number is None]
    if not words:
        return [number for number in numbers if number is not None]
    if 2 * len(words) < len(written) or len(words) == 1 < len(written):
        raise InputError(
            f"'{words[0]}' is not a number, and other levels are. Correct it, and give a unit "
            "under unit. If the levels are meant as words, put each in quotes."
        )
    return names


def read_frequencies(written: Sequence[object]) -> list[float]:
    """Counts, shares or percentages, with or without the sign."""
    signed = [isinstance(each, str) and each.rstrip().endswith("%") for each in written]
    if any(signed) and not all(signed):
        raise InputError("some have a % sign and some do not. Write all in one way.")
    bare = [each.rstrip().removesuffix("%") if isinstance(each, str) else each for each in written]
    notation = Notation().shown_by([each.strip() for each in bare if isinstance(each, str)])
    numbers = []
    for each, text in zip(bare, written, strict=True):
        if (number := _number(each, notation)) is None or not 1e-15 < number < 1e15:
            raise InputError(
                f"'{'' if text is None else level_name(text)}' is not a number above zero. Give "
                "each level a count, a share or a percentage, and a small one to a level that is "
                "hardly ever seen."
            )
        numbers.append(number)
    return numbers


def _number(level: object, notation: Notation) -> float | None:
    if not isinstance(level, str):
        return level if isinstance(level, int | float) and not isinstance(level, bool) else None
    number = notation.number(level.strip())
    return int(number) if number is not None and number.is_integer() else number
