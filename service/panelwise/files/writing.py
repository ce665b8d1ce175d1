"""Write tables that spreadsheets open safely, and that read back as they were."""

import codecs
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from panelwise.files.formulas import guard
from panelwise.files.grid import transposed
from panelwise.files.spelling import Cell, Column, Spelling, blocks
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
    match PurePath(f"x{name}").suffix.lower():
        case ".csv":
            return _delimited(header, columns, ",")
        case ".tsv":
            return _delimited(header, columns, "\t")
        case ".xlsx":
            return write_workbook(header, columns)
    raise InputError(f"end the name in one of {', '.join(TABLE_ENDINGS)}.", name)


class _Fields(Spelling):
    def cell(self, cell: Cell) -> str:
        if isinstance(cell, str):
            text = guard(cell)
            return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        return "" if cell is None else repr(cell).lower()

    def numbers(self, listed: str) -> list[str]:
        return listed.replace("null", "").split(",")


def _delimited(header: Sequence[str], columns: Sequence[Column], separator: str) -> bytes:
    spelling, parts = _Fields(), []
    for own in ([[name] for name in header], columns):
        for block in blocks(own, [spelling] * len(own)):
            lines = "\r\n".join(map(separator.join, zip(*block, strict=True)))
            parts += [lines.encode(errors="replace"), b"\r\n"]
    # Without the mark Excel takes UTF-8 for the Windows code page. Plain ASCII needs none.
    mark = b"" if all(map(bytes.isascii, parts)) else codecs.BOM_UTF8
    return b"".join([mark, *parts])
