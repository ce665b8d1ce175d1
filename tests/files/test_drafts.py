import pytest

from panelwise.files.answers import read_answers
from panelwise.files.drafts import draft_study
from panelwise.files.studies import read_study
from tests.files.samples import refusal, table
from tests.support import SHARED_DATA, need

CONTENT = "expert;centre;Birth weight;Septic;dose;ward;remark;answer\n" + "".join(
    f"e{n % 3};c{n % 3};{500 + n % 2 * 300} g;{['Yes', 'No'][n % 2]};{n},5;3;{'x' * (n % 2)};"
    f"{['Operate', 'Wait'][n % 2]}\n"
    for n in range(10)
)


def test_a_draft_finds_the_factors_and_says_what_it_left_out():
    draft = draft_study(table(CONTENT), positive="operate")
    assert draft.study.document()["factors"] == [
        {"id": "birth_weight", "label": "Birth weight", "unit": "g", "levels": [500, 800]},
        {"id": "Septic", "levels": ["No", "Yes"]},
        {"id": "dose", "levels": [0.5, 3.5, 6.5, 9.5], "coding": "linear"},
    ]
    assert [note.split("'")[1] for note in draft.notes[1:]] == ["centre", "ward", "remark"]
    study = read_study(draft.text().encode())
    assert read_answers(study, table(CONTENT)).choice.tolist() == [1, 0] * 5


def test_which_answer_means_yes_is_never_guessed():
    assert "`positive`" in refusal(draft_study, table(CONTENT))


def test_a_row_of_totals_or_a_stray_text_does_not_slip_into_a_draft():
    assert "row 4, answer" in refusal(draft_study, table("dose,answer\n1,y\n2,n\n3,\n"))
    draft = draft_study(table("dose,answer\n1,y\n2,n\nabout 3,n\n"))
    assert "numeric but for 'about 3'" in draft.notes[1]


@pytest.mark.parametrize(
    ("name", "cells", "is_factor"),
    [
        ("vignette", [1, 2, 3, 4] * 2, False),
        ("Case no.", [f"V{n}" for n in range(8)], False),
        ("volgnr", range(1, 9), False),
        ("age", range(61, 69), True),
        ("tumour number", [1, 2, 3, 4] * 2, True),
    ],
)
def test_a_column_that_only_numbers_the_cases_is_no_factor(name, cells, is_factor):
    rows = [[e, cell, n % 2, n // 4] for e in "ab" for n, cell in enumerate(cells)]
    draft = draft_study(table([["expert", name, "fever", "answer"], *rows]))
    assert len(draft.study.factors) == 1 + is_factor
    assert ("only numbers the cases" in draft.text()) != is_factor


def test_weeks_and_days_make_a_numeric_factor_and_a_gleason_score_does_not():
    given = table("age,gleason,answer\n25+3,3+4,y\n26,4+3,n")
    age, gleason = (study := draft_study(given).study).factors
    assert (age.unit, age.levels, gleason.numeric) == ("weeks", (25 + 3 / 7, 26), False)
    assert len(read_answers(study, given)) == 2


def test_an_option_with_no_profile_is_the_opt_out():
    rows = "scenario,option,days,chosen\n1,1,0,0\n1,2,7,0\n1,None,,1\n"
    study = draft_study(table(rows)).study
    assert (study.options, study.opt_out) == (2, "None")


@pytest.mark.parametrize(("name", "experts"), [("immigration", 400), ("train", 235)])
def test_a_draft_reads_the_public_data_that_it_came_from(name, experts):
    need(SHARED_DATA.is_dir(), "the public data sets are not in ../shared/data")
    answers = table((SHARED_DATA / name / "data.csv").read_bytes())
    draft = draft_study(answers)
    assert len(draft.notes) == 1
    assert read_answers(draft.study, answers).experts == experts
