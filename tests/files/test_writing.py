import csv
import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from panelwise.files.assessed import write_results
from panelwise.files.writing import write_columns, write_table
from panelwise.presentation.reports.card import model_card
from panelwise.presentation.reports.formats import report_file
from panelwise_analysis.fitting.imported import import_model
from panelwise_design import InputError, Weights
from tests.files.samples import table
from tests.support import make_study

TEXTS = [
    *("=1+1", "+SUM(A1)", "-2+3", "@cmd", "'=1", "''+", "'plain", "{=1+1}", "x;=1+1", "-5", "007"),
    *('say "no"', "two\nlines", "https://example.org", "0–7 dagen", "<r>x</r>", "_x000D_", "NA"),
]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx"])
def test_users_text_reads_back_unchanged(name):
    back = table(write_table(["=name", "n"], [[cell, 1] for cell in TEXTS], name))
    assert back.header == ("=name", "n")
    assert list(back.columns[0]) == TEXTS


def test_no_csv_cell_starts_a_formula_and_numbers_stay_numbers():
    data = write_table(["a"], [[cell] for cell in [*TEXTS, "\t=1", " =1", -0.5]], "t.csv")
    cells = [row[0] for row in csv.reader(io.StringIO(data.decode("utf-8-sig")))]
    assert [cell for cell in cells if cell.lstrip()[0] in "=+-@"] == ["-5", "-0.5"]


def test_a_workbook_holds_no_formula_or_link():
    data = write_table(["=a"], [[cell] for cell in TEXTS], "t.xlsx")
    sheet = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert sheet.count(b't="s"') == len(TEXTS) + 1
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_csv_carries_the_mark_that_excel_needs_only_where_it_needs_it():
    assert write_table(["a"], [["0–7"]], "t.csv") == "\ufeffa\r\n0–7\r\n".encode()
    assert write_table(["a", "b"], [[None, True]], "t.csv") == b"a,b\r\n,true\r\n"
    assert write_table(["a", "b"], [], "t.csv") == b"a,b\r\n"


def test_a_workbook_keeps_each_cell_in_its_place_and_of_its_kind():
    columns = [[None, True, 1, 1.5, " a<b&\r\n\x01"], np.array([np.nan, 1e-9, 3, np.inf, 0])] * 14
    data = write_columns([f"c{c}" for c in range(28)], columns, "t.xlsx")
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheet = book.get_sheet_by_index(0, load_merged_cells=False)
    rows = [["", ""], [True, 1e-9], [1, 3], [1.5, ""], [" a<b&\r\n\x01", 0]]
    assert sheet.to_python()[1:] == [row * 14 for row in rows]
    assert [row[0] is True for row in sheet.to_python()[2:4]] == [True, False]
    assert b'<c r="AB6">' in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


def test_what_a_workbook_cannot_hold_is_refused():
    with pytest.raises(InputError, match="too long for a workbook's cell"):
        write_table(["a"], [["x" * 40_000]], "t.xlsx")
    with pytest.raises(InputError, match="1,000,000 rows"):
        write_columns(["a"], [np.zeros(1_000_001)], "t.xlsx")


def test_arrays_are_written_with_every_digit():
    numbers = np.random.default_rng(0).normal(size=(6000, 2)) * [1e-9, 1e9]
    numbers[3, 0] = np.nan
    back = table(write_columns(["a", "b"], list(numbers.T), "t.csv"))
    np.testing.assert_array_equal(np.c_[back.numbers(0), back.numbers(1)], numbers)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_results_leave_the_users_columns_as_they_were(name):
    own = table("id,note,x\n007,mine,0.00001\n8,,1.50\n")
    back = table(b"".join(write_results(own, np.array([1, 0]), {"note": ["a", "b"]}, name)))
    assert back.header == ("id", "given_note", "x", "note")
    assert back.columns == (("8", "007"), ("", "mine"), ("1.50", "0.00001"), ("a", "b"))


def test_characters_that_xml_cannot_hold_break_neither_a_workbook_nor_a_word_report():
    odd = "Ad\ufffemis\uffffsion"
    with zipfile.ZipFile(io.BytesIO(write_table([odd], [[f"{odd}\x01"]], ".xlsx"))) as workbook:
        ElementTree.fromstring(workbook.read("xl/sharedStrings.xml"))
    factor = {"id": "fever", "label": odd, "levels": ["Low", odd]}
    study = make_study(factor, title=odd * 25, positive=odd)
    report = model_card(import_model(study, Weights(np.array([-1.0, 2.0]))))
    with zipfile.ZipFile(io.BytesIO(report_file(report, "docx"))) as word:
        assert "Admission" * 25 in word.read("word/document.xml").decode()
