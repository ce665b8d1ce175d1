import csv
import io
import zipfile

import numpy as np
import pytest
import xlsxwriter

from panelwise.files import limits
from panelwise.files.answers import read_answers
from panelwise.files.archives import check_archive
from panelwise.files.cases import read_cases
from panelwise.files.tables import read_table
from tests.files.samples import ANSWERS, STUDY, VALUES, ods, refusal, table, text, xlsx, zipped
from tests.support import make_study

CLEAN = text(ANSWERS)
DUTCH = text(ANSWERS, ";", ",")
HEADER, *ROWS = ANSWERS
FORMS = {
    "clean": CLEAN,
    "semicolons": text(ANSWERS, ";"),
    "tabs": text(ANSWERS, "\t"),
    "bars": text(ANSWERS, "|"),
    "decimal commas": DUTCH,
    "quoted decimal commas": text(ANSWERS, ",", ","),
    "all quoted": text(ANSWERS, quoting=csv.QUOTE_ALL),
    "spaces around quotes": text(ANSWERS, quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows": DUTCH.encode("cp1252"),
    "UTF-16": text(ANSWERS, "\t").encode("utf-16"),
    "UTF-16 big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "sep line": f"sep=;\r\n{DUTCH}".encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\r\n", "\r"),
    "title": f"Answers of the panel\n\n{CLEAN}",
    "title with commas": f"Answers, round 1, March, ward 3, second try\n{CLEAN}",
    "title with commas over semicolons": f"Answers, round 1, March;;;;;;;\n{DUTCH}",
    "empty rows": CLEAN.replace("\r\n", "\r\n\r\n,,,,,,,\r\n"),
    "empty columns": [["", *row[:3], "", *row[3:], ""] for row in ANSWERS],
    "index column": [["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))],
    "spaces": [[f" {cell}\u00a0" for cell in row] for row in ANSWERS],
    "upper case": CLEAN.upper(),
    "other order": [row[::-1] for row in ANSWERS],
    "header again": [HEADER, ROWS[0], HEADER, *ROWS[1:]],
    "labels": CLEAN.replace("weight", "Birth weight (g)").replace("age", "Leeftijd"),
    "units": CLEAN.replace(",800", ",800 g").replace(",500", ",500gram"),
    "whole numbers as decimals": CLEAN.replace("00,", "00.0,"),
    "hyphens": CLEAN.replace("–", " - "),
    "decomposed accents": CLEAN.replace("ï", "i\u0308"),
    "study's words": CLEAN.replace("yes", "surgery").replace(",no", ",Comfort care"),
    "Y and N": CLEAN.lower().replace("yes", "Y").replace(",no,", ",N,").replace(",no\r", ",N\r"),
    "true and false": CLEAN.replace("Yes", "TRUE").replace("No,", "FALSE,").replace("yes", "true"),
    "1 and 0": CLEAN.replace("Yes", "1").replace("yes", "1.0").replace(",no", ",0"),
    "xlsx": xlsx(ANSWERS),
    "xlsx off the corner": xlsx([["Title"], [], *ANSWERS], at=(2, 1)),
    "xlsx behind a cover": xlsx([["Read me"], ["First this"]], ANSWERS),
    "xlsx with a hidden copy": xlsx(ANSWERS, ANSWERS[:2], hidden=[1]),
    "ods": ods(ANSWERS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_answers(form):
    answers = read_answers(STUDY, table(FORMS[form]))
    assert answers.values.tolist() == VALUES
    assert answers.choice.tolist() == [1, 0, 1]
    assert [answers.expert_ids[e].lower() for e in answers.expert] == [r[0] for r in ROWS]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("word", ["é", "geïnformeerd – coördinatie", "€ ±5 µg", "’s-Hertogenbosch"])
def test_dutch_text_survives_each_encoding_also_far_down_the_file(encoding, word):
    data = ("naam\n" + "abcdefghijklmnopqrstuvwxyz\n" * 8000 + word).encode(encoding)
    assert table(data).columns[0][-1] == word


def test_spss_labels_stand_for_codes_and_missing_values_are_unknown(tmp_path):
    import pandas
    import pyreadstat

    frame = pandas.DataFrame({"weight": [500.0, 999.0], "septic": [2.0, 1.0]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "cases.sav",
        variable_value_labels={"septic": {1: "Yes", 2: "No"}},
        missing_ranges={"weight": [999]},
    )
    data = (tmp_path / "cases.sav").read_bytes()
    study = make_study(*(STUDY.document()["factors"][f] for f in (0, 4)))
    np.testing.assert_equal(read_cases(study, table(data)).values, [[500, 0], [np.nan, 1]])
    assert "SPSS" in refusal(read_table, data[:200])


def labelled(tmp_path, ending, columns, labels):
    import pandas
    import pyreadstat

    write = pyreadstat.write_sav if ending == "sav" else pyreadstat.write_dta
    write(pandas.DataFrame(columns), tmp_path / ending, variable_value_labels=labels)
    return table((tmp_path / ending).read_bytes())


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_the_codes_behind_labels_count_where_they_are_named_or_are_the_levels(tmp_path, ending):
    study = make_study({"id": "age", "levels": [40, 80]}, {"id": "days", "levels": [1, 2, 3]})
    columns = {"age": [40, 80], "days": [1, 2], "answer": [1, 0]}
    labels = {"age": {80: "80 or older"}, "days": {1: "2", 2: "3"}, "answer": {1: "A", 0: "B"}}
    given = labelled(tmp_path, ending, columns, labels)
    assert "Name both codes" in refusal(read_answers, study, given)
    for yes, no in (("0", "1"), ("B", "A")):
        answers = read_answers(study, given, yes=yes, no=no)
        assert (answers.values.tolist(), answers.choice.tolist()) == ([[40, 2], [80, 3]], [0, 1])


@pytest.mark.parametrize("version", [114, 118])
def test_statas_short_numbers_are_read_as_they_were_typed(version):
    import pandas

    file = io.BytesIO()
    frame = pandas.DataFrame({"dose": np.float32([0.1, np.nan]), "n": [1, 2]})
    frame.to_stata(file, version=version, write_index=False)
    assert table(file.getvalue()).columns[0] == ("0.1", "")
    assert "Stata" in refusal(read_table, file.getvalue()[:150])


def test_a_merged_cell_counts_on_all_its_rows_and_columns_and_makes_no_new_row():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range("B2:D2", "A title")
        sheet.write_row("B3", ["a", "b", "c"])
        sheet.merge_range("B4:B5", "High")
        sheet.write_row("C4", [1, 2])
        sheet.merge_range("C5:D5", 3)
        for column in "BCD":
            sheet.merge_range(f"{column}6:{column}7", 4)
    assert table(file.getvalue()).columns == (
        ("High", "High", "4"),
        ("1", "3", "4"),
        ("2", "3", "4"),
    )


def test_a_merged_cell_in_an_ods_file_counts_on_all_its_rows():
    cell = '<table:table-cell office:value-type="float" office:value="{}"{}/>'
    first = cell.format(1, "") + cell.format(7, ' table:number-rows-spanned="2"')
    rows = (first, cell.format(2, "") + "<table:covered-table-cell/>", cell.format(3, ""))
    more = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    assert table(ods([["a", "b"]], more)).columns[1] == ("7", "7", "")


def test_a_formula_whose_result_was_not_saved_is_not_an_unknown():
    with zipfile.ZipFile(io.BytesIO(xlsx([["a", "b"], ["=1+1", 1]]))) as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    listed = b'<extLst><ext><xm:f xmlns:xm="x">Lists!A1:A2</xm:f></ext></extLst></worksheet>'
    parts = {name: part.replace(b"</worksheet>", listed) for name, part in parts.items()}
    assert table(zipped(parts)).columns[0] == ("0",)
    bare = {name: part.replace(b"</f><v>0</v>", b"</f><v/>") for name, part in parts.items()}
    assert refusal(read_table, zipped(bare)).startswith("cell A2: the result of this formula")


@pytest.mark.parametrize("over", ["kg", "(kg)", "in kg", "Birth weight [kg]", "Unit: lb"])
def test_another_unit_above_the_header_is_refused(over):
    assert "and the factor in 'g'" in refusal(
        read_answers, STUDY, table([["", "", over], *ANSWERS])
    )


@pytest.mark.parametrize("over", ["grams", "(g)", "Baby", "Answers (2026)", "Stay in days"])
def test_the_factors_own_unit_or_a_title_may_stand_above_the_header(over):
    assert read_answers(STUDY, table([["", "", over], *ANSWERS])).values.tolist() == VALUES


def test_an_age_may_be_written_in_weeks_and_days():
    age = {"id": "age", "unit": "weeks", "levels": [24, 30]}
    forms = ["25+3", "25 + 3 weeks", "25w3d", "25 3/7", "25⁺³", "25 weeks 3 days", "25+3/7"]
    cases = table([["age"], *([form] for form in forms)])
    assert read_cases(make_study(age), cases).values.ravel().tolist() == [25 + 3 / 7] * 7
    assert "0 to 6 days" in refusal(read_cases, make_study(age), table("age\n25+7"))
    assert "row 2" in refusal(read_cases, make_study(age | {"unit": "years"}), cases)


@pytest.mark.parametrize("save", [text, xlsx])
def test_every_bad_row_is_named_by_its_number_in_the_file(save):
    rows = [["Title"], [], HEADER, ROWS[0], [], [*ROWS[1][:7], "maybe"], ["", 1, 600, *ROWS[2][3:]]]
    lines = refusal(read_answers, STUDY, table(save(rows))).splitlines()
    assert [line.split(":")[0] for line in lines] == [
        "row 6, answer",
        "row 7, expert",
        "row 7, weight",
    ]


def test_thousands_of_bad_rows_are_all_named_in_a_short_message():
    rows = [[*ROWS[0][:5], 3 + n, *ROWS[0][6:]] for n in range(5000)]
    message = refusal(read_answers, STUDY, table([HEADER, *rows]))
    assert "row 101, lactate" in message
    assert "rows 102–5001" in message
    assert len(message) < 10_000


def test_a_row_with_too_many_cells_is_refused_and_not_shifted():
    message = refusal(read_answers, STUDY, table(CLEAN.replace("2.5", "2,5")))
    assert message.startswith("row 4: this row has more cells")


@pytest.mark.parametrize("later", ["b", '"b" c'])
def test_an_open_quote_does_not_swallow_the_rows_after_it(later):
    assert refusal(table, f'n,comment\n1,"a\n2,{later}\n3,c\n').startswith("row 2: a quote")


def test_one_column_of_decimal_commas_is_one_column():
    assert table("lactate\n1,5\n2,25\n").numbers(0).tolist() == [1.5, 2.25]


def test_a_column_of_numbers_may_hold_unknowns_but_no_text():
    cues = table("a;b;c;d\n1,5;x;;1\nNA;2;;inf\n;3;;2\n")
    np.testing.assert_equal(cues.numbers(0), [1.5, np.nan, np.nan])
    assert refusal(cues.numbers, 1).startswith("row 2, b: 'x' is not a number")
    assert refusal(cues.numbers, 3).startswith("row 3, d: 'inf' is not a number")


def test_two_columns_of_one_name_are_refused_only_where_they_matter():
    twice = table("a,b,b\n1,2,3\n")
    assert twice.require("a") == 0
    assert "two columns" in refusal(twice.require, "b")


def test_all_missing_columns_are_named_with_the_likely_one():
    message = refusal(read_answers, STUDY, table(CLEAN.replace("frailty", "frality")[:-1]))
    assert "frailty: there is no column" in message
    assert "'frality'" in message


def test_a_column_in_another_unit_is_not_taken_for_the_factor():
    message = refusal(read_answers, STUDY, table(CLEAN.replace("weight", "weight (kg)")))
    assert "weight (kg): this column is in 'kg' and the factor in 'g'. Convert" in message
    assert "rename" not in message


def test_a_second_sheet_of_answers_is_not_dropped_silently():
    assert "'Sheet1' and 'Sheet2'" in refusal(read_answers, STUDY, table(xlsx(ANSWERS, ANSWERS)))


def test_a_failed_formula_is_not_an_unknown():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["id", "a"])
        sheet.write(1, 0, 1)
        sheet.write_formula(1, 1, "=1/0", None, "#DIV/0!")
    assert "#DIV/0!" in refusal(table(file.getvalue()).numbers, 1)


def test_percentages_stored_as_fractions_are_refused():
    study = make_study({"id": "spo2", "unit": "%", "levels": [0, 100], "coding": "linear"})
    assert "percentages" in refusal(read_cases, study, table(xlsx([["spo2"], [0.6], [0.85]])))
    assert read_cases(study, table(xlsx([["spo2"], [0.6], [85]]))).values.tolist() == [[0.6], [85]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a text file"),
        (b"\xd0\xcf\x11\xe0rest", "old xls"),
        (xlsx(ANSWERS)[:900], "damaged"),
        (zipped({"word/document.xml": "<a/>"}), "not an xlsx"),
        (zipped({"xl/workbook.xml": "<a/>"}), "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused_with_the_cause(data, cause):
    assert cause in refusal(read_table, data)


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_allocated():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(900_000, 16_000, 1)
    assert "cells" in refusal(read_table, file.getvalue())


@pytest.mark.parametrize(
    ("cells", "fits"),
    [
        ('<c r="B900000"><v>1</v></c><c r="Z900000" s="1"/>', True),
        ('<c r="B900000"><v>1</v></c><c r="Z900000"><v>1</v></c>', False),
        ('<c r="Z900000"><v>1</v></c><c r="B900000"><v>1</v></c>', False),
        ('<c r="Z900000" t="inlineStr"><is><t>x</t></is></c>', False),
    ],
)
def test_a_sheet_reaches_to_its_furthest_value_in_whatever_order_the_cells_come(cells, fits):
    sheet = f'<sheetData><row r="900000">{cells}</row></sheetData>'
    data = zipped({"xl/workbook.xml": "<a/>", "xl/worksheets/sheet1.xml": sheet})
    assert check_archive(data) is None if fits else "cells" in refusal(check_archive, data)


def test_repeated_ods_cells_count_only_where_they_hold_something():
    row = (
        '<table:table-row table:number-rows-repeated="900000">'
        '<table:table-cell table:number-columns-repeated="1000"{}/></table:table-row>'
    )
    assert len(table(ods(ANSWERS, row.format("")))) == 3
    filled = row.format(' office:value-type="float" office:value="1"')
    assert "cells" in refusal(read_table, ods(ANSWERS, filled))


def test_one_long_text_in_many_cells_counts_each_time(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    long = "x" * 30_000
    assert len(table(xlsx([["a"], *[[long]] * 10]))) == 10
    assert "unpacked" in refusal(read_table, xlsx([["a"], *[[long]] * 100]))
    row = (
        '<table:table-row table:number-rows-repeated="100"><table:table-cell '
        'office:value-type="string"><text:p>{}</text:p></table:table-cell></table:table-row>'
    )
    for content in (long, '<text:s text:c="30000"/>'):
        assert "unpacked" in refusal(read_table, ods(ANSWERS, row.format(content)))


def test_a_part_that_is_larger_than_it_claims_is_refused():
    data = bytearray(zipped({"xl/workbook.xml": "x" * 100_000}))
    entry = data.rindex(zipfile.stringCentralDir)
    data[entry + 24 : entry + 28] = (10).to_bytes(4, "little")
    assert "damaged" in refusal(read_table, bytes(data))


@pytest.mark.parametrize(
    ("limit", "value", "data", "cause"),
    [
        ("FILE_BYTES", 50, CLEAN.encode(), "larger than"),
        ("UNPACKED_BYTES", 5000, xlsx(ANSWERS), "unpacked"),
        ("ROWS", 2, CLEAN.encode(), "rows"),
        ("COLUMNS", 7, CLEAN.encode(), "columns"),
        ("CELLS", 20, CLEAN.encode(), "cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit_is_kept(monkeypatch, limit, value, data, cause):
    monkeypatch.setattr(limits, limit, value)
    assert cause in refusal(read_table, data)
