"""From all draws to the few that a model keeps, as a population of experts."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.condensing import Condensed, pooling_rare, term_variances
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.thinning import thinned
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.population import Population
from panelwise_design.arrays import Floats, Ints

SAVED_DRAWS = 400
_MOST_LAPSES = 0.6
_LAPSE_GAP = 0.14
"""Lapses are drawn on a grid. Each value stands for the rates within this part of it."""
_OF_A_SPREAD, _OF_THE_LAPSES = 0.05, 0.25
"""About what a standard deviation of these does to the log-odds of a share."""
_ROUNDING = 1e-4
"""The most that rounding one saved number moves a case's log-odds, or their variance."""
_WIDEST_SPREAD = 30
"""A wider interaction's spread is not saved: it would add the square of its width to each draw."""


def as_weights(
    basis: EffectBasis, effects: Floats, variances: Floats
) -> tuple[Floats, Floats, Ints]:
    """The (D, K) mean weights, and their (D, P) covariance between experts at (P, 2) entries."""
    varying = basis.to_weights.copy()
    for block in basis.blocks:
        if block.role == "interaction" and block.width > _WIDEST_SPREAD:
            varying[:, block.columns] = 0.0
    linked = (varying != 0).astype(float)
    row, column = np.nonzero(np.triu(linked @ linked.T))
    pairs = varying[row] * varying[column]
    if cuts := basis.cuts:
        effects, of_gaps = cuts.among_experts(effects, variances)
        pairs[:, cuts.columns], to_cuts = 0.0, varying[:, cuts.columns]
        between = (to_cuts[row, :, None] * to_cuts[column, None]).reshape(len(row), -1)
        variances = np.hstack([variances, of_gaps.reshape(len(of_gaps), -1)])
        pairs = np.hstack([pairs, between])
    return effects @ basis.to_weights.T, variances @ pairs.T, np.column_stack([row, column])


def population_of(basis: EffectBasis, found: Condensed, variances: Floats) -> Population:
    """With a version for each draw. `variances` (D, K) are those of the effects between experts."""
    mean, spread, entries = as_weights(basis, found.effects, variances)
    largest = basis.largest_columns()
    population = Population.from_arrays(
        basis.coding,
        rounded(mean, largest),
        spread=rounded(spread, largest[entries].prod(axis=1)),
        entries=entries,
    )
    return replace(population, structure=found.structure)


def unmodelled_variance(prior: Prior, effects: Floats, variances: Floats) -> float:
    """Of a case's log-odds, from what the model cannot express.

    That is bends too slight to be learned, and experts whose differences go together.
    """
    basis, constants = prior.basis, prior.constants
    stiff = [
        b.contrasts is not None and b.contrasts.shape[1] < len(b.contrasts) - 1
        for b in basis.blocks
    ]
    bends = (effects**2 @ basis.membership @ stiff).mean()
    spread = variances[:, basis.coding.constants.stop :].sum(axis=1).mean()
    return min(float(np.dot(constants.unmodelled, (bends, spread))), constants.most_unmodelled)


def few_draws(prior: Prior, found: Condensed, variances: Floats) -> tuple[Condensed, Floats]:
    """Thinned on the scale of all experts' share, whose log-odds are then nearly linear.

    The doubt about terms that were not kept, and about what is not modelled, is carried by the
    factors' effects, in opposite pairs.
    """
    found = pooling_rare(prior.basis, found)
    basis = prior.basis
    doubt = found.left_out + unmodelled_variance(prior, found.effects, variances)
    own, twice = basis.coding.constants.stop, np.tile(np.arange(len(variances)), 2)
    effects, structure = found.effects[twice], found.structure.versions(twice)
    rng = np.random.default_rng(0)
    noise = rng.normal(size=found.effects[:, own:].shape)
    noise *= np.sqrt(doubt / noise.shape[1])[:, None]
    effects[:, own:] += np.vstack([noise, -noise])
    variances = variances[twice]
    usual = _usual(basis, variances)
    off_grid = rng.uniform(-_LAPSE_GAP, _LAPSE_GAP, len(noise))
    flattening = np.column_stack([usual, structure.lapse * (1 + np.append(off_grid, -off_grid))])
    linear = np.hstack([effects, structure.weights]) / _attenuation(flattening)
    # Vetoes are not moved, so each one's draws get their share of the places.
    strata = (structure.holders > structure.holders.min(axis=0)).T[::-1]
    relevance = np.r_[
        linear.std(axis=0) * np.sqrt(np.r_[np.ones(basis.width), term_variances(structure)]),
        np.full(usual.shape[1], _OF_A_SPREAD),
        _OF_THE_LAPSES,
    ]
    kept, few = thinned(np.hstack([linear, np.cbrt(flattening)]), SAVED_DRAWS, strata, relevance)
    few, roots = np.split(few, [linear.shape[1]], axis=1)
    moved = np.maximum(roots, 0.0) ** 3
    moved[:, -1] = np.minimum(moved[:, -1], _MOST_LAPSES)
    effects, weights = np.split(few * _attenuation(moved), [basis.width], axis=1)
    structure = replace(structure.versions(kept), weights=weights, lapse=moved[:, -1])
    variances = variances[kept] * (moved[:, :-1] / usual[kept])[:, basis.block_of]
    return Condensed(effects, structure, np.zeros(len(kept))), variances


def at_mean_spread(basis: EffectBasis, effects: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """(D, K) draws that give nearly the same shares, and all have the mean of these variances."""
    mean = np.broadcast_to(variances.mean(axis=0), variances.shape)
    before, after = (
        _attenuation(np.pad(_usual(basis, own), ((0, 0), (0, 1)))) for own in (variances, mean)
    )
    scaled = effects * after / before
    if cuts := basis.cuts:
        scaled[:, cuts.columns] = cuts.free(cuts.linear(effects) * after / before)[:, cuts.columns]
    return scaled, mean


def _usual(basis: EffectBasis, variances: Floats) -> Floats:
    """(D, B) what each block adds to the variance between experts in the log-odds of a case."""
    squares = (basis.rows(random_cases(basis.study, 100)) ** 2).mean(axis=(0, 1))
    usual: Floats = (variances * squares) @ basis.membership
    return usual


def _attenuation(flattening: Floats) -> Floats:
    """(D, 1) about what log-odds are divided by, given each block's variance and the lapses."""
    variance = flattening[:, :-1].sum(axis=1, keepdims=True)
    divisor: Floats = np.sqrt(1 + 0.35 * variance) / (1 - flattening[:, -1:])
    return divisor


def rounded(draws: Floats, multiplier: Floats) -> Floats:
    # Decimals go by what a number is multiplied with: a weight per gram needs more than others.
    decimals = np.ceil(np.log10(multiplier / _ROUNDING)).astype(int)
    return np.stack([own.round(n) for own, n in zip(draws.T, decimals, strict=True)], axis=1)
