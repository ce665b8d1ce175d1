"""From answers to the saved form of a `bayes` model."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.posterior import Posterior, sample_posterior
from panelwise_analysis.bayes.prior import FREE, Prior
from panelwise_analysis.bayes.wording import describe_priors, direction_notes, panel_notes
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.estimators.estimate import Estimate
from panelwise_analysis.models.model import BayesReport, Model
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design import Study
from panelwise_design.arrays import Floats, Progress, no_progress

SAVED_DRAWS = 400
_ROUNDING = 1e-4
"""The most that rounding one saved number moves a case's log-odds, or their variance."""
_WIDEST_SPREAD = 30
"""A wider interaction's spread is not saved: it would add the square of its width to each draw."""
_UNLIKE = 0.1


def fit_bayes(
    study: Study,
    answers: Answers,
    *,
    prior: Model | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Estimate:
    """The hierarchical logit's posterior. `prior` is another study's model to start from."""
    basis = EffectBasis(study)
    borrowed = borrow(basis, prior)
    answers = answers.in_standard_order()
    beliefs = Prior(basis, borrowed)
    posterior = sample_posterior(beliefs, answers, seed, progress)
    sweeps, chains, width = posterior.effects.shape
    if not posterior.converged:
        raise NotConverged(
            f"after {sweeps} iterations the chains still disagree (R-hat "
            f"{posterior.r_hat.max():.2f}, {posterior.effective.min():.0f} effective draws). "
            "Collect more answers, simplify the study, or use the ml estimator."
        )
    alike = {
        block.name: round(float(shares[FREE + 1 :].sum()), 3)
        for block, shares in zip(basis.blocks, posterior.shapes, strict=True)
        if block.name in borrowed
    }
    unlike = [factor.name for factor in study.factors if alike.get(factor.id, 1) < _UNLIKE]
    notes = [
        *direction_notes(basis, posterior.effects.reshape(-1, width)),
        *panel_notes(answers, prior, unlike),
    ]
    report = BayesReport(
        priors=list(describe_priors(beliefs, answers, prior)),
        hyperparameters=beliefs.constants,
        chains=chains,
        warm_up=posterior.warm_up,
        iterations=sweeps,
        r_hat=round(float(posterior.r_hat.max()), 3),
        effective_draws=int(posterior.effective[:width].min()),
        effective_draws_spread=int(posterior.effective[width:].min()),
        borrowed=alike,
    )
    mean, spread, entries = _saved_form(basis, posterior)
    estimate = Estimate.from_posterior(basis.coding.terms, mean, spread, entries, notes)
    return replace(estimate, bayes=report)


def _saved_form(
    basis: EffectBasis, posterior: Posterior
) -> tuple[Floats, Floats, list[tuple[int, int]]]:
    """Draws of the weights and of their covariance between experts, and its entries."""
    effects = posterior.effects.swapaxes(0, 1).reshape(-1, basis.width)
    variances = (posterior.sds**2).sum(axis=2).swapaxes(0, 1).reshape(effects.shape)
    kept = np.linspace(0, len(effects) - 1, SAVED_DRAWS).astype(int)
    # The few draws that are kept get the mean and standard deviations of them all.
    few = effects[kept] - effects[kept].mean(axis=0)
    few = effects.mean(axis=0) + few * effects.std(axis=0) / few.std(axis=0)
    to_weights = basis.to_weights.copy()
    for block in basis.blocks:
        if block.role == "interaction" and block.width > _WIDEST_SPREAD:
            to_weights[:, block.columns] = 0.0
    linked = (to_weights != 0).astype(float)
    row, column = np.nonzero(np.triu(linked @ linked.T))
    spread = variances[kept] @ (to_weights[row] * to_weights[column]).T
    largest = basis.largest_columns()
    return (
        _rounded(few @ basis.to_weights.T, largest),
        _rounded(spread, largest[row] * largest[column]),
        list(zip(row.tolist(), column.tolist(), strict=True)),
    )


def _rounded(draws: Floats, multiplier: Floats) -> Floats:
    # Decimals go by what a number is multiplied with: a weight per gram needs more than others.
    decimals = np.ceil(np.log10(multiplier / _ROUNDING)).astype(int)
    return np.stack([own.round(n) for own, n in zip(draws.T, decimals, strict=True)], axis=1)
