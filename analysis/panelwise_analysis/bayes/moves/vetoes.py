"""A Metropolis-Hastings step on one veto, with who holds it summed out and then drawn afresh."""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.mixture import EffectsPrior
from panelwise_analysis.bayes.moves import slots
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Bools, Floats, Ints, Singles
from panelwise_design.softmax import log_sum_exp

_HELD = np.float32(0.7)
"""For the proposal, a veto decides this share of the answers that it applies to."""
_ALIKE = np.float32(7)


class Holding(NamedTuple):
    """What the answers say of who holds a veto."""

    log_likelihood: Floats
    """(C,) with the holders and their share summed out."""
    by_share: Floats
    """See `HolderPrior.by_setting`."""
    gain: Floats
    """(C, E) in each expert's log-likelihood, if they hold it."""

    @classmethod
    def of(cls, target: Target, state: State, utility: Singles, push: Singles) -> "Holding":
        without = target.fit(utility, state)
        gain = target.by_expert(target.fit(utility + push, state) - without)
        by_share = target.holding.by_setting(gain)
        return cls(without.sum(axis=1) + log_sum_exp(by_share)[:, 0], by_share, gain)

    def draw(self, target: Target, rng: np.random.Generator) -> tuple[Ints, Bools]:
        """`holders` and `holds`."""
        return target.holding.draw(self.by_share, self.gain, rng)


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    if not state.vetoes.size:
        return state, 0.0
    prior = EffectsPrior.of(target, state)
    slot = slots.pick(state.vetoes, target.candidates.veto_counts, rng)
    push, shear = _parts(target, tuning, slot.present)
    held = push * state.holds[slot.place][:, None, target.expert]
    utility = target.utility(state) - held - target.from_effects(shear)
    effects = state.effects - shear
    evidence = _evidence(target, state, utility)
    new, log_ratio = slots.propose(slot, evidence, target.candidates.veto_log_prior, rng)

    new_push, new_shear = _parts(target, tuning, new)
    sides = []
    for side, (own_push, own_shear) in enumerate(((new_push, new_shear), (push, shear))):
        sides.append(Holding.of(target, state, utility + target.from_effects(own_shear), own_push))
        log_ratio[side] += sides[-1].log_likelihood + prior(effects + own_shear)
    accepted = slot.possible & (-rng.exponential(size=len(new)) < log_ratio[0] - log_ratio[1])

    kept = np.where(accepted, 0, 1), slot.place[0]
    push, shear = np.stack([new_push, push])[kept], np.stack([new_shear, shear])[kept]
    holding = Holding._make(np.stack(part)[kept] for part in zip(*sides, strict=True))
    holders, holds = holding.draw(target, rng)
    return state._replace(
        effects=effects + shear,
        offset=state.offset - held + push * holds[:, None, target.expert],
        vetoes=slots.replaced(state.vetoes, slot.place, np.where(accepted, new, slot.present)),
        holders=slots.replaced(state.holders, slot.place, holders),
        holds=slots.replaced(state.holds, slot.place, holds),
    ), accepted.mean()


def restate(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    """In a choice, the same step with the effects held still.

    To call for one answer is to rule out all others. The effects that suit either wording suit
    both, so a chain that moved them would never get from the longer one to the shorter.
    """
    if len(target.candidates.aims) == 1:
        return state, 0.0
    return step(target, tuning._replace(veto_shear=np.zeros_like(tuning.veto_shear)), state, rng)


def veto_push(target: Target, vetoes: Ints) -> Singles:
    """(C, R, N) what (C,) vetoes add to the utility of their holders."""
    size = target.veto_log_odds[target.candidates.favours[vetoes] * 1, None, None]
    return target.as_rows(_applies(target, vetoes) * size)


def _applies(target: Target, vetoes: Ints) -> Singles:
    applies = target.candidates.of_vetoes(target.functions, vetoes).round()
    applies[vetoes == EMPTY] = 0
    return applies


def _parts(target: Target, tuning: Tuning, vetoes: Ints) -> tuple[Singles, Floats]:
    """`veto_push`, and the (C, K) shear."""
    either = _applies(target, vetoes).reshape(len(vetoes), -1) @ tuning.veto_shear
    shear = either[target.candidates.favours[vetoes] * 1, np.arange(len(vetoes))]
    return veto_push(target, vetoes), shear.astype(float)


def _evidence(target: Target, state: State, utility: Singles) -> Singles:
    """(C, V) roughly, as if each answer came from another expert and each profile stood alone."""
    without, options = target.fit(utility, state), range(target.signs.shape[1])
    gain = np.array(
        [
            [target.fit(utility + size * target.signs[:, j], state) - without for j in options]
            for size in target.veto_log_odds
        ]
    ).transpose(2, 0, 1, 3)
    figures = np.log(1 - _HELD + _HELD * np.exp(gain.clip(max=30))).reshape(-1, *gain.shape[2:])
    sums = target.veto_sums(figures).reshape(len(utility), -1)
    # Holders answer alike, which makes a veto that fits better still, and a poor one less poor.
    evidence: Singles = np.maximum(1.2 * sums, 0.6 * sums)
    # A term that explains the average leaves no such sign of a veto that only some experts hold.
    alike = target.candidates.vetoes_like(state.terms, state.terms != EMPTY)
    return np.maximum(evidence, _ALIKE, out=evidence, where=alike)
