"""The saved form of what a `bayes` model learned beyond the study's own terms."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from panelwise_analysis.models.parts import ModelPart
from panelwise_design import Study
from panelwise_design.protocol import asked_factors

Product = dict[str, list[float]]
"""For one or two factors, by id, a number for each asked level. A case's numbers are multiplied."""
_LARGEST = 1e4


class SavedVeto(ModelPart):
    conditions: Product = Field(min_length=1, max_length=2)
    favours: bool
    """Its holders always choose a profile that meets the conditions; or else they never do."""
    aim: int = 0
    """In a choice: the position of the answer that they always give to such a case, or never."""


class SavedStructure(ModelPart):
    """Its D rows go with those of `Model.draws`."""

    terms: list[Product]
    """Each averages zero over the levels, so that `Model.weights` are the average effects."""
    aims: list[int] = Field(default=[])
    """In a choice: for each term, the position of the answer whose log-odds it adds to."""
    weights: list[list[float]]
    """(D, len(terms))"""
    vetoes: list[SavedVeto]
    holders: list[list[float]]
    """(D, len(vetoes)) the share of experts who hold each."""
    lapse: list[float]
    """(D,) the share of answers that are given at random."""

    def faults(self, study: Study, draws: int) -> Iterator[str]:
        levels = {factor.id: len(factor.levels) for factor in asked_factors(study)}
        for product in (*self.terms, *(veto.conditions for veto in self.vetoes)):
            if not 1 <= len(product) <= 2 or any(
                levels.get(f) != len(t) for f, t in product.items()
            ):
                yield "a term or veto does not match the study's factors"
                return
        count, aims = len(study.kind.aims), [*self.aims, *(veto.aim for veto in self.vetoes)]
        if len(self.aims) != len(self.terms) * (count > 1) or not set(aims) <= set(range(count)):
            yield "a term or veto does not match the study's answers"
        shapes = [np.array(rows, dtype=object).shape for rows in (self.weights, self.holders)]
        wanted = [(draws, len(self.terms)), (draws, len(self.vetoes))]
        if shapes != wanted or len(self.lapse) != draws:
            yield "its rows do not match the draws"
            return
        if any(set(t) != {0, 1} for veto in self.vetoes for t in veto.conditions.values()):
            yield "a veto's condition must be 1 at some levels and 0 at the others"
        tables = (t for term in self.terms for t in term.values())
        if (np.abs(np.concatenate([np.ravel(self.weights), *tables])) > _LARGEST).any():
            yield "a term is impossibly large"
        shares = np.concatenate([np.ravel(self.holders), self.lapse])
        if not ((shares >= 0) & (shares <= 1)).all():
            yield "a share lies outside 0 to 1"
