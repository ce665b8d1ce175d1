"""Coordinates in which one prior suits every coding and unit.

The weights are `to_weights @ effects`. Over cases that hold each level equally often, each
effect's column has mean 0 and variance 1. The length of a factor's effects is therefore its *size*:
the standard deviation of its contribution, in log-odds.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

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

    @property
    def width(self) -> int:
        return int(self.columns.stop - self.columns.start)


class EffectBasis:
    def __init__(self, study: Study):
        self.study = study
        self.coding = coding = Coding(study)
        self.family = family_of(study)
        self.width = len(coding.terms)
        self.leniency = study.kind.leniency
        blocks = [
            Block("constant", term, slice(k, k + 1))
            for k, term in enumerate(coding.terms[coding.constants])
        ]
        to_weights = np.eye(self.width)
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
        if self.leniency is not None:
            to_weights[self.leniency] -= study.kind.leniency_sign * average
        self.to_weights = to_weights
        profiles, reference = (
            np.eye(len(study.choices))[:, study.kind.profiled],
            study.kind.reference,
        )
        self.profile_contrasts: Floats = np.delete(profiles, reference, 0) - profiles[reference]
        """(R, J) how much of each profile's log-odds is in a scenario's contrasts."""
        self.blocks = tuple(blocks)
        self.block_of = np.repeat(np.arange(len(blocks)), [block.width for block in blocks])
        """(K,) each effect's block."""
        self.membership: Floats = np.eye(len(blocks))[self.block_of]
        """(K, B) sums effects by block."""

    def rows(self, values: Floats, choice: Ints | None = None) -> Floats:
        """(N, R, K) the rows of answers, or without `choice` the scenarios' contrasts."""
        x = self.coding.contrasts(values)
        x = x if choice is None else self.family.answer_rows(x, choice)
        return (x.reshape(-1, self.width) @ self.to_weights).reshape(x.shape)

    def profile_signs(self, choice: Ints) -> Floats:
        """(R, J, N) how much of each profile's log-odds is in the rows of N answers."""
        rows = self.family.answer_rows(np.tile(self.profile_contrasts, (len(choice), 1, 1)), choice)
        return rows.transpose(1, 2, 0)

    def largest_columns(self) -> Floats:
        """(K,) the largest absolute value that each of the coding's columns takes."""
        coding, largest = self.coding, np.ones(self.width)
        for table, own in zip(coding.tables, coding.factor_columns, strict=True):
            largest[own] = np.abs(table).max(axis=0)
        largest[self.width - len(coding.products) :] = largest[coding.products].prod(axis=1)
        return largest


def _whitening(centred: Floats) -> Floats:
    count, width = centred.shape
    q, r = np.linalg.qr(centred)
    trend = q.T @ np.arange(count)
    rotation = np.linalg.qr(np.column_stack([trend, np.eye(width)]))[0]
    if rotation[:, 0] @ trend < 0:
        rotation = -rotation
    whitening: Floats = np.linalg.solve(r, rotation) * np.sqrt(count)
    return whitening
