"""Assess cases with a model of any kind."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import lru_cache, partial

import numpy as np

from panelwise_analysis.assessing.completions import IN_FULL, Completions
from panelwise_analysis.assessing.contributions import Explainer
from panelwise_analysis.assessing.uncertainty import Summary, uncertainty_of
from panelwise_analysis.assessing.unknowns import Averager, Unknowns
from panelwise_analysis.models.model import Model
from panelwise_design import InputError, ProfileSpace
from panelwise_design.arrays import Bools, Floats, Ints, Progress, no_progress
from panelwise_design.ranges import StudiedRange

_CELLS = 500_000
"""The size of the largest array in one step, which bounds the memory."""


@dataclass(frozen=True, slots=True)
class Assessments:
    values: Floats
    """(N, F) or (N, J, F), as given."""
    probability: Floats
    """The share of experts who would say yes (N,), or make each choice (N, choices)."""
    low: Floats | None
    """The 95% interval; None where the model has no covariance or draws."""
    high: Floats | None
    baseline: Floats
    """As `probability`. With the contributions it sums to the log-odds, or an option's utility."""
    contribution: Floats
    """As `values`."""
    taken_as: Floats
    """As `values`, with the end level in place of each number beyond a factor's levels."""
    beyond: Bools
    """As `values`: where that happened."""
    forbidden: Bools
    """(N,) or (N, J): excluded by the study's constraints, however unknowns are filled in."""
    unknowns: Unknowns | None
    """None where every case is fully known."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def outside(self) -> Bools:
        """(N,) or (N, J): no expert was shown the like."""
        outside: Bools = self.forbidden | self.beyond.any(axis=-1)
        return outside

    @property
    def shares(self) -> Floats:
        """(N, choices) in the order of `Study.choices`."""
        yes = self.probability
        return yes if yes.ndim == 2 else np.stack([1.0 - yes, yes], axis=1)


class Assessor:
    """Make one per model and keep it: it holds no case, and threads may share it."""

    def __init__(self, model: Model):
        self.model = model
        self.has_intervals = model.draws is not None or model.covariance is not None
        self._uncertainty = uncertainty_of(model)
        self._coding = self._uncertainty.population.coding
        self._explainer = Explainer(self._uncertainty.population)
        self._averager = Averager(self._uncertainty)
        self._space = ProfileSpace(model.study)
        self._completions = lru_cache(maxsize=64)(self._make_completions)
        self._studied = StudiedRange(model.study.factors)
        self._shape = model.study.scenario_shape
        self._choices = (len(model.study.choices),) if model.study.pick_one else ()
        self._rows = _CELLS // (len(self._coding.terms) * sum(self._choices, 1))

    def assess(self, values: Floats, progress: Progress = no_progress) -> Assessments:
        """NaN is unknown. A number beyond a factor's end levels counts as the end level."""
        if values.shape[1:] != self._shape:
            raise InputError(f"each case must have shape {self._shape}, not {values.shape[1:]}.")
        within = self._studied.taken_as(values)
        unknown = np.isnan(values)
        if unknown.any() or len(values) > self._rows:
            return self._in_steps(values, within, unknown, progress)
        x = self._coding.matrix(within)
        summary = self._uncertainty.known(within, x)
        explained = self._explainer.explain(within, x, summary[0])
        return self._result(values, within, summary, *explained, self._space.forbidden(within))

    def _in_steps(
        self, values: Floats, within: Floats, unknown: Bools, progress: Progress
    ) -> Assessments:
        shape = (len(values), *self._choices)
        probability, low, high, baseline = np.empty((4, *shape))
        contribution, outside = np.empty(values.shape), np.empty(values.shape[:-1], dtype=bool)
        unknowns = _nothing_unknown(values.shape, shape) if unknown.any() else None
        done = 0
        for rows, completions in self._steps(unknown):
            cases, report = within[rows], partial(progress, done / len(values))
            done += len(rows)
            report()
            if completions is None:
                x = self._coding.matrix(cases)
                summary = self._uncertainty.known(cases, x)
                outside[rows] = self._space.forbidden(cases)
            else:
                averaged = self._averager.average(cases, completions, report)
                x, summary, outside[rows] = averaged.x, averaged.summary, averaged.outside
                for field in fields(Unknowns):
                    getattr(unknowns, field.name)[rows] = getattr(averaged.unknowns, field.name)
            probability[rows], low[rows], high[rows] = summary
            baseline[rows], contribution[rows] = self._explainer.explain(cases, x, summary[0])
        summary = probability, low, high
        return self._result(values, within, summary, baseline, contribution, outside, unknowns)

    def _steps(self, unknown: Bools) -> Iterator[tuple[Ints, Completions | None]]:
        """Cases that lack the same factors, a few at a time."""
        flat = np.ascontiguousarray(unknown.reshape(len(unknown), -1))
        patterns, group = np.unique(flat.view(f"V{flat.shape[1]}").ravel(), return_inverse=True)
        members = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
        per_case = self._uncertainty.versions.share.size * sum(self._choices, 1)
        for pattern, rows in zip(patterns, members, strict=True):
            completions, size = None, self._rows
            if unknown[rows[0]].any():
                completions = self._completions(pattern.tobytes())
                in_full = per_case * min(completions.count, IN_FULL)
                size = max(1, min(size // completions.width, _CELLS // in_full))
            for start in range(0, len(rows), size):
                yield rows[start : start + size], completions

    def _make_completions(self, pattern: bytes) -> Completions:
        unknown = np.frombuffer(pattern, dtype=bool).reshape(-1, self._shape[-1])
        return Completions(self._space, unknown)

    def _result(
        self,
        values: Floats,
        within: Floats,
        summary: Summary,
        baseline: Floats,
        contribution: Floats,
        forbidden: Bools,
        unknowns: Unknowns | None = None,
    ) -> Assessments:
        low, high = summary[1:] if self.has_intervals else (None, None)
        outside = within, self._studied.beyond(values), forbidden
        return Assessments(
            values, summary[0], low, high, baseline, contribution, *outside, unknowns
        )


def _nothing_unknown(values: tuple[int, ...], probability: tuple[int, ...]) -> Unknowns:
    factor_low, factor_high = np.full((2, *values), np.nan)
    low, high = np.full((2, *probability), np.nan)
    reversible, most_informative = np.zeros(values[0], dtype=bool), np.full(values[0], -1)
    return Unknowns(factor_low, factor_high, low, high, reversible, most_informative)
