"""A choice, a scale, yes or no with certainty, and a number, in tables and in survey tools."""

import csv
import html
import io

import numpy as np
import pytest

from panelwise.files.answers import answer_rows, read_answers
from panelwise.files.designs import NumberedDesign
from panelwise.files.drafts import draft_study
from panelwise.files.survey_tools.responses import read_responses
from panelwise.files.writing import write_table
from panelwise.presentation.survey_tools.exports import TOOLS
from panelwise_design.designs import Design
from tests.files.samples import refusal, table
from tests.support import make_study

DOSE = {"id": "dose", "levels": [1, 2, 3]}
DESIGN = NumberedDesign.in_order(Design(np.arange(3)[:, None], np.zeros(3, dtype=int)))


def asking(kind, language="en", positive="Yes", negative="No", **response):
    words = {"language": language, "positive": positive, "negative": negative}
    return make_study(DOSE, response={"kind": kind} | response, **words)


CHOICE = asking("choice", answers=["Withdraw", "Trial & review", "Continue"])
NINE = asking("scale", answers=[*range(1, 10)], ends=["Never", "1 in 2"])
FROM_ZERO = asking("scale", answers=[0, 1, 2, 3, 4])
SIGNED = asking("scale", answers=["-1", "0", "+1"])
MIXED = asking("scale", answers=[0, 1, 2, "3 or more"])
SURE = asking("yes_no", certainty=True)
SURE_IN_DUTCH = asking("yes_no", "nl", certainty=True)
SURE_OF_SURGERY = asking("yes_no", "nl", "Opereren", "Niet opereren", certainty=True)
BACKWARDS = asking("yes_no", "en", "No", "Yes", certainty=True)
CHANCE = asking("number", low=0, high=100, unit="%")
LISTED = [CHOICE, NINE, FROM_ZERO, SIGNED, MIXED, SURE, SURE_IN_DUTCH, SURE_OF_SURGERY, BACKWARDS]


def answered(*cells):
    return table([["expert", "dose", "answer"], *([e, 1, cell] for e, cell in enumerate(cells))])


def exported(*cells):
    return table([["record_id", "scenario_1", "scenario_2", "scenario_3"], ["a", *cells]])


@pytest.mark.parametrize(
    ("study", "cells", "given"),
    [
        (CHOICE, ["continue", "WITHDRAW", "Trial & review"], [2, 0, 1]),
        (NINE, ["9", "1.0", "never", "5 = Unsure"], [8, 0, 0, 4]),
        (SIGNED, ["1", "−1", "'+1", "0"], [2, 0, 2, 1]),
        (SURE, ["Definitely not", "probably_no", "Waarschijnlijk wel", "surely yes"], [0, 1, 2, 3]),
        (BACKWARDS, ["surely no", "probably yes"], [3, 1]),
        (CHANCE, ["0", "37,5", "12 %", "100%"], [0, 37.5, 12, 100]),
    ],
)
@pytest.mark.parametrize("name", ["answers.csv", "answers.xlsx"])
def test_answers_are_read_as_users_write_them_and_survive_a_download(study, cells, given, name):
    answers = read_answers(study, answered(*cells))
    assert answers.given.tolist() == given
    again = read_answers(study, table(write_table(*answer_rows(study, answers), name)))
    assert (again.given.tolist(), again.choice.tolist()) == (given, answers.choice.tolist())


@pytest.mark.parametrize(
    ("study", "cells", "words"),
    [
        (CHOICE, ["Contineu"], "Did you mean 'Continue'"),
        (CHOICE, ["1", "2"], "ambiguous"),
        (CHOICE, ["Continue", ""], "row 3, answer: this is empty"),
        (NINE, ["4.5"], "'4.5' is not an answer"),
        (NINE, ["3 or 4"], "is not an answer"),
        (NINE, ["0"], "'0' is not one of 1, 2"),
        (SURE, ["yes"], "does not say how sure"),
        (SURE, ["1"], "ambiguous"),
        (CHANCE, ["101"], "outside 0 to 100 %"),
        (CHANCE, ["20-30"], "is not a number"),
        (CHANCE, ["0.2", "0.35", "0.9"], "shares and not percentages"),
    ],
)
def test_an_answer_in_doubt_is_refused(study, cells, words):
    assert words in refusal(read_answers, study, answered(*cells))


