"""Refuse a workbook that is small as a file and huge in memory, before it is opened."""

import io
import zipfile
import zlib
from xml.parsers import expat

from panelwise.files import limits
from panelwise_design import InputError


def check_archive(data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
                raise InputError(
                    f"unpacked, the workbook is larger than {limits.UNPACKED_BYTES // limits.MB} "
                    "MB. Save the table as CSV."
                )
            names = {name.lower() for name in archive.namelist()}
            if "xl/workbook.bin" in names or not {"xl/workbook.xml", "content.xml"} & names:
                raise InputError("this is not an xlsx or ods workbook. Save it as one, or as CSV.")
            area = _Area()
            for member in members:
                content = bytearray()
                with archive.open(member) as part:
                    # In steps, and to the end: that fails on a part that is larger than it claims.
                    while step := part.read(limits.MB):
                        content += step
                if b"sheetData" in content or b"table-row" in content:
                    area.measure(content)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, *_DAMAGE):
        raise InputError("this workbook is damaged. Save it again as xlsx or CSV.") from None


_DAMAGE = (ValueError, EOFError, RuntimeError, OSError, LookupError)


class _Area:
    """The cells from A1 to the last one with a value, over all sheets.

    The workbook's reader allocates all of them, however few hold something.
    """

    def __init__(self) -> None:
        self._earlier = self._rows = self._columns = 0
        self._row = self._column = 0
        self._reference = ""

    def measure(self, part: bytearray) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EntityDeclHandler = _no_entities
        parser.Parse(part, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                self._column += 1
                self._reference = attributes.get("r", "")
            case "v" | "is":
                if self._reference:
                    self._row, self._column = _position(self._reference)
                self._reach()
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "table-row":
                self._row += _repeats(attributes, "table:number-rows-repeated")
                self._column = 0
            case "table-cell" | "covered-table-cell":
                self._column += _repeats(attributes, "table:number-columns-repeated")
                if any(name.startswith("office:") or "formula" in name for name in attributes):
                    self._reach()
            case "sheetData" | "table":
                self._earlier += self._rows * self._columns
                self._rows = self._columns = self._row = 0

    def _reach(self) -> None:
        if self._row > self._rows or self._column > self._columns:
            self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
            limits.check_shape(self._rows - 1, self._columns)
            limits.check_cells(self._earlier + self._rows * self._columns, limits.SHEET_CELLS)


def _position(reference: str) -> tuple[int, int]:
    """`AB7` is row 7, column 28."""
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters[:8].upper():
        column = column * 26 + ord(letter) - 64
    return int(reference[len(letters) :]), column


def _repeats(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(name, 1)), 1)


def _no_entities(*declaration: object) -> None:
    raise ValueError("no spreadsheet declares entities")
