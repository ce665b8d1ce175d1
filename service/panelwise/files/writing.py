"""Write tables that spreadsheets open safely, and that read back as they were."""

import codecs
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, cast

import numpy as np
import orjson
from numpy.typing import NDArray

from panelwise.files import limits
from panelwise.files.formulas import guard
from panelwise.files.grid import Memo
from panelwise_design import InputError

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx")

Column = Sequence[object] | NDArray[Any]
"""Texts, numbers and booleans. None and NaN are empty cells."""

# Every separator is quoted, since the reader's may not be ours.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')
_ROWS_AT_ONCE = 5_000


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]], name: str) -> bytes:
    """A file of the kind that the name's ending asks for."""
    return write_columns(header, list(zip(*rows, strict=True)) or [()] * len(header), name)


def write_columns(header: Sequence[str], columns: Sequence[Column], name: str) -> bytes:
    """As `write_table`, and much faster where columns are arrays."""
    match PurePath(f"x{name}").suffix.lower():
        case ".csv":
            return _delimited(header, columns, ",")
        case ".tsv":
            return _delimited(header, columns, "\t")
        case ".xlsx":
            return _workbook(header, columns)
    raise InputError(f"end the name in one of {', '.join(TABLE_ENDINGS)}.", name)


def _delimited(header: Sequence[str], columns: Sequence[Column], separator: str) -> bytes:
    texts = Memo(_field)
    parts = [(separator.join(map(_field, header)) + "\r\n").encode(errors="replace")]
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        fields = [_fields(column[start : start + _ROWS_AT_ONCE], texts) for column in columns]
        lines = "\r\n".join(map(separator.join, zip(*fields, strict=True)))
        parts += [lines.encode(errors="replace"), b"\r\n"]
    # Without the mark Excel takes UTF-8 for the Windows code page. Plain ASCII needs none.
    mark = b"" if all(map(bytes.isascii, parts)) else codecs.BOM_UTF8
    return b"".join([mark, *parts])


def _fields(cells: Column, texts: Memo[str, str]) -> list[str]:
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "fiu":
            written = orjson.dumps(np.ascontiguousarray(cells), option=orjson.OPT_SERIALIZE_NUMPY)
            return written[1:-1].decode().replace("null", "").split(",")
        cells = list(cells.tolist())
    if set(map(type, cells)) == {str}:
        return list(map(texts.__getitem__, cast(Sequence[str], cells)))
    return [texts[cell] if isinstance(cell, str) else _other_field(cell) for cell in cells]


def _field(text: str) -> str:
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _other_field(cell: object) -> str:
    cell = _plain(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else _field(cell) if isinstance(cell, str) else repr(cell)


def _plain(cell: object) -> str | float | None:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    return cell if cell is None or isinstance(cell, str | int | float) else str(cell)


def _workbook(header: Sequence[str], columns: Sequence[Column]) -> bytes:
    import xlsxwriter

    if len(header) * (len(columns[0]) + 1) > limits.SHEET_CELLS:
        raise InputError(f"a workbook holds up to {limits.SHEET_CELLS:,} cells. Write CSV.")
    file = io.BytesIO()
    # In memory, since a temporary file would put cases on the disk.
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        for c, (name, cells) in enumerate(zip(header, columns, strict=True)):
            longest = max(len(str(cell)) for cell in (name, *cells[:100]))
            sheet.set_column(c, c, min(longest, 40) + 2)
            for r, cell in enumerate(map(_plain, (name, *cells))):
                if _write_cell(sheet, r, c, cell):
                    raise InputError("this does not fit in a worksheet. Write CSV.", f"row {r + 1}")
    return file.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: str | float | None) -> Any:
    """Each kind by its own call: the general one makes formulas and links of text."""
    if cell is None or cell == "":
        return 0
    if isinstance(cell, str):
        if cell.startswith("<r>") and cell.endswith("</r>"):
            # xlsxwriter would take this text for its own markup, and not escape it.
            return sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:])
        return sheet.write_string(row, column, cell)
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    return sheet.write_number(row, column, cell)
