"""The ends of an interval are the posterior's, and not the seed's."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from panelwise.presentation.assessments.wording import Wording
from panelwise_analysis import Assessor, FitOptions, fit
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.monte_carlo_error import seed_shift
from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.bayes.thinning import thinned
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.estimators.estimate import one_class_draws
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS
from panelwise_analysis.numerics.quantiles import smooth_ends
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.updating import update_model
from tests.analysis.answer_sets import ADDITIVE
from tests.analysis.made_models import with_draws
from tests.analysis.nec_panels import nec_answers, nec_panel, nec_study
from tests.support import make_study

EVEN = (np.arange(400) + 0.5) / 400


def ends_of_constant(draws):
    study = make_study({"id": "a", "levels": ["x", "y"]})
    saved = one_class_draws(np.column_stack([draws, 0 * draws]), np.zeros((len(draws), 0)))
    model = with_draws(study, np.zeros(2), [0, 0]).model_copy(update={"draws": saved})
    found = Assessor(model).assess(np.zeros((1, 1)))
    return np.r_[found.low, found.high]


def test_the_ends_of_a_skewed_posterior_are_its_percentiles():
    skewed = stats.gamma(25, -3, 0.2)
    wanted = expit(skewed.ppf([0.025, 0.975]))
    assert ends_of_constant(skewed.ppf(EVEN)) == pytest.approx(wanted, abs=0.003)


def test_an_interval_reaches_into_a_second_hump():
    low, high = ends_of_constant(np.where(EVEN < 0.4, -3.0, 2.0))
    assert (low, high) == pytest.approx(expit([-3, 2]))


def test_a_few_draws_have_the_moments_of_all_in_any_direction():
    rng = np.random.default_rng(0)
    draws = rng.normal(1, 1, (6000, 12)) @ rng.normal(size=(12, 12))
    draws *= rng.lognormal(0, 0.2, (6000, 1))
    directions = rng.normal(size=(12, 200))
    few, every = thinned(draws, 400)[1] @ directions, draws @ directions
    assert few.mean(axis=0) == pytest.approx(every.mean(axis=0))
    assert few.std(axis=0) == pytest.approx(every.std(axis=0))
    assert stats.skew(few) == pytest.approx(stats.skew(every), abs=0.02)


def test_too_many_columns_keep_their_own_mean_and_spread():
    draws = np.random.default_rng(0).normal(size=(1000, 450))
    few = thinned(draws, 400)[1]
    assert few.mean(axis=0) == pytest.approx(draws.mean(axis=0))
    assert few.std(axis=0) == pytest.approx(draws.std(axis=0))


def test_the_stated_shift_is_the_one_between_runs():
    contrasts = EffectBasis(nec_study()).rows(random_cases(nec_study(), 100))[:, 0]
    runs = np.random.default_rng(0).normal(0.2, 0.15, (20, 50, 12, 22))
    ends = expit([smooth_ends(contrasts @ run.reshape(-1, 22).T) for run in runs])
    met = np.quantile(np.abs(np.diff(ends, axis=0)).max(axis=1), 0.99)
    assert seed_shift(runs[0] @ contrasts.T) == pytest.approx(met, rel=0.2)


@pytest.mark.parametrize(("kind", "limit"), [("additive", 0.02), ("mixed", 0.02), ("logit", 0.025)])
@pytest.mark.full_run
def test_another_seed_hardly_moves_an_end_also_after_an_update(kind, limit):
    """One shared set of scenarios leaves rival patterns, between which the chains pass slowly."""
    RUN.further = True
    study, answers = nec_study(), nec_answers(15)
    cases, ends = random_cases(study, 1000, 5), []
    decided = nec_panel(20, 1).choose(np.arange(20), cases[:20], np.random.default_rng(0))
    for seed in (1, 2):
        if kind == "mixed":
            model = fit(study, answers, FitOptions(model=kind, seed=seed))
        else:
            constants = ADDITIVE if kind == "additive" else HYPERPARAMETERS
            estimate = fit_bayes(study, answers, seed=seed, constants=constants)
            model = estimate.saved(study, FitOptions(), simulated=True)
        updated = update_model(model, cases[:20], decided)
        ends.append(
            [(a.low, a.high) for a in (Assessor(m).assess(cases) for m in (model, updated))]
        )
    shifts = np.abs(np.subtract(*ends)).max(axis=1)
    assert (np.quantile(shifts, 0.99, axis=1) < limit).all()


def test_further_chains_are_run_while_the_seed_would_move_the_ends(monkeypatch):
    study = make_study({"id": "a", "levels": [1, 2, 3]}, {"id": "b", "levels": ["x", "y"]})
    panel = simulate_panel(study, np.array([-1.0, 1, 2, -1]), 6)
    answers = panel.answer(random_cases(study, 10))
    first = fit_bayes(study, answers).bayes
    monkeypatch.setattr(RUN, "further", True)
    monkeypatch.setattr("panelwise_analysis.bayes.posterior._MOST_CHAINS", 100)
    more = fit_bayes(study, answers).bayes
    assert more.iterations == first.iterations
    assert more.chains == 100 > 3 * first.chains
    assert more.seed_shift < 0.75 * first.seed_shift


def test_a_fit_whose_ends_still_hang_on_the_seed_says_so_beside_every_case(monkeypatch):
    study = make_study({"id": "a", "levels": [1, 2, 3]}, {"id": "b", "levels": ["x", "y"]})
    answers = simulate_panel(study, np.array([-1.0, 1, 2, -1]), 6).answer(random_cases(study, 10))
    RUN.further, RUN.least, RUN.patience, RUN.most = True, 12, 12, 12
    monkeypatch.setattr("panelwise_analysis.bayes.posterior._MOST_CHAINS", 24)
    model = fit(study, answers)
    said = f"by about {round(100 * model.bayes.seed_shift)} points"
    assert said in " ".join(Wording(Assessor(model)).model_notes)
