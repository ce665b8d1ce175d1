"""Choosing between models, and suggesting terms."""

from dataclasses import replace

import numpy as np
import pytest

from panelwise_analysis import Assessor
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.refits import approximate_refit, refit_folds
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.comparison import compare_models, supported_kinds
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.suggestions import Change, suggest_terms
from panelwise_analysis.models.options import FitOptions
from panelwise_design import InputError
from panelwise_design.arrays import no_progress
from tests.analysis.answer_sets import answers_from, fitted, numeric_study
from tests.analysis.known_panels import known_panel

GRID = np.indices((3, 3, 3)).reshape(3, -1).T


@pytest.mark.parametrize("name", ["mixed, yes/no", "nested", "regret", "taboo", "latent"])
def test_bic_and_held_out_experts_point_to_the_kind_that_made_the_answers(name):
    panel = known_panel(name, 150)
    candidates = [FitOptions(model="logit", estimator="ml"), FitOptions(model=panel.kind)]
    comparison = compare_models(panel.study, panel.answers, candidates)
    logit, true = comparison.models
    assert panel.kind in supported_kinds(panel.study)
    assert comparison.best_by_bic == 1
    assert true.held_out.sequence_log_loss < logit.held_out.sequence_log_loss
    if panel.kind not in ("mixed", "latent"):
        assert (comparison.best_held_out, true.behind_best) == (1, 0)
        assert 0 < logit.behind_best_se < logit.behind_best


def test_like_experts_leave_the_logit_best_and_its_row_is_its_fit():
    panel = known_panel("taboo, yes/no", 20)
    study = numeric_study(3)
    comparison, model = compare_models(study, panel.answers), fitted(study, panel.answers)
    assert [(row.options.model, row.estimator) for row in comparison.models] == [
        ("logit", "bayes"),
        ("logit", "ml"),
        ("mixed", "ml"),
        ("latent", "ml"),
    ]
    assert comparison.best_held_out == 0
    best = comparison.models[comparison.best_by_bic]
    assert (best.rho2, best.bic, best.held_out) == (
        model.fit.rho2,
        model.fit.bic,
        model.fit.held_out,
    )


def test_a_kind_that_is_refused_keeps_its_row_with_the_reason():
    panel = known_panel("latent", 6)
    rows = compare_models(
        panel.study, panel.answers, [FitOptions(model="taboo"), FitOptions(estimator="ml")]
    ).models
    assert "sacred" in rows[0].reason
    assert (rows[0].bic, rows[1].reason) == (None, None)


def test_a_bayes_model_can_be_held_out_itself():
    panel = known_panel("mixed, yes/no", 3)
    bayes = fit(panel.study, panel.answers).fit.held_out
    assert (bayes.estimator, bayes.folds) == ("bayes", 3)
    pooled = fitted(panel.study, panel.answers).fit.held_out
    assert bayes.log_loss == pytest.approx(pooled.log_loss, abs=0.1)


def test_one_expert_cannot_be_held_out_or_confirm_a_suggestion():
    panel = known_panel("mixed, yes/no", 1)
    only = compare_models(panel.study, panel.answers, [FitOptions(estimator="ml")]).models[0]
    assert "answer's expert" in only.reason
    with pytest.raises(InputError, match="answer's expert"):
        suggest_terms(panel.study, panel.answers)


def suggested(values, odds, seed=0, experts=30):
    rng = np.random.default_rng(seed)
    answers = answers_from(values, odds + rng.normal(0, 0.5, (experts, 1)), rng)
    return suggest_terms(numeric_study(3), answers), answers


def test_a_true_interaction_and_a_true_bend_are_suggested_and_can_be_fitted():
    a, b, c = (GRID - 1).T
    found, answers = suggested(GRID, 0.8 * a * b + 1.2 * c**2 - 0.8)
    changes = [suggestion.change for suggestion in found.suggestions]
    assert {change.text for change in changes} == {
        "Add [a, b] to the interactions.",
        "Give c the coding levels.",
    }
    study = changes[1].applied(changes[0].applied(numeric_study(3)))
    gain = fitted(numeric_study(3), answers).fit.held_out.log_loss
    gain -= fitted(study, answers).fit.held_out.log_loss
    assert gain == pytest.approx(sum(s.log_loss_gain for s in found.suggestions), rel=0.03)


def test_values_between_levels_get_a_curve_that_can_still_read_them():
    values = np.random.default_rng(0).uniform(0, 2, (40, 3))
    found, _ = suggested(values, 2.5 * (values[:, 0] - 1) ** 2 - 0.8)
    assert found.suggestions[0].change == Change(
        kind="curvature", factors=("a",), coding="quadratic"
    )


def test_a_change_that_the_scenarios_cannot_tell_from_another_names_its_rival():
    a, b, c = (GRID - 1).T
    values = GRID[a * b == a * c]
    found, _ = suggested(values, 1.2 * (values[:, 0] - 1) * (values[:, 1] - 1))
    first = found.suggestions[0]
    assert {first.change.factors, *(rival.factors for rival in first.rivals)} == {
        ("a", "b"),
        ("a", "c"),
    }


def test_false_suggestions_are_rare():
    values = random_cases(numeric_study(3), 30)
    odds = (values - 1) @ [0.8, -0.5, 0.3]
    false = [bool(suggested(values, odds, seed, experts=15)[0].suggestions) for seed in range(60)]
    assert np.mean(false) <= 0.1


@pytest.mark.full_run
def test_a_fold_predicts_as_a_fit_without_its_experts_whatever_they_answered():
    panel = known_panel("mixed, yes/no", 4)
    answers, seen = panel.answers, np.arange(4) > 0
    contrary = replace(answers, choice=answers.choice ^ (answers.expert == 0))
    own = answers.values[answers.expert == 0]
    full = Assessor(fit(panel.study, answers.subset(answers.expert > 0))).assess(own).probability
    RUN.fold = 100
    for each in (answers, contrary):
        # One fold's three chains are themselves off by about the limit, so it is run eight times.
        folds = refit_folds(Prior(EffectBasis(panel.study)), each, 0, np.tile(seen, (8, 1)))
        shares = np.mean([fold.population.predict(own)[:, 1] for fold in folds], axis=0)
        assert np.abs(shares - full).mean() < 0.02


def test_a_held_out_experts_answers_do_not_reach_their_own_prediction():
    panel = known_panel("mixed, yes/no", 4)
    answers, seen = panel.answers, np.arange(4) > 0
    contrary = replace(answers, choice=answers.choice ^ (answers.expert == 0))
    (a,), (b,) = (
        approximate_refit(panel.study, each)(seen[None], no_progress)
        for each in (answers, contrary)
    )
    own = answers.values[answers.expert == 0]
    assert a.population.predict(own) == pytest.approx(b.population.predict(own))
