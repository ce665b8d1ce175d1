"""Run the chains until they agree, and another seed would hardly move an interval."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from panelwise_analysis.bayes import chains
from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.bayes.candidates import Candidates
from panelwise_analysis.bayes.condensing import Condensed, condense, pooling_rare
from panelwise_analysis.bayes.convergence import diagnose
from panelwise_analysis.bayes.groups import GroupTrace, traces
from panelwise_analysis.bayes.monte_carlo_error import chain_gap, seed_shift, usual_log_odds
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.bayes.saved_form import population_of
from panelwise_analysis.bayes.state import Target, Trace
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.grouping import Grouping, grouping_of, groups_as_units
from panelwise_design.arrays import Bools, Floats, Progress, no_progress

Sweep = tuple[Trace, GroupTrace | None]
"""One draw from each chain, for the panel and for its groups."""
R_HAT_LIMIT = 1.05
FEWEST_EFFECTIVE, FEWEST_EFFECTIVE_SPREAD = 400, 100
SEED_SHIFT, _ROUGH_SHIFT = 0.016, 0.0175
"""What `seed_shift` is brought under, and what it must exceed for further chains to be run."""
_UNSTEADY_SHIFT = 0.025
_ROUGH_R_HAT, _FAILED_R_HAT, _FAILED_GAP = 1.1, 1.5, 0.05
_CHAINS = ((8_000, 24), (20_000, 16), (150_000, 8), (np.inf, 4))
"""By the cells of the design matrix. In a small one, more chains cost little more than fewer."""
_MOST_CHAINS, _MOST_CELLS = 288, 2_400_000
"""Limits on further chains: their number, and that times the matrix's cells."""
_AT_ONCE, _CELLS_AT_ONCE = 48, 300_000
"""So many run in step, or in a small matrix as many as have these cells between them."""
_STRIDE = 3
"""With further chains, one sweep in so many is kept."""


@dataclass
class RunLengths:
    """In sweeps of all chains."""

    warm_up: int = 60
    least: int = 66
    patience: int = 380
    """Chains pass slowly between rival patterns, so after these a rough agreement will do."""
    most: int = 700
    further: bool = True
    """Whether further chains are run while the seed would still move the intervals."""
    fold: int = 30
    """Of the folds of a cross-validation, and of their warm-up."""


RUN = RunLengths()


@dataclass(frozen=True)
class Posterior:
    """The draws of all chains, a sweep at a time, and how well the chains agree."""

    target: Target
    draws: Trace
    condensed: Condensed
    chains: int
    sweeps: int
    r_hat: Floats
    effective: Floats
    """Of each weight; then of the spreads of all constants and of all other effects."""
    seed_shift: float
    chain_gap: float
    grouping: Grouping | None = None
    of_groups: GroupTrace | None = None

    @property
    def shortfall(self) -> float:
        """How many times too short the run is for the weights, the spreads or the intervals."""
        weights, spreads = np.split(self.effective, [self.target.basis.width])
        drawn = FEWEST_EFFECTIVE / weights.min(), FEWEST_EFFECTIVE_SPREAD / spreads.min()
        return float(max(*drawn, (self.seed_shift / SEED_SHIFT) ** 2))

    @property
    def usual_r_hat(self) -> float:
        """The median over the weights, or that of a spread if it is larger."""
        weights, spreads = np.split(self.r_hat, [self.target.basis.width])
        return float(max(np.median(weights), spreads.max()))

    @property
    def finished(self) -> bool:
        if self.sweeps >= RUN.patience:
            return self.usual_r_hat <= _ROUGH_R_HAT or self.sweeps >= RUN.most
        return bool(self.r_hat.max() <= R_HAT_LIMIT and self.shortfall <= 1)

    @property
    def further_chains(self) -> int:
        """How many would steady the intervals, within what a fit may cost."""
        if self.seed_shift <= _ROUGH_SHIFT or self.failed:
            return 0
        # The shift is itself uncertain, so the chains are at most trebled before it is read again.
        wanted = self.chains * min((self.seed_shift / SEED_SHIFT) ** 2, 3)
        most = min(_MOST_CHAINS, _MOST_CELLS / self.target.rows.size)
        more = int(min(wanted, most)) - self.chains
        return more if more >= 0.15 * self.chains else 0

    @property
    def unsteady(self) -> bool:
        """Whether all the chains that a fit may cost have left the intervals to the seed."""
        return RUN.further and self.seed_shift > _UNSTEADY_SHIFT

    @property
    def failed(self) -> bool:
        """Many answers can hold chains in rival explanations that give nearly the same shares."""
        return not (self.usual_r_hat <= _FAILED_R_HAT or self.chain_gap <= _FAILED_GAP)


