"""Random regret minimisation (Chorus, 2010)."""

import numpy as np

from panelwise_design import Coding, InputError
from panelwise_design.arrays import Floats
from panelwise_design.softmax import log_softmax, log_sum_exp, softmax


class Regret:
    """An option's regret is Σ ln(1 + exp(rival's worth − own worth)) over rivals and attributes.

    An attribute is a whole factor or interaction, so the reference level does not matter. The
    opt-out has no attributes to regret: it keeps the share that the logit gives it.
    """

    terms: tuple[str, ...] = ()

    def __init__(self, coding: Coding):
        if coding.kind.options == 1:
            raise InputError(
                "regret compares options. In a yes/no study it is the logit: fit that.", "model"
            )
        self.coding = coding
        self._attributes = [*coding.factor_columns, *(i.columns for i in coding.interactions)]

    def by_attribute(self, values: Floats, weights: Floats) -> Floats:
        """(M, N, J, attributes) minus the regret, counted from that of a tie with every rival."""
        x = self.coding.profile_rows(values)
        parts = []
        for columns in self._attributes:
            worth = np.tensordot(weights[:, columns], x[..., columns], (1, 2))
            behind = worth[..., None, :] - worth[..., None]
            parts.append((np.log(2) - np.logaddexp(0, behind)).sum(axis=-1))
        return np.stack(parts, axis=-1)

    def utilities(self, values: Floats, weights: Floats) -> Floats:
        """(M, N, choices) under (M, K) weights."""
        x, constants, options = self.coding.rows(values), self.coding.constants, values.shape[1]
        logit = np.tensordot(weights, x, (1, 2))
        regret = self.by_attribute(values, weights).sum(axis=-1)
        regret += np.tensordot(weights[:, constants], x[:, :options, constants], (1, 2))
        logit[..., :options] = log_softmax(regret) + log_sum_exp(logit[..., :options])
        return logit

    def jacobian(self, values: Floats, weights: Floats) -> Floats:
        """(N, choices, K) of `utilities` at (K,) weights."""
        jacobian, options = self.coding.rows(values), values.shape[1]
        x = jacobian[:, :options]
        slopes = x.copy()
        for columns in self._attributes:
            own = x[..., columns]
            worth = own @ weights[columns]
            pull = (1 + np.tanh((worth[:, None, :] - worth[..., None]) / 2)) / 2
            slopes[..., columns] = pull.sum(axis=-1, keepdims=True) * own - pull @ own
        by_regret = softmax(self.utilities(values, weights[None])[0, :, :options])
        by_logit = softmax(x @ weights)
        jacobian[:, :options] = slopes - by_regret[:, None] @ slopes + by_logit[:, None] @ x
        return jacobian
