"""Learned terms, vetoes and lapses as arrays, and what they do to the shares of experts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from panelwise_analysis.models.effects import Effects, product_effects
from panelwise_analysis.models.level_functions import LevelFunction, LevelFunctions, Pair, always
from panelwise_analysis.models.saved_structure import Product, SavedStructure, SavedVeto
from panelwise_analysis.numerics.logistic import logit
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.protocol import asked_levels

_DECIMALS = 4
LEAST_LAPSE = 0.02
"""Wherever a veto is weighed in log-odds. Without it, one that all hold would be infinite."""


def chance_present(draws: Floats) -> Floats:
    """For (D, ·) draws that are either zero or of one size, the share that are not zero."""
    chance: Floats = np.abs(draws).mean(axis=0) ** 2 / (np.square(draws).mean(axis=0) + 1e-300)
    return chance


class Products:
    """Q terms and then G vetoes, each the product of two functions."""

    def __init__(self, study: Study, terms: Sequence[Pair], vetoes: Sequence[Pair], favours: Bools):
        self.study, self.terms, self.vetoes, self.favours = study, terms, vetoes, favours
        self.halves = LevelFunctions(study, [half for p in (*terms, *vetoes) for half in p])

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """The terms' (N, choices, Q) columns, and (N, J, G) how far each veto applies."""
        halves, kind = self.halves(values), self.study.kind
        both = halves[..., ::2] * halves[..., 1::2]
        columns = np.zeros((len(values), len(self.study.choices), len(self.terms)))
        columns[:, kind.profiled] = both[..., : len(self.terms)]
        return columns, both[..., len(self.terms) :]


def veto_log_odds(
    share: Floats | float, holders: Floats, favours: Bools | bool, lapse: float = LEAST_LAPSE
) -> Floats:
    """What a veto adds to the log-odds of a profile that this share would choose without it."""
    after = share + holders * (favours - np.asarray(share))
    moved, before = (logit(np.asarray(p + lapse * (0.5 - p))) for p in (after, share))
    return moved - before


@dataclass(frozen=True)
class Structure:
    """D versions, or one that serves every version of a population."""

    products: Products
    weights: Floats
    """(D, Q)"""
    holders: Floats
    """(D, G)"""
    lapse: Floats
    """(D,)"""

    @classmethod
    def from_saved(cls, study: Study, saved: SavedStructure) -> Self:
        def pair(product: Product) -> Pair:
            own = [
                LevelFunction(study.factor_ids.index(f), np.array(t)) for f, t in product.items()
            ]
            return own[0], own[1] if own[1:] else always(study)

        products = Products(
            study,
            [pair(term) for term in saved.terms],
            [pair(veto.conditions) for veto in saved.vetoes],
            np.array([veto.favours for veto in saved.vetoes], dtype=bool),
        )
        return cls(products, *map(np.array, (saved.weights, saved.holders, saved.lapse)))

    def saved(self) -> SavedStructure:
        products = self.products

        def product(pair: Pair) -> Product:
            ids = products.study.factor_ids
            return {ids[f]: table.round(8).tolist() for f, table in pair if np.ptp(table)}

        return SavedStructure(
            terms=[product(term) for term in products.terms],
            weights=self.weights.round(_DECIMALS).tolist(),
            vetoes=[
                SavedVeto(conditions=product(veto), favours=favours)
                for veto, favours in zip(products.vetoes, products.favours.tolist(), strict=True)
            ],
            holders=self.holders.round(_DECIMALS).tolist(),
            lapse=self.lapse.round(_DECIMALS).tolist(),
        )

    def versions(self, chosen: Ints) -> Self:
        own = chosen % len(self.lapse)
        return replace(
            self, weights=self.weights[own], holders=self.holders[own], lapse=self.lapse[own]
        )

    def averaged(self) -> Self:
        means = (
            part.mean(axis=0, keepdims=True) for part in (self.weights, self.holders, self.lapse)
        )
        return type(self)(self.products, *means)

    def terms_alone(self) -> Self:
        """Without vetoes or lapses."""
        return replace(self, holders=0 * self.holders, lapse=0 * self.lapse)

    def as_weights(self) -> Self:
        """With each veto as a term, of the weight that it has at even odds."""
        own = self.products
        products = Products(own.study, [*own.terms, *own.vetoes], [], own.favours[:0])
        weights = np.hstack([self.weights, veto_log_odds(0.5, self.holders, own.favours)])
        return type(self)(products, weights, self.holders[:, :0], self.lapse)

    def effects(self, f: int) -> Effects:
        """Of the terms, as (D, 1, ...) tables."""
        levels = len(asked_levels(self.products.study)[f])
        return product_effects(self.products.terms, self.weights[:, None], f, levels)

    def overrule(self, shares: Floats, applies: Floats) -> Floats:
        """Change the logit's (N, choices, D) shares by the vetoes that `applies`, and the lapses.

        Holders choose as the others do, but among the choices that the veto leaves them. Vetoes
        against a profile come last, so that they prevail.
        """
        products, degree = self.products, applies.max(axis=1)
        present = np.flatnonzero(degree.any(axis=0))
        for g in present[np.argsort(~products.favours[present], kind="stable")]:
            cases = np.flatnonzero(degree[:, g])
            meets = np.zeros((len(cases), shares.shape[1], 1))
            meets[:, products.study.kind.profiled, 0] = (
                applies[cases, :, g] / degree[cases, g, None]
            )
            before = shares[cases]
            left = (before + 1e-12) * ((meets if products.favours[g] else 1 - meets) + 1e-24)
            left /= left.sum(axis=1, keepdims=True)
            shares[cases] += (left - before) * (degree[cases, g, None, None] * self.holders[:, g])
        shares *= 1 - self.lapse
        shares += self.lapse / shares.shape[1]
        return shares
