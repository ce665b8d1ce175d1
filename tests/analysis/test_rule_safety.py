"""What a rule must say, or refuse to say, so that nobody at a bedside is misled."""

import numpy as np
import pytest

from panelwise.files.outcomes import read_case_table
from panelwise.files.tables import read_table
from panelwise.presentation.charts.drawing import Label
from panelwise.presentation.rules.files import document_of
from panelwise.presentation.rules.pictures import picture
from panelwise.presentation.rules.records import decide_cases, result_columns
from panelwise.presentation.rules.tree_picture import lines_of
from panelwise.presentation.rules.views import card_html, exit_rows, figures, rule_context
from panelwise.presentation.rules.words import cautions, words
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.models.model import RealDecisions
from panelwise_analysis.models.notes import Note
from panelwise_analysis.rules import by_hand
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import at_least, without_settled_levels
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.making import rule_from_cases
from panelwise_analysis.rules.mimicking import panel_cases, rule_from_model
from panelwise_analysis.rules.options import METHODS, RuleOptions
from panelwise_analysis.rules.rule import Condition, Exit, Question, cue_uses, exits
from panelwise_design import InputError, Weights
from tests.analysis import made_models
from tests.analysis.rule_cases import (
    number_cases,
    published_nec,
    shared_table,
    ward_cases,
    ward_csv,
)
from tests.support import make_study


@pytest.fixture(scope="module")
def nec():
    return published_nec()


@pytest.fixture(scope="module")
def nec_tree(nec):
    return rule_from_model(nec, RuleOptions())


def knowing(rule, **known):
    return decide_cases(rule, [dict.fromkeys(cue.id for cue in rule.cues) | known])[0]


@pytest.mark.parametrize("method", ["zigzag", "score", "tree"])
def test_a_case_of_which_nothing_is_known_gets_no_decision(nec, method):
    rule = rule_from_model(nec, RuleOptions(method=method))
    record = knowing(rule)
    assert (record["decision"], record["share"], record["probability"]) == (None, None, None)
    written = str([record["headline"], record["statement"], result_columns(rule, [record])])
    assert not any(name in written for name in rule.classes)


def test_a_decision_that_an_unknown_could_change_is_provisional_and_claims_no_support(nec_tree):
    open_case, early = (knowing(nec_tree, gestational_age=weeks) for weeks in (28, 24))
    assert (open_case["decision"], open_case["headline"]) == ("Surgery", "Provisional: Surgery")
    assert (open_case["share"], open_case["probability"]) == (None, None)
    assert "%" not in open_case["statement"]
    assert open_case["path"][-1]["finding"] == "Interpretation of cerebral ultrasound is unknown"
    assert (early["headline"], early["settled"], early["unknown"]) == ("Comfort care", True, [])
    assert result_columns(nec_tree, [open_case, early])["provisional"] == ["yes", "no"]


def test_the_path_of_a_known_case_does_not_speak_of_unknowns(nec_tree):
    record = knowing(nec_tree, gestational_age=28, cerebral_ultrasound="Good prognosis")
    assert "unknown" in record["path"][-1]["question"]
    assert "unknown" not in record["path"][-1]["finding"]


def test_the_statement_on_a_case_outside_the_study_warns_and_claims_no_support(nec_tree):
    statement = knowing(nec_tree, gestational_age=24, birth_weight=1500)["statement"]
    assert ("unlike those" in statement, "%" in statement) == (True, False)


def test_a_card_gives_the_range_beyond_which_the_software_refuses_a_case(nec_tree):
    assert "Only for: Gestational age from 24 to 30 weeks;" in " ".join(card_html(nec_tree).split())
    with pytest.raises(InputError, match="gestational_age"):
        knowing(nec_tree, gestational_age=31)


def test_the_card_of_a_long_tree_fits_on_one_page(nec):
    drawing = rule_context(rule_from_model(nec, RuleOptions(method="tree")))["on_card"]
    assert drawing.height / drawing.width * 95 < 200  # millimetres


