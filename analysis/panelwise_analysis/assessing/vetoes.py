"""Share out what vetoes do to a case's log-odds among the factors of their conditions."""

import numpy as np

from panelwise_analysis.models.structure import (
    LEAST_LAPSE,
    Structure,
    chance_present,
    veto_log_odds,
)
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_design.arrays import Bools, Floats


class VetoExplainer:
    """Shapley values of a game for each veto, whose players are its two conditions.

    A condition that is left out is met as often as its levels meet it. With both in, the game is
    worth what the veto does to this case, and otherwise what it does to an average one. A veto
    counts by the probability that it is real, at the share of holders that it then has.
    """

    def __init__(self, structure: Structure, usual_share: Floats):
        """`usual_share` (J,) choose an average profile."""
        vetoes, self._favours = structure.products.vetoes, structure.products.favours
        self._real = chance_present(structure.holders)
        self._holders = structure.holders.mean(axis=0) / np.maximum(self._real, 1e-9)
        self._lapse = max(float(structure.lapse.mean()), LEAST_LAPSE)
        self._usual = usual_share[:, None]
        self._aimed = structure.products.aimed[:, len(structure.products.terms) :]
        self.aimed_halves = self._aimed.repeat(2, axis=1)
        self._factor = np.array([[f for f, _ in veto] for veto in vetoes]).T.ravel()
        self._mean = np.array([[table.mean() for _, table in veto] for veto in vetoes]).T
        self._owner = np.eye(len(structure.products.study.factors))[self._factor]
        self._neither = np.tile(self._worth(self._usual, self._mean.prod(axis=0)), 2)
        self._always = self._mean.ravel() == 1
        self._other = np.roll(np.arange(len(self._factor)), len(vetoes))

    def explain(self, unknown: Bools, halves: Floats, share: Floats) -> tuple[Floats, Floats]:
        """The (N, J) log-odds that the vetoes add, and their (N, J, F) Shapley values.

        `halves` (N, J, 2·G) say how far each condition is met, and (N, J) `share` would choose each
        profile without vetoes. A condition gets it all if the other is unknown, or there is none.
        """
        a, b = halves[..., ::2], halves[..., 1::2]
        only_a, only_b = self._worth(self._usual, np.array([a * self._mean[1], b * self._mean[0]]))
        both = self._together(share[..., None], a * b * self._aimed)
        first = np.concatenate([only_a, only_b], axis=-1) - self._neither
        last = np.concatenate([both - only_b, both - only_a], axis=-1)
        absent = unknown.take(self._factor, axis=-1) | self._always
        parts = np.where(absent.take(self._other, axis=-1), last, (first + last) / 2) * ~absent
        return both.sum(axis=-1), parts @ self._owner

    def _worth(self, share: Floats, applies: Floats) -> Floats:
        holders = self._holders * self._aimed * applies
        return self._real * veto_log_odds(share, holders, self._favours, self._lapse)

    def _together(self, share: Floats, applies: Floats) -> Floats:
        """Vetoes that apply at once overlap, and those against come last, so that they prevail."""
        total = np.zeros(applies.shape)
        for favours in (True, False) if np.count_nonzero(applies) else ():
            if np.count_nonzero(own := applies * (self._favours == favours)):
                if np.count_nonzero(total):
                    share = expit(logit(share) + total.sum(axis=-1, keepdims=True))
                each = self._worth(share, own)
                anyone = 1 - (1 - self._holders * own).prod(axis=-1, keepdims=True)
                most = np.abs(veto_log_odds(share, anyone, favours, self._lapse))
                each *= np.minimum(most / (np.abs(each.sum(axis=-1, keepdims=True)) + 1e-12), 1)
                total += each
        return total
