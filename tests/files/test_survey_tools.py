import csv
import io
import re

import numpy as np
import pytest
from bs4 import BeautifulSoup

from panelwise.files.designs import NumberedDesign
from panelwise.files.survey_tools.responses import read_responses
from panelwise.presentation.survey_tools.exports import TOOLS
from panelwise_design.designs import Design
from tests.files.samples import PICK, refusal, table
from tests.support import make_study

FACTOR = {"id": "weight", "label": "Birth weight", "unit": "g", "levels": [500, 800, 1500]}
STUDY = make_study(FACTOR, positive="Surgery", negative="Comfort care")
DESIGN = NumberedDesign.in_order(Design(np.array([[2], [0]]), np.zeros(2, dtype=int)))
BLOCKED = NumberedDesign.in_order(Design(DESIGN.design.levels, np.array([0, 1])))
QUALTRICS = [
    ["StartDate", "Status", "IPAddress", "ResponseId", "RecipientEmail", "S1", "S2", "S2_comment"],
    ["Begindatum", "Type", "IP-adres", "Respons-ID", "E-mail", "Scenario 1.\nWat?", "Wat?", "?"],
    [f'{{"ImportId":"{name}"}}' for name in "abcdefgh"],
    ["2027-01-01", "1", "", "R_test", "", "2", "2", ""],
    ["2027-01-01", "0", "192.0.2.1", "R_a", "a@example.org", "1", "2", "Hard"],
    ["2027-01-01", "Survey Preview", "", "R_again", "", "2", "2", ""],
    ["2027-01-01", "0", "192.0.2.2", "R_b", "b@example.org", "-99", "1", ""],
]
EXPORTS = {
    "Qualtrics": (QUALTRICS, {"yes": "1", "no": "2"}),
    "Qualtrics with two headers": (QUALTRICS[:2] + QUALTRICS[3:], {"yes": "1", "no": "2"}),
    "oldest Qualtrics": (
        "V1,V7,Q4,Q5\nResponseID,Status,A,B\nR_t,1,1,1\nR_a,0,1,0\nR_b,0,,1",
        {"columns": "Q4:Q5"},
    ),
    "REDCap": (
        "nummer,redcap_repeat_instance,id,scenario_1,scenario_2,panel_complete\n"
        "R_a,,x,1,,2\nR_a,1,x,,0,2\nR_none,,x,,,0\nR_b,,x,,1,0",
        {},
    ),
    "REDCap in another order": ("a_complete,s2,s1,record_id\n2,0,1,R_a\n2,1,,R_b", {}),
    "REDCap labels": (
        "Record ID,Scenario 1. Weight 1500 g,Scenario 2. Weight 500 g,Complete?\n"
        "R_a,Surgery,Comfort care,Complete\nR_b,,Surgery,Incomplete",
        {},
    ),
    "LimeSurvey": (
        "\ufeffid;submitdate;lastpage;startlanguage;seed;G2;G1\nR_a;;2;nl;5;N;Y\nR_b;;1;nl;6;Y;N/A",
        {"columns": "G{}"},
    ),
}


def export(tool, study=STUDY, design=DESIGN):
    return TOOLS[tool].write(study, design.design, design.numbers).decode("ascii")


def visible(markup):
    return " ".join(BeautifulSoup(markup, "html.parser").get_text().split())


@pytest.mark.parametrize("name", EXPORTS)
def test_each_tools_export_gives_the_same_answers(name):
    content, options = EXPORTS[name]
    read = read_responses(STUDY, DESIGN, table(content), **options)
    assert read.answers.expert_ids == ("R_a", "R_b")
    assert read.answers.expert.tolist() == [0, 0, 1]
    assert read.answers.values.tolist() == [[1500], [500], [500]]
    assert read.answers.choice.tolist() == [1, 0, 1]
    assert "1 expert(s) did not finish" in read.notes[-1]


def test_what_is_left_out_is_told_by_row():
    read = read_responses(STUDY, DESIGN, table(QUALTRICS), yes="1", no="2")
    assert read.notes[0] == "Left out as previews, tests or spam: rows 4, 6."


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (QUALTRICS, {}, "row 5, S2: '2' is a code"),
        (QUALTRICS, {"expert": "RecipientEmail"}, "personal"),
        (QUALTRICS, {"group": "IPAddress"}, "personal"),
        (QUALTRICS, {"columns": "S1:S2_comment"}, "names 3 columns"),
        ("id,Q1,Q2\n1,Y,N", {}, "no column for scenario 1, 2"),
        ("id,s1,s2,s3\n1,Y,N,Y", {}, "s3: the design has no such scenario"),
        ("site,nr,s1,s2,a_complete\nNorth,1,Y,N,2\nNorth,2,N,N,2", {}, "row 3, site: an earlier"),
        ("id,redcap_repeat_instance,s1,s2\na,1,Y,N\na,2,Y,N\na,2,Y,N", {}, "row 4, id: an earlier"),
        ("s1,s2\nY,N", {}, "no column tells the experts apart"),
        ("id,submitdate,s1,s2\n,,,\n", {}, "holds no answers"),
    ],
    ids=range(10),
)
def test_an_export_that_would_need_a_guess_is_refused(content, options, message):
    assert message in refusal(read_responses, STUDY, DESIGN, table(content), **options)


def test_blocks_that_share_columns_are_not_all_read_as_the_first():
    shared = table("id,block,s1\na,1,Y\nb,2,N")
    assert "several blocks" in refusal(read_responses, STUDY, BLOCKED, shared)


