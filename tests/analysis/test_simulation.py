import numpy as np
import pytest

from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.effects import average_row
from panelwise_analysis.simulation import simulate_panel
from tests.analysis.made_models import nec
from tests.support import load_study


def test_the_benchmarks_experts_have_the_stated_spread():
    study, weights = nec()
    panel = simulate_panel(study, weights, 5000, scale=1.12)
    constant = panel.weights @ average_row(panel.coding)
    assert (constant.mean(), constant.std()) == pytest.approx((0.13, 0.7), abs=0.03)
    multiplier = np.log(panel.weights[:, 2:5] / (1.12 * weights[2:5]))
    assert (multiplier.mean(), multiplier.std()) == pytest.approx((0, 0.25), abs=0.01)
    assert multiplier[:, 0] == pytest.approx(multiplier[:, 2])


@pytest.mark.parametrize("pick_one", [False, True])
def test_answers_follow_the_panels_shares_and_say_that_they_are_simulated(pick_one):
    study, weights = nec()
    if pick_one:
        study, weights = load_study("triage", opt_out="Nobody"), np.r_[2.0, np.full(11, 0.4)]
    panel, scenarios = simulate_panel(study, weights, 2000), random_cases(study, 3)
    answers = panel.answer(scenarios, seed=0)
    observed = np.eye(len(study.choices))[answers.choice].reshape(2000, 3, -1).mean(axis=0)
    assert (observed if pick_one else observed[:, 1]) == pytest.approx(
        panel.share(scenarios), abs=0.035
    )
    assert answers.simulated


def test_experts_take_the_blocks_in_turn():
    study, weights = nec()
    scenarios = random_cases(study, 4)
    answers = simulate_panel(study, weights, 3).answer(scenarios, block=np.array([0, 0, 1, 1]))
    assert answers.expert.tolist() == [0, 0, 1, 1, 2, 2]
    assert (answers.values == scenarios[[0, 1, 2, 3, 0, 1]]).all()
