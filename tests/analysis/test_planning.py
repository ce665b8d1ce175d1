import json
from functools import cache

import numpy as np
import pytest

from panelwise.files.answers import answer_rows
from panelwise.files.writing import write_table
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.estimators.pooled import fit_pooled
from panelwise_analysis.fitting.entry import checked_choices
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.planning.sizes import plan, present_precision
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import InputError, Weights
from tests.analysis.graded_panels import NUMBER, graded_answers, true_weights
from tests.analysis.nec_panels import nec_answers, nec_model, nec_study
from tests.cli.commands import run
from tests.support import load_study, load_weights, make_study, study_path


@cache
def nec_plan():
    return plan(nec_study(), target=0.04)


def error(**keys):
    return plan(nec_study(), **keys).error


def test_one_yes_no_factor_has_the_error_of_two_proportions():
    study = make_study({"id": "sex", "levels": ["Boy", "Girl"]})
    found = plan(study, experts=2000, scenarios=2, prior=Weights(np.array([-0.5, 1.0])))
    share = simulate_panel(study, np.array([-0.5, 1.0]), 5000).share(np.zeros((1, 1)))[0]
    assert found.error == pytest.approx(np.sqrt(2 / np.pi * share * (1 - share) / 2000), rel=0.1)


def test_more_answers_lower_the_error_and_more_experts_lower_it_more():
    errors = {(row.experts, row.scenarios): row.error for row in nec_plan().table}
    grid = np.reshape(list(errors.values()), (5, 3))
    assert (np.diff(grid, axis=0) < 0).all()
    assert (np.diff(grid, axis=1) < 0).all()
    assert errors[60, 12] < error(experts=12, scenarios=60)
    assert nec_plan().error_low < nec_plan().error == errors[15, 35] < nec_plan().error_high


def test_the_numbers_needed_are_the_fewest_that_reach_the_target():
    needed = nec_plan().needed
    assert error(experts=needed.experts) <= 0.04 < error(experts=needed.experts - 1)
    assert error(scenarios=needed.scenarios) <= 0.04 < error(scenarios=needed.scenarios - 1)


def test_no_number_of_scenarios_makes_up_for_too_few_experts():
    needed = plan(nec_study(), experts=3, target=0.04).needed
    assert needed.scenarios is None
    assert needed.experts == nec_plan().needed.experts


def test_plan_and_present_precision_agree_with_the_full_fit():
    fitted = np.mean([nec_model(seed).fit.expected_error for seed in range(3)])
    present = [present_precision(nec_study(), nec_answers(15, seed)).error for seed in range(3)]
    weights = load_weights("nec-weights", nec_study())
    assert np.mean(present) == pytest.approx(fitted, rel=0.15)
    assert error(method="efficient", prior=weights) == pytest.approx(fitted, rel=0.15)
    assert error(method="efficient", prior=nec_model(0)) == pytest.approx(fitted, rel=0.2)


def test_what_more_experts_would_buy_is_what_they_then_bring():
    now = present_precision(nec_study(), nec_answers(20), method="efficient", target=0.03)
    then = present_precision(nec_study(), nec_answers(40), method="efficient")
    assert (now.more_experts[-1].experts, now.more_experts[-1].answers) == (40, 1400)
    assert now.more_experts[-1].error == pytest.approx(then.error, rel=0.12)
    assert now.needed.experts > 40


def test_a_survey_with_one_answer_or_a_pick_one_survey_has_a_precision():
    first = present_precision(nec_study(), nec_answers(1).subset(np.arange(1)))
    assert first.error > first.more_experts[0].error > 0.1
    study = load_study("triage", opt_out="Nobody")
    answers = simulate_panel(study, np.full(12, 0.6), 10).answer(random_cases(study, 20))
    planned = plan(study, experts=10, scenarios=20, prior=Weights(np.full(12, 0.6)))
    assert present_precision(study, answers).error == pytest.approx(planned.error, rel=0.3)


@pytest.mark.parametrize(
    "keys", [{"experts": 0}, {"scenarios": 0}, {"target": 5}, {"target": np.nan}, {"method": "x"}]
)
def test_impossible_plans_are_refused_by_name(keys):
    with pytest.raises(InputError, match=f"^{next(iter(keys))}:"):
        plan(nec_study(), **keys)


def test_another_studys_model_is_refused_as_the_expected_weights():
    with pytest.raises(InputError, match="not this study's"):
        plan(nec_study(), prior=import_model(load_study("triage"), Weights(np.zeros(11))))


def test_the_command_gives_the_plan_and_the_present_precision(tmp_path):
    study, answers = study_path("nec.yaml"), tmp_path / "answers.csv"
    assert f"takes {nec_plan().needed.experts} experts" in run("plan", study, "--target", 0.04).out
    run("plan", study, "--prior", study_path("nec-weights.csv"), "-o", tmp_path / "plan.json")
    saved = json.loads((tmp_path / "plan.json").read_text())
    assert saved["error"] == error(prior=load_weights("nec-weights", nec_study()))
    answers.write_bytes(write_table(*answer_rows(nec_study(), nec_answers(4)), answers.name))
    assert "The 140 answers by 4 experts" in run("plan", study, "--answers", answers).out
    assert "--experts" in run("plan", study, "--answers", answers, "--experts", 3, status=2).err


def test_a_target_that_is_met_says_how_few_would_have_done():
    then = present_precision(nec_study(), nec_answers(20), method="efficient")
    now = present_precision(nec_study(), nec_answers(40), method="efficient", target=then.error)
    assert 15 <= now.needed.experts <= 25
    assert 10 <= now.needed.scenarios < 20
    told = run("plan", study_path("nec.yaml"), "--experts", 100, "--target", 0.04).out
    assert f"The least that would do is {nec_plan().needed.experts} experts" in told


def test_the_forecast_for_a_number_is_the_error_of_its_median():
    cases, weights = random_cases(NUMBER, 200), true_weights(NUMBER)
    panels = (checked_choices(NUMBER, graded_answers(NUMBER, 12, 20, seed)) for seed in range(20))
    fitted = np.array([fit_pooled(panel).classes[0].mean for panel in panels])
    medians = NUMBER.kind.number_at((fitted[:, :1] + fitted[:, 2:] @ cases.T) / fitted[:, 1:2])
    realised = np.abs(medians - np.mean(medians, axis=0)).mean() / 100
    planned = plan(NUMBER, experts=12, scenarios=20, method="efficient", prior=Weights(weights))
    # The forecast also allows for patterns and lapses, of which these panels have none.
    assert realised < planned.error < 1.4 * realised
