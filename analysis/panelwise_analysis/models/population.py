"""A model's experts as arrays, and the shares of them who make each choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from panelwise_analysis.models.effects import Effects, average_row, level_effects
from panelwise_analysis.models.families import Family
from panelwise_analysis.models.families.cumulative import exactly
from panelwise_analysis.models.kinds import Logit, choice_rule
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.options import Kind
from panelwise_analysis.models.sampling import even_normal, matrix_root
from panelwise_analysis.models.structure import Structure
from panelwise_analysis.numerics.logistic import expit, logistic_normal, logistic_normal_odds
from panelwise_analysis.numerics.pairwise import NUDGES, by_pairs, corrected, share_moments
from panelwise_design import Coding
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import odds_of

_CACHE_BYTES = 550_000
"""Cases are taken in pieces whose arrays are of about this size, and stay in the cache."""
_NODES = 4096


def has_posterior(model: Model) -> bool:
    """Whether the draws are averaged over. Other models' draws only give the intervals."""
    return model.estimator == "bayes" and model.draws is not None


def structure_of(model: Model) -> Structure | None:
    return Structure.from_saved(model.study, model.structure) if model.structure else None


class Coded(NamedTuple):
    """N known cases, as any version of a model reads them."""

    values: Floats
    x: Floats
    """(N, choices, K + Q) the design matrix, and then the learned terms."""
    conditions: Floats
    """(N, J, 2·G) how far the two conditions of each veto are met."""
    applies: Floats
    """(N, J·S, G) how far each veto applies."""

    def only(self, cases: slice) -> "Coded":
        return Coded(*(part[cases] for part in self))


