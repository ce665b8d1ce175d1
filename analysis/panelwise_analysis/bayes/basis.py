"""Coordinates in which one prior suits every coding and unit.

The weights are `to_weights @ effects`. Over cases that hold each level equally often, each
effect's column has mean 0 and variance 1. The length of a factor's effects is therefore its *size*:
the standard deviation of its contribution, in log-odds.

In a choice each effect comes W times, once along each of the *axes* on which the answers differ.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.families import family_of
from panelwise_design import Coding, Factor, Study
from panelwise_design.arrays import Floats, Ints


@dataclass(frozen=True)
class Block:
    """One of the B groups of effects that share a size."""

    role: Literal["constant", "factor", "interaction"]
    name: str
    columns: slice
    factor: Factor | None = None
    """With its asked levels. One that the knockouts leave a single level has no block."""
    contrasts: Floats | None = None
    """(L, k) a factor's columns at its levels. The first rises from first level to last."""
    gaps: Literal[0, 1] | None = None
    """For constants that set the gaps between cuts: 0 is their mean, and 1 their pattern."""

    @property
    def width(self) -> int:
        return int(self.columns.stop - self.columns.start)


class EffectBasis:
    def __init__(self, study: Study, axes: Floats | None = None):
        """`axes` (S, W) are orthogonal, add up to zero, and have a mean squared length of 1."""
        self.study, self.coding = study, Coding(study)
        coding = self.coding.per_answer
        self.family = family_of(study)
        self.width = len(coding.terms)
        self.cuts = self.family.cuts
        """Where there are any, the prior and the sampler have the effects in their free form."""
        self.leniency = 0 if self.cuts else study.kind.leniency
        blocks = [
            Block("constant", term, slice(k, k + 1))
            for k, term in enumerate(coding.terms[coding.constants])
        ]
        to_weights = np.eye(self.width)
        if self.cuts:
            to_weights[coding.constants, coding.constants] = self.cuts.to_constants
            pattern = Block("constant", "pattern of gaps", slice(2, len(blocks)), gaps=1)
            blocks[1:] = [Block("constant", "mean gap", slice(1, 2), gaps=0)]
            blocks += [pattern] * (pattern.width > 0)
        # What each effect's uncentred column averages over those cases.
        average = np.zeros(self.width)
        for factor, table, own in zip(
            coding.factors, coding.tables, coding.factor_columns, strict=True
        ):
            if len(table) == 1:
                continue
            centred = table - table.mean(axis=0)
            to_weights[own, own] = _whitening(centred)
            average[own] = table.mean(axis=0) @ to_weights[own, own]
            blocks.append(Block("factor", factor.id, own, factor, centred @ to_weights[own, own]))
        for pair, names in zip(coding.interactions, study.interactions, strict=True):
            a, b = coding.factor_columns[pair.first], coding.factor_columns[pair.second]
            to_weights[pair.columns, pair.columns] = np.kron(to_weights[a, a], to_weights[b, b])
            to_weights[a, pair.columns] = -np.kron(to_weights[a, a], average[b])
            to_weights[b, pair.columns] = -np.kron(average[a], to_weights[b, b])
            average[pair.columns] = -np.kron(average[a], average[b])
            blocks.append(Block("interaction", ":".join(names), pair.columns))
        to_weights[coding.constants] -= np.outer(coding.kind.level, average)
        self.to_weights = to_weights
        if coding is not self.coding:
            blocks = self._along(_even_axes(len(study.choices)) if axes is None else axes, blocks)
        profiles = np.eye(len(study.choices))[:, study.kind.profiled]
        reference = study.kind.reference
        self.profile_contrasts: Floats = np.delete(profiles, reference, 0) - profiles[reference]
        """(R, J·S) how much of each profile's log-odds is in a scenario's contrasts."""
        if self.cuts:
            self.profile_contrasts = self.profile_contrasts.sum(axis=1, keepdims=True)
        self.blocks = tuple(blocks)
        self.block_of = np.repeat(np.arange(len(blocks)), [block.width for block in blocks])
        """(K,) each effect's block."""
        self.membership: Floats = np.eye(len(blocks))[self.block_of]
        """(K, B) sums effects by block."""

    def _along(self, axes: Floats, blocks: list[Block]) -> list[Block]:
        """From one set of effects to W. All of a factor's are one block, and so share a size.

        The scale is such that a size is that of the log-odds between two answers, on average.
        """
        sets, terms = axes.shape[1], self.coding.terms
        self.axes = axes * np.sqrt(sets / 2)
        """(S, W) in a choice, what a factor's effects add to each answer's utility."""
        of_constants = axes / np.linalg.norm(axes, axis=0) / np.sqrt(2)
        self.to_weights = np.hstack(
            [
                np.kron(columns, own[1:] - own[0])
                for columns, own in zip(
                    np.hsplit(self.to_weights, [1]), (of_constants, self.axes), strict=True
                )
            ]
        )
        self.width = len(terms)
        return [Block("constant", terms[w], slice(w, w + 1)) for w in range(sets)] + [
            replace(block, columns=slice(sets * block.columns.start, sets * block.columns.stop))
            for block in blocks[1:]
        ]

    @cached_property
    def per_answer(self) -> "EffectBasis":
        """See `Coding.per_answer`."""
        return self if self.coding.sets == 1 else EffectBasis(self.coding.per_answer.study)

    def aimed(self, effects: Floats, aim: int) -> Floats:
        """(·, K) effects that add to one aim what these of `per_answer` do."""
        if self.per_answer is self:
            return effects
        weights = np.kron(effects @ self.per_answer.to_weights.T, self.profile_contrasts[:, aim])
        return np.linalg.solve(self.to_weights, weights.T).T

    def rows(self, values: Floats, choice: Ints | None = None) -> Floats:
        """(N, R, K) the rows of answers, or without `choice` the scenarios' contrasts."""
        x = self.coding.contrasts(values)
        return self._on_effects(x if choice is None else self.family.answer_rows(x, choice))

    def own_rows(self, values: Floats) -> Floats:
        """The scenarios' contrasts less `cut_rows`, which leaves a graded answer a single row."""
        if self.cuts:
            return self._on_effects(self.coding.profile_rows(values))
        return self.rows(values)

    @cached_property
    def cut_rows(self) -> Floats:
        """(R, K) of graded answers: what the cuts add to any scenario's contrasts."""
        return self._on_effects(self.coding.kind.contrasts(np.zeros((1, self.width))))

    def rows_of(self, answers: Answers) -> Floats:
        """`rows` from all that the answers say: a number itself, and not just its band."""
        return self._on_effects(self.family.rows_of(self.coding.contrasts(answers.values), answers))

    def _on_effects(self, x: Floats) -> Floats:
        return (x.reshape(-1, self.width) @ self.to_weights).reshape(x.shape)

    def profile_signs(self, choice: Ints) -> Floats:
        """(R, J·S, N) how much of each profile's log-odds is in the rows of N answers."""
        rows = self.family.answer_rows(np.tile(self.profile_contrasts, (len(choice), 1, 1)), choice)
        return rows.transpose(1, 2, 0)

    def largest_columns(self) -> Floats:
        """(K,) the largest absolute value that each of the coding's columns takes."""
        coding, largest = self.coding, np.ones(self.width)
        largest[coding.constants] = np.abs(coding.kind.constant_rows).max(axis=0)
        for table, own in zip(coding.tables, coding.factor_columns, strict=True):
            largest[own] = np.abs(table).max(axis=0).repeat(coding.sets)
        largest[self.width - len(coding.products) :] = largest[coding.products].prod(axis=1)
        return largest


def _even_axes(answers: int) -> Floats:
    """Helmert's. Under a prior that treats them alike, so are the answers."""
    return np.linalg.qr(np.tri(answers))[0][:, 1:]


def _whitening(centred: Floats) -> Floats:
    count, width = centred.shape
    q, r = np.linalg.qr(centred)
    trend = q.T @ np.arange(count)
    rotation = np.linalg.qr(np.column_stack([trend, np.eye(width)]))[0]
    if rotation[:, 0] @ trend < 0:
        rotation = -rotation
    whitening: Floats = np.linalg.solve(r, rotation) * np.sqrt(count)
    return whitening
