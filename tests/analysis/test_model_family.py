"""Mixed, nested, regret, taboo and latent models: references, recovery, and refusals."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import qmc

from panelwise_analysis import import_model
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.nodes import Nodes
from panelwise_analysis.estimators.panel_likelihood import PanelLikelihood
from panelwise_analysis.fitting.plausibility import implausible_weights
from panelwise_analysis.models.model import ExpertClass, parse_model
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design import Coding, InputError, Weights, parse_study
from tests.analysis.answer_sets import (
    answers_from,
    by_term,
    column,
    fitted,
    make_answers,
    note_codes,
    numeric_study,
    public_set,
)
from tests.analysis.known_panels import NAMED_NESTS, TRADE_OFFS, known_panel, naive_nested
from tests.support import make_study

PANELS = [
    "mixed, yes/no",
    "mixed, pick-one",
    "nested",
    "nested by factor",
    "regret",
    "taboo",
    "taboo, yes/no",
    "latent",
]


@cache
def fitted_panel(name, experts=200):
    panel = known_panel(name, experts)
    return panel, fitted(panel.study, panel.answers, panel.kind)


def coin_tosses(study, experts=6, count=12):
    utilities = np.zeros((experts, count, len(study.choices)))
    return answers_from(random_cases(study, count), utilities, np.random.default_rng(0))


@pytest.mark.parametrize("name", PANELS)
def test_known_parameters_are_recovered_within_their_errors(name):
    panel, model = fitted_panel(name)
    rows = model.weights + model.differences
    assert by_term(rows).keys() == panel.truth.keys()
    misses = column(rows) - [panel.truth[row.term] for row in rows]
    assert np.abs(misses / column(rows, "se")).max() < 3.5
    assert column(rows, "se").max() < 0.2


@pytest.mark.parametrize("name", PANELS)
def test_every_kind_is_saved_in_a_form_that_assesses_its_own_answers(name):
    _, model = fitted_panel(name)
    loaded = parse_model(json.loads(model.model_dump_json()))
    assert loaded == model
    assessed = Assessor(loaded).assess(known_panel(name, 1).answers.values[:1])
    first = model.scenarios[0].predicted
    assert assessed.probability[0] == pytest.approx(first if model.study.option_names else first[1])
    assert (assessed.low < assessed.probability).all()
    assert (assessed.probability < assessed.high).all()
    assert model.fit.mean_absolute_deviation < 0.035
    assert model.fit.expected_error < 0.03
    assert model.fit.held_out.log_loss < model.fit.held_out.null_log_loss
    assert sum(row.share for row in model.importance) == pytest.approx(1)


@pytest.mark.parametrize("name", ["verbagg", "mixed_gambles", "immigration"])
def test_the_random_constant_agrees_with_lme4(name):
    study, answers, reference = public_set(name)
    model, lme4 = fitted(study, answers, "mixed"), reference["random_intercept"]
    [sd] = model.differences
    assert by_term(model.weights) == pytest.approx(lme4["coef"], abs=1e-4)
    assert by_term(model.weights, "se_classical") == pytest.approx(lme4["se"], rel=1e-4)
    assert (sd.term, sd.estimate) == ("sd(constant)", pytest.approx(lme4["sd"], abs=1e-4))
    assert model.fit.log_likelihood == pytest.approx(lme4["loglik"], abs=1e-4)
    assert ("no_spread" in note_codes(model)) == (name == "immigration")
    assert sd.high > sd.estimate + 0.1


def test_on_mlogits_own_draws_the_likelihood_and_its_top_are_mlogits():
    study, answers, reference = public_set("electricity")
    mlogit = reference["mixed_logit"][0]
    # mlogit drops the first 100 Halton points, and gives each respondent the next 100.
    halton = qmc.Halton(6, scramble=False).random(100 + 361 * 100)[100:].reshape(361, 100, 6)
    turn = [int(name.removeprefix("expert-")) - 1 for name in answers.expert_ids]
    nodes = Nodes(ndtri(halton)[turn].swapaxes(1, 2), np.full((361, 100), -np.log(100)))
    panel = PanelLikelihood(Choices.of(Coding(study), answers), np.arange(6), nodes)
    theta = np.array([*mlogit["mean"].values(), *mlogit["sd_as_estimated"].values()])
    at = panel.evaluate(theta, information=True).total()
    assert at.value == pytest.approx(mlogit["loglik"], abs=1e-4)
    assert np.linalg.solve(at.curvature, at.gradient) == pytest.approx(np.zeros(12), abs=1e-3)


def test_few_adaptive_draws_come_close_to_mlogits_thousand():
    study, answers, reference = public_set("electricity")
    model, mlogit = fitted(study, answers, "mixed", draws=100), reference["mixed_logit"][1]
    assert by_term(model.weights) == pytest.approx(mlogit["mean"], rel=0.1)
    assert column(model.differences) == pytest.approx(list(mlogit["sd"].values()), rel=0.1)


def test_the_nested_logit_agrees_with_mlogit():
    """The figures are mlogit 1.1-3's, which `python -m benchmarks.models nested` prints."""
    _, model = fitted_panel("nested", 60)
    mlogit = [0.201874, -0.199972, 0.133655, 0.784983, -0.57861, 0.466975, 0.612774]
    assert column(model.weights) == pytest.approx(mlogit, abs=1e-5)
    assert model.fit.log_likelihood == pytest.approx(-1465.091137, abs=1e-5)