def test_a_rule_that_misses_most_of_a_class_says_so_with_every_decision():
    rule = shared_table("pima").rule(RuleOptions(method="maxval"), "")
    warning = "This rule misses most cases of ‘outcome = yes’: it finds 6%."
    assert warning in cautions(rule)
    record = knowing(rule, glu=100)
    assert record["notes"] == cautions(rule)
    assert warning in record["statement"]


def test_an_outcome_of_0_and_1_is_named_in_words_picture_and_decisions():
    text = ward_csv().replace(b",yes\n", b",1\n").replace(b",no\n", b",0\n").rpartition(b"\n")[0]
    table = read_case_table(read_table(text), "admitted", "1")
    rule = table.rule(RuleOptions(method="zigzag", max_cues=1), "")
    assert {line.rpartition(": ")[2] for line in words(rule)[:2]} == {
        "admitted = 0.",
        "admitted = 1.",
    }
    assert "admitted = 1" in [s.text for s in picture(rule).shapes if isinstance(s, Label)]
    record = knowing(rule, age=90, crp=100, fever="yes")
    assert (record["decision"], record["headline"]) == ("1", "admitted = 1")
    assert "they flatter it" in card_html(rule)
    assert f"({figures(rule)[1].note})" in card_html(rule)


def test_blanks_that_the_figures_count_are_owned_up_to():
    cases = ward_cases()
    crp = cases.cues[1:2]
    alone = LabelledCases(crp, cases.classes, cases.values[:, 1:2], cases.outcome)
    rule = rule_from_cases(alone, RuleOptions(method="zigzag"))
    assert [n.text[:19] for n in rule.notes if n.code == "no_cue_known"] == ["14 of the 120 cases"]
    assert sum("(or unknown)" in row.way for row in exit_rows(rule)) == 1


def test_a_case_that_gets_no_decision_is_in_no_figure():
    # Of 20 who died 10 were tested, and the test found 8. Of 40 who lived it cleared 27 of 30.
    marker = [1] * 8 + [0] * 2 + [np.nan] * 10 + [1] * 3 + [0] * 27 + [np.nan] * 10
    cases = number_cases(np.array(marker)[:, None], [1] * 20 + [0] * 40)
    by_eye = by_hand.rule_by_hand(by_hand.cue_as_test("x0", cases), cases)
    learnt = rule_from_cases(cases, RuleOptions(method="zigzag"))
    for found in (by_eye.training, learnt.training, learnt.held_out):
        assert found.confusion == ((27, 3), (2, 8))
    assert sorted(end.counts for end in exits(by_eye.body)) == [(3, 8), (27, 2)]
    assert "20 of the 60 cases had none of this rule's cues" in cautions(by_eye)[-1]


def test_there_is_no_balanced_accuracy_where_a_class_has_no_held_out_case():
    cases = ward_cases()
    test = cases.subset(cases.outcome == 0)
    rule = rule_from_cases(cases, RuleOptions(method="zigzag"), test=test)
    assert (rule.held_out.balanced_accuracy, figures(rule)[0].value) == (None, "–")
    assert any("No held-out case is 'yes'" in text for text in cautions(rule))
    released = document_of(rule)
    released["held_out"]["balanced_accuracy"] = rule.held_out.specificity.estimate
    assert parse_rule(released) == rule


@pytest.mark.parametrize("method", METHODS)
def test_a_rule_does_not_change_with_the_order_of_columns_or_rows(method):
    cases = ward_cases(24)
    turned = LabelledCases(
        cases.cues[::-1], cases.classes, cases.values[::-1, ::-1], cases.outcome[::-1]
    )
    one, other = (
        rule_from_cases(these, RuleOptions(method=method), test=cases) for these in (cases, turned)
    )
    assert (one.body, one.held_out) == (other.body, other.held_out)


