"""The error that a panel of a given size leaves, by the logit's information and no simulation."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_analysis.bayes.approximation import combined, times
from panelwise_analysis.bayes.expectation_propagation import Sites
from panelwise_analysis.models.families import Family
from panelwise_analysis.models.sampling import matrix_root
from panelwise_design.arrays import Floats, Ints

Method = Literal["adaptive", "efficient"]

LENIENCY_SD, RELATIVE_SPREAD = 0.7, 0.2
"""How far experts are taken to differ where nothing is known of them."""
_DESIGNS = {"adaptive": (1.0, 1.0), "efficient": (0.4, 0.9), "blind": (0.0, 0.9)}
"""How strongly a design favours toss-ups, and its efficiency beside that. Set by simulation.

A fixed design is blind if the study declares no direction."""
_DOUBT_ABOUT_FORM = 0.25
"""The information is that of the study's own terms. Patterns and lapses add this much error."""
_REFERENCE_ANSWERS = 15
"""Per weight. What the prior adds is worked out for a study of this size."""
_STEP = 1e-4
"""Of finite differences, in log-odds."""


def usual_variances(space: DesignSpace, effects: Floats) -> Floats:
    """(K,) of the effects between experts."""
    basis = space.basis
    sizes = np.sqrt(effects**2 @ basis.membership)[basis.block_of]
    sizes += space.prior.constants.spread_floor
    sds: Floats = RELATIVE_SPREAD * sizes * space.prior.spread_shape
    sds[basis.coding.constants] = LENIENCY_SD
    if basis.cuts:
        gaps = basis.cuts.columns
        sds[gaps] = (space.prior.own_spread[basis.block_of] * space.prior.spread_shape)[gaps]
        sds[gaps] *= effects[gaps.start]
    return sds**2


@dataclass(frozen=True)
class Preposterior:
    """One version of the truth, and the posterior that answers are expected to leave of it."""

    variances: Floats
    """(K,) of the effects between experts."""
    per_answer: Floats
    """(K, K) the information in an answer that is still to be given."""
    prior_precision: Floats
    """(K,)"""
    least_precision: Floats
    """(K,) the prior's before anything is learned."""
    learning: float
    """The answers per weight that bring it halfway to `prior_precision`."""
    slopes: Floats
    """(M, K) how the leading figures of new cases change with the effects."""
    allowance: float
    """What doubt about the model's form multiplies the error by: less, with few factors."""

    @classmethod
    def of(
        cls,
        space: DesignSpace,
        effects: Floats,
        variances: Floats,
        method: Method,
        sites: Sites | None = None,
    ) -> "Preposterior":
        directed = any(factor.direction != "unknown" for factor in space.basis.study.factors)
        exponent, efficiency = _DESIGNS[method if directed or method == "adaptive" else "blind"]

        kind = space.basis.coding.kind
        shares = kind.shares(flattened(space.typical, effects, variances)[0][..., None])[..., 0]
        chance = (1 - (shares**2).sum(axis=1) + 1e-12) ** exponent
        family, chance = space.basis.family, chance / chance.sum()
        per_answer = efficiency * information(family, space.typical, effects, variances, chance)
        slopes = _slopes(family, space.cases, effects, variances)
        least, learning = Sites(space.prior).precision, 0.0
        if sites is None:
            learning = _REFERENCE_ANSWERS
            sites = _fitted_sites(space, effects, per_answer * _REFERENCE_ANSWERS * len(effects))
        factors = len(space.basis.study.factors) / space.prior.constants.usual_factors
        allowance = 1 + _DOUBT_ABOUT_FORM * min(1, factors)
        return cls(variances, per_answer, sites.precision, least, learning, slopes, allowance)

    def error(self, answers: Ints, per_answer: Floats | None = None) -> float:
        """The mean absolute error of a new case's figure, if E experts give (E,) `answers`."""
        sds = np.sqrt(self.variances)
        per_answer = self.per_answer if per_answer is None else per_answer
        strengths, axes = np.linalg.eigh(per_answer * np.outer(sds, sds))
        counts, experts = np.unique(answers, return_counts=True)
        own = counts[:, None] * np.maximum(strengths, 0.0)
        # However much one expert answers, that tells only of one expert.
        axes = axes / sds[:, None]
        total = (axes * (experts @ (own / (1 + own)))) @ axes.T
        # The prior's sizes are learned too, so few answers get less from it.
        learned = answers.sum() / (answers.sum() + self.learning * len(sds))
        precision = self.least_precision + learned * (self.prior_precision - self.least_precision)
        covariance = np.linalg.inv(total + np.diag(precision))
        variance = np.vecdot(self.slopes @ covariance, self.slopes)
        return self.allowance * float(np.sqrt(2 / np.pi * variance).mean())


def flattened(rows: Floats, effects: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """(N, R) utilities that give the share of differing experts, and the (N, 1) factor in them."""
    flatter = (1 + np.pi / 8 * (rows**2 @ variances).mean(axis=1, keepdims=True)) ** -0.5
    return times(rows, effects[:, None])[..., 0] * flatter, flatter


def information(
    family: Family, rows: Floats, effects: Floats, variances: Floats, chance: Floats
) -> Floats:
    """(K, K) in one answer by a random expert to one of these scenarios, drawn by `chance`."""
    utility, flatter = flattened(rows, effects, variances)
    weighted = family.weighted_contrasts(rows, utility)
    weighted *= (flatter * chance[:, None])[..., None]
    return weighted.reshape(-1, len(effects)).T @ rows.reshape(-1, len(effects))


def _slopes(family: Family, rows: Floats, effects: Floats, variances: Floats) -> Floats:
    """(·, K) of the figures that lead an assessment of these cases, as parts of their range."""
    kind, reading, count = family.kind, family.reading, rows.shape[1]
    _, flatter = flattened(rows[:, [kind.middle - 1]] if kind.graded else rows, effects, variances)
    rows = rows * flatter[..., None]
    shares = kind.shares(times(rows, effects[:, None]) + _STEP * np.eye(count, count + 1, 1))
    # The reference comes last in those, and of graded answers it is the lowest.
    figures = reading.in_units(reading.sides(np.roll(shares, 1, axis=1).mT)) / reading.span
    # Of two sides, the first only mirrors the second.
    figures = figures[..., 1:] if figures.shape[-1] == 2 else figures
    slopes: Floats = (figures[:, 1:] - figures[:, :1]).mT @ rows / _STEP
    return slopes.reshape(-1, len(effects))


def _fitted_sites(space: DesignSpace, effects: Floats, known: Floats) -> Sites:
    noise = matrix_root(known) @ np.random.default_rng(0).normal(size=len(effects))
    effects = space.basis.cuts.free(effects) if space.basis.cuts else effects
    sites = Sites(space.prior)
    for _ in range(3):
        combined(sites, known, known @ effects + noise)
    return sites
