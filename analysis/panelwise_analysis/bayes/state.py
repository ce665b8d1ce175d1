"""What the chains sample from, and where they are.

C chains run in step, so that each array operation serves all of them. There are T tiers of U units
in all: experts, and then perhaps their groups.
"""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY, Candidates
from panelwise_analysis.bayes.holders import HolderPrior
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.scoring import Scorer
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.families.tiled_logit import TiledLogit
from panelwise_design.arrays import Bools, Floats, Ints, Singles

NEGLIGIBLE = 1e-18
"""Its square is still a normal number in single precision."""
_VETO_LOG_ODDS = np.array([-100, 20], dtype=np.float32)
"""What a veto against a profile adds to it, and one in its favour. Against prevails."""
_PAST_ALL_CUTS = 4
_NO_INFLUENCE = 1e4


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
    terms: Ints
    """(C, L) positions in `Candidates.terms`, or `EMPTY`."""
    term_weights: Floats
    """(C, L)"""
    vetoes: Ints
    """(C, G) positions in `Candidates.vetoes`, or `EMPTY`."""
    holders: Ints
    """(C, G) a position on the prior's grid, as are `slip` and `careless_share`."""
    holds: Bools
    """(C, G, E)"""
    slip: Ints
    """(C,)"""
    careless_share: Ints
    """(C,)"""
    careless: Bools
    """(C, E)"""
    offset: Singles
    """(C, R, N) what the terms and vetoes add to each answer's utility. It follows from them."""
    group_scale: Ints
    """(C,) a position on the prior's grid. Without groups it has no part."""

    def where(self, accepted: Bools, **proposed: Floats | Ints | Singles | Bools) -> "State":
        """With these fields as proposed in the (C,) chains that accept."""
        fields = self._asdict()
        for name, new in proposed.items():
            axes = 1 if name == "deviations" else len(new.shape) - 1
            fields[name] = np.where(accepted.reshape(-1, *(1,) * axes), new, fields[name])
        return State(**fields)


class Trace(NamedTuple):
    """What is kept of D states: nothing about any one expert, and shares in place of positions."""

    effects: Floats
    sds: Floats
    """(D, T, K) of each effect between experts, and between groups."""
    shape: Ints
    terms: Ints
    term_weights: Floats
    vetoes: Ints
    holders: Floats
    lapse: Floats
    """(D,) the share of all experts' answers that are given at random."""

    @classmethod
    def of(cls, target: "Target", state: State) -> "Trace":
        constants = target.prior.constants
        holders, slip, careless = (
            np.array(grid)[position, 1]
            for grid, position in (
                (constants.holders, state.holders),
                (constants.slips, state.slip),
                (constants.careless, state.careless_share),
            )
        )
        return cls(
            *(state.effects, target.sds(state), state.shape),
            *(state.terms, state.term_weights, state.vetoes),
            holders=holders,
            lapse=1 - (1 - slip) * (1 - careless),
        )

    @classmethod
    def joined(cls, parts: "list[Trace]") -> "Trace":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def variances(self) -> Floats:
        """(D, K) between all experts."""
        total: Floats = (self.sds**2).sum(axis=1)
        return total


