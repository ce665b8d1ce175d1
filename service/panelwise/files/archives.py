"""Look through a workbook before it is opened: it may be small as a file and huge in memory."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from functools import cache
from itertools import islice, pairwise
from xml.parsers import expat

from panelwise.files import limits
from panelwise.files.grid import Memo
from panelwise.files.spelling import column_letters
from panelwise_design import InputError

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column, from 0, of the first and of the last cell."""

_PLAIN_COLUMNS = 50
"""With more, `limits.SHEET_CELLS` leaves room for fewer than 100,000 rows."""
_SHARED_CELL = re.compile(rb' t="s"><v>(\d+)')


def check_archive(data: bytes) -> dict[str, list[Merge]] | None:
    """Returns an ods file's merged cells by sheet, which its reader does not; None for xlsx."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            _check_unpacked(sum(member.file_size for member in members))
            names = {name.lower() for name in archive.namelist()}
            if "xl/workbook.bin" in names or not {"xl/workbook.xml", "content.xml"} & names:
                raise InputError("this is not an xlsx or ods workbook. Save it as one, or as CSV.")
            shared = [m for m in members if m.filename.lower().endswith("sharedstrings.xml")]
            area = _Area(_text_sizes(b"".join(_unpacked(archive, member) for member in shared)))
            for member in members:
                content = _unpacked(archive, member)
                if b"sheetData" in content or b"table-row" in content:
                    area.measure(content)
            return None if "xl/workbook.xml" in names else area.merges
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, *_DAMAGE):
        raise InputError("this workbook is damaged. Save it again as xlsx or CSV.") from None


_DAMAGE = (ValueError, EOFError, RuntimeError, OSError, LookupError)


def _check_unpacked(size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        most = limits.UNPACKED_BYTES // limits.MB
        raise InputError(f"unpacked, the workbook is larger than {most} MB. Save the table as CSV.")


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytearray:
    content = bytearray()
    with archive.open(member) as part:
        # In steps, and to the end: that fails on a part that is larger than it claims.
        while step := part.read(limits.MB):
            content += step
    return content


def _text_sizes(shared: bytes) -> list[int]:
    """Of each text that the cells of an xlsx file refer to by its position."""
    found = islice(re.finditer(rb"<(?:\w+:)?si[\s/>]", shared), limits.SHEET_CELLS + 1)
    starts = [match.start() for match in found]
    limits.check_count(len(starts), limits.SHEET_CELLS)
    return [end - start for start, end in pairwise([*starts, len(shared)])]


class _Area:
    """The cells from A1 to the last one with a value, over all sheets.

    The workbook's reader allocates all of them, however few hold something, and copies a text
    into each cell that shares or repeats it.
    """

    def __init__(self, shared: list[int]):
        self._shared, self._is_shared = shared, False
        self._sizes = Memo[bytes, int](lambda position: shared[int(position)])
        self._text, self._rows_alike, self._copies = 0, 1, 1
        self._earlier = self._rows = self._columns = 0
        self._row = self._column = 0
        self._reference = self._sheet = self._kind = self._tag = ""
        self._awaits_value = self._in_value = False
        self.merges: dict[str, list[Merge]] = defaultdict(list)

    def measure(self, part: bytearray) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler, parser.buffer_text = self._characters, True
        parser.EntityDeclHandler = _no_entities
        parser.Parse(_plain_row().sub(self._abridged, part), True)
        self._check_computed()

    def _abridged(self, found: re.Match[bytes]) -> bytes:
        """A row that reaches as far, with a single cell. Parsing each cell would take seconds."""
        row = found[0]
        self._add_text(sum(map(self._sizes.__getitem__, _SHARED_CELL.findall(row))))
        last = row.rfind(b"<c ", 0, row.rfind(b"</c>") + 1)
        cell = b"" if last < 0 else row[last : row.index(b'"', last + 6)] + b'"><v/></c>'
        return b'<row r="%s">%s</row>' % (found[1], cell)

    def _check_computed(self) -> None:
        """A spreadsheet shows such a formula's result, and we would see an empty cell."""
        if self._awaits_value:
            raise InputError(
                "the result of this formula is not in the file. Open the workbook in a "
                "spreadsheet and save it again.",
                f"cell {self._reference[:12]}".strip(),
            )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        before, self._tag = self._tag, tag.rpartition(":")[2]
        match self._tag:
            case "c":
                self._check_computed()
                self._kind = attributes.get("t", "")
                self._column += 1
                self._reference = attributes.get("r", "")
                self._is_shared, self._copies = attributes.get("t") == "s", 1
            case "f" if before == "c":  # Drop-down lists have formulas too.
                self._awaits_value, self._in_value = True, False
            case "v" | "is":
                self._in_value = True
                self._awaits_value &= self._kind not in ("str", "inlineStr")
                if self._reference:
                    self._row, self._column = _position(self._reference)
                self._reach()
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "table-row":
                self._rows_alike = _repeats(attributes, "table:number-rows-repeated")
                self._row, self._column = self._row + self._rows_alike, 0
            case "table-cell" | "covered-table-cell":
                alike = _repeats(attributes, "table:number-columns-repeated")
                self._note_merge(attributes, alike)
                self._column, self._copies = self._column + alike, 1
                if any(name.startswith("office:") or "formula" in name for name in attributes):
                    self._reach()
                    self._copies = alike * self._rows_alike
                    self._add_text(len(attributes.get("office:string-value", "")))
                    self._add_text(len(attributes.get("table:formula", "")))
            case "s":
                self._add_text(_repeats(attributes, "text:c"))
            case "sheetData" | "table":
                self._earlier += self._rows * self._columns
                self._rows = self._columns = self._row = 0
                self._sheet = attributes.get("table:name", "")

    def _note_merge(self, attributes: dict[str, str], alike: int) -> None:
        rows = _repeats(attributes, "table:number-rows-spanned")
        columns = _repeats(attributes, "table:number-columns-spanned")
        if rows > 1 or columns > 1:
            own = self.merges[self._sheet]
            limits.check_count(len(own) + alike * self._rows_alike, limits.ROWS)
            own += (
                ((r, c), (r + rows - 1, c + columns - 1))
                for r in range(self._row - self._rows_alike, self._row)
                for c in range(self._column, self._column + alike)
            )

    def _characters(self, text: str) -> None:
        self._awaits_value &= not self._in_value
        refers = self._is_shared and text.strip().isdecimal()
        self._add_text(self._shared[int(text)] if refers else len(text))

    def _add_text(self, size: int) -> None:
        self._text += size * self._copies
        _check_unpacked(self._text)

    def _reach(self) -> None:
        if self._row > self._rows or self._column > self._columns:
            self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
            limits.check_shape(self._rows - 1, self._columns, limits.SHEET_CELLS)
            limits.check_count(self._earlier + self._rows * self._columns, limits.SHEET_CELLS)


@cache
def _plain_row() -> re.Pattern[bytes]:
    """Of an xlsx file: cells in their order, with nothing but a value, as spreadsheets write it."""
    value = (
        r'/>| t="s"><v>\d+</v></c>|(?: t="[nb]")?><v>[^<>]*</v></c>'
        r'| t="inlineStr"><is><t>[^<>]*</t></is></c>'
    )
    letters = map(column_letters, range(_PLAIN_COLUMNS))
    cells = "".join(rf'(?:<c r="{own}\1"(?: s="\d+")?(?:{value})|)' for own in letters)
    return re.compile(rf'<row r="(\d+)"(?: [\w:]+="[\w:.]*")*>(?>{cells})</row>'.encode())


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
