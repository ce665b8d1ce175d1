"""What further answers say of how many experts hold each veto."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from panelwise_analysis.models.structure import LEAST_LAPSE, Structure
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import softmax

SHARES = np.linspace(0.0, 0.995, 101)
"""The S shares of holders that are weighed."""
HELD_FROM = 0.1
"""The share of holders from which a draw counts as having a veto."""
GRID_GAP = 0.16
"""The sampler draws shares of holders on a grid, so each stands for a stretch about this wide."""
_ROUNDS = 2
_ANY_SHARE = 0.03
"""The chance that the share of real decisions under a veto is nothing like the panel's."""
_AS_EXPERTS = 2.0
"""How many of a group's experts the whole panel's share counts as."""


def either_way(
    structure: Structure, g: int, applies: Floats, shares: Floats, choice: Ints
) -> Floats:
    """(N, 2) the chance of each answer for an expert who does not hold veto g, and one who does."""
    holders = structure.holders.repeat(2, axis=0)
    holders[:, g] = 0, 1
    both = replace(structure, holders=holders, lapse=np.maximum(structure.lapse, LEAST_LAPSE))
    chances = both.overrule(shares[..., None].repeat(2, axis=2), applies)
    return chances[np.arange(len(choice)), choice]


def weigh_holders(
    structure: Structure,
    prior: Floats,
    values: Floats,
    shares: Floats,
    choice: Ints,
    by_expert: Callable[[Floats], Floats],
    weight: float = 1.0,
) -> Floats:
    """The (G, S) posterior over `SHARES`, each veto's given the others' means.

    `structure` has one version, and the (N, choices) `shares` are those before its vetoes.
    `by_expert` turns (N, 2) chances of the answers into (E, 2) log-likelihoods.
    """
    applies, posterior = structure.products(values)[1], prior.copy()
    holders = prior @ SHARES
    met = [g for g in np.argsort(-holders, kind="stable") if applies[..., g].any()]
    for g in met * _ROUNDS:
        so_far = replace(structure, holders=holders[None])
        logs = by_expert(either_way(so_far, g, applies, shares, choice))
        ratios = np.exp(np.clip(logs[:, 1] - logs[:, 0], -50, 50))
        likelihood = np.log1p(np.outer(SHARES, ratios[ratios != 1] - 1)).sum(axis=1)
        posterior[g] = softmax(np.log(prior[g] + 1e-300) + weight * likelihood)
        holders[g] = posterior[g] @ SHARES
    return posterior


def around(holders: Floats) -> Floats:
    """A (G, S) prior for part of a panel that has these (G,) shares: a beta-binomial."""
    mean = np.clip(holders / SHARES[-1], 1e-9, 1 - 1e-9)[:, None]
    k, n = np.arange(len(SHARES) - 1), len(SHARES) - 1
    ratios = (n - k) * (k + _AS_EXPERTS * mean) / (k + 1) / (n - k - 1 + _AS_EXPERTS * (1 - mean))
    return softmax(np.insert(np.log(ratios).cumsum(axis=1), 0, 0.0, axis=1))


def smoothed(draws: Floats) -> Floats:
    """The (G, S) distribution of (D, G) shares: none at all, or any near those that were drawn."""
    near = softmax(-0.5 * ((draws[..., None] - SHARES[1:]) / (GRID_GAP / 3)) ** 2)
    near = (1 - _ANY_SHARE) * near + _ANY_SHARE / near.shape[-1]
    present = draws > 0
    return np.column_stack([1 - present.mean(axis=0), (near * present[..., None]).mean(axis=0)])


def carried_over(draws: Floats, before: Floats, after: Floats) -> Floats:
    """(D, G) draws of one (G, S) distribution as draws of another. Each keeps its rank."""
    ranks = np.lexsort((np.random.default_rng(0).random(draws.shape), draws), axis=0)
    places, moved = (ranks.argsort(axis=0) + 0.5) / len(draws), draws.copy()
    for g, own in enumerate(places.T):
        old, new = (SHARES[each[g].cumsum().searchsorted(own)] for each in (before, after))
        moved[:, g] = np.where(new > 0, np.clip(draws[:, g] + new - old, SHARES[1], SHARES[-1]), 0)
    return moved
