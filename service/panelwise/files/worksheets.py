"""Write an xlsx workbook of one sheet (ECMA-376).

A library that takes one cell at a time needs half a minute for 100,000 assessed cases.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from html import escape

from panelwise.files import limits
from panelwise.files.spelling import Cell, Column, Spelling, blocks, column_letters
from panelwise_design import InputError
from panelwise_design.cells import shown

_LONGEST_TEXT = 32_767
# What XML cannot hold is written as `_x0001_`, so text that looks like that needs it too.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_PARTS = {
    "worksheet": "worksheets/sheet1.xml",
    "sharedStrings": "sharedStrings.xml",
    "styles": "styles.xml",
}
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)


def write_workbook(header: Sequence[str], columns: Sequence[Column]) -> bytes:
    """The header is bold and stays in sight. No text becomes a formula or a link."""
    rows = len(columns[0])
    if rows > limits.ROWS or len(header) > limits.COLUMNS or rows * len(header) > limits.CELLS:
        raise InputError(
            f"a workbook holds up to {limits.ROWS:,} rows, {limits.COLUMNS:,} columns and "
            f"{limits.CELLS:,} cells. Write CSV."
        )
    file, texts = io.BytesIO(), dict[str, int]()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _fixed_parts().items():
            archive.writestr(zipfile.ZipInfo(name), _HEAD + content)
        # Packing one block takes as long as spelling the next, and can go on beside it.
        with archive.open(f"xl/{_PARTS['worksheet']}", "w") as part, ThreadPoolExecutor(1) as pool:
            packing = pool.submit(part.write, _HEAD.encode())
            for block in map(str.encode, _sheet(header, columns, texts)):
                packing.result()
                packing = pool.submit(part.write, block)
            packing.result()
        with archive.open(f"xl/{_PARTS['sharedStrings']}", "w") as part:
            listed = "".join(map(_shared, texts))
            part.write(f"{_HEAD}<sst {_MAIN}>{listed}</sst>".encode(errors="replace"))
    return file.getvalue()


class _Cells(Spelling):
    """Each runs from after the row's number in one cell to before that number in the next."""

    def __init__(self, texts: dict[str, int], following: str, style: str = ""):
        super().__init__()
        self._texts, self._following, self._style = texts, following, style

    def cell(self, cell: Cell) -> str:
        if cell is None or cell == "":
            return f'"/>{self._following}'
        kind = ""
        if isinstance(cell, str):
            kind, cell = ' t="s"', self._texts.setdefault(cell, len(self._texts))
        elif isinstance(cell, bool):
            kind, cell = ' t="b"', int(cell)
        return f'"{self._style}{kind}><v>{cell!r}</v></c>{self._following}'

    def numbers(self, listed: str) -> list[str]:
        start, end = '"><v>', f"</v></c>{self._following}"
        cells = f"{start}{listed.replace(',', f'{end},{start}')}{end}"
        return cells.replace(f"{start}null</v></c>", '"/>').split(",")


def _sheet(
    header: Sequence[str], columns: Sequence[Column], texts: dict[str, int]
) -> Iterator[str]:
    """`texts` gathers those of the cells, each with the position that stands for it."""
    letters, count = [column_letters(c) for c in range(len(header))], len(columns[0]) + 1
    following = [f'<c r="{own}' for own in letters[1:]] + ["</row>"]
    yield f'<worksheet {_MAIN}><dimension ref="A1:{letters[-1]}{count}"/>{_FROZEN_HEADER}<cols>'
    for c, (name, cells) in enumerate(zip(header, columns, strict=True), 1):
        width = min(max(len(str(cell)) for cell in (name, *cells[:100])), 40) + 2
        yield f'<col min="{c}" max="{c}" width="{width}" customWidth="1"/>'
    yield "</cols><sheetData>"
    numbers = map(str, range(1, count + 1))
    for own, style in (([[name] for name in header], ' s="1"'), (columns, "")):
        spellings = [_Cells(texts, after, style) for after in following]
        for block in blocks(own, spellings):
            starts = [[text] * len(block[0]) for text in ('<row r="', '"><c r="A')]
            yield "".join([next(numbers).join(row) for row in zip(*starts, *block, strict=True)])
    yield "</sheetData></worksheet>"


def _shared(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"the text {shown(text)} is too long for a workbook's cell. Write CSV.")
    coded = _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return f'<si><t xml:space="preserve">{escape(coded, quote=False)}</t></si>'


def _fixed_parts() -> dict[str, str]:
    kinds = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, name in {"sheet.main": "workbook.xml", **_PARTS}.items()
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{kinds}</Types>',
        "_rels/.rels": _relations({"officeDocument": "xl/workbook.xml"}),
        "xl/_rels/workbook.xml.rels": _relations(_PARTS),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        "<bookViews><workbookView/></bookViews>"
        '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        f"xl/{_PARTS['styles']}": _STYLES,
    }


def _relations(targets: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