def test_named_codes_go_before_a_scales_own_numbers():
    assert read_answers(CHOICE, answered(1, 3), codes="3, 1, 2").choice.tolist() == [1, 0]
    assert read_answers(NINE, answered(9, 2), codes="9:1").choice.tolist() == [0, 7]
    assert read_answers(NINE, answered("AO09"), codes="AO01:AO09").choice.tolist() == [8]
    assert "none of the codes" in refusal(read_answers, FROM_ZERO, answered(0), codes="1:5")
    assert "name 3 different codes" in refusal(read_answers, CHOICE, answered(1), codes="1,2,2")
    assert "for a choice or a scale" in refusal(read_answers, CHANCE, answered(1), codes="1:3")


@pytest.mark.parametrize("study", [FROM_ZERO, MIXED])
def test_an_export_whose_codes_look_like_the_scales_own_numbers_is_refused(study):
    assert "own numbers or the survey tool's" in refusal(
        read_responses, study, DESIGN, exported(1, 2, 2)
    )
    codes = f"1:{len(study.choices)}"
    found = read_responses(study, DESIGN, exported(1, 2, 2), codes=codes)
    assert found.answers.choice.tolist() == [0, 1, 1]


def redcap_field(study):
    dictionary = TOOLS["redcap"].write(study, DESIGN.design, DESIGN.numbers).decode()
    return next(row for row in csv.reader(io.StringIO(dictionary)) if row[0] == "scenario_1")


@pytest.mark.parametrize("study", LISTED)
def test_our_questionnaires_come_back_by_code_and_by_label(study):
    offered = [one.split(", ", 1) for one in redcap_field(study)[5].split(" | ")]
    qualtrics = TOOLS["qualtrics"].write(study, DESIGN.design, DESIGN.numbers).decode()
    assert all(f"[[Choice:{code}]]\n{label}\n" in qualtrics for code, label in offered)
    given = [0, 1, len(offered) - 1]
    for cells in zip(*(offered[a] for a in given), strict=True):
        found = read_responses(study, DESIGN, exported(*map(html.unescape, cells)))
        assert found.answers.choice.tolist() == given


def test_a_number_is_typed_in_a_survey_tool_and_may_be_skipped():
    field = redcap_field(CHANCE)
    assert (field[3], field[7], float(field[8]), float(field[9])) == ("text", "number", 0, 100)
    assert b"[[Question:TE:" in TOOLS["qualtrics"].write(CHANCE, DESIGN.design, DESIGN.numbers)
    found = read_responses(CHANCE, DESIGN, exported("2,5", "-99", 0))
    assert (found.answers.number.tolist(), found.scenario.tolist()) == ([2.5, 0], [0, 2])


@pytest.mark.parametrize(
    ("cells", "response"),
    [
        (["Wait", "Scan", "Operate"], {"kind": "choice", "answers": ["Operate", "Scan", "Wait"]}),
        (["Yes", "No", "Unsure"], {"kind": "choice", "answers": ["No", "Unsure", "Yes"]}),
        ([2, 5, 3], {"kind": "scale", "answers": ["2", "3", "4", "5"]}),
        (["Surely no", "probably yes", "surely yes"], {"kind": "yes_no", "certainty": True}),
        (["5%", "37.5%", "80%"], {"kind": "number", "low": 0, "high": 100, "unit": "%"}),
    ],
)
def test_a_draft_finds_the_kind_of_answer_and_reads_its_own_table(cells, response):
    rows = [[e, dose, cell] for e in "ab" for dose, cell in enumerate(cells)]
    given = table([["expert", "dose", "answer"], *rows])
    study = draft_study(given).study
    assert study.document()["response"] == response
    assert len(read_answers(study, given)) == 6


def test_a_draft_passes_over_what_could_not_be_judged():
    given = table("dose,answer,cannot_judge\n1,12.5,\n2,,impossible\n3,80,\n2,40,\n")
    draft = draft_study(given)
    assert (draft.study.factor_ids, len(draft.notes)) == (("dose",), 2)
    assert "a number from 0 to 100." in draft.notes[1]


def test_a_further_questions_column_may_have_spaces_for_underscores():
    more = {"id": "good_outcome", "question": "Chance?", "response": CHANCE.document()["response"]}
    header = ["Record Id", "Scenario 1", "Scenario 1 Good Outcome", "Scenario 2", "Scenario 3"]
    given = table([header, ["a", 1, 40, 0, 1]])
    found = read_responses(make_study(DOSE, also=[more]), DESIGN, given)
    assert found.further["good_outcome"][0] == 40


def test_a_slip_among_yes_and_no_is_no_third_answer():
    slipped = table("dose,answer\n1,yes\n2,no\n1,yse\n2,no\n")
    assert "a yes/no study has two answers" in refusal(draft_study, slipped)


def test_a_word_among_numbers_does_not_make_a_scale_a_choice():
    assert "numbers, but for 'NA'" in refusal(draft_study, answered(1, 4, 9, "NA"))
