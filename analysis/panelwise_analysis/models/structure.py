"""Learned terms, vetoes and lapses as arrays, and what they do to the shares of experts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.effects import Effects, product_effects
from panelwise_analysis.models.families import family_of
from panelwise_analysis.models.level_functions import LevelFunction, LevelFunctions, Pair, always
from panelwise_analysis.models.saved_structure import Product, SavedStructure, SavedVeto
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.protocol import asked_levels

_DECIMALS = 4
_VETOED = 0.25
"""The share of experts from which a veto is taken to bear on an answer."""
LEAST_LAPSE = 0.02
"""Wherever a veto is weighed in log-odds. Without it, one that all hold would be infinite."""

Among = Callable[[Ints, Bools], Floats]
"""For some cases and the answers that are left, the (N, left, D) shares if there were no others."""


def chance_present(draws: Floats) -> Floats:
    """For (D, ·) draws that are either zero or of one size, the share that are not zero."""
    chance: Floats = np.abs(draws).mean(axis=0) ** 2 / (np.square(draws).mean(axis=0) + 1e-300)
    return chance


class Products:
    """Q terms and then G vetoes, each the product of two functions, and each with its aim."""

    def __init__(
        self,
        study: Study,
        terms: Sequence[Pair],
        vetoes: Sequence[Pair],
        favours: Bools,
        aims: Ints | None = None,
    ):
        self.study, self.terms, self.vetoes, self.favours = study, terms, vetoes, favours
        self.aims = np.zeros(len(terms) + len(vetoes), dtype=np.int64) if aims is None else aims
        self.term_aims, self.veto_aims = np.split(self.aims, [len(terms)])
        self.aimed: Floats = study.kind.aims[:, self.aims]
        """(S, Q + G)"""
        self.profiled = study.kind.profiled
        self.at_random = family_of(study).at_random
        self.halves = LevelFunctions(study, [half for p in (*terms, *vetoes) for half in p])

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """The terms' (N, choices, Q) columns, and (N, J·S, G) how far each veto applies."""
        return self.multiplied(self.halves(values))

    def multiplied(self, halves: Floats) -> tuple[Floats, Floats]:
        """The same from the `halves`."""
        both = halves[..., ::2] * halves[..., 1::2] * self.aimed
        columns = np.zeros((len(halves), len(self.at_random), len(self.terms)))
        columns[:, self.profiled] = both[..., : len(self.terms)]
        return columns, both[..., len(self.terms) :]


