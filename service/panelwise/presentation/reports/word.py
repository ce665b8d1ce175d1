"""A report as a Word file, with real styles, tables and captions, so that it can be edited."""

import io
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, datetime
from itertools import count
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Cm, Pt, RGBColor

from panelwise.presentation.charts import drawing as colours
from panelwise.presentation.charts.png import png
from panelwise.presentation.language import translator
from panelwise.presentation.reports.columns import TYPE_SIZES, fit_columns
from panelwise.presentation.reports.content import Facts, Figure, Paragraph, Report, Table
from panelwise.presentation.xml_text import xml_text

_TEXT_WIDTH = 16.6
_SHORT_TABLE = 12
"""Up to this many rows stay on one page."""
_TEXT_HEIGHT = 22.0
_CHART_WIDTH = 680
_LONGEST_PROPERTY = 255
_RULE = 'w:val="single" w:sz="6" w:color="7D8E97"'


def report_docx(report: Report) -> bytes:
    report = _writable(report)
    document = _blank(report)
    document.add_heading(report.title, 0)
    document.add_paragraph(report.subtitle, "Subtitle")
    for text in report.cautions:
        document.add_paragraph(text, "Caution")
    tables, figures = count(1), count(1)
    for section in report.sections:
        document.add_heading(section.title, 1)
        for block in section.blocks:
            match block:
                case Paragraph(text):
                    document.add_paragraph(text)
                case Facts(pairs):
                    _add_grid(document, pairs, (), header=False)
                    document.add_paragraph(style="Note")
                case Table():
                    document.add_paragraph(f"Table {next(tables)}. {block.title}", "Caption")
                    _add_grid(document, [block.columns, *block.rows], block.numeric, header=True)
                    document.add_paragraph(block.note, "Note")
                case Figure():
                    document.add_paragraph(f"Figure {next(figures)}. {block.title}", "Caption")
                    _add_picture(document, block)
                    document.add_paragraph(block.note, "Note")
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _writable(part: Any) -> Any:
    """A report, or any part of one, with only such text as Word can hold."""
    if isinstance(part, str):
        return xml_text(part)
    if isinstance(part, Sequence):
        return [_writable(item) for item in part]
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{f.name: _writable(getattr(part, f.name)) for f in fields(part)})
    return part


def _xml(tag: str, attributes: str = "", inner: str = "") -> BaseOxmlElement:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inner}</w:{tag}>")


def _blank(report: Report) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = report.title[:_LONGEST_PROPERTY], "Panelwise", ""
    about.language = report.language
    if report.language != "en":
        # Word checks the spelling, and a screen reader speaks, in the styles' default language.
        for named in document.styles.element.xpath("w:docDefaults//w:lang"):
            named.set(qn("w:val"), report.language)
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.2)
    for name in ("Caution", "Note", "Table Text"):
        document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        document.styles[name].base_style = document.styles["Normal"]
    for name, size, colour, before, after in [
        ("Normal", 10.5, colours.INK, 0, 7),
        ("Title", 19, colours.INK, 0, 6),
        ("Subtitle", 11, colours.MUTED, 0, 12),
        ("Heading 1", 14, colours.ACCENT, 16, 6),
        ("Caption", 10, colours.INK, 10, 4),
        ("Caution", 10, "#775100", 0, 7),
        ("Note", 8.5, colours.MUTED, 3, 9),
        ("Table Text", TYPE_SIZES[0], colours.INK, 1.5, 1.5),
        ("Footer", 8.5, colours.MUTED, 0, 0),
    ]:
        style = document.styles[name]
        style.font.name, style.font.size, style.font.italic = "Calibri", Pt(size), False
        style.font.color.rgb = RGBColor.from_string(colour[1:])
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
    document.styles["Caption"].paragraph_format.keep_with_next = True
    document.styles["Table Text"].paragraph_format.line_spacing = 1
    footer = page.footer.paragraphs[0]
    _ = translator(report.language).gettext
    footer.add_run((_("Simulated answers · page") if report.simulated else _("Page")) + " ")
    footer._p.append(_xml("fldSimple", 'w:instr="PAGE"', "<w:r><w:t>1</w:t></w:r>"))
    return document


def _add_grid(
    document: Document, rows: Sequence[Sequence[str]], numeric: Sequence[int], *, header: bool
) -> None:
    table = document.add_table(0, len(rows[0]))
    table.autofit = False
    layout = table._tbl.tblPr.find("{*}tblLayout")
    layout.addprevious(_xml("tblBorders", inner=f"<w:top {_RULE}/><w:bottom {_RULE}/>"))
    widths, size = fit_columns(rows, numeric, header, _TEXT_WIDTH)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Cm(width)
    style = document.styles["Table Text"]
    for r, texts in enumerate(rows):
        row, heads = table.add_row(), header and r == 0
        row._tr.get_or_add_trPr().append(_xml("cantSplit"))
        # No page starts with the note on a table, or with a row that continues another.
        held = heads or len(rows) <= _SHORT_TABLE or r + 1 == len(rows) or not rows[r + 1][0]
        if heads:
            row._tr.get_or_add_trPr().append(_xml("tblHeader"))
        for c, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            # By its id: python-docx would search all styles again for each cell.
            paragraph._p.style = style.style_id
            run = paragraph.add_run(text)
            if size != TYPE_SIZES[0]:
                run.font.size = Pt(size)
            if c in numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if held:
                paragraph.paragraph_format.keep_with_next = True
            if heads:
                run.bold = True
                cell._tc.get_or_add_tcPr().append(_xml("tcBorders", inner=f"<w:bottom {_RULE}/>"))


def _add_picture(document: Document, figure: Figure) -> None:
    drawing = figure.draw(_CHART_WIDTH)
    per_pixel = min(_TEXT_WIDTH / _CHART_WIDTH, _TEXT_HEIGHT / drawing.height)
    picture = document.add_picture(io.BytesIO(png(drawing)), width=Cm(drawing.width * per_pixel))
    picture._inline.docPr.set("descr", xml_text(drawing.description))
    document.paragraphs[-1].paragraph_format.keep_with_next = True
