"""From answers to the saved form of a `bayes` model."""

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.monte_carlo_error import attenuation, usual_contrasts
from panelwise_analysis.bayes.posterior import SEED_SHIFT, Posterior, sample_posterior
from panelwise_analysis.bayes.prior import FREE, Prior
from panelwise_analysis.bayes.thinning import thinned
from panelwise_analysis.bayes.wording import describe_priors, direction_notes, panel_notes
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.estimators.estimate import (
    Estimate,
    one_class,
    one_class_draws,
    summary,
    weight_row,
)
from panelwise_analysis.models.model import BayesReport, Model, Weight
from panelwise_analysis.models.notes import Note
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
    tolerance: float = SEED_SHIFT,
) -> Estimate:
    """The hierarchical logit's posterior. `prior` is another study's model to start from.

    `tolerance` is how far another seed may move an interval's end. Give 1 if they are not used.
    """
    basis = EffectBasis(study)
    borrowed = borrow(basis, prior)
    answers = answers.in_standard_order()
    beliefs = Prior(basis, borrowed)
    posterior = sample_posterior(beliefs, answers, seed, progress, tolerance=tolerance)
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
        seed_shift=round(posterior.seed_shift, 4),
        borrowed=alike,
    )
    return _estimate(basis, posterior, report, notes)


def _estimate(
    basis: EffectBasis, posterior: Posterior, report: BayesReport, notes: list[Note]
) -> Estimate:
    """The tables come from all draws. A few that stand for them are saved, to assess cases by."""
    effects = posterior.effects.swapaxes(0, 1).reshape(-1, basis.width)
    variances = (posterior.sds**2).sum(axis=2).swapaxes(0, 1).reshape(effects.shape)
    varying = basis.to_weights.copy()
    for block in basis.blocks:
        if block.role == "interaction" and block.width > _WIDEST_SPREAD:
            varying[:, block.columns] = 0.0
    linked = (varying != 0).astype(float)
    row, column = np.nonzero(np.triu(linked @ linked.T))
    few_effects, few_variances = _few(basis, effects, variances)
    largest, terms = basis.largest_columns(), basis.coding.terms
    mean = _rounded(few_effects @ basis.to_weights.T, largest)
    spread = few_variances @ (varying[row] * varying[column]).T
    spread = _rounded(spread, largest[row] * largest[column])
    weights, sds = basis.to_weights @ effects.T, np.sqrt(varying**2 @ variances.T)
    return Estimate(
        estimator="bayes",
        terms=list(terms),
        weights=[
            weight_row(term, own.mean(), **summary(own))
            for term, own in zip(terms, weights, strict=True)
        ],
        classes=[one_class(weights.mean(axis=1), spread.mean(axis=0))],
        weights_of="typical expert",
        differences=[
            Weight(term=f"sd({terms[k]})", estimate=np.median(sds[k]), **summary(sds[k]))
            for k in row[row == column]
        ],
        spread_entries=list(zip(row.tolist(), column.tolist(), strict=True)),
        draws=one_class_draws(mean, spread),
        notes=notes,
        bayes=report,
    )


def _few(basis: EffectBasis, effects: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Thinned on the scale of all experts' share, whose log-odds are then nearly linear."""
    usual = (variances @ (usual_contrasts(basis) ** 2).mean(axis=0))[:, None]
    kept, few = thinned(np.hstack([effects / attenuation(usual), np.cbrt(usual)]), SAVED_DRAWS)
    moved = np.maximum(few[:, -1:], 0.0) ** 3
    return few[:, :-1] * attenuation(moved), variances[kept] * moved / usual[kept]


def _rounded(draws: Floats, multiplier: Floats) -> Floats:
    # Decimals go by what a number is multiplied with: a weight per gram needs more than others.
    decimals = np.ceil(np.log10(multiplier / _ROUNDING)).astype(int)
    return np.stack([own.round(n) for own, n in zip(draws.T, decimals, strict=True)], axis=1)
