from dataclasses import replace

import numpy as np
import pytest

from panelwise.files.answers import answer_rows, read_answer_table, read_answers, without_experts
from panelwise.files.cases import read_cases
from panelwise.files.experts import ExpertRow, read_experts
from panelwise.files.writing import write_table
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError, parse_study
from tests.files.samples import ANSWERS, PICK, STUDY, refusal, table, text
from tests.installation import SMALL
from tests.support import make_study

PICKS = """expert,scenario,option,urgency,days,chosen
a,1,1,Low,0,0
a,1,2,High,7,1
b,1,2,High,7,0
a,2,1,High,14,0
b,1,1,Low,0,1
a,2,2,Low,7,0
"""


def again(study, answers, name="a.csv", **options):
    return read_answers(study, table(write_table(*answer_rows(study, answers), name)), **options)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_times_groups_and_the_mark_of_simulation_survive_a_round_trip(name):
    given = read_answers(STUDY, table(ANSWERS))
    assert (given.seconds, given.simulated) == (None, False)
    seconds = np.array([1.25, np.nan, 30])
    marked = Answers(
        given.values, given.choice, given.expert, ("=a", "b"), seconds, ("x", "y"), True, True
    )
    back = again(STUDY, marked, name, group="group")
    for field in Answers.__dataclass_fields__:
        np.testing.assert_equal(getattr(back, field), getattr(marked, field))


@pytest.mark.parametrize(
    ("cells", "adaptive"),
    [
        (("fixed", "fixed", "fixed"), False),
        (("fixed", "Adaptive", ""), True),
        (("adaptive", "adaptive", "efficient"), True),
        (("1", "1", "2"), False),
        (("adaptive", "crossover", "parallel"), False),
    ],
)
def test_a_design_column_marks_answers_as_adaptive_unless_it_means_something_else(cells, adaptive):
    study = make_study({"id": "x", "levels": [0, 1]})
    rows = "expert,x,answer,design\na,0,no,{}\na,1,yes,{}\nb,1,no,{}\n".format(*cells)
    assert read_answers(study, table(rows)).adaptive is adaptive


def test_a_factor_called_design_neither_sets_the_mark_nor_displaces_it():
    study = make_study({"id": "design", "levels": ["fixed", "adaptive"]})
    given = read_answers(study, table("design,answer\nadaptive,yes\nfixed,no\n"))
    assert not given.adaptive
    back = again(study, replace(given, adaptive=True))
    assert (back.adaptive, back.values.tolist()) == (True, given.values.tolist())


def test_answers_coded_1_and_2_are_read_only_once_the_codes_are_named():
    coded = table(text(ANSWERS).replace("yes", "1").replace(",no", ",2"))
    assert "`yes=1&no=2`" in refusal(read_answers, STUDY, coded)
    assert read_answers(STUDY, coded, yes="2", no="1").choice.tolist() == [0, 1, 0]
    assert "two different codes" in refusal(read_answers, STUDY, coded, yes="1")


def test_a_study_whose_yes_is_called_no_is_never_read_backwards():
    study = make_study({"id": "f", "levels": [1, 2]}, positive="No", negative="Yes")
    answers = read_answers(study, table("f,answer\n1,No\n2,Yes"))
    assert answers.choice.tolist() == again(study, answers).choice.tolist() == [1, 0]


def test_answers_with_no_expert_column_count_as_one_experts():
    assert read_answers(STUDY, table([row[1:] for row in ANSWERS])).expert_ids == ("unnamed",)


def test_one_expert_spelt_in_two_ways_is_one_expert():
    rows = [ANSWERS[0], *([who, *ANSWERS[1][1:]] for who in ("Ward-A", "ward-a", "7", "7.0"))]
    assert read_answers(STUDY, table(rows)).expert_ids == ("Ward-A", "7")


def test_an_expert_in_two_groups_is_refused():
    rows = [[*row, centre] for row, centre in zip(ANSWERS, ["centre", "A", "B", "B"], strict=True)]
    assert refusal(read_answers, STUDY, table(rows), group="centre").startswith("row 3, centre")


def test_a_misspelt_expert_to_exclude_is_refused():
    answers = read_answers(STUDY, table(ANSWERS))
    assert without_experts(answers, ["EXPERT-A"]).expert_ids == ("expert-b",)
    assert "Did you mean 'expert-a'" in refusal(without_experts, answers, ["experta"])