def test_answers_without_consent_are_left_out():
    study = make_study(FACTOR, consent="May we use your answers?")
    read = read_responses(study, DESIGN, table("id,consent,s1,s2\na,1,Y,N\nb,0,Y,Y\nc,,N,N"))
    assert read.answers.expert_ids == ("a",)
    assert read.notes == ("Left out for lack of consent: rows 3, 4.",)


CONSENTING = make_study(FACTOR, consent="I join freely.")


@pytest.mark.parametrize("study", [CONSENTING, STUDY], ids=["asked", "not in the study"])
@pytest.mark.parametrize(
    ("column", "given", "refused"),
    [
        ("consent___1", 1, 0),
        ("Consent (choice=I agree)", "Checked", "Unchecked"),
        ("consent[SQ001]", "Y", ""),
        ("Informed consent", 1, 2),
    ],
)
def test_a_box_that_was_not_ticked_is_no_consent(study, column, given, refused):
    rows = [["id", column, "consent_date", "s1", "s2"], ["a", given, "", 1, 2]]
    read = read_responses(study, DESIGN, table([*rows, ["b", refused, "", 2, 2]]), yes="1", no="2")
    assert read.answers.expert_ids == ("a",)


@pytest.mark.parametrize("column", ["Q1", "consent___0", "consent_withdrawn"])
def test_consent_that_is_not_found_is_never_taken_as_given(column):
    export = table(f"id,{column},s1,s2\na,1,Y,N\nb,0,Y,Y")
    assert "`consent=elsewhere`" in refusal(read_responses, CONSENTING, DESIGN, export)
    for named, kept in ((column, ("a",)), ("elsewhere", ("a", "b"))):
        assert read_responses(CONSENTING, DESIGN, export, consent=named).answers.expert_ids == kept


@pytest.mark.parametrize("column", ["ResponseId", "V1"])
@pytest.mark.parametrize("first", ["David", "Dr A", "id-1"])
def test_the_first_expert_is_not_taken_for_a_row_of_labels(column, first):
    read = read_responses(STUDY, DESIGN, table(f"{column},Status,s1,s2\n{first},1,Y,N\nb,2,N,N"))
    assert read.answers.expert_ids == (first, "b")


def test_a_question_called_v1_is_not_the_id_and_marked_experts_are_left_out():
    export = table("id,V1,excluded,s1,s2\na,7,,Y,\nb,7,0,,N\nc,8,TRUE,N,N")
    assert read_responses(STUDY, DESIGN, export).answers.expert_ids == ("a", "b")


def test_limesurveys_answer_codes_count_the_options():
    design = NumberedDesign.in_order(Design(np.array([[[0, 0], [1, 1]]]), np.zeros(1, dtype=int)))
    read = read_responses(PICK, design, table("id,S1\n1,AO02\n2,AO01\n3,AO03\n4,A2"))
    assert read.answers.choice.tolist() == [1, 0, 2, 1]
    coded = table("id,s1,s2\n1,AO01,AO02")
    assert "`yes=AO01&no=AO02`" in refusal(read_responses, STUDY, DESIGN, coded)


def test_the_redcap_dictionary_has_redcaps_columns_and_branches_by_block():
    header, *rows = csv.reader(io.StringIO(export("redcap", design=BLOCKED)))
    assert (len(header), header[0]) == (18, "Variable / Field Name")
    assert [row[0] for row in rows] == [
        "record_id",
        "introduction",
        "block",
        "scenario_1",
        "scenario_2",
    ]
    assert all(re.fullmatch("[a-z][a-z0-9_]*", row[1]) for row in rows)
    assert visible(rows[3][4]) == "Scenario 1. Birth weight 1500 g Q?"
    assert (rows[3][5], rows[4][11]) == ("1, Surgery | 0, Comfort care", "[block] = '2'")


@pytest.mark.parametrize("labels", [False, True])
def test_what_redcap_would_export_from_our_dictionary_reads_back(labels):
    study = PICK.model_copy(update={"language": "nl", "opt_out": "Geen | één"})
    design = NumberedDesign(
        Design(np.array([[[0, 0], [1, 1]]] * 2), np.zeros(2, dtype=int)), (4, 9)
    )
    fields = list(csv.reader(io.StringIO(export("redcap", study, design))))[3:]
    picked = [f[5].split(" | ")[j].split(", ", 1) for f, j in zip(fields, (1, 2), strict=True)]
    header = [visible(field[4]) if labels else field[0] for field in fields]
    rows = [["record_id", *header], ["1", *(choice[labels] for choice in picked)]]
    assert read_responses(study, design, table(rows)).answers.choice.tolist() == [1, 2]


def test_the_qualtrics_file_has_a_block_for_each_and_codes_yes_as_1():
    question = ["Question:MC:SingleAnswer:Vertical", "ID:scenario_{}", "AdvancedChoices"]
    block = ["Block:Block {}", *question, "Choice:1", "Choice:0"]
    content = export("qualtrics", design=BLOCKED)
    assert re.findall(r"\[\[(.*?)\]\]", content) == [
        *("AdvancedFormat", "Block:Introduction", "Question:DB", "ID:introduction"),
        *(tag.format(n) for n in (1, 2) for tag in block),
    ]
    assert "[[Choice:1]]\nSurgery\n" in content


@pytest.mark.parametrize("tool", TOOLS)
def test_users_text_stays_text_in_a_survey_tool(tool):
    odd = "<script>x</script> [[PageBreak]] [record_id] ${e://Field/x} a|b één"
    content = export(tool, make_study(FACTOR | {"label": odd}, question=odd, positive=odd))
    assert not re.search(r"<script|\[record_id|\$\{|a\|b|\[\[PageBreak]] ", content)
    assert odd in visible(content)
