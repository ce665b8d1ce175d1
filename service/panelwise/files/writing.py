"""Write tables that spreadsheets open safely, and that read back as they were."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from panelwise.files.formulas import guard
from panelwise.files.grid import transposed
from panelwise.files.spelling import Cell, Column, Spelling, blocks, holds_numbers
from panelwise.files.worksheets import write_workbook
from panelwise_design import InputError

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx")

# Every separator is quoted, since the reader's may not be ours.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]], name: str) -> bytes:
    """A file of the kind that the name's ending asks for."""
    return write_columns(header, transposed(rows, len(header)), name)


def write_columns(header: Sequence[str], columns: Sequence[Column], name: str) -> bytes:
    """As `write_table`, and much faster where columns are arrays."""
    return b"".join(written_parts(header, columns, name))


def written_parts(header: Sequence[str], columns: Sequence[Column], name: str) -> Iterable[bytes]:
    """The same, without a large text ever being all in memory."""
    match PurePath(f"x{name}").suffix.lower():
        case ".csv":
            return _delimited(header, columns, ",")
        case ".tsv":
            return _delimited(header, columns, "\t")
        case ".xlsx":
            return [write_workbook(header, columns)]
    raise InputError(f"end the name in one of {', '.join(TABLE_ENDINGS)}.", name)


class _Fields(Spelling):
    def cell(self, cell: Cell) -> str:
        if isinstance(cell, str):
            text = guard(cell)
            return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        return "" if cell is None else repr(cell).lower()

    def numbers(self, listed: str) -> list[str]:
        return listed.replace("null", "").split(",")


def _delimited(header: Sequence[str], columns: Sequence[Column], separator: str) -> Iterator[bytes]:
    # Without the mark Excel takes UTF-8 for the Windows code page. Plain ASCII needs none.
    if not all(map(_is_ascii, (header, *columns))):
        yield codecs.BOM_UTF8
    spelling = _Fields()
    for own in ([[name] for name in header], columns):
        for block in blocks(own, [spelling] * len(own)):
            lines = "\r\n".join(map(separator.join, zip(*block, strict=True)))
            yield from (lines.encode(errors="replace"), b"\r\n")


def _is_ascii(cells: Column) -> bool:
    return holds_numbers(cells) or all(str(cell).isascii() for cell in set(cells))
