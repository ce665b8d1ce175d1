"""What the chains sample from, and where they are.

C chains run in step, so that each array operation serves all of them. There are T tiers of U units
in all: experts, and then perhaps their groups.
"""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.models.families.tiled_logit import Singles
from panelwise_design.arrays import Bools, Floats, Ints

NEGLIGIBLE = 1e-18
"""Its square is still a normal number in single precision."""


class State(NamedTuple):
    """All unknowns of the model but the size setting, which is always summed out."""

    effects: Floats
    """(C, K) the mean over experts."""
    spreads: Floats
    """(C, T, B) with a sign, which makes their normal prior a folded one on the sd."""
    shared: Floats
    """(C, T, 1) the standard normal that all factors' spreads in a tier have in common."""
    deviations: Singles
    """(U, C, K) of each unit, in spreads."""
    shape: Ints
    """(C, B)"""
    size: Ints
    """(C, B)"""
    shape_setting: Ints
    """(C,)"""

    def where(self, accepted: Bools, **proposed: Floats | Ints | Singles) -> "State":
        """With these fields as proposed in the (C,) chains that accept."""
        fields = self._asdict()
        for name, new in proposed.items():
            axes = 1 if name == "deviations" else len(new.shape) - 1
            fields[name] = np.where(accepted.reshape(-1, *(1,) * axes), new, fields[name])
        return State(**fields)


class Target:
    """The prior and the answers. `group` (E,) is None where groups have no tier."""

    def __init__(self, prior: Prior, rows: Floats, expert: Ints, group: Ints | None):
        self.prior, self.basis = prior, prior.basis
        self.rows, self.expert, self.group = rows, expert, group
        self.likelihood = prior.basis.family.panel_likelihood(rows, expert)
        experts = self.likelihood.experts
        self.tiers = [slice(0, experts)]
        """The units of each tier."""
        if group is not None:
            self.tiers.append(slice(experts, experts + group.max() + 1))
            self.members = np.eye(group.max() + 1, dtype=np.float32)[group].T
        self.tier_scale = np.array([1.0, prior.constants.group_spread])[: len(self.tiers), None]
        self.to_effects = prior.basis.membership.T * prior.spread_shape
        """(B, K) from spreads to the standard deviations of effects."""
        self.size_shares, self.shape_shares = (
            (shares + NEGLIGIBLE).astype(np.float32)
            for shares in (prior.size_shares, prior.shape_shares)
        )

    def sds(self, state: State) -> Floats:
        """(C, T, K) the standard deviation of each effect in each tier."""
        return np.abs(state.spreads @ self.to_effects)

    def signed_sds(self, spreads: Floats) -> Singles:
        """(T, C, K)"""
        return (spreads.transpose(1, 0, 2) @ self.to_effects).astype(np.float32)

    def expert_effects(self, effects: Floats, sds: Singles, deviations: Singles) -> Singles:
        """(E, C, K) given the `signed_sds`."""
        own: Singles = deviations[self.tiers[0]] * sds[0]
        centre = effects.astype(np.float32)
        if self.group is not None:
            centre = (centre + deviations[self.tiers[1]] * sds[1])[self.group]
        own += centre
        return own

    def by_tier(self, by_expert: Singles) -> list[Singles]:
        """(E, ...) figures, and their sums by group."""
        if self.group is None:
            return [by_expert]
        summed = self.members @ by_expert.reshape(len(by_expert), -1)
        return [by_expert, summed.reshape(-1, *by_expert.shape[1:])]

    def spread_units(self, state: State) -> Floats:
        """(C, T, B) what the relative spreads are multiplied by."""
        unit = self.prior.spread_unit[np.arange(state.shape.shape[1]), state.shape, state.size]
        units: Floats = unit[:, None] * self.tier_scale
        return units