@dataclass(frozen=True)
class Population:
    """D versions of C classes of experts, whose T weights are normal within a class."""

    rule: Logit
    share: Floats
    """(D, C)"""
    mean: Floats
    """(D, C, T)"""
    spread: Floats
    """(D, C, P) the covariance of the weights between experts, at `entries`."""
    entries: Ints
    """(P, 2) row <= column."""
    structure: Structure | None = None
    """What comes on top of the weights."""
    precision: type[np.floating] = np.float64
    """Of the shares. The weights' products stay double, so that a batch changes no case."""

    @classmethod
    def from_arrays(
        cls,
        coding: Coding,
        mean: Floats,
        *,
        kind: Kind = "logit",
        share: Floats | None = None,
        spread: Floats | None = None,
        entries: Ints | Sequence[tuple[int, int]] = (),
    ) -> Self:
        """`mean` is (T,), (D, T) or (D, C, T). By default classes are equal and have no spread."""
        mean = np.atleast_2d(np.asarray(mean, dtype=float))
        mean = mean.reshape(len(mean), -1, mean.shape[-1])
        shape = mean.shape[:2]
        pairs = np.array(entries, dtype=np.int64).reshape(-1, 2)
        return cls(
            choice_rule(kind, coding),
            np.full(shape, 1 / shape[1]) if share is None else np.reshape(share, shape),
            mean,
            np.reshape([] if spread is None else spread, (*shape, len(pairs))),
            pairs,
        )

    @classmethod
    def from_classes(cls, model: Model) -> Self:
        """The model's point estimate, with D = 1."""
        parts = [(part.mean, part.share, part.spread) for part in model.classes]
        point = cls._of(model, *(np.array([own]) for own in zip(*parts, strict=True)))
        return replace(point, structure=point.structure and point.structure.averaged())

    @classmethod
    def from_draws(cls, model: Model) -> Self:
        """The equally likely versions of a model that has draws."""
        draws = model.draws
        assert draws is not None
        return cls._of(model, np.array(draws.mean), np.array(draws.share), np.array(draws.spread))

    @classmethod
    def _of(cls, model: Model, mean: Floats, share: Floats, spread: Floats) -> Self:
        coding, kind, entries = Coding(model.study), model.model, model.spread_entries
        own = cls.from_arrays(coding, mean, kind=kind, share=share, spread=spread, entries=entries)
        return replace(own, structure=structure_of(model))

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """What the model predicts with: its posterior if it has one, else its point estimate."""
        return cls.from_draws(model) if has_posterior(model) else cls.from_classes(model)

    @property
    def coding(self) -> Coding:
        return self.rule.coding

    @property
    def family(self) -> Family:
        return self.rule.family

    @property
    def average(self) -> Floats:
        """(T,) the mean weights over classes and versions."""
        weights: Floats = np.einsum("dc,dct->t", self.share, self.mean) / len(self.share)
        return weights

    def effects(self, f: int) -> Effects:
        """A factor's (D, C, ...) effects, with those of the learned terms but not of vetoes."""
        own = level_effects(self.coding, self.mean, f)
        return own.plus(self.structure.effects(f)) if self.structure else own

    def between(self, contrast: Floats) -> "Population":
        """The mean weights and the learned terms of an (S,) contrast, as a study of its own.

        Where answers have no weights of their own there is just one contrast: the model itself.
        """
        coding, one = self.coding, self.coding.per_answer
        if one is coding:
            return self
        mean = contrast[1:] @ coding.by_set(self.mean[..., : len(coding.terms)])
        structure = self.structure and self.structure.between(one.study, contrast)
        return replace(Population.from_arrays(one, mean, share=self.share), structure=structure)

    def contests(self) -> list["Population"]:
        """`between` each two answers."""
        pairs = combinations(self.coding.kind.aims, 2)
        return [self.between(later - earlier) for earlier, later in pairs] or [self]

    def probabilities(self, values: Floats) -> Floats:
        """(N, choices, D) the share who make each choice, in each version."""
        parts = [self.piece(some) for some in self.pieces(self.coded(values))]
        return self.family.all_shares(np.concatenate(parts))

    def predict(self, values: Floats) -> Floats:
        """(N, choices) shares in the order of `Study.choices`, averaged over the versions."""
        parts = [self.piece(some).mean(axis=-1) for some in self.pieces(self.coded(values))]
        return self.family.all_shares(np.concatenate(parts))

    def coded(self, values: Floats) -> Coded:
        x, products = self.coding.rows(values), self.structure and self.structure.products
        if not products or not len(products.aims):
            return Coded(values, x, x[:, :0, :0], x[:, :0, :0])
        halves = products.halves(values)
        columns, applies = products.multiplied(halves)
        x = np.concatenate([x, columns], axis=2)
        return Coded(values, x, halves[..., 2 * len(products.terms) :], applies)

    def pieces(self, cases: Coded) -> Sequence[Coded]:
        """Each is of a good size for `piece`."""
        count, size = len(cases.x), self._rows
        if count <= size:
            return [cases]
        return [cases.only(slice(at, at + size)) for at in range(0, count, size)]

    def piece(self, cases: Coded) -> Floats:
        """(N, A, D) the reported shares in one go."""
        values, x, _, applies = cases
        if (learned := self.structure) is None:
            return self._shares(values, x)
        logit, reported = self._with_terms._shares, self.family.kind.reported
        shares = logit(values, x)
        if np.count_nonzero(applies):
            shares = learned.vetoed(
                self.family.all_shares(shares),
                applies,
                lambda some, left: logit(values[some], x[np.ix_(some, left)]),
            )[:, reported]
        return learned.lapsed(shares, reported)

    def _shares(self, values: Floats, x: Floats) -> Floats:
        """The same by the weights alone."""
        if (kind := self.family.kind).graded:
            return self._over_classes(exactly(self._at_least(x), kind.middle))
        if self._closed_form:
            return self._over_classes(self.family.shares_by_pairs(self._ahead, x))
        if (anchor := self._anchor) is not None:
            return corrected(by_pairs(self._ahead, x), anchor._nudged, x, anchor._moments(x))
        share = self.rule.probabilities(values, x, self._experts)[:, self.family.kind.reported]
        return self._over_classes(share.reshape(*share.shape[:2], -1, self._nodes).mean(axis=-1))

    def covariances(self) -> Floats:
        """(D, C, T, T) the spread as full matrices."""
        full = np.zeros((*self.mean.shape, self.mean.shape[-1]))
        row, column = self.entries.T
        full[..., row, column] = full[..., column, row] = self.spread
        return full

    def experts(self, count: int) -> Floats:
        """(D, C, count, T) the weights of an even number of experts who stand for each class."""
        weights = np.repeat(self.mean[:, :, None], count, axis=2)
        if len(self.entries):
            random, places = np.unique(self.entries, return_inverse=True)
            within = replace(self, mean=self.mean[..., random], entries=places.reshape(-1, 2))
            nodes = even_normal((*self.share.shape, count, len(random)))
            weights[..., random] += nodes @ matrix_root(within.covariances()).swapaxes(-1, -2)
        return weights

    def as_classes(self, count: int) -> "Population":
        """With each class replaced by `count` of its experts, who have no spread."""
        weights = self.experts(count).reshape(len(self.share), -1, self.mean.shape[-1])
        share = np.repeat(self.share / count, count, axis=1)
        spread = np.zeros((*share.shape, 0))
        return replace(self, share=share, mean=weights, spread=spread, entries=self.entries[:0])

    def individuals(self, count: int) -> tuple["Population", Floats]:
        """About `count` experts as versions, each sure of their vetoes, and their shares of all."""
        each = max(2, count // self.share.size // 2 * 2)
        experts = self.as_classes(each)
        share, structure = experts.share.ravel() / len(self.share), self.structure
        if structure is not None:
            structure = structure.versions(np.arange(len(share)) // experts.share.shape[1])
            holds = np.random.default_rng(0).random(structure.holders.shape) < structure.holders
            structure = replace(structure, holders=holds.astype(float))
        alone = Population.from_arrays(self.coding, experts.mean.reshape(len(share), -1))
        return replace(alone, rule=self.rule, structure=structure), share

    def versions(self, chosen: Ints) -> Self:
        parts = {name: getattr(self, name)[chosen] for name in ("share", "mean", "spread")}
        return replace(self, structure=self.structure and self.structure.versions(chosen), **parts)

    def vetoes_as_weights(self) -> Self:
        return replace(self, structure=self.structure and self.structure.as_weights())

    def varied(self, steps: Floats) -> Self:
        """D versions of a point estimate, whose mean weights are moved by (D, C, T) steps."""
        share, spread = (part.repeat(len(steps), axis=0) for part in (self.share, self.spread))
        return replace(self, share=share, mean=self.mean + steps, spread=spread)

    def collapsed(self) -> Self:
        """One version whose spread takes in the differences between versions: a quick stand-in."""
        if len(self.share) == 1:
            return self
        mean = self.mean.mean(axis=0, keepdims=True)
        steps = self.mean - mean
        total = np.einsum("dci,dcj->cij", steps, steps, optimize=True) / len(steps)
        averaged = replace(self, mean=mean, spread=self.spread.mean(axis=0, keepdims=True))
        total = total + averaged.covariances()
        row, column = np.triu_indices(mean.shape[-1])
        return replace(
            averaged,
            share=self.share.mean(axis=0, keepdims=True),
            spread=total[..., row, column],
            entries=np.stack([row, column], axis=1),
            structure=self.structure and self.structure.averaged(),
        )

    def _ahead(self, x: Floats) -> Floats:
        """(N, D·C) the odds of the first of two choices whose rows differ by `x`."""
        utility = (x @ self._mean_columns).astype(self.precision, copy=False)
        if not len(self.entries):
            return odds_of(utility)
        return logistic_normal_odds(utility, self._variance(x).astype(self.precision, copy=False))

    def _nudged(self, x: Floats) -> Floats:
        """(N, 2) the same of a single version, under each of `NUDGES`."""
        return logistic_normal_odds(x @ self._mean_columns + NUDGES, self._variance(x))

    def _variance(self, x: Floats) -> Floats:
        """(N, D·C) between experts, of the utility of (N, T) rows."""
        if self._full_spread is not None:
            return np.asarray(((x @ self._full_spread) * x).sum(axis=-1).T)
        row, column = self._entry_columns
        return (x.take(row, axis=1) * x.take(column, axis=1)) @ self._spread_columns

    def _at_least(self, x: Floats) -> Floats:
        """(N, R, D·C) the shares from each grade up, whose rows differ only in their cuts."""
        first, at_cuts, variances = self._average_case
        own, exact = x[:, 1] - first, self.precision
        utility = (own @ self._mean_columns).astype(exact)[:, None] + at_cuts
        if not len(self.entries):
            return expit(utility)
        factors = own[:, len(self.family.kind.constants) : len(self.coding.terms)]
        linear = np.concatenate([np.ones((len(x), 1)), factors], axis=1, dtype=exact)
        variance = (linear @ variances).reshape(utility.shape)
        variance += self._without_constants._variance(own).astype(exact)[:, None]
        return logistic_normal(utility, variance)

    @cached_property
    def _without_constants(self) -> "Population":
        """With no spread in them. Of graded answers that is most of the `entries`."""
        kept = self.entries[:, 0] >= len(self.family.kind.constants)
        return replace(self, spread=self.spread[..., kept], entries=self.entries[kept])

    @cached_property
    def _average_case(self) -> tuple[Floats, Floats, Floats]:
        """Its first row and the (R, D·C) utility at its cuts. Then (·, R·D·C) that utility's
        variance, followed by the variance's slope in each of the factors' terms."""
        rows = self.coding.kind.contrasts(average_row(self.coding)[None])
        rows = np.pad(rows, ((0, 0), (0, self.mean.shape[-1] - rows.shape[1])))
        row, column = self._entry_columns
        each = np.eye(len(self.coding.terms))[len(self.family.kind.constants) :]
        slopes = [
            (each[:, row] * own[column] + each[:, column] * own[row]) @ self._spread_columns
            for own in rows
        ]
        variances = np.vstack([self._variance(rows).ravel(), np.hstack(slopes)])
        utility = rows @ self._mean_columns
        return rows[0], utility.astype(self.precision), variances.astype(self.precision)

    def _moments(self, x: Floats) -> Floats:
        """(2, N, choices) of a logit's simulated experts: see `share_moments`."""
        contrasts = (x[:, 1:] - x[:, :1]).astype(self.precision)
        moments = np.empty((2, *x.shape[:2]))
        for start in range(0, len(x), self._rows):
            rows = slice(start, start + self._rows)
            moments[:, rows] = share_moments(contrasts[rows], self._experts)
        return moments

    def _over_classes(self, share: Floats) -> Floats:
        if self.share.shape[1] == 1:
            return share
        by_class = share.reshape(*share.shape[:-1], *self.share.shape)
        mixed: Floats = np.einsum("...dc,dc->...d", by_class, self.share)
        return mixed

    @cached_property
    def _with_terms(self) -> "Population":
        """Without the structure, but with its terms' weights after the study's own."""
        assert self.structure is not None
        shape = (*self.share.shape, self.structure.weights.shape[1])
        learned = np.broadcast_to(self.structure.weights[:, None], shape)
        return replace(self, mean=np.concatenate([self.mean, learned], axis=2), structure=None)

    @cached_property
    def _closed_form(self) -> bool:
        return type(self.rule) is Logit and len(self.coding.study.choices) == 2

    @cached_property
    def _anchor(self) -> "Population | None":
        pairwise = type(self.rule) is Logit and len(self.entries) and len(self.share) > 1
        return self.collapsed() if pairwise and self.share.shape[1] == 1 else None

    @cached_property
    def _nodes(self) -> int:
        exact = self._closed_form or self.family.kind.graded
        simulated = len(self.entries) and not exact and self._anchor is None
        return max(64, _NODES // len(self.share) // 2 * 2) if simulated else 1

    @cached_property
    def _experts(self) -> Floats:
        weights = self.experts(self._nodes).reshape(-1, self.mean.shape[-1])
        return np.asfortranarray(weights, self.precision)

    @cached_property
    def _rows(self) -> int:
        width = max(self.share.size * self._nodes, self.mean.shape[-1] // 4)
        each = width * len(self.family.reported_choices) * np.dtype(self.precision).itemsize
        return max(4, _CACHE_BYTES // each)

    @cached_property
    def _mean_columns(self) -> Floats:
        return np.ascontiguousarray(self.mean.reshape(self.share.size, -1).T)

    @cached_property
    def _entry_columns(self) -> tuple[Ints, Ints]:
        return self.entries[:, 0].copy(), self.entries[:, 1].copy()

    @cached_property
    def _spread_columns(self) -> Floats:
        twice = 2.0 - np.equal(*self._entry_columns)
        return np.ascontiguousarray((self.spread * twice).reshape(self.share.size, -1).T)

    @cached_property
    def _full_spread(self) -> Floats | None:
        # For a single version a matrix product beats gathering every pair of columns.
        return self.covariances()[0] if len(self.share) == 1 else None
