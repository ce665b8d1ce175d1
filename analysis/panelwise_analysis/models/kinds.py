"""Each kind of model's probability function: how one expert with known weights chooses.

M is the number of weight vectors and T the length of `Model.terms`.
"""

import numpy as np

from panelwise_analysis.models.families import family_of
from panelwise_analysis.models.nested import Nested
from panelwise_analysis.models.options import Kind
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.models.taboo import Taboo
from panelwise_design import Coding
from panelwise_design.arrays import Floats

VARIANTS: dict[Kind, type[Nested | Regret | Taboo]] = {
    "nested": Nested,
    "regret": Regret,
    "taboo": Taboo,
}


class Logit:
    """The binary, multinomial or cumulative logit."""

    def __init__(self, coding: Coding):
        self.coding, self.family = coding, family_of(coding.study)

    def utilities(self, values: Floats, x: Floats, weights: Floats) -> Floats:
        """(N, choices, M) for `x = coding.rows(values)` and (M, T) weights."""
        terms = x.shape[2]
        return (x.reshape(-1, terms) @ weights[:, :terms].T).reshape(*x.shape[:2], len(weights))

    def probabilities(self, values: Floats, x: Floats, weights: Floats) -> Floats:
        """(N, choices, M)"""
        return self.family.chances(self.utilities(values, x, weights))


class Variant(Logit):
    """A kind whose utilities are not the logit's."""

    def __init__(self, kind: Nested | Regret | Taboo):
        super().__init__(kind.coding)
        self.kind = kind

    def utilities(self, values: Floats, x: Floats, weights: Floats) -> Floats:
        return np.moveaxis(self.kind.utilities(values, weights), 0, -1)


def choice_rule(kind: Kind, coding: Coding) -> Logit:
    """Mixed and latent models are logits; they differ only in their population."""
    return Variant(VARIANTS[kind](coding)) if kind in VARIANTS else Logit(coding)