def make_target(
    prior: Prior, answers: Answers, unseen: Bools | bool = False, grouping: Grouping | None = None
) -> tuple[Target, Normal]:
    """For answers that are sorted by expert, with the effects near which the chains start."""
    rows = prior.basis.rows(answers.values, answers.choice)
    near = approximate(prior, rows, answers.expert, answers.experts).panel
    grouping = grouping or groups_as_units(answers)
    group = grouping.unit if grouping else None
    candidates = Candidates(prior.basis, prior.constants, near.mean)
    return Target(prior, candidates, answers, group, unseen), near


def sample_posterior(
    prior: Prior, answers: Answers, seed: int = 0, progress: Progress = no_progress
) -> Posterior:
    answers = answers.in_standard_order()
    grouping, aside = grouping_of(answers), np.random.default_rng([seed, 3])
    target, near = make_target(prior, answers, grouping=grouping)
    count = next(count for cells, count in _CHAINS if target.rows.size <= cells)
    rng, swept, shortest = np.random.default_rng(seed), 0, count * (RUN.warm_up + RUN.least)

    def advance(count: int) -> None:
        """The length is not known. The shortest run makes half, and ten times that 90%."""
        nonlocal swept
        swept += count
        progress(swept / (swept + shortest))

    def run(count: int) -> Iterator[Sweep]:
        for state in chains.run(target, near, count, RUN.warm_up, rng, lambda _: advance(count)):
            advance(count)
            yield traces(target, grouping, state, aside)

    kept, posterior = _until_agreed(target, run(count), count)
    batches, sweeps = [kept[::_STRIDE]], posterior.sweeps
    at_once = max(_AT_ONCE, _CELLS_AT_ONCE // target.rows.size)
    # A chain can stay with one pattern for a whole run, so more chains help, and longer do not.
    while RUN.further and (more := posterior.further_chains):
        for batch in np.array_split(np.arange(more), -(-more // at_once)):
            batches.append([*islice(run(len(batch)), 0, sweeps, _STRIDE)])
        kept = list(chain.from_iterable(zip(*batches, strict=True)))
        posterior = _diagnosed(target, kept, posterior.chains + more, sweeps)
    by_group = [own for _, own in kept if own]
    of_groups = GroupTrace.joined(by_group) if by_group else None
    return replace(posterior, grouping=grouping, of_groups=of_groups)


def _until_agreed(
    target: Target, run: Iterator[Sweep], count: int
) -> tuple[list[Sweep], Posterior]:
    kept: list[Sweep] = []
    wanted = RUN.least
    while True:
        kept += islice(run, wanted - len(kept))
        posterior = _diagnosed(target, kept, count, len(kept))
        if posterior.finished:
            return kept, posterior
        wanted = int(wanted * np.clip(1.05 * posterior.shortfall, 1.3, 3.0))
        wanted = min(wanted, RUN.patience if len(kept) < RUN.patience else RUN.most)


def _diagnosed(target: Target, kept: list[Sweep], count: int, sweeps: int) -> Posterior:
    draws = Trace.joined([everyone for everyone, _ in kept])
    basis, found = target.basis, condense(target.basis, target.candidates, draws)
    parts = np.split(draws.variances, [basis.coding.constants.stop], axis=1)
    spreads = [part.sum(axis=1, keepdims=True) for part in parts if part.size]
    watched = np.hstack([found.effects @ basis.to_weights.T, *spreads])
    log_odds = usual_log_odds(population_of(basis, pooling_rare(basis, found), draws.variances))
    watched, log_odds = (part.reshape(-1, count, part.shape[1]) for part in (watched, log_odds))
    return Posterior(
        target,
        draws,
        found,
        count,
        sweeps,
        *diagnose(watched),
        seed_shift(log_odds),
        chain_gap(log_odds),
    )
