"""Each kind of model's probability function: how one expert with known weights chooses.

M is the number of weight vectors and T the length of `Model.terms`. In a yes/no study the two
choices are no, whose utility is zero, and yes.
"""

import numpy as np

from panelwise_analysis.model import Kind
from panelwise_design import Coding
from panelwise_design.arrays import Floats


class Logit:
    """The binary or multinomial logit. Other kinds override one of its two methods."""

    def __init__(self, coding: Coding):
        self.coding = coding

    def utilities(self, values: Floats, x: Floats, weights: Floats) -> Floats:
        """(N, choices, M) for `x = coding.matrix(values)` and (M, T) weights."""
        terms = x.shape[-1]
        utility = (x.reshape(-1, terms) @ weights[:, :terms].T).reshape(*x.shape[:-1], len(weights))
        return utility if x.ndim == 3 else np.stack([np.zeros_like(utility), utility], axis=1)

    def probabilities(self, values: Floats, x: Floats, weights: Floats) -> Floats:
        """(N, choices, M)"""
        utility = self.utilities(values, x, weights)
        odds: Floats = np.exp(utility - utility.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


def choice_rule(kind: Kind, coding: Coding) -> Logit:
    """Mixed and latent models are logits; they differ only in their population."""
    if kind in ("logit", "mixed", "latent"):
        return Logit(coding)
    raise NotImplementedError(kind)
