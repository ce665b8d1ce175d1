"""A Metropolis-Hastings step on one veto, with who holds it summed out and then drawn afresh."""

import numpy as np

from panelwise_analysis.bayes.candidates import products
from panelwise_analysis.bayes.mixture import EffectsPrior, categorical
from panelwise_analysis.bayes.moves import slots
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import EMPTY, VETO_LOG_ODDS, State, Target
from panelwise_design.arrays import Floats, Ints, Singles
from panelwise_design.softmax import log_sum_exp, softmax

_HELD = np.float32(0.7)
"""For the proposal, a veto decides this share of the answers that it applies to."""
_ALIKE = np.float32(7)


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    if not state.vetoes.size:
        return state, 0.0
    constants, prior = target.prior.constants, EffectsPrior.of(target, state)
    slot = slots.pick(state.vetoes, target.candidates.veto_counts, rng)
    push, shear = _parts(target, tuning, slot.present)
    held = push * state.holds[slot.place][:, None, target.expert]
    utility = target.utility(state) - held - target.from_effects(shear)
    effects = state.effects - shear
    evidence = _evidence(target, state, utility)
    new, log_ratio = slots.propose(slot, evidence, target.candidates.veto_log_prior, rng)

    chances, shares = np.array(constants.holders).T
    sides = (_parts(target, tuning, new), (push, shear))
    gains, by_share = [], []
    for side, (own_push, own_shear) in enumerate(sides):
        sheared = utility + target.from_effects(own_shear)
        without = target.fit(sheared, state)
        gains.append(target.by_expert(target.fit(sheared + own_push, state) - without))
        either = np.logaddexp(np.log1p(-shares), np.log(shares) + gains[-1][..., None])
        by_share.append(either.sum(axis=1) + np.log(chances / chances.sum()))
        log_ratio[side] += without.sum(axis=1) + log_sum_exp(by_share[-1])[:, 0]
        log_ratio[side] += prior(effects + own_shear)
    accepted = slot.possible & (-rng.exponential(size=len(new)) < log_ratio[0] - log_ratio[1])

    kept = np.where(accepted, 0, 1), slot.place[0]
    push, shear = np.stack([sides[0][0], push])[kept], np.stack([sides[0][1], shear])[kept]
    holders = categorical(softmax(np.stack(by_share)[kept]), rng)
    log_odds = np.stack(gains)[kept] + np.log(shares / (1 - shares))[holders, None]
    holds = rng.logistic(size=log_odds.shape) < log_odds
    return state._replace(
        effects=effects + shear,
        offset=state.offset - held + push * holds[:, None, target.expert],
        vetoes=slots.replaced(state.vetoes, slot, np.where(accepted, new, slot.present)),
        holders=slots.replaced(state.holders, slot, holders),
        holds=slots.replaced(state.holds, slot, holds),
    ), accepted.mean()


def _parts(target: Target, tuning: Tuning, vetoes: Ints) -> tuple[Singles, Floats]:
    """What (C,) vetoes add to the (C, R, N) utility of their holders, and their (C, K) shear."""
    candidates, chain = target.candidates, np.arange(len(vetoes))
    favours = candidates.favours[vetoes].astype(np.int64)
    applies = products(target.functions, candidates.vetoes[vetoes]).round()
    applies[vetoes == EMPTY] = 0
    shear = (applies.reshape(len(vetoes), -1) @ tuning.veto_shear)[favours, chain]
    return target.as_rows(applies * VETO_LOG_ODDS[favours, None, None]), shear.astype(float)


def _evidence(target: Target, state: State, utility: Singles) -> Singles:
    """(C, V) roughly, as if each answer came from another expert and each profile stood alone."""
    without, options = target.fit(utility, state), range(target.functions.shape[1])
    gain = np.array(
        [
            [target.fit(utility + size * target.signs[:, j], state) - without for j in options]
            for size in VETO_LOG_ODDS
        ]
    ).transpose(2, 0, 1, 3)
    figures = np.log(1 - _HELD + _HELD * np.exp(gain.clip(max=30))).reshape(-1, *gain.shape[2:])
    regions = target.candidates.vetoes[~target.candidates.favours]
    sums = target.candidates.sums(target.functions, figures, regions).reshape(len(utility), -1)
    # Holders answer alike, which makes a veto that fits better still, and a poor one less poor.
    evidence: Singles = np.maximum(1.2 * sums, 0.6 * sums)
    # A term that explains the average leaves no such sign of a veto that only some experts hold.
    alike = target.candidates.vetoes_like(state.terms, state.terms != EMPTY)
    return np.maximum(evidence, _ALIKE, out=evidence, where=alike)
