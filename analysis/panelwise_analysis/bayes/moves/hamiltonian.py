"""Hamiltonian Monte Carlo on effects, spreads and deviations, given the shapes and sizes.

The mass is the prior's precision plus the answers' information, so a few leapfrog steps are enough.
The spreads' shared part is integrated out, and drawn afresh at the end.
"""

import numpy as np

from panelwise_analysis.bayes.mixture import EffectsPrior
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.numerics.cholesky import inverse_roots
from panelwise_design.arrays import Floats

_TRAJECTORY = 3.3
"""In conditional standard deviations. Longer than a quarter turn, to carry the wider directions."""
_MOST_STEPS = 64


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    (count, width), inverse_mass = state.effects.shape, tuning.inverse_mass
    # Effects and spreads travel as one vector, whose prior and mass are block-diagonal.
    position = np.concatenate([state.effects, state.spreads.reshape(count, -1)], axis=1)
    likelihood = target.likelihood_given(state)
    precision, precision_mean, root = _prior_and_mass(target, tuning, state)

    def split(position: Floats) -> tuple[Floats, Floats]:
        return position[:, :width], position[:, width:].reshape(state.spreads.shape)

    def energy() -> Floats:
        effects, spreads = split(position)
        own = target.expert_effects(effects, target.signed_sds(spreads), deviations)
        local = deviations * deviations + velocity * velocity / inverse_mass
        prior = position * (0.5 * np.matvec(precision, position) - precision_mean)
        total: Floats = likelihood.energy(own) + (prior + 0.5 * momentum**2).sum(axis=1)
        total += 0.5 * local.sum(axis=0, dtype=np.float64).sum(axis=1)
        return total

    def kick(time: float) -> None:
        effects, spreads = split(position)
        sds = target.signed_sds(spreads)
        gradient = likelihood.gradient(target.expert_effects(effects, sds, deviations))
        slopes = [gradient.sum(axis=0)]
        for units, sd, slope in zip(target.tiers, sds, target.by_tier(gradient), strict=True):
            slopes.append(np.einsum("uck,uck->ck", slope, deviations[units]) @ target.to_effects.T)
            slope *= sd
            slope += deviations[units]
            slope *= strides[time][units]
            velocity[units] -= slope
        force = np.concatenate(slopes, axis=1) + np.matvec(precision, position) - precision_mean
        momentum[:] -= (time * push) * np.matvec(root, force)

    # A step of its own for each chain frees one that the common step would leave stuck.
    size = tuning.step_size * rng.uniform(0.7, 1.3, (count, 1))
    steps = min(_MOST_STEPS, int(np.ceil(_TRAJECTORY * rng.uniform(0.5, 1.4) / tuning.step_size)))
    # With these in place of the step, a direction whose mass is right moves without error.
    drift, push = np.sin(size), 2 * np.tan(size / 2)
    single, stride = (np.repeat(x, width, axis=1).astype(np.float32) for x in (drift, push))
    strides = {1.0: stride * inverse_mass, 0.5: 0.5 * stride * inverse_mass}
    deviations = state.deviations.copy()
    velocity = rng.standard_normal(deviations.shape, np.float32) * np.sqrt(inverse_mass)
    momentum = rng.standard_normal(position.shape)
    # A trajectory that diverges ends with an energy that is not finite, and is rejected.
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        before = energy()
        kick(0.5)
        for leap in range(steps):
            position += drift * np.vecmat(momentum, root)
            deviations += single * velocity
            kick(1.0 if leap < steps - 1 else 0.5)
        chance = np.nan_to_num(np.exp(np.minimum(before - energy(), 0.0)))
    effects, spreads = split(position)
    accepted = rng.random(count) < chance
    state = state.where(accepted, effects=effects, spreads=spreads, deviations=deviations)
    return draw_shared(target, state, rng), chance.mean()


def draw_shared(target: Target, state: State, rng: np.random.Generator) -> State:
    own = target.prior.own_spread
    loading = target.prior.shared_spread / own
    precision = 1 + loading @ loading
    mean = (state.spreads / target.spread_units(state) / own) @ loading / precision
    shared = mean + rng.normal(size=mean.shape) / np.sqrt(precision)
    return state._replace(shared=shared[..., None])


def _prior_and_mass(target: Target, tuning: Tuning, state: State) -> tuple[Floats, Floats, Floats]:
    """The prior's precision, that times its mean, and the inverse of the mass's Cholesky root."""
    (count, width), unit = state.effects.shape, target.spread_units(state).swapaxes(0, 1)
    size = width + state.spreads[0].size
    (precision, root), precision_mean = np.zeros((2, count, size, size)), np.zeros((count, size))
    of_effects, precision_mean[:, :width] = EffectsPrior.of(target, state)
    of_spreads = target.prior.spread_precision / unit[..., None] / unit[:, :, None]
    parts = [
        (of_effects, tuning.information),
        *((p, tuning.spread_information) for p in of_spreads),
    ]
    start = 0
    for part, information in parts:
        own = slice(start, start := start + part.shape[1])
        precision[:, own, own] = part
        root[:, own, own] = inverse_roots(part + information)
    return precision, precision_mean, root
