"""Run the chains until they agree, and another seed would hardly move an interval."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.bayes import chains
from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.bayes.convergence import diagnose
from panelwise_analysis.bayes.monte_carlo_error import seed_shift, usual_contrasts
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.state import Target
from panelwise_analysis.data.answers import Answers
from panelwise_design.arrays import Floats, Ints, Progress, no_progress

R_HAT_LIMIT = 1.05
FEWEST_EFFECTIVE, FEWEST_EFFECTIVE_SPREAD = 400, 100
FEWEST_UNITS = 3
_WARM_UP = 48
_FIRST_DRAWS = 800
_PATIENCE, _SETTLE_FOR = 1_000, 2
"""After this many sweeps, half as many effective draws will do, and any `seed_shift`."""
_MOST_SWEEPS = 12_000
SEED_SHIFT = 0.016
"""What `seed_shift` is brought under. Thinning adds a little, and the sum stays under 0.02."""
_CHAINS = ((8_000, 24), (20_000, 16), (150_000, 8), (np.inf, 4))
"""By the cells of the design matrix. In a small one, more chains cost little more than fewer."""
_UNSETTLED = 1.5
"""An R-hat above this means that the warm-up was too short."""


@dataclass(frozen=True)
class Posterior:
    """D sweeps of C chains, and how well they agree."""

    effects: Floats
    """(D, C, K)"""
    sds: Floats
    """(D, C, T, K) of each effect between experts, and between groups."""
    shapes: Floats
    """(B, S) the probability of each block's shapes."""
    warm_up: int
    r_hat: Floats
    effective: Floats
    """Of each weight; then of the spreads of all constants and of all other effects."""
    seed_shift: float

    @property
    def shortfall(self) -> float:
        """How many times too few the effective draws are."""
        width = self.effects.shape[2]
        weights, spreads = self.effective[:width].min(), self.effective[width:].min()
        return float(max(FEWEST_EFFECTIVE / weights, FEWEST_EFFECTIVE_SPREAD / spreads))

    @property
    def converged(self) -> bool:
        allowed = 1 if len(self.effects) < _PATIENCE else _SETTLE_FOR
        return bool(self.r_hat.max() <= R_HAT_LIMIT and self.shortfall <= allowed)


def by_group(answers: Answers) -> bool:
    """Whether groups get a tier of their own. Fewer say nothing of how groups differ."""
    return len(set(answers.groups or ())) >= FEWEST_UNITS


def sample_posterior(
    prior: Prior,
    answers: Answers,
    seed: int = 0,
    progress: Progress = no_progress,
    first_draws: int = _FIRST_DRAWS,
    tolerance: float = SEED_SHIFT,
) -> Posterior:
    """The posterior once it has converged and its `seed_shift` is within the `tolerance`.

    Or else as it is at the limit of the run.
    """
    basis = prior.basis
    rows = basis.rows(answers.values, answers.choice)
    start = approximate(prior, rows, answers.expert, answers.experts)
    group = np.unique(answers.groups or (), return_inverse=True)[1] if by_group(answers) else None
    count = next(count for cells, count in _CHAINS if rows.size <= cells)
    target, rng = Target(prior, rows, answers.expert, group), np.random.default_rng(seed)
    state = chains.start(target, start.panel, count, rng)
    state, tuning = chains.warm_up(target, state, _WARM_UP, rng)
    kept: list[tuple[Floats, Floats, Ints]] = []
    wanted, warm_up, done = first_draws // min(count, 12), _WARM_UP, 0.2
    while True:
        more = wanted - len(kept)
        for sweep in range(more):
            if sweep % 25 == 0:
                progress(done + 0.6 * (1 - done) * sweep / more)
            state, _ = chains.sweep(target, tuning, state, rng)
            kept.append((state.effects, target.sds(state), state.shape))
        posterior = _diagnosed(prior, warm_up, *map(np.array, zip(*kept, strict=True)))
        unsteady = min((posterior.seed_shift / tolerance) ** 2, _PATIENCE / wanted)
        if (posterior.converged and unsteady <= 1) or wanted >= _MOST_SWEEPS:
            return posterior
        if posterior.r_hat.max() > _UNSETTLED and warm_up == _WARM_UP:
            state, tuning = chains.warm_up(target, state, _WARM_UP, rng)
            warm_up, kept = warm_up + len(kept) + _WARM_UP, []
        done += 0.6 * (1 - done)
        growth = np.clip(1.05 * max(posterior.shortfall, unsteady), 1.2, 2.0)
        wanted = min(_MOST_SWEEPS, int(wanted * growth))


def _diagnosed(prior: Prior, warm_up: int, effects: Floats, sds: Floats, shapes: Ints) -> Posterior:
    variances = (sds**2).sum(axis=2)
    parts = np.split(variances, [prior.basis.coding.constants.stop], axis=2)
    spreads = [part.sum(axis=2, keepdims=True) for part in parts if part.size]
    watched = np.concatenate([effects @ prior.basis.to_weights.T, *spreads], axis=2)
    shares = (shapes[..., None] == np.arange(len(prior.mean))).mean(axis=(0, 1))
    shift = seed_shift(usual_contrasts(prior.basis), effects, variances)
    return Posterior(effects, sds, shares, warm_up, *diagnose(watched), shift)