def test_a_value_beyond_the_studied_levels_is_said_in_the_record_the_table_and_on_the_card():
    aorta = {"id": "aorta", "label": "Aorta", "unit": "cm", "levels": [5, 6, 7], "accepts": [3, 12]}
    study = make_study(aorta | {"coding": "linear"})
    model = import_model(study, Weights(np.array([-12.0, 2.0]), None))
    rule = rule_from_model(model, RuleOptions(method="zigzag"))
    small, usual = knowing(rule, aorta="3,2"), knowing(rule, aorta=5)
    note = "Aorta is beyond the studied levels, 5 to 7\N{NO-BREAK SPACE}cm."
    assert small["beyond"] == [{"cue": "aorta", "low": 5, "high": 7, "note": note}]
    assert (note in small["statement"], usual["beyond"]) == (True, [])
    columns = result_columns(rule, [small, usual])
    assert (columns["outside"], note in columns["note"][0]) == (["yes", "no"], True)
    assert "Only for: Aorta from 5 to 7 cm." in " ".join(card_html(rule).split())


def test_a_rule_says_that_its_model_was_imported_or_updated(nec, nec_tree):
    updated = nec.model_copy(update={"real_decisions": RealDecisions(count=30, weight=1)})
    rule = rule_from_model(updated, RuleOptions(method="zigzag"))
    for said in (
        knowing(rule, gestational_age=24)["statement"],
        card_html(rule),
        str(picture(rule)),
    ):
        assert ("imported model" in said, "real decisions (30)" in said) == (True, True)
        assert "what a panel would advise" not in said
    assert "real decisions" not in card_html(nec_tree)


def test_cues_used_is_of_the_rule_itself_and_not_of_the_folds_rules():
    rule = rule_from_cases(ward_cases(24), RuleOptions(method="score"))
    assert rule.held_out.cues_used == len(cue_uses(rule.body))


def test_the_experts_at_an_exit_are_counted_again_when_its_question_changes(nec):
    cases = panel_cases(nec, 1000, seed=0)
    f = nec.study.factor_ids.index("gestational_age")
    tree = by_hand.stump(cases)
    for weeks in (25, 29):
        tree = by_hand.ask(tree, "", at_least(cases.cues[f], weeks), cases)
        tree = by_hand.rule_by_hand(tree, cases).body
    older = cases.values[:, f] >= 29
    expected = [np.mean(cases.probability[side]) for side in (older, ~older)]
    assert [end.probability for end in exits(tree)] == pytest.approx(expected)


@pytest.mark.parametrize(("estimator", "inherits"), [("ml", True), ("bayes", False)])
def test_a_rule_has_the_notes_of_its_model_and_not_of_the_table_beside_it(estimator, inherits):
    notes = [Note(code=code, text=code) for code in ("separation", "single_source", "few_experts")]
    model = made_models.plain(*made_models.nec()).model_copy(
        update={"estimator": estimator, "notes": notes}
    )
    codes = [note.code for note in rule_from_model(model, RuleOptions(max_cues=1)).notes]
    assert "few_experts" in codes
    assert ("separation" in codes, "single_source" in codes) == (inherits, inherits)


def test_a_panels_rule_states_the_question_that_it_answers(nec, nec_tree):
    assert nec.study.question in card_html(nec_tree)
    drawn = " ".join(shape.text for shape in picture(nec_tree).shapes if isinstance(shape, Label))
    assert nec.study.question in drawn


def test_no_question_names_a_level_that_cannot_reach_it():
    def ask(levels, yes, no):
        return Question(conditions=(Condition(cue="a", test="in", levels=levels),), yes=yes, no=no)

    go, stop = Exit(decision="go"), Exit(decision="stop")
    tree = ask(("p", "q"), ask(("p", "r"), go, stop), ask(("q", "r"), go, stop))
    tidy = ask(("p", "q"), ask(("p",), go, stop), ask(("r",), go, stop))
    assert without_settled_levels(tree, {"a": set("pqrs")}) == tidy


def test_a_word_that_is_too_long_for_its_box_is_hyphenated():
    assert lines_of("De zwangerschapsduur", 100) == ["De", "zwangerscha-", "psduur"]
