"""A Metropolis-Hastings step that turns a veto into a term with its conditions, or the reverse.

The two explain the same answers, so neither can leave before the other has come.
"""

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.moves import slots
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.moves.vetoes import Holding, veto_push
from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Floats, Ints

_SIZE, _LOG_SD = 3.3, 0.4
"""Of the log-normal proposal for the size of the term."""


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    if not (state.terms.size and state.vetoes.size):
        return state, 0.0
    candidates, chain = target.candidates, np.arange(len(state.effects))
    filled = np.hstack([state.terms, state.vetoes]) != EMPTY
    picked, width = (filled * rng.random(filled.shape)).argmax(axis=1), state.terms.shape[1]
    to_veto = picked < width
    term_place = chain, np.where(to_veto, picked, state.terms.argmin(axis=1))
    veto_place = chain, np.where(to_veto, state.vetoes.argmin(axis=1), picked - width)
    term, veto = state.terms[term_place], state.vetoes[veto_place]
    weight = state.term_weights[term_place]
    possible = (term == EMPTY) != (veto == EMPTY)
    drawn = _SIZE * rng.lognormal(0, _LOG_SD, len(chain)) * (2 * candidates.favours[veto] - 1)
    weight = np.where(to_veto & possible, weight, drawn)
    term, veto = (
        np.where(to_veto, term, candidates.term_of_veto[veto]),
        np.where(to_veto, candidates.veto_of_term[(weight > 0) * 1, term], veto),
    )
    possible &= (term != EMPTY) & (veto != EMPTY)
    if not possible.any():
        return state, 0.0

    of_term, push = target.from_terms(term[:, None], weight[:, None]), veto_push(target, veto)
    present = np.where(
        to_veto[:, None, None], of_term, push * state.holds[veto_place][:, None, target.expert]
    )
    utility = target.utility(state) - present
    holding = Holding.of(target, state, utility, push)
    terms = filled[:, :width].sum(axis=1) - to_veto
    vetoes = filled[:, width:].sum(axis=1) - ~to_veto
    with_veto = holding.log_likelihood + candidates.veto_log_prior[veto]
    with_veto += _one_more(candidates.veto_counts, vetoes)
    size, sd = np.abs(weight), candidates.term_sd[term]
    with_term = target.fit(utility + of_term, state).sum(axis=1) + candidates.term_log_prior[term]
    with_term += _one_more(candidates.term_counts, terms) - 0.5 * (weight / sd) ** 2 - np.log(sd)
    with_term += 0.5 * (np.log(size / _SIZE) / _LOG_SD) ** 2 + np.log(size * _LOG_SD)
    gain = np.where(to_veto, 1, -1) * (with_veto - with_term)
    accepted = possible & (-rng.exponential(size=len(chain)) < gain)

    holders, holds = holding.draw(target, rng)
    added = np.where(to_veto[:, None, None], push * holds[:, None, target.expert], of_term)
    return state.where(
        accepted,
        offset=state.offset - present + added,
        terms=slots.replaced(state.terms, term_place, np.where(to_veto, EMPTY, term)),
        term_weights=slots.replaced(state.term_weights, term_place, weight * ~to_veto),
        vetoes=slots.replaced(state.vetoes, veto_place, np.where(to_veto, veto, EMPTY)),
        holders=slots.replaced(state.holders, veto_place, holders),
        holds=slots.replaced(state.holds, veto_place, holds),
    ), accepted.mean()


def _one_more(counts: Floats, others: Ints) -> Floats:
    """The log of the prior odds of one beside so many others."""
    others = others.clip(0, len(counts) - 2)
    odds: Floats = np.log((others + 1) * counts[others + 1] / counts[others])
    return odds
