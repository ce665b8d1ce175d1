"""How the columns of a table of cases are read."""

import numpy as np
import pytest

from panelwise.files.outcomes import read_case_table
from panelwise.files.tables import read_table
from panelwise_design import InputError
from panelwise_design.cells import CellMatcher

ROWS = 48


def read(name, cells, outcomes=("yes", "no"), **settings):
    rows = [f"{n % 7},{cells[n % len(cells)]},{outcomes[n % len(outcomes)]}" for n in range(ROWS)]
    table = read_table("\n".join([f"other,{name},ill", *rows]).encode())
    return read_case_table(table, "ill", "yes", **settings)


@pytest.mark.parametrize(
    "name",
    [
        *("PatientID", "StudyID", "Patientnummer", "Patiëntnr.", "Hospital number", "patid"),
        *("NHS No", "record_id", "ID_patient", "MRN", "Last name", "Date of birth", "E-mail"),
    ],
)
def test_a_column_named_as_an_identifier_is_left_out_even_where_patients_return(name):
    for cells in ([5, 17, 230, 41], ["P1", "P2", "P3"]):
        table = read(name, cells)
        assert (len(table.cases.cues), table.identifiers) == (1, (name,))
        assert read(name, cells, keep=[name]).cases.cues[1].id == name


@pytest.mark.parametrize(
    "name",
    ["opioid", "C-peptid", "Lactic acid", "STEROID", "Lesion number", "Drug name", "Hospital days"],
)
def test_a_cue_is_not_taken_for_an_identifier(name):
    assert read(name, [5, 17, 230, 41]).identifiers == ()


def test_identifiers_are_known_by_their_values_under_any_name():
    rng = np.random.default_rng(0)
    for cells in (rng.permutation(ROWS) + 1, rng.integers(10**6, 10**7, ROWS)):
        assert read("x", cells).identifiers == ("x",)
    for cells in (1000 * rng.integers(150, 450, ROWS), rng.integers(500, 4000, ROWS)):
        assert read("x", cells).identifiers == ()


@pytest.mark.parametrize(
    "cells", [[1, 2, "-", 3], [0, 1, "n.d."], [1, 2, "-", "-", "-"], ["yes", "no", "n.d."]]
)
def test_a_stray_placeholder_is_refused_by_row_and_makes_no_level(cells):
    with pytest.raises(InputError, match="row 4, grade"):
        read("grade", cells)
    assert cells[2] in read("grade", cells, categorical=["grade"]).cases.cues[1].levels


def test_a_placeholder_is_not_a_negative_outcome():
    with pytest.raises(InputError, match="row 4, ill"):
        read("x", [1, 2], outcomes=("yes", "no", "-"))


@pytest.mark.parametrize(
    ("cells", "levels", "values"),
    [
        (["M", "m", "Male", "F", "female", "V"], ("female", "Male"), [1, 1, 1, 0, 0, 0]),
        (["Y", "yes", "no", "N", "maybe", "ja", "yes"], ("maybe", "no", "yes"), [2, 2, 1, 1, 0, 2]),
        (["pos", "Positive", "neg", "Positive"], ("neg", "Positive"), [1, 1, 0]),
        (["A", "AB", "B", "O"], ("A", "AB", "B", "O"), [0, 1, 2, 3]),
        (["F", "N", "T"], ("F", "N", "T"), [0, 1, 2]),
        (["-", "+", "++"], ("+", "++", "-"), [2, 0, 1]),
    ],
)
def test_spellings_of_one_level_are_one_level_and_no_others(cells, levels, values):
    cases = read("x", cells).cases
    assert (cases.cues[1].levels, cases.values[: len(values), 1].tolist()) == (levels, values)


def test_a_new_case_may_spell_a_level_as_the_table_did():
    matcher = CellMatcher(read("sex", ["M", "Male", "F", "Female"]).cases.cues[1], "case")
    assert [matcher.value(cell) for cell in ("F", "m")] == [0, 1]


def test_a_numbers_range_is_rounded_by_no_more_than_a_tenth():
    assert read("weight", [480, 2450, 900]).cases.cues[1].levels == (400, 2500)
    assert read("pH", [6.93, 7.41, 7.2]).cases.cues[1].levels == (6.92, 7.42)


def test_a_gestational_age_is_weeks_and_days_and_a_gleason_score_is_not():
    cases = read("gestation", ["25+3", "30", "27w0d"]).cases
    assert cases.values[:3, 1] == pytest.approx([25 + 3 / 7, 30, 27])
    assert CellMatcher(cases.cues[1], "case").value("26+1") == pytest.approx(26 + 1 / 7)
    whole = read("age_weeks", [24, 26, 30]).cases.cues[1]
    assert CellMatcher(whole, "case").value("26+1") == pytest.approx(26 + 1 / 7)
    assert read("gleason", ["3+4", "4+3", "3+3"]).cases.cues[1].levels == ("3+3", "3+4", "4+3")
    with pytest.raises(InputError, match="'25\\+9' is not a number"):
        read("gestation", ["25+3", "30", "27+1", "25+9"])


def test_a_full_stop_makes_no_other_level():
    assert read("fever", ["High", "Low", "High."]).cases.cues[1].levels == ("High", "Low")
