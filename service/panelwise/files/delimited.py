"""Read CSV and its relatives."""

import csv
import io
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
# An Ngene design file goes on with the design's syntax after this line.
_NGENE_END = "\n" + "|" * 10
_DECIMAL_COMMA = re.compile(r"[-+−]?[\d.]+,\d+[^,;|\t]*")
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+"')
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 200_000


def read_delimited(data: bytes) -> Grid:
    text = decode(data).removeprefix("\ufeff").removesuffix("\x1a")
    text, _, trailer = text.partition(_NGENE_END) if text.startswith("Design\t") else (text, "", "")
    declared = _SEP_LINE.match(text)
    if declared:
        text = text[declared.end() :]
    separator = declared[1] if declared else _likely_separator(text)
    limits.check_count(text.count(separator), limits.CELLS)
    first = 2 if declared else 1
    clean = Memo[str, str](lambda cell: unguard(cell.strip()).strip()).__getitem__
    try:
        rows, numbers = collect(_records(_lines(text), separator), clean, first)
    except csv.Error:
        rows, numbers = collect(_loose_records(text, separator, first), clean, first)
    # Where semicolons separate cells the point often groups thousands, so it proves nothing.
    notation = Notation(point=None if separator == ";" else "decimal")
    return Grid(rows, numbers, notation=notation, trailer=trailer)


def _lines(text: str) -> Iterator[str]:
    """Unlike `StringIO`, this does not take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def _records(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _likely_separator(text: str) -> str:
    """The one that splits most of the first rows, and most of them into as many cells."""
    unquoted = _lines(_QUOTED.sub('""', text[:_SAMPLE_CHARACTERS]))
    lines = [line.strip(" \r\n") for line in islice(filter(str.strip, unquoted), _SAMPLE_ROWS)]

    def fit(separator: str) -> int:
        split = [line for line in lines if separator in line]
        # A single column of decimal commas is not two columns.
        if all(map(_DECIMAL_COMMA.fullmatch, split)):
            return 0
        return len(split) + max(Counter(line.count(separator) for line in split).values())

    return max(_SEPARATORS, key=fit)


def _loose_records(text: str, separator: str, first: int) -> Iterator[list[str]]:
    """Rows with quotes out of place, as in `"a" , "b"`, so long as none swallows the next row."""
    lines = chain(_lines(text), ["\n", "\n"])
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
