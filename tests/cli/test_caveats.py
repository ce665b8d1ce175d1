"""A number never leaves the command line without what its reader must know."""

import json

import numpy as np
import pytest

from panelwise.files.answers import answer_rows
from panelwise.files.writing import write_table
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import parse_study
from tests.cli.commands import run

WARD = {
    "id": "ward",
    "title": "Ward",
    "question": "Admit?",
    "factors": [
        {"id": "age", "levels": [40, 60, 80], "coding": "linear", "direction": "raises"},
        {"id": "frail", "levels": ["No", "Yes"]},
    ],
    "forbid": ["age <= 40 and frail == 'Yes'"],
}


@pytest.fixture
def files(tmp_path):
    def write(experts, rows=lambda answers: slice(None)):
        study = parse_study(WARD)
        panel = simulate_panel(study, np.array([-3, 0.05, 0.5]), experts)
        answers = panel.answer(random_cases(study, 30))
        table = write_table(*answer_rows(study, answers.subset(rows(answers))), ".csv")
        (tmp_path / "answers.csv").write_bytes(table)
        (tmp_path / "study.json").write_text(json.dumps(WARD))
        return tmp_path / "study.json", tmp_path / "answers.csv"

    return write


def words(*command):
    return " ".join(run(*command).out.split())


def assessed(study, answers, *options):
    model, cases = study.with_name("model.json"), study.with_name("cases.csv")
    cases.write_text("age,frail\n40,Yes\n")
    run("fit", study, answers, *options, "-o", model)
    return words("assess", model, cases)


@pytest.mark.parametrize("experts", [2, 3])
def test_an_assessment_says_when_it_rests_on_fewer_than_three_experts(files, experts):
    text = assessed(*files(experts), "--estimator", "ml")
    assert ("fewer than three experts" in text) == (experts < 3)
    assert "assumed, not learnt" not in text
    assert text.count("outside the study") == 1


def test_an_assessment_says_when_part_of_its_model_is_only_the_prior(files):
    never_frail = files(5, lambda answers: answers.values[:, 1] == 0)
    assert "assumed, not learnt" in assessed(*never_frail)


@pytest.mark.full_run
def test_a_bayes_summary_has_the_ml_table_and_says_whose_figures_it_shows(files):
    text = words("fit", *files(6))
    for part in (
        "population, by maximum likelihood",
        "BIC †",
        "† Of the accompanying logit without priors",
        "R-hat was 1.0",
    ):
        assert part in text
    assert "normal approximation" not in text


def test_a_model_that_wins_by_noise_is_not_named_alone(files):
    text = words("compare-models", *files(6), "--models", "logit", "mixed")
    assert "About as good" in text


def test_a_list_of_cases_rounds_no_share_to_nobody_or_everybody(tmp_path):
    study, weights, cases, model = (tmp_path / n for n in ("s.json", "w.csv", "c.csv", "m.json"))
    study.write_text(json.dumps(WARD))
    weights.write_text("term,estimate\nconstant,-30\nage,0.5\nfrail=Yes,0\n")
    cases.write_text("age,frail\n" + "40,No\n80,No\n" * 3)
    run("import-model", study, weights, "-o", model)
    assert "2 <0.1% 3 >99.9%" in words("assess", model, cases)