class Target:
    """The prior and the answers, which are sorted by expert.

    `group` (E,) is None where groups have no tier. `unseen` (C, E) marks the experts whose answers
    a chain leaves out, which lets the folds of a cross-validation run side by side.
    """

    def __init__(
        self,
        prior: Prior,
        candidates: Candidates,
        answers: Answers,
        group: Ints | None,
        unseen: Bools | bool = False,
    ):
        self.prior, self.basis, self.candidates = prior, prior.basis, candidates
        self.rows = prior.basis.rows_of(answers)
        self.expert, self.group, self.unseen = answers.expert, group, unseen
        self._first = np.flatnonzero(np.diff(answers.expert, prepend=-1))
        self._columns = (
            self.rows.transpose(2, 1, 0).reshape(self.basis.width, -1).astype(np.float32)
        )
        self.functions = candidates.evaluate(answers.values).T.astype(np.float32, order="C")
        """(M, J, N)"""
        self.term_sums = Scorer(candidates, self.functions, candidates.terms)
        self.veto_sums = Scorer(candidates, self.functions, candidates.vetoes[~candidates.favours])
        self.signs = prior.basis.profile_signs(answers.choice).astype(np.float32, order="C")
        """(R, J·S, N) how the log-odds of each profile, or aim, enter an answer's rows."""
        self.likelihood = prior.basis.family.panel_likelihood(self.rows, answers)
        self.at_random = prior.basis.family.chances_at_random(answers)
        """(N,) each answer's chance, were it a lapse."""
        self.veto_log_odds = _VETO_LOG_ODDS * (_PAST_ALL_CUTS if prior.basis.cuts else 1)
        self.holding = HolderPrior(prior.constants, group)
        self._slips = np.array(prior.constants.slips)[:, 1]
        experts = self.likelihood.experts
        self.tiers = [slice(0, experts)]
        """The units of each tier."""
        if group is not None:
            self.tiers.append(slice(experts, experts + group.max() + 1))
            self.members = np.eye(group.max() + 1, dtype=np.float32)[group].T
        scales = [(1.0, scale) for _, scale in prior.constants.group_scales]
        self.tier_scales = np.array(scales)[:, : len(self.tiers), None]
        """(·, T, 1) at each `State.group_scale`."""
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
        units: Floats = unit[:, None] * self.tier_scales[state.group_scale]
        return units

    def likelihood_given(self, state: State) -> TiledLogit:
        """Of the experts' effects, with the terms, vetoes and lapses as they are."""
        return self.likelihood.given(state.offset, self._floors(state))

    def utility(self, state: State) -> Singles:
        """(C, R, N) of each answer's rows."""
        sds = self.signed_sds(state.spreads)
        own = self.expert_effects(state.effects, sds, state.deviations)
        return self.likelihood.utilities(own) + state.offset

    def fit(self, utility: Singles, state: State) -> Singles:
        """(C, N) each answer's log-likelihood, up to what depends on the lapses alone."""
        logs: Singles = np.log(
            self.likelihood.chances(utility) + self._floors(state)[:, self.expert]
        )
        return logs

    def slopes(self, utility: Singles, state: State) -> Singles:
        """(C, R, N) of `fit`."""
        return -self.likelihood.shares(utility, self._floors(state)[:, None, self.expert])

    def by_expert(self, figures: Singles) -> Floats:
        """(..., E) sums of (..., N) figures, and zero for those who are unseen."""
        sums = np.add.reduceat(figures, self._first, axis=-1).astype(float)
        seen = np.logical_not(np.atleast_2d(self.unseen))
        own: Floats = sums * seen.reshape(len(seen), *(1,) * (sums.ndim - 2), -1)
        return own

    def from_effects(self, effects: Floats) -> Singles:
        """(C, R, N) the utility of (C, K) effects, or of a change that leaves the gaps alone."""
        utility = effects.astype(np.float32) @ self._columns
        return utility.reshape(len(effects), len(self.signs), -1)

    def from_terms(self, terms: Ints, weights: Floats) -> Singles:
        """(C, R, N) the utility of (C, ·) terms with these weights."""
        used = (terms != EMPTY).any(axis=0)
        each = self.candidates.of_terms(self.functions, terms[:, used])
        return self.as_rows(np.einsum("cl,cljn->cjn", weights[:, used].astype(np.float32), each))

    def on_effects(self, slopes: Singles) -> Floats:
        """(C, K) slopes in the mean effects, from (C, R, N) ones in the utility."""
        return (slopes.reshape(len(slopes), -1) @ self._columns.T).astype(float)

    def as_rows(self, by_profile: Singles) -> Singles:
        """(..., R, N) the utility of (..., J, N) log-odds."""
        rows: Singles = np.einsum("rjn,...jn->...rn", self.signs, by_profile)
        return rows

    def on_profiles(self, slopes: Singles) -> Singles:
        """(C, J, N) slopes in the profiles' log-odds, from (C, R, N) ones in the utility."""
        by_profile: Singles = np.einsum("rjn,crn->cjn", self.signs, slopes)
        return by_profile

    def _floors(self, state: State) -> Singles:
        """(C, E) see `TiledLogit`."""
        slip = self._slips[state.slip, None]
        attentive = slip / (1 - slip) / len(self.basis.study.choices)
        return np.where(state.careless | self.unseen, _NO_INFLUENCE, attentive).astype(np.float32)
