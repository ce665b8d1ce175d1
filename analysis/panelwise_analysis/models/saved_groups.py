"""The saved form of a centre's or a specialty's own experts."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.models.saved_structure import SavedStructure

_LARGEST = 1e12


class SavedGroup(ModelPart):
    """Its weights' posterior is normal, given a draw of `Model.structure`, which all groups share.

    That takes a few numbers for each weight, where draws of its own would take hundreds.
    """

    name: str = Field(min_length=1)
    experts: int
    mean: list[float]
    """Over `Model.terms`."""
    spread: list[float]
    """Between the group's experts, at `Model.spread_entries`."""
    slopes: list[list[float]]
    """How the weights go with each learned term's weight, each veto's holders, and the lapses."""
    root: list[list[float]]
    """The rows of a triangular root of the remaining covariance, each from its diagonal on."""
    holders: list[list[float]]
    """For each veto: the share of the group who hold it, in equally likely rising steps."""

    def faults(
        self, terms: int, entries: list[tuple[int, int]], of: SavedStructure
    ) -> Iterator[str]:
        given = len(of.terms) + len(of.vetoes) + 1
        rows = [self.mean, self.spread, *self.slopes, *self.root]
        wanted = [terms, len(entries), *[terms] * given, *range(terms, 0, -1)]
        if list(map(len, rows)) != wanted or len(self.slopes) != given:
            yield f"the sizes of '{self.name}' do not match the terms"
        elif np.abs(np.concatenate(rows)).max() > _LARGEST:
            yield f"a weight of '{self.name}' is impossibly large"
        elif any(
            v < 0 for v, (row, column) in zip(self.spread, entries, strict=True) if row == column
        ):
            yield f"a variance of '{self.name}' is negative"
        if len(self.holders) != len(of.vetoes) or not all(
            own and 0 <= min(own) <= max(own) <= 1 for own in self.holders
        ):
            yield f"the holders in '{self.name}' do not match the vetoes"
