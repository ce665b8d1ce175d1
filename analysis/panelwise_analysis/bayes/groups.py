"""From the chains' tier of groups to everyone's figures, and to each group's own."""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.condensing import Condensed, holders_of, pooling_rare, towards_mean
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.saved_form import (
    as_weights,
    at_mean_spread,
    rounded,
    unmodelled_variance,
)
from panelwise_analysis.bayes.state import State, Target, Trace
from panelwise_analysis.data.grouping import Grouping
from panelwise_analysis.models.of_group import shared_steps
from panelwise_analysis.models.saved_groups import SavedGroup
from panelwise_design.arrays import Floats

_HOLDER_STEPS = 40
_COARSER = 10
"""How much more coarsely than a draw a group's directions of error are rounded."""


class GroupTrace(NamedTuple):
    """What is kept of D states about the groups that are shown."""

    gaps: Floats
    """(D, shown, K) from everyone's effects."""
    holders: Floats
    """(D, shown, G)"""

    @classmethod
    def joined(cls, parts: "list[GroupTrace]") -> "GroupTrace":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def traces(
    target: Target, grouping: Grouping | None, state: State, rng: np.random.Generator
) -> tuple[Trace, GroupTrace | None]:
    """Everyone's, and the groups'.

    Unless the groups stand for all such groups, everyone is the mixture of these. Their parts are
    drawn as the panel's numbers allow, which makes it the same thing, and as uncertain, as where
    the experts count as independent.
    """
    everyone = Trace.of(target, state)
    if grouping is None or (grouping.sampled and not grouping.shown):
        return everyone, None
    sizes, filled = np.bincount(grouping.unit), state.vetoes != EMPTY
    gaps = state.deviations[target.tiers[1]] * (state.spreads[:, 1] @ target.to_effects)
    holders = np.zeros((*filled.shape, len(sizes)))
    if filled.any():
        holders[filled] = target.holding.group_shares(
            state.holders[filled], state.holds[filled], rng
        )
    if not grouping.sampled:
        part = rng.dirichlet(sizes, len(filled))
        centre = np.einsum("cu,uck->ck", part, gaps)
        gaps -= centre
        between = np.sqrt(np.einsum("cu,uck->ck", part, gaps**2))
        everyone = everyone._replace(
            effects=everyone.effects + centre,
            sds=np.stack([everyone.sds[:, 0], between], axis=1),
            holders=np.matvec(holders, part),
        )
    shown = list(grouping.shown.values())
    return everyone, GroupTrace(gaps[shown].swapaxes(0, 1), holders[..., shown].swapaxes(1, 2))


def saved_groups(
    prior: Prior, grouping: Grouping, draws: Trace, found: Condensed, own: GroupTrace
) -> list[SavedGroup]:
    """Everyone's draws allow for what is not modelled. A group's doubt about how it differs serves
    the same end, so it gets only as much of that allowance as this leaves.

    The more a group's weights differ from everyone's, the more it matters that those differences
    are taken to be independent. So it gets an allowance for that too.
    """
    basis, constants, pooled = prior.basis, prior.constants, pooling_rare(prior.basis, found)
    steps, largest = shared_steps(pooled.structure), basis.largest_columns()
    to_slopes = np.linalg.pinv(steps, 1e-6)
    factors = basis.to_weights[:, basis.coding.constants.stop :].T
    unmodelled = unmodelled_variance(prior, found.effects, draws.variances)
    levels = (np.arange(_HOLDER_STEPS) + 0.5) / _HOLDER_STEPS
    saved = []
    for g, name in enumerate(grouping.shown):
        within = at_mean_spread(basis, found.effects + own.gaps[:, g], draws.sds[:, 0] ** 2)
        weights, spread, entries = as_weights(basis, *within)
        mean = weights.mean(axis=0, keepdims=True)
        slopes = to_slopes @ (weights - mean)
        left = (weights - mean - steps @ slopes) / np.sqrt(len(steps))
        doubt = pooled.left_out.mean() + max(unmodelled - own.gaps[:, g].var(axis=0).sum(), 0)
        apart = own.gaps[:, g, basis.coding.constants.stop :].mean(axis=0)
        doubt += min(constants.unmodelled_group * apart @ apart, constants.most_unmodelled)
        allowance = factors * np.sqrt(doubt / len(factors))
        root = rounded(np.linalg.qr(np.vstack([left, allowance])).R, largest / _COARSER)
        holders = holders_of(draws.vetoes, own.holders[:, g])
        holders = towards_mean(holders, found.structure.holders)
        spread = rounded(spread.mean(axis=0, keepdims=True), largest[entries].prod(axis=1))
        saved.append(
            SavedGroup(
                name=name,
                experts=grouping.sizes[name],
                mean=rounded(mean, largest)[0].tolist(),
                spread=spread[0].tolist(),
                slopes=rounded(slopes, largest / _COARSER).tolist(),
                root=[row[k:].tolist() for k, row in enumerate(root)],
                holders=np.quantile(holders, levels, axis=0).T.round(3).tolist(),
            )
        )
    return saved
