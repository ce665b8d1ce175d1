"""Run the chains until they agree."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.answers import Answers
from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.bayes.chains import Chains
from panelwise_analysis.bayes.convergence import diagnose
from panelwise_analysis.bayes.likelihood import Likelihood
from panelwise_analysis.bayes.prior import Prior
from panelwise_design.arrays import Floats, Ints, Progress, no_progress

R_HAT_LIMIT = 1.05
FEWEST_EFFECTIVE, FEWEST_EFFECTIVE_SPREAD = 400, 100
FEWEST_UNITS = 3
WARM_UP = 48
_FIRST_DRAWS = 800
_MOST_SWEEPS = 8_000
_LARGE = 150_000
"""Cells of the design matrix. Below this more chains cost little more than fewer."""


@dataclass(frozen=True)
class Posterior:
    """D sweeps of C chains, and how well they agree."""

    effects: Floats
    """(D, C, K)"""
    sds: Floats
    """(D, C, T, K) of each effect between experts, and between groups."""
    shapes: Floats
    """(B, S) the probability of each block's shapes."""
    r_hat: Floats
    effective: Floats
    """Of each weight; then of the spreads of all constants and of all other effects."""

    @property
    def shortfall(self) -> float:
        """How many times too few the effective draws are."""
        width = self.effects.shape[2]
        weights, spreads = self.effective[:width].min(), self.effective[width:].min()
        return float(max(FEWEST_EFFECTIVE / weights, FEWEST_EFFECTIVE_SPREAD / spreads))

    @property
    def converged(self) -> bool:
        return bool(self.r_hat.max() <= R_HAT_LIMIT and self.shortfall <= 1)


def by_group(answers: Answers) -> bool:
    """Whether groups get a tier of their own. Fewer say nothing of how groups differ."""
    return len(set(answers.groups or ())) >= FEWEST_UNITS


def sample_posterior(
    prior: Prior,
    answers: Answers,
    seed: int = 0,
    progress: Progress = no_progress,
    first_draws: int = _FIRST_DRAWS,
) -> Posterior:
    """The posterior once it has converged, or else at the limit of the run."""
    basis = prior.basis
    rows = basis.rows(answers.values, answers.choice)
    start = approximate(prior, rows, answers.expert, answers.experts)
    group = np.unique(answers.groups or (), return_inverse=True)[1] if by_group(answers) else None
    count = 4 if rows.size > _LARGE else 8
    likelihood = Likelihood(rows, answers.expert)
    chains = Chains(prior, likelihood, group, start.panel, count, np.random.default_rng(seed))
    chains.warm_up(WARM_UP)
    effects: list[Floats] = []
    sds: list[Floats] = []
    shapes = []
    wanted, done = first_draws // count, 0.2
    while True:
        begun = len(effects)
        for sweep in range(wanted - begun):
            if sweep % 25 == 0:
                progress(done + 0.6 * (1 - done) * sweep / (wanted - begun))
            chains.sweep()
            effects.append(chains.effects)
            sds.append(chains.sds)
            shapes.append(chains.mixture.shape)
        posterior = _diagnosed(prior, np.array(effects), np.array(sds), np.array(shapes))
        if posterior.converged or wanted >= _MOST_SWEEPS:
            return posterior
        done += 0.6 * (1 - done)
        wanted = min(_MOST_SWEEPS, int(wanted * np.clip(1.1 * posterior.shortfall, 1.3, 2.5)))


def _diagnosed(prior: Prior, effects: Floats, sds: Floats, shapes: Ints) -> Posterior:
    variances = (sds**2).sum(axis=2)
    parts = np.split(variances, [prior.basis.coding.constants.stop], axis=2)
    spreads = [part.sum(axis=2, keepdims=True) for part in parts if part.size]
    watched = np.concatenate([effects @ prior.basis.to_weights.T, *spreads], axis=2)
    shares = (shapes[..., None] == np.arange(len(prior.mean))).mean(axis=(0, 1))
    return Posterior(effects, sds, shares, *diagnose(watched))
