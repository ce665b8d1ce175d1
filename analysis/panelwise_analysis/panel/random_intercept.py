"""A ridge logit that is quick to refit without each expert, and finite on any answers.

Experts and groups are compared on it, whatever the kind of the study's own model.
"""

from functools import cached_property, partial

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import per_choice, rows_by, sum_by
from panelwise_analysis.estimators.logit import Softmax
from panelwise_analysis.numerics.optimiser import Evaluation, Optimum, maximise
from panelwise_design.arrays import Floats

_CONSTANT_SD = 2.5
_EFFECT_SDS = (0.15, 3.0)
_REFITTED = 30
"""In a larger panel one Newton step is as good as a refit."""


class RandomInterceptLogit:
    """Its K `effects` are in the coordinates of `EffectBasis`.

    The ridge pulls to zero as strongly as the answers suggest, or else to `centre` by `sd`.
    """

    def __init__(
        self, basis: EffectBasis, answers: Answers, centre: Floats | None = None, sd: float = 0.6
    ):
        self.basis, self.answers = basis, answers
        self.x = self.rows(answers.values)
        self._chosen = np.eye(self.x.shape[1])[answers.choice]
        self._centre = np.zeros(basis.width) if centre is None else centre
        factors = slice(basis.coding.constants.stop, None)
        self.precision = np.full(basis.width, _CONSTANT_SD**-2)
        self.precision[factors] = sd**-2
        optimum = self._maximise(self._chosen, self._centre)
        for _ in range(4 if centre is None else 0):
            # MacKay's step towards the ridge under which the answers are most likely.
            known = (1 - self.precision * np.linalg.inv(optimum.curvature).diagonal())[
                factors
            ].sum()
            size = np.linalg.norm(optimum.theta[factors]) / np.sqrt(max(known, 1e-9))
            self.precision[factors] = np.clip(size, *_EFFECT_SDS) ** -2.0
            optimum = self._maximise(self._chosen, optimum.theta)
        self.effects, self.curvature = optimum.theta, optimum.curvature

    def rows(self, values: Floats) -> Floats:
        """(N, choices, K)"""
        x = per_choice(self.basis.coding.matrix(values))
        return (x.reshape(-1, self.basis.width) @ self.basis.to_weights).reshape(x.shape)

    @cached_property
    def scores(self) -> Floats:
        """(E, K) each expert's pull on the effects."""
        at = Softmax.linear(self.x, self._chosen, self.effects)
        return sum_by(self.answers.expert, at.scores[np.arange(len(self.x)), self.answers.choice])

    @cached_property
    def without_each(self) -> Floats:
        """(E, K) the effects with one expert left out."""
        effects = []
        for e, rows in enumerate(rows_by(self.answers.expert)):
            own = Softmax.linear(self.x[rows], self._chosen[rows], self.effects)
            others = self.effects - np.linalg.solve(self.curvature - own.information, own.gradient)
            if self.answers.experts <= _REFITTED:
                kept = self._chosen * (self.answers.expert != e)[:, None]
                others = self._maximise(kept, others, tolerance=1e-4).theta
            effects.append(others)
        return np.array(effects)

    def _maximise(self, counts: Floats, start: Floats, tolerance: float = 1e-8) -> Optimum:
        return maximise(partial(self._objective, counts), start, tolerance=tolerance).checked()

    def _objective(self, counts: Floats, effects: Floats) -> Evaluation:
        at, pull = (
            Softmax.linear(self.x, counts, effects),
            self.precision * (effects - self._centre),
        )
        return Evaluation(
            at.log_likelihood - pull @ (effects - self._centre) / 2,
            at.gradient - pull,
            at.information + np.diag(self.precision),
        )
