"""What each factor contributes to a case, in log-odds against the factor's average level."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from panelwise_analysis.assessing.vetoes import VetoExplainer
from panelwise_analysis.models.effects import average_row, shapley_matrix
from panelwise_analysis.models.kinds import Variant
from panelwise_analysis.models.nested import Nested
from panelwise_analysis.models.population import Coded, Population
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.models.structure import Structure
from panelwise_analysis.models.taboo import Taboo
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_design.arrays import Floats
from panelwise_design.softmax import softmax

Colour = Literal["green", "red", "none"]
COLOUR_FROM = 0.1
_TRIED = 128


def colour(contribution: float) -> Colour:
    if contribution >= COLOUR_FROM:
        return "green"
    return "red" if contribution <= -COLOUR_FROM else "none"


def colours(contributions: Floats) -> NDArray[np.object_]:
    """`colour` of a whole array."""
    sides = (contributions >= COLOUR_FROM).astype(np.int8) - (contributions <= -COLOUR_FROM)
    return np.array(["none", "green", "red"], dtype=object)[sides]


class Explainer:
    """Splits the utility under the mean weights into a baseline and Shapley values."""

    def __init__(self, population: Population):
        self._population, self._weights = population, population.average
        coding = self._coding = population.coding
        self._kind = population.rule.kind if isinstance(population.rule, Variant) else None
        self._family = population.family
        self._term_weights = self._weights[: len(coding.terms)]
        self._matrix = shapley_matrix(coding, self._weights)
        profiles = np.tile(average_row(coding), (1, coding.kind.options, 1))
        self._average = coding.kind.rows(profiles)[0]
        self._offset = self._average[coding.kind.profiled] @ self._matrix
        self._vetoes: VetoExplainer | None = None
        if learned := population.structure:
            self._add(learned)
        self._middle = np.array([np.median(f.level_values) for f in coding.study.factors])

    def _add(self, learned: Structure) -> None:
        coding, weights = self._coding, learned.weights.mean(axis=0)
        if learned.products.vetoes:
            usual = softmax(self._average @ self._term_weights)[coding.kind.profiled]
            self._vetoes = VetoExplainer(learned, usual)
        # A learned term is a product of centred functions, so its factors get equal parts of it.
        parts = np.zeros((len(weights), len(coding.factors)))
        for own, pair in zip(parts, learned.products.terms, strict=True):
            factors = [f for f, table in pair if np.ptp(table)]
            own[factors] = 1 / max(len(factors), 1)
        self._matrix = np.vstack([self._matrix, weights[:, None] * parts])
        self._term_weights = np.append(self._term_weights, weights)

    def columns(self, cases: Coded) -> Floats:
        """Their `x`, and then the two conditions of each veto."""
        x, kind = cases.x, self._coding.kind
        if x.shape[1] > len(kind.choices):
            # Graded answers are explained by their two sides, with one constant for all cuts.
            x = x[:, :2, -len(self._matrix) :].copy()
            x[..., :1] = kind.constant_rows
        if self._vetoes is None:
            return x
        conditions = np.zeros((*x.shape[:2], cases.conditions.shape[2]))
        conditions[:, kind.profiled] = cases.conditions * self._vetoes.aimed_halves
        return np.concatenate([x, conditions], axis=2)

    def explain(self, values: Floats, x: Floats, probability: Floats) -> tuple[Floats, Floats]:
        """The (N, A) baselines and (N, J·S, F) contributions of cases with this probability.

        `x` are their `columns`. Where a value is unknown they are the mean over the completions,
        and what that implies belongs to the baseline: a factor that nobody has seen gets no colour.
        """
        x, conditions = x[..., : len(self._matrix)], x[..., len(self._matrix) :]
        unknown, profiled = np.isnan(values), self._coding.kind.profiled
        utility, contribution = self._split(values, x)
        np.copyto(contribution, 0.0, where=unknown)
        if self._vetoes is None:
            return self._baseline(utility, contribution, probability), contribution
        share = softmax(x @ self._term_weights)[:, profiled]
        added, parts = self._vetoes.explain(unknown, conditions[:, profiled], share)
        # The reported choices start with those that have a profile.
        own = slice(parts.shape[1])
        parts = np.dstack([parts, added - parts.sum(axis=-1)])
        parts = self._family.as_explained(np.log(share + 1e-300) + added, parts)[1]
        unvetoed = probability.copy()
        unvetoed[:, own] = expit(logit(probability[:, own]) - parts.sum(axis=-1))
        baseline = self._baseline(utility, contribution, unvetoed)
        baseline[:, own] += parts[..., -1]
        return baseline, contribution + parts[..., :-1]

    def _baseline(self, utility: Floats, contribution: Floats, probability: Floats) -> Floats:
        return self._family.baseline(
            utility, contribution, probability, lambda: self._usual_shrinkage
        )

    def _split(self, values: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The utilities and their Shapley values. Nests change the shares but not the utilities."""
        kind, reported = self._kind, self._family.kind.reported
        profiled = x[:, self._coding.kind.profiled].reshape(-1, x.shape[2])
        contribution = (profiled @ self._matrix).reshape(-1, *self._offset.shape) - self._offset
        if kind is None or isinstance(kind, Nested):
            utility = np.vecdot(x[:, reported], self._term_weights)
            return self._family.as_explained(utility, contribution)
        values = np.where(np.isnan(values), self._middle, values)
        utility = kind.utilities(values, self._weights[None])[0, :, reported]
        if isinstance(kind, Regret):
            return utility, _regret_parts(kind, values, self._weights)
        contribution += self._weights[-1] * _taboo_parts(kind, values)
        return utility, contribution

    @cached_property
    def _usual_shrinkage(self) -> float:
        """The log-odds of the share over the utility, near even odds."""
        study = self._coding.study
        counts = [len(factor.levels) for factor in study.factors]
        shape = (_TRIED, study.kind.options, len(counts))
        values = study.values(np.random.default_rng(0).integers(counts, size=shape))
        x = self._population.coded(values).x
        utility, population = self._split(values, x)[0].ravel(), self._population
        if learned := population.structure:
            unvetoed = replace(learned, holders=0 * learned.holders)
            population = replace(population, structure=unvetoed)
        central = utility / (1.0 + utility**2) ** 2
        slope = central @ logit(population.predict(values)[:, self._family.kind.reported]).ravel()
        return float(np.clip((slope + 1e-9) / (central @ utility + 1e-9), 0.1, 1.0))


