"""The widths of a Word table's columns, such that no number or word breaks.

Text is measured in DejaVu Sans: the widest of the fonts that stand in where Calibri is missing.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font

TYPE_SIZES = (9.0, 8.0, 7.0)
"""In points. A crowded table gets smaller type."""
_PADDING = 0.42
_CM_PER_POINT = 2.54 / 72
_LONGEST_WORD, _LONGEST_LINE = 14, 40
"""In ems. A longer word, such as an address, may break."""


def fit_columns(
    rows: Sequence[Sequence[str]], numeric: Sequence[int], header: bool, room: float
) -> tuple[list[float], float]:
    """Widths that add up to `room`, in cm, and the size of type.

    Each column gets its widest word, or its widest figure whole. What is left goes to those that
    would wrap most.
    """
    words, lines = np.zeros((2, len(rows[0])))
    for r, row in enumerate(rows):
        bold = header and r == 0
        for c, text in enumerate(row):
            parts = [text] if c in numeric and not bold else re.split("[ \n]", text)
            words[c] = max(words[c], *(min(_ems(part, bold), _LONGEST_WORD) for part in parts))
            lines[c] = max(lines[c], min(_ems(text, bold), _LONGEST_LINE))
    for size in TYPE_SIZES:
        least, most = (_PADDING + size * _CM_PER_POINT * ems for ems in (words, lines))
        if least.sum() <= room:
            break
    if least.sum() < room < most.sum():
        widths = least + (most - least) * (room - least.sum()) / (most - least).sum()
    else:
        widths = most if most.sum() <= room else least
    return list(widths * room / widths.sum()), size


def _ems(text: str, bold: bool) -> float:
    return sum(_advance(character, bold) for character in text)


@cache
def _advance(character: str, bold: bool) -> float:
    wanted = FontProperties(family=["DejaVu Sans"], weight="bold" if bold else "normal")
    font = get_font(findfont(wanted))
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(1, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 2**16
