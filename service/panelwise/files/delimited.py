"""Read CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from panelwise.files import limits
from panelwise.files.formulas import unguard
from panelwise.files.grid import Grid, Memo, collect
from panelwise.files.text import decode
from panelwise_design import InputError
from panelwise_design.notation import Notation

# On a tie the first wins: commas are also found inside the cells of other files.
_SEPARATORS = "\t;|,"
_SEP_LINE = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t ]*(?:\r\n?|\n|$)', re.I)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# An Ngene design file goes on with the design's syntax after this line.
_NGENE_END = "\n" + "|" * 10
_SAMPLE_ROWS = 100


def read_delimited(data: bytes) -> Grid:
    text = decode(data).removeprefix("\ufeff").removesuffix("\x1a")
    if text.startswith("Design\t"):
        text = text.partition(_NGENE_END)[0]
    declared = _SEP_LINE.match(text)
    if declared:
        text = text[declared.end() :]
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda s: _fit(text, s))
    first = 2 if declared else 1
    clean = Memo[str, str](lambda cell: unguard(cell.strip()).strip()).__getitem__
    try:
        rows, numbers = collect(_records(_lines(text, separator), separator), clean, first)
    except csv.Error:
        rows, numbers = collect(_loose_records(text, separator, first), clean, first)
    # Where semicolons separate cells the point often groups thousands, so it proves nothing.
    return Grid(rows, numbers, notation=Notation(point=None if separator == ";" else "decimal"))


def _lines(text: str, separator: str) -> Iterator[str]:
    for match in _LINE.finditer(text):
        line = match[0]
        if len(line) > limits.COLUMNS:
            limits.check_shape(1, line.count(separator))
        yield line


def _records(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How well a separator splits the first rows: how many get the same width, above one."""
    try:
        lines = (line for line in _lines(text[:500_000], separator) if line.strip())
        rows = list(islice(_records(lines, separator, strict=False), _SAMPLE_ROWS))
    except csv.Error:
        rows = []
    # Names hold letters, so a column of decimal commas is not taken for two columns.
    split = [row for row in rows if len(row) > 1]
    if not any(c.isalpha() for row in split for cell in row[1:] for c in cell):
        return 0, separator == "," and not split
    widths = Counter(map(len, split))
    return len(split) + max(widths.values()), 0


def _loose_records(text: str, separator: str, first: int) -> Iterator[list[str]]:
    """Rows with quotes out of place, as in `"a" , "b"`, so long as none swallows the next row."""
    lines = chain(_lines(text, separator), ["\n", "\n"])
    number = first
    try:
        for row in _records(lines, separator, strict=False):
            if any("\n" in cell or "\r" in cell for cell in row):
                raise csv.Error
            yield row
            number += 1
    except csv.Error:
        raise InputError(
            'a quote (") is not closed, or a cell is far too long. '
            "Close the quote, or save the file again from a spreadsheet.",
            f"row {number}",
        ) from None