def veto_log_odds(
    share: Floats | float, holders: Floats, favours: Bools | bool, lapse: float = LEAST_LAPSE
) -> Floats:
    """What a veto adds to the log-odds of a profile that this share would choose without it."""
    yes = (1 - lapse) * share + lapse / 2
    moved = holders * ((1 - lapse) * (favours - np.asarray(share)))
    added: Floats = np.log1p(moved / (yes * (1 - yes - moved)))
    return added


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

        aims = (saved.aims or [0] * len(saved.terms)) + [veto.aim for veto in saved.vetoes]
        products = Products(
            study,
            [pair(term) for term in saved.terms],
            [pair(veto.conditions) for veto in saved.vetoes],
            np.array([veto.favours for veto in saved.vetoes], dtype=bool),
            np.array(aims, dtype=np.int64),
        )
        return cls(products, *map(np.array, (saved.weights, saved.holders, saved.lapse)))

    def saved(self) -> SavedStructure:
        products = self.products

        def product(pair: Pair) -> Product:
            ids = products.study.factor_ids
            return {ids[f]: table.round(8).tolist() for f, table in pair if np.ptp(table)}

        return SavedStructure(
            terms=[product(term) for term in products.terms],
            aims=products.term_aims.tolist() if len(products.aimed) > 1 else [],
            weights=self.weights.round(_DECIMALS).tolist(),
            vetoes=[
                SavedVeto(conditions=product(veto), favours=bool(favours), aim=int(aim))
                for veto, favours, aim in zip(
                    products.vetoes, products.favours, products.veto_aims, strict=True
                )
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

    def unvetoed(self, answers: Answers) -> Answers:
        """By the first version. An expert who would have no answer left keeps them all."""
        free = (self.products(answers.values)[1] @ self.holders[0]).max(axis=1) < _VETOED
        kept = free | (np.bincount(answers.expert, free) == 0)[answers.expert]
        return answers if kept.all() else answers.subset(kept)

    def terms_alone(self) -> Self:
        """Without vetoes or lapses."""
        return replace(self, holders=0 * self.holders, lapse=0 * self.lapse)

    def as_weights(self) -> Self:
        """With each veto as a term, of the weight that it has at even odds."""
        own = self.products
        products = Products(own.study, [*own.terms, *own.vetoes], [], own.favours[:0], own.aims)
        weights = np.hstack([self.weights, veto_log_odds(0.5, self.holders, own.favours)])
        return type(self)(products, weights, self.holders[:, :0], self.lapse)

    def between(self, study: Study, contrast: Floats) -> Self:
        """The terms, as they bear on an (S,) contrast between answers. `study` asks only that."""
        own = self.products
        products = Products(study, own.terms, [], own.favours[:0])
        weights = self.weights * contrast[own.term_aims]
        return type(self)(products, weights, self.holders[:, :0], self.lapse)

    def effects(self, f: int) -> Effects:
        """Of the terms, as (D, 1, ...) tables."""
        levels = len(asked_levels(self.products.study)[f])
        return product_effects(self.products.terms, self.weights[:, None], f, levels)

    def overrule(self, shares: Floats, applies: Floats) -> Floats:
        """Change the logit's (N, choices, D) shares by the vetoes that `applies`, and lapses."""
        return self.lapsed(self.vetoed(shares, applies))

    def vetoed(self, shares: Floats, applies: Floats, among: Among | None = None) -> Floats:
        """Holders choose as the others do, but among the choices that the veto leaves them.

        Vetoes against a profile come last, so that they prevail. `shares` are overwritten.
        """
        kind = self.products.study.kind
        if kind.graded or kind.yes_from:
            self._settle_grades(shares, applies)
        elif len(kind.aims) > 1:
            self._settle_answers(shares, applies, among)
        else:
            self._settle_profiles(shares, applies)
        return shares

    def lapsed(self, shares: Floats, choices: slice = slice(None)) -> Floats:
        """The shares of these choices, with the answers at random. They are overwritten."""
        careful, careless = self._lapses
        shares *= careful.astype(shares.dtype, copy=False)
        shares += careless[choices].astype(shares.dtype, copy=False)
        return shares

    @cached_property
    def _lapses(self) -> tuple[Floats, Floats]:
        """(D,) the share of answers that are meant, and (choices, D) where the others fall."""
        return 1 - self.lapse, self.lapse * self.products.at_random[:, None]

    def _settle_grades(self, shares: Floats, applies: Floats) -> None:
        """Holders give the highest answer, or the lowest."""
        degree = applies[:, 0]
        met = np.flatnonzero(degree.any(axis=0)).tolist()
        for favours, end in ((True, -1), (False, 0)):
            if own := [g for g in met if self.products.favours[g] == favours]:
                free = np.ones(shares[:, 0].shape, shares.dtype)
                for g in own:
                    (cases,) = degree[:, g].nonzero()
                    free[cases] *= 1 - degree[cases, g, None] * self.holders[:, g]
                shares *= free[:, None]
                shares[:, end] += 1 - free

    def _settle_profiles(self, shares: Floats, applies: Floats) -> None:
        products, degree = self.products, applies.max(axis=1)
        present = np.flatnonzero(degree.any(axis=0))
        for g in present[np.argsort(~products.favours[present], kind="stable")]:
            cases = np.flatnonzero(degree[:, g])
            meets = np.zeros((len(cases), shares.shape[1], 1))
            own = degree[cases, g, None]
            meets[:, products.profiled, 0] = applies[cases, :, g] / own
            before = shares[cases]
            left = (before + 1e-12) * ((meets if products.favours[g] else 1 - meets) + 1e-24)
            left /= left.sum(axis=1, keepdims=True)
            shares[cases] = before + (left - before) * (own[..., None] * self.holders[:, g])

    def _settle_answers(self, shares: Floats, applies: Floats, among: Among | None) -> None:
        """Each veto is about one answer. One who holds two that call for different answers
        chooses between those, so every set of answers that can be left is weighed.

        Without `among`, those keep the proportions of their shares, as they do for one expert.
        """
        products, cases = self.products, np.flatnonzero(applies.any(axis=(1, 2)))
        if not len(cases):
            return
        before, degree = shares[cases] + 1e-12, applies[cases].max(axis=1)
        present = np.flatnonzero(degree.any(axis=0))
        allowed, uncalled = untouched = np.ones((2, *before.shape))
        for g in present:
            held = degree[:, g, None] * self.holders[:, g]
            untouched[int(products.favours[g]), :, products.veto_aims[g]] *= 1 - held
        # An answer has one of four ranks, and an expert chooses among those of the highest.
        at_rank = np.array(
            [a * b for a in (1 - allowed, allowed) for b in (uncalled, 1 - uncalled)]
        )
        below = at_rank.cumsum(axis=0) - at_rank
        touched = np.isin(np.arange(shares.shape[1]), products.veto_aims[present])
        alike = np.unique(touched * touched.cumsum(), return_inverse=True)[1]
        shares[cases] = 0
        for left in (np.arange(1, 2 << alike.max())[:, None] >> alike & 1).astype(bool):
            by_rank = at_rank[:, :, left].prod(axis=2) * below[:, :, ~left].prod(axis=2)
            chance = by_rank.sum(axis=0)
            if len(some := np.flatnonzero(chance.any(axis=1))):
                own = before[some][:, left]
                if among and 1 < left.sum() < len(left):
                    own = among(cases[some], left)
                shares[np.ix_(cases[some], left)] += own * (chance[some] / own.sum(axis=1))[:, None]