@pytest.mark.parametrize("opt_out", [None, "Neither"])
def test_regret_is_the_logit_with_two_options(opt_out):
    study = numeric_study(2, options=2, opt_out=opt_out, interactions=[["a", "b"]])
    answers = coin_tosses(study, count=20)
    regret, logit = fitted(study, answers, "regret"), fitted(study, answers)
    for field in ("estimate", "se", "df"):
        assert column(regret.weights, field) == pytest.approx(
            column(logit.weights, field), abs=1e-5
        )


def test_random_names_terms_or_whole_factors():
    study = make_study({"id": "a", "levels": ["x", "y", "z"]}, {"id": "b", "levels": [0, 1]})
    answers = coin_tosses(study, experts=12, count=24)
    model = fitted(study, answers, "mixed", random=("a", "constant"), draws=50)
    assert list(by_term(model.differences)) == ["sd(constant)", "sd(a=y)", "sd(a=z)"]
    assert model.spread_entries == [(0, 0), (1, 1), (2, 2)]
    with pytest.raises(InputError, match="Did you mean 'constant'"):
        fitted(study, answers, "mixed", random=("constnt",))


def test_a_seed_repeats_a_fit():
    panel = known_panel("mixed, pick-one", 12)
    first, again, other = (
        fitted(panel.study, panel.answers, "mixed", draws=50, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again
    assert first.weights != other.weights


def test_bic_finds_the_known_schools_and_no_schools_among_like_experts():
    _, model = fitted_panel("latent")
    assert min(model.class_counts, key=lambda count: count.bic).classes == len(model.classes) == 2
    assert model.fit.bic == pytest.approx(model.class_counts[1].bic)
    alike = known_panel("taboo, yes/no", 30)
    latent, logit = fitted(alike.study, alike.answers, "latent"), fitted(alike.study, alike.answers)
    assert "one_class" in note_codes(latent)
    assert column(latent.weights) == pytest.approx(column(logit.weights), abs=1e-4)


def test_a_small_school_is_known_with_few_degrees_of_freedom():
    _, model = fitted_panel("latent", 15)
    members, df = 15 * model.classes[1].share, by_term(model.differences, "df")["class 2: b"]
    assert df == pytest.approx(members - 1, abs=0.5)


def test_a_school_that_is_unanimous_on_a_level_keeps_finite_weights():
    study = make_study({"id": "a", "levels": ["x", "y"]}, {"id": "b", "levels": ["x", "y"]})
    values = np.tile(np.indices((2, 2)).reshape(2, -1).T, (8, 1))
    odds = np.repeat([50.0 * values[:, 0] - 1, -3.0 * values[:, 0] + 1], [8, 6], axis=0)
    model = fitted(study, answers_from(values, odds, np.random.default_rng(0)), "latent")
    row = {row.term: row for row in model.differences}["class 1: a=y"]
    assert 4 < row.estimate < 10
    assert row.se > 1


def test_experts_who_each_answer_one_way_give_no_mixed_model():
    study = numeric_study(2)
    odds = np.repeat([[-50.0], [50.0]], 4, axis=0) * np.ones(15)
    answers = answers_from(random_cases(study, 15), odds, np.random.default_rng(0))
    with pytest.raises(NotConverged, match=r"sd\(constant\)"):
        fitted(study, answers, "mixed")


def test_a_nest_whose_options_act_as_one_fails_by_name():
    values = random_cases(NAMED_NESTS, 24)
    rows = Coding(NAMED_NESTS).matrix(values) @ [0.25, 0.0, 0.25, 0.8, -0.6]
    shares = np.array([naive_nested(row, "mmss", {"m": 0.004, "s": 1}) for row in rows])
    utilities = np.tile(np.log(shares + 1e-300), (20, 1, 1))
    with pytest.raises(NotConverged, match="nest=medical"):
        fitted(NAMED_NESTS, answers_from(values, utilities, np.random.default_rng(0)), "nested")


@pytest.mark.parametrize(
    ("kind", "study", "message"),
    [
        ("regret", numeric_study(2), "yes/no study it is the logit"),
        ("nested", numeric_study(2), "pick-one study with groups.*`nests`"),
        ("nested", numeric_study(2, options=3), "pick-one study with groups.*`nests`"),
        ("nested", numeric_study(2, options=["x", "y"], nests={"n": ["x", "y"]}), "every option"),
        ("taboo", numeric_study(2), "sacred: true"),
        ("taboo", make_study(TRADE_OFFS[0], {"id": "a", "levels": [0, 1]}), "needs a direction"),
    ],
)
def test_a_kind_that_the_study_cannot_identify_is_refused(kind, study, message):
    with pytest.raises(InputError, match=message):
        fitted(study, coin_tosses(study), kind)


def test_a_taboo_that_no_scenario_raises_is_refused():
    panel = known_panel("taboo, yes/no", 10)
    with pytest.raises(InputError, match="taboo penalty cannot be told"):
        fitted(panel.study, panel.answers.subset(panel.answers.values[:, 0] > 0), "taboo")


def test_a_nest_that_no_scenario_fills_is_refused():
    document = numeric_study(2, options=3).document() | {"nest_factor": "a"}
    study = parse_study(document)
    values = random_cases(study, 20)
    values[..., 0] = [0, 1, 2]
    answers = answers_from(values, np.zeros((6, 20, 3)), np.random.default_rng(0))
    with pytest.raises(InputError, match="no scenario shows two options"):
        fitted(study, answers, "nested")


@pytest.mark.parametrize("kind", ["mixed", "latent"])
def test_differences_between_experts_need_several_experts_with_several_answers(kind):
    study = numeric_study(2)
    answers = coin_tosses(study)
    with pytest.raises(InputError, match="at least three"):
        fitted(study, answers.subset(answers.expert < 2), kind)
    with pytest.raises(InputError, match="several answers"):
        fitted(study, make_answers(answers.values, answers.choice, np.arange(len(answers))), kind)


def test_more_classes_than_pairs_of_experts_are_refused():
    with pytest.raises(InputError, match="at most 3 classes"):
        fitted(numeric_study(2), coin_tosses(numeric_study(2)), "latent", classes=4)


@pytest.mark.parametrize("name", ["mixed, yes/no", "latent", "regret"])
def test_groups_set_the_freedom_of_every_kind(name):
    panel = known_panel(name, 40)
    model = fitted(panel.study, replace(panel.answers, groups=tuple("abcde" * 8)), panel.kind)
    assert max(row.df for row in model.weights + model.differences if row.df) <= 4


def test_a_class_with_reversed_or_huge_weights_carries_a_warning():
    study = make_study(
        {"id": "a", "levels": [0, 1], "direction": "raises"},
        {"id": "b", "levels": [0, 1], "direction": "lowers"},
    )
    model = import_model(study, Weights(np.array([0.0, 1.0, -1.0])))
    assert not list(implausible_weights(model))
    odd = ExpertClass(share=0.2, mean=[0.0, -2.0, -np.log(53_000)])
    notes = implausible_weights(model.model_copy(update={"classes": [*model.classes, odd]}))
    assert {note.code: note.text.count(" for a.") for note in notes} == {
        "extreme_weights": 0,
        "against_direction": 1,
    }
