"""Bedside rules for a scale or a number say whether most experts would reach a threshold."""

import numpy as np
import pytest
from scipy.special import expit

from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.mimicking import in_words_of, panel_cases, rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_design import InputError, Weights, parse_study
from tests.analysis.graded_panels import CERTAINTY, FACTOR_WEIGHTS, NUMBER, SCALE, true_weights


def model_of(study):
    return import_model(study, Weights(true_weights(study)))


def with_response(study, **keys):
    return parse_study(study.document() | {"response": study.document()["response"] | keys})


@pytest.mark.parametrize(
    ("study", "answer", "classes", "constant"),
    [
        (SCALE, None, ("1 – 3", "4 – 5"), -1.6),
        (SCALE, "2", ("1", "2 – 5"), 1.0),
        (SCALE, "5", ("1 – 4", "5"), -3.0),
        (CERTAINTY, None, ("No", "Yes"), -1.0),
        (NUMBER, "50", ("< 50 %", "≥ 50 %"), -1.0),
        (NUMBER, "22,5%", ("< 22.5 %", "≥ 22.5 %"), -1 - 2 * np.log(25 / 80)),
    ],
)
def test_cases_are_classed_by_the_share_who_reach_the_threshold(study, answer, classes, constant):
    cases = panel_cases(model_of(study), 500, 0, answer)
    expected = expit(constant + cases.values @ FACTOR_WEIGHTS)
    assert cases.classes == classes
    assert cases.probability == pytest.approx(expected, abs=1e-6)
    assert (cases.outcome == (cases.probability > 0.5)).all()


@pytest.mark.parametrize(
    ("study", "answer", "cause"),
    [
        (with_response(SCALE, yes_from=None), None, "name the lowest answer"),
        (SCALE, "1", "name the lowest answer"),
        (NUMBER, None, "between 0 and 100"),
        (NUMBER, "100", "between 0 and 100"),
        (CERTAINTY, "surely yes", "only a choice, a scale or a number"),
    ],
)
def test_a_missing_or_impossible_threshold_is_refused(study, answer, cause):
    with pytest.raises(InputError, match=cause):
        rule_from_model(model_of(study), RuleOptions(answer=answer))


def test_a_rule_keeps_its_threshold_when_its_study_is_reworded():
    rule = parse_rule(rule_from_model(model_of(SCALE), RuleOptions(max_cues=2)).model_dump())
    assert rule.held_out.accuracy.estimate > 0.8
    reworded = with_response(SCALE, answers=list("ABCDE"), yes_from="B")
    assert in_words_of(rule, reworded).classes == ("A – C", "D – E")
    rule = rule_from_model(model_of(NUMBER), RuleOptions(max_cues=2, answer=40))
    assert in_words_of(rule, with_response(NUMBER, unit="pct")).classes[1] == "≥ 40 pct"