def _taboo_parts(taboo: Taboo, values: Floats) -> Floats:
    """Each factor's Shapley share of a penalty that takes any one loss and any one gain."""
    loses, wins = taboo.trades(values)
    losses, gains = (side.sum(axis=-1, keepdims=True).clip(min=1) for side in (loses, wins))
    parts: Floats = (loses * gains / losses + wins * losses / gains) / (losses + gains)
    return parts


def _regret_parts(regret: Regret, values: Floats, weights: Floats) -> Floats:
    """Each option's regret against what it would be, beside the same rivals, at every level."""
    factors = regret.coding.study.factors
    actual = regret.by_attribute(values, weights[None])[0]
    parts = np.empty(values.shape)

    def worth(j: int, changed: list[int], levels: Sequence[float]) -> Floats:
        moved = values.copy()
        moved[:, j, changed] = levels
        return regret.by_attribute(moved, weights[None])[0, :, j]

    def averaged(j: int, *changed: int) -> Floats:
        grid = list(product(*(factors[f].level_values for f in changed)))
        mean: Floats = np.mean([worth(j, list(changed), levels) for levels in grid], axis=0)
        return mean

    counts = np.array([len(factor.levels) for factor in factors])
    for j in range(values.shape[1]):
        # Regret adds up over the factors, so all of them can pass through their levels together.
        parts[:, j] = actual[:, j, : len(factors)]
        for level in range(counts.max()):
            levels = [factor.level_values[level % len(factor.levels)] for factor in factors]
            at_level = worth(j, list(range(len(factors))), levels)[:, : len(factors)]
            parts[:, j] -= at_level * (level < counts) / counts
        for column, pair in enumerate(regret.coding.interactions, start=len(factors)):
            whole = (actual[:, j] - averaged(j, pair.first, pair.second))[:, column]
            lead = (averaged(j, pair.second) - averaged(j, pair.first))[:, column]
            parts[:, j, pair.first] += (whole + lead) / 2
            parts[:, j, pair.second] += (whole - lead) / 2
    return parts