def test_pick_one_rows_may_come_in_any_order_and_no_pick_is_the_opt_out():
    read = read_answer_table(PICK, table(PICKS))
    for answers in (read.answers, again(PICK, read.answers)):
        assert answers.choice.tolist() == [1, 0, 2]
        assert answers.expert.tolist() == [0, 1, 0]
        assert answers.values.tolist() == [[[0, 0], [1, 7]], [[0, 0], [1, 7]], [[1, 14], [0, 7]]]
    assert read.cells("scenario") == ["1", "1", "2"]


def test_a_scenario_shown_twice_is_two_answers_and_letters_name_options():
    twice = PICKS + "a,1,1,Low,0,1\na,1,2,High,7,0\n"
    lettered = twice.replace(",1,Low", ",A,Low").replace(",1,High", ",A,High")
    lettered = lettered.replace(",2,Low", ",B,Low").replace(",2,High", ",B,High")
    assert read_answers(PICK, table(lettered)).choice.tolist() == [1, 0, 2, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a,1,1,Low,0,0", "a,1,1,Low,0,1", "row 2, chosen: 2 options"),
        ("a,2,2,Low,7,0\n", "", "row 5, option: this scenario has no row for option '2'"),
        ("a,2,2,Low,7,0", "a,2,2,Low,7,0\na,2,Neither,,,0", "row 5, chosen: 0 options"),
        ("a,2,2,Low", "a,2,x,Low", "row 7, option: 'x' is not an option"),
        ("a,2,2,Low", "a,2,2,", "row 7, urgency: this is empty"),
    ],
)
def test_a_broken_pick_one_scenario_is_named(old, new, message):
    assert message in refusal(read_answers, PICK, table(PICKS.replace(old, new)))


def test_in_a_case_empty_and_na_are_unknown_unless_they_are_a_level():
    cases = table("weight,age,frailty,lactate,septic\n650,,NA,NA,Unknown\n")
    np.testing.assert_equal(read_cases(STUDY, cases).values, [[650, np.nan, 1, np.nan, np.nan]])


def test_a_footer_is_not_assessed_as_a_case_of_which_nothing_is_known():
    rows = [*ANSWERS, ["Total: 3 cases"]]
    assert refusal(read_cases, STUDY, table(rows)).startswith("row 5: this row gives no factor")


def test_pick_one_cases_are_gathered_by_their_name():
    cases = read_cases(
        PICK, table("case,option,urgency,days\nx,2,Low,3\ny,1,Low,0\nx,1,High,7\ny,2,Low,1")
    )
    assert cases.rows.tolist() == [[2, 0], [1, 3]]
    assert cases.values[0].tolist() == [[1, 7], [0, 3]]


def test_experts_keep_their_other_columns_but_never_a_link():
    experts = read_experts(table("Panel\nNaam;Centre;link\nexpert-a;North;x\nexpert-b;;y\n"))
    assert experts == [ExpertRow("expert-a", {"Centre": "North"}), ExpertRow("expert-b", {})]
    assert "row 3, name: row 2" in refusal(read_experts, table("name\nexpert-a\nExpert-A"))


def test_a_scenario_left_blank_is_not_the_opt_out_where_others_have_zeros():
    skipped = PICKS.replace("High,14,0", "High,14,").replace("Low,7,0", "Low,7,")
    assert "row 5, chosen: 0 options" in refusal(read_answers, PICK, table(skipped))
    only_ones = skipped.replace(",0\n", ",\n")
    assert read_answers(PICK, table(only_ones)).choice.tolist() == [1, 0, 2]


@pytest.mark.parametrize(("cells", "fault"), [("yes,other", "answer"), (",unsure", "cannot_judge")])
def test_a_row_has_an_answer_or_a_known_reason_why_it_has_none(cells, fault):
    study = parse_study(SMALL | {"factors": SMALL["factors"][:1]})
    with pytest.raises(InputError) as refused:
        read_answers(study, table(f"age,answer,cannot_judge\n40,no,\n80,{cells}"))
    assert [problem.field for problem in refused.value.problems] == [f"row 3, {fault}"]
