"""Start the chains, tune the moves, and make one move after the other."""

from collections.abc import Callable, Iterator

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.moves import (
    centred_means,
    centred_spreads,
    collapsed,
    group_scale,
    hamiltonian,
    lapses,
    scale,
    swap,
    terms,
    vetoes,
)
from panelwise_analysis.bayes.moves.tuning import Tuning, tune
from panelwise_analysis.bayes.prior import Normal
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.numerics.categorical import categorical
from panelwise_design.arrays import Progress, no_progress

Move = Callable[[Target, Tuning, State, np.random.Generator], tuple[State, float]]
MOVES: tuple[Move, ...] = (
    scale.step,
    hamiltonian.step,
    centred_means.step,
    centred_spreads.step,
    group_scale.step,
    collapsed.step,
    vetoes.step,
    vetoes.restate,
    swap.step,
    *[terms.exchange] * 3,
    terms.reweigh,
    lapses.step,
)
_SEARCHES = (vetoes.step, terms.exchange)
"""These score every candidate, which in a large panel is most of a sweep's work."""
_SELDOM = 0.125
_FRUITLESS = 12
"""So many sweeps in a row that change nothing in any chain show the patterns to be settled."""
_ACCEPTANCE = 0.75


def start(target: Target, near: Normal, count: int, rng: np.random.Generator) -> State:
    """Chains that start apart, which is what lets R-hat see a failure to mix."""
    prior, (width, blocks) = target.prior, target.basis.membership.shape
    if cuts := target.basis.cuts:
        back = np.linalg.inv(cuts.slopes(free := cuts.free(near.mean)))
        near = Normal(free, back @ near.covariance @ back)
    effects = (
        near.mean + 1.5 * rng.normal(size=(count, width)) @ np.linalg.cholesky(near.covariance).T
    )
    setting = categorical(np.tile(prior.shape_settings, (count, 1)), rng)
    logs = prior.log_densities(effects)
    density = np.exp(np.maximum(logs - logs.max(axis=(2, 3), keepdims=True), -100.0))
    density *= prior.shape_shares[:, :, setting].transpose(2, 0, 1)[..., None]
    density *= (prior.size_shares @ prior.size_settings)[:, None]
    shape, size = np.divmod(categorical(density.reshape(count, blocks, -1), rng), logs.shape[3])
    relative = rng.uniform(0.1, 0.4, (count, len(target.tiers), blocks))
    deviations = rng.standard_normal((target.tiers[-1].stop, count, width), np.float32)
    experts, candidates = target.likelihood.experts, target.candidates
    term_slots, veto_slots = (
        (count, len(chances) - 1) for chances in (candidates.term_counts, candidates.veto_counts)
    )
    state = State(
        *(effects, relative, relative[..., :1], deviations, shape, size, setting),
        terms=np.full(term_slots, EMPTY),
        term_weights=np.zeros(term_slots),
        vetoes=np.full(veto_slots, EMPTY),
        holders=np.zeros(veto_slots, dtype=np.int64),
        holds=np.zeros((*veto_slots, experts), dtype=bool),
        slip=np.zeros(count, dtype=np.int64),
        careless_share=np.zeros(count, dtype=np.int64),
        careless=np.zeros((count, experts), dtype=bool),
        offset=np.zeros((count, len(target.signs), len(target.expert)), dtype=np.float32),
        group_scale=np.arange(count) % len(prior.constants.group_scales),
    )
    state = state._replace(spreads=relative * target.spread_units(state))
    return hamiltonian.draw_shared(target, state, rng)


def sweep(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, dict[Move, float]]:
    """The state after every move, and the share of its proposals that each accepted."""
    accepted, searching = {}, not tuning.settled or rng.random() < _SELDOM
    for move in MOVES:
        if searching or move not in _SEARCHES:
            state, accepted[move] = move(target, tuning, state, rng)
    return state, accepted


def warm_up(
    target: Target,
    state: State,
    sweeps: int,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> tuple[State, Tuning]:
    """These sweeps are no draws from the posterior."""
    tuning = tune(target, state, min(0.4, 2.0 * state.deviations[:, 0].size ** -0.25))
    fruitless = 0
    for done in range(sweeps):
        if done in (sweeps // 8, sweeps // 3, 2 * sweeps // 3):
            tuning = tune(target, state, tuning.step_size)
        before = np.hstack([state.terms, state.vetoes])
        state, accepted = sweep(
            target, tuning._replace(settled=fruitless >= _FRUITLESS), state, rng
        )
        fruitless = (fruitless + 1) * np.array_equal(before, np.hstack([state.terms, state.vetoes]))
        gain = 0.5 if done < 2 * sweeps // 3 else 0.125
        change = np.exp(gain * (accepted.get(hamiltonian.step, _ACCEPTANCE) - _ACCEPTANCE))
        tuning = tuning._replace(step_size=min(1.0, tuning.step_size * change))
        progress((done + 1) / sweeps)
    return state, tuning._replace(settled=fruitless >= _FRUITLESS)


def run(
    target: Target,
    near: Normal,
    count: int,
    warm_up_sweeps: int,
    rng: np.random.Generator,
    warming: Progress = no_progress,
) -> Iterator[State]:
    """A draw from each of `count` chains, for as long as more are asked."""
    state, tuning = warm_up(target, start(target, near, count, rng), warm_up_sweeps, rng, warming)
    while True:
        state, _ = sweep(target, tuning, state, rng)
        yield state
