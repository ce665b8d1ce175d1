"""The nested logit: options in one nest take more from each other than from the rest."""

import numpy as np

from panelwise_design import Coding, InputError
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.softmax import log_sum_exp


class Nested:
    """Each declared nest has a parameter λ: 1 is the logit, and near 0 its options act as one.

    Nests hold named options, or levels of `nest_factor`. With a `nest_factor` and no `nests`,
    each level is a nest and all share one λ. Whatever is in no nest stands alone.
    """

    def __init__(self, coding: Coding):
        study = coding.study
        self.coding = coding
        self._factor = study.factor_ids.index(study.nest_factor) if study.nest_factor else None
        members = study.choices if self._factor is None else study.factors[self._factor].level_names
        # One level can be shown twice in a set, but one named option cannot.
        nests = {n: held for n, held in study.nests.items() if len(held) > (self._factor is None)}
        if not nests and self._factor is None:
            raise InputError(
                "the nested logit needs a pick-one study with groups of two or more options "
                "(`nests`), or with a factor whose levels group them (`nest_factor`).",
                "model",
            )
        self.terms = tuple(f"nest={name}" for name in nests or [study.nest_factor])
        self._nest_of = np.full(len(members), -1) if nests else np.arange(len(members))
        for n, held in enumerate(nests.values()):
            self._nest_of[[members.index(member) for member in held]] = n

    def utilities(self, values: Floats, weights: Floats) -> Floats:
        """(M, N, choices) under (M, K + nests) weights."""
        scaled, inclusive, scale = self._parts(values, weights)
        return scaled + (scale - 1) * inclusive

    def jacobian(self, values: Floats, weights: Floats) -> Floats:
        """(N, choices, K + nests) of `utilities` at one set of weights."""
        together, parameter = self.layout(values)
        scaled, inclusive, scale = (
            part[0, ..., None] for part in self._parts(values, weights[None])
        )
        within = together * np.exp(scaled - inclusive).swapaxes(1, 2)
        own = parameter[..., None] == np.arange(len(self.terms))
        slopes = np.concatenate([self.coding.rows(values), -scaled * own], axis=-1) / scale
        jacobian: Floats = slopes + (scale - 1) * (within @ slopes)
        jacobian[..., -len(self.terms) :] += inclusive * own
        return jacobian

    def layout(self, values: Floats) -> tuple[Bools, Ints]:
        """(N, choices, choices) which share a nest, and (N, choices) whose λ applies: −1, none."""
        study = self.coding.study
        if self._factor is None:
            nest = np.tile(self._nest_of, (len(values), 1))
        else:
            levels = study.factors[self._factor].level_values
            nest = self._nest_of[np.abs(values[..., self._factor, None] - levels).argmin(axis=-1)]
            nest = np.pad(nest, [(0, 0), (0, bool(study.opt_out))], constant_values=-1)
        together = (nest[..., None] == nest[:, None]) & (nest[..., None] >= 0)
        return together | np.eye(nest.shape[1], dtype=bool), np.minimum(nest, len(self.terms) - 1)

    def _parts(self, values: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """(M, N, choices) each: utility over λ, the log-sum of that in its nest, and λ."""
        together, parameter = self.layout(values)
        size = len(self.coding.terms)
        scale = np.column_stack([weights[:, size:], np.ones(len(weights))])[:, parameter]
        scaled = np.tensordot(weights[:, :size], self.coding.rows(values), (1, 2)) / scale
        inclusive = log_sum_exp(np.where(together, scaled[..., None, :], -np.inf))[..., 0]
        return scaled, inclusive, scale
