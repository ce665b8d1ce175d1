"""Metropolis-Hastings steps on the learned terms: which they are, and what they weigh."""

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.mixture import EffectsPrior
from panelwise_analysis.bayes.moves import slots
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Floats, Ints, Singles

_WIDER = 1.2
"""The proposal's standard deviation over that of the normal approximation."""


def exchange(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    """Add, remove or replace a term."""
    if not state.terms.size:
        return state, 0.0
    candidates, prior = target.candidates, EffectsPrior.of(target, state)
    slot = slots.pick(state.terms, candidates.term_counts, rng)
    weight, chain = state.term_weights[slot.place], slot.place[0]
    here = target.utility(state)
    emptied, change = _moved(target, tuning, state, slot.present[:, None], -weight[:, None])
    utility = here + change
    slopes = target.slopes(utility, state)
    on_effects = target.on_effects(slopes) + prior.gradient(emptied.effects)
    score = target.term_sums(target.on_profiles(slopes))
    score -= on_effects.astype(np.float32) @ tuning.term_shear.T
    mode, precision = score / tuning.term_precision, tuning.term_precision
    evidence = 0.5 * (score * mode - np.log(precision * candidates.term_sd**2, dtype=np.float32))
    new, log_ratio = slots.propose(slot, evidence, candidates.term_log_prior, rng)
    noise = _WIDER * rng.normal(size=len(new)) / np.sqrt(precision[new])
    new_weight = (mode[chain, new] + noise) * (new != EMPTY)
    proposed, change = _moved(target, tuning, emptied, new[:, None], new_weight[:, None])

    terms, weights = np.stack([new, slot.present]), np.stack([new_weight, weight])
    sd, proposal_sd = candidates.term_sd[terms], _WIDER / np.sqrt(precision[terms])
    by_weight = ((weights - mode[chain, terms]) / proposal_sd) ** 2 - (weights / sd) ** 2
    log_ratio += (0.5 * by_weight + np.log(proposal_sd / sd)) * (terms != EMPTY)
    log_ratio[0] += target.fit(utility + change, state).sum(axis=1) + prior(proposed.effects)
    log_ratio[1] += target.fit(here, state).sum(axis=1) + prior(state.effects)
    accepted = slot.possible & (-rng.exponential(size=len(new)) < log_ratio[0] - log_ratio[1])
    return state.where(
        accepted,
        effects=proposed.effects,
        offset=proposed.offset,
        terms=slots.replaced(state.terms, slot.place, new),
        term_weights=slots.replaced(state.term_weights, slot.place, new_weight),
    ), accepted.mean()


def reweigh(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    """A random walk on the weights of all of a chain's terms."""
    filled = state.terms != EMPTY
    if not filled.any():
        return state, 0.0
    count = np.maximum(filled.sum(axis=1, keepdims=True), 1)
    step = 2 * filled * rng.normal(size=filled.shape)
    step /= np.sqrt(count * tuning.term_precision[state.terms])
    proposed, change = _moved(target, tuning, state, state.terms, step)
    weights, prior = state.term_weights + step, EffectsPrior.of(target, state)
    here, sd = target.utility(state), target.candidates.term_sd[state.terms]
    gain = (target.fit(here + change, state) - target.fit(here, state)).sum(axis=1)
    gain += prior(proposed.effects) - prior(state.effects)
    gain -= 0.5 * ((weights**2 - state.term_weights**2) / sd**2).sum(axis=1)
    accepted = -rng.exponential(size=len(gain)) < gain
    changed = {"effects": proposed.effects, "offset": proposed.offset, "term_weights": weights}
    return state.where(accepted, **changed), accepted.mean()


def _moved(
    target: Target, tuning: Tuning, state: State, terms: Ints, weights: Floats
) -> tuple[State, Singles]:
    """The effects and offset once (C, ·) terms gain these weights, and the change in utility."""
    offset = target.from_terms(terms, weights)
    shear = -np.vecmat(weights, tuning.term_shear[terms])
    moved = state._replace(effects=state.effects + shear, offset=state.offset + offset)
    return moved, offset + target.from_effects(shear)
