"""Small tables, and the ways in which users save them."""

import csv
import io
import zipfile
from xml.sax.saxutils import escape

import pytest
import xlsxwriter

from panelwise.files.tables import read_table
from panelwise_design import InputError
from tests.support import make_study

STUDY = make_study(
    {"id": "weight", "label": "Birth weight", "unit": "g", "levels": [500, 800, 1500]},
    {"id": "age", "label": "Leeftijd", "levels": ["0–7 days", "7–14 days"]},
    {"id": "frailty", "levels": ["None", "NA", "Geïsoleerd"]},
    {"id": "lactate", "levels": [0.5, 2.5], "coding": "linear"},
    {"id": "septic", "levels": ["No", "Yes"]},
    positive="Surgery",
    negative="Comfort care",
)
ANSWERS = [
    ["expert", "scenario", "weight", "age", "frailty", "lactate", "septic", "answer"],
    ["expert-a", 1, 500, "0–7 days", "None", 0.5, "No", "yes"],
    ["expert-a", 2, 1500, "7–14 days", "NA", 1.125, "Yes", "no"],
    ["expert-b", 1, 800, "0–7 days", "Geïsoleerd", 2.5, "Yes", "yes"],
]
VALUES = [[500, 0, 0, 0.5, 0], [1500, 1, 1, 1.125, 1], [800, 0, 2, 2.5, 1]]
PICK = make_study(
    {"id": "urgency", "levels": ["Low", "High"]},
    {"id": "days", "levels": [0, 7, 14]},
    options=2,
    opt_out="Neither",
)


def text(rows, separator=",", decimal=".", **dialect):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, **dialect).writerows(
        [str(c).replace(".", decimal) if isinstance(c, float) else c for c in row] for row in rows
    )
    return file.getvalue()


def table(content):
    content = text(content) if isinstance(content, list) else content
    return read_table(content.encode() if isinstance(content, str) else content, "table.csv")


def refusal(read, *arguments, **options):
    with pytest.raises(InputError) as error:
        read(*arguments, **options)
    return str(error.value)


def xlsx(*sheets, at=(0, 0), hidden=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        for s, rows in enumerate(sheets):
            sheet = workbook.add_worksheet()
            for r, row in enumerate(rows):
                sheet.write_row(at[0] + r, at[1], row)
            if s in hidden:
                sheet.hide()
    return file.getvalue()


def ods(rows, more=""):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        return (
            f'<table:table-cell office:value-type="{kind}">'
            f"<text:p>{escape(str(value))}</text:p></table:table-cell>"
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Blad1">{body}{more}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
