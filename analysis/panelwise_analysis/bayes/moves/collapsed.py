"""A Metropolis-Hastings draw of all effects together with their shapes and sizes.

Given its size a small effect can hardly move, and given the effect its size hardly can; and with
many levels the shapes hardly overlap. This move gets past both.
"""

import numpy as np

from panelwise_analysis.bayes.mixture import Marginal, draw_components, marginal
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Floats


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    proposal, sds = tuning.proposal, target.signed_sds(state.spreads)
    likelihood = target.likelihood_given(state)
    auxiliary = proposal.auxiliary(state.effects, rng)

    def seen_from(effects: Floats) -> tuple[Floats, Marginal, Floats]:
        """The normal likelihood's linear term, its marginal, and this side's part of the ratio."""
        own = target.expert_effects(effects, sds, state.deviations)
        slope = likelihood.gradient(own).sum(axis=0)
        linear = auxiliary + effects @ tuning.information - slope
        found = marginal(target, state, proposal.log_evidence(linear))
        energy = likelihood.energy(own) - proposal.log_auxiliary(auxiliary, effects)
        return linear, found, energy + found.log_total

    forth, found, here = seen_from(state.effects)
    new = draw_components(target, state, found, rng, setting=False)
    effects = proposal.draw(forth, new.shape, new.size, rng)
    back, _, there = seen_from(effects)
    here += proposal.log_likelihood(back, state.effects)
    there += proposal.log_likelihood(forth, effects)
    accepted = -rng.exponential(size=len(effects)) < here - there
    return state.where(accepted, effects=effects, shape=new.shape, size=new.size), accepted.mean()
