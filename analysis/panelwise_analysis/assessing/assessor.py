"""Assess cases with a model of any kind."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelwise_analysis.assessing.completions import IN_FULL, Completions
from panelwise_analysis.assessing.contributions import Explainer
from panelwise_analysis.assessing.patterns import PatternMatcher
from panelwise_analysis.assessing.uncertainty import uncertainty_of
from panelwise_analysis.assessing.unknowns import Averager, Unknowns
from panelwise_analysis.data.choices import rows_by
from panelwise_analysis.models.families import Family
from panelwise_analysis.models.families.reading import Appropriateness, Estimates, Numbers
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.of_group import named_group, of_group
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.two_sides import as_decided, explained
from panelwise_analysis.numerics.distinct import distinct_rows
from panelwise_design import InputError, ProfileSpace
from panelwise_design.arrays import Bools, Floats, Ints, Progress, no_progress
from panelwise_design.protocol import Rulings
from panelwise_design.ranges import StudiedRange

_CELLS = 500_000
"""The size of the largest array in one step, which bounds the memory."""
_CACHED = 8
"""Known cases need so little work each that steps this much smaller, in the cache, are quicker."""


@dataclass(frozen=True, slots=True)
class Assessments:
    """A case that a knockout settles has no share: its figures are NaN, and `rulings` tells."""

    values: Floats
    """(N, F) or (N, J, F), as given."""
    probability: Floats
    """The share of experts who would say yes (N,), or make each choice (N, choices).

    On a scale it is the share from `kind.middle` up, and of a number the median in its units.
    """
    low: Floats | None
    """The 95% interval; None where the model has no covariance or draws."""
    high: Floats | None
    baseline: Floats
    """As `probability`. With the contributions it sums to the log-odds, or an option's utility."""
    contribution: Floats
    """As `values`. In a choice (N, choices, F): to each answer's log-odds against the rest."""
    taken_as: Floats
    """As `values`, with the end level in place of each number beyond a factor's levels."""
    beyond: Bools
    """As `values`: where that happened."""
    forbidden: Bools
    """(N,) or (N, J): excluded by the study's constraints, however unknowns are filled in."""
    unknowns: Unknowns | None
    """None where every case is fully known."""
    rulings: Rulings
    patterns: Ints
    """(N, J, P) how each of `Model.patterns` bears on each profile: see `patterns.BEARINGS`."""
    family: Family
    """That of `Study.decided`."""
    answers: Estimates | None = None
    """Of a scale: (N, choices) each answer's share."""
    appropriateness: Appropriateness | None = None
    """Of a scale from 1 to 9."""
    number: Numbers | None = None
    group: str | None = None
    """Whose figures these are. None: everyone's, also where the model has none for a group."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def outside(self) -> Bools:
        """(N,) or (N, J): no expert was shown the like."""
        return self.forbidden | self.beyond.any(axis=-1)

    @property
    def shares(self) -> Floats:
        """(N, choices) in the order of the choices of `Study.decided`."""
        if self.answers:
            return self.answers.probability
        if self.number:
            return self.number.shares
        reported = self.probability.reshape(len(self), len(self.family.reported_choices))
        return self.family.all_shares(reported)


class _Figures(NamedTuple):
    """The same fields as (N, B), (N, A), (N, J, F) and (N, J) arrays."""

    probability: Floats
    low: Floats
    high: Floats
    tallies: Floats
    baseline: Floats
    contribution: Floats
    forbidden: Bools
    unknowns: Unknowns | None = None

    def arrays(self) -> tuple[NDArray[Any], ...]:
        return (*self[:-1], *(self.unknowns or ()))


class Assessor:
    """Make one per model and keep it: it holds no case, and threads may share it."""

    def __init__(self, model: Model):
        self.model = model
        self.group: str | None = None
        self._of_groups: dict[str, Assessor] = {}
        model = as_decided(model)
        self.has_intervals = model.draws is not None or model.covariance is not None
        self._uncertainty = uncertainty_of(model)
        self._coding = self._uncertainty.population.coding
        sided = explained(model, self._uncertainty.population)
        self._explainer, self._leading = Explainer(sided), len(sided.family.reported_choices)
        self._averager = Averager(self._uncertainty, self._explainer.columns, sided.family)
        self._matcher = PatternMatcher(model)
        self._space = ProfileSpace(model.study)
        self._completions = lru_cache(maxsize=64)(self._make_completions)
        self._studied = StudiedRange(model.study)
        self._family, self._shape = self._uncertainty.population.family, model.study.scenario_shape
        self._inner_shape = (model.study.kind.options, len(model.study.factors))
        aims = len(model.study.kind.aims)
        self._explained_shape = (aims, *self._shape) if aims > 1 else self._shape
        self._rows = _CELLS // (len(self._coding.terms) * len(model.study.choices))
        self._known_rows = max(1, self._rows // _CACHED)

    def of_group(self, name: str) -> "Assessor | None":
        """For experts like those of one of `Model.groups`. None if the model has no such group."""
        if (group := named_group(self.model, name)) is None:
            return None
        if group.name not in self._of_groups:
            from panelwise_analysis.fitting.patterns import find_patterns

            own = of_group(self.model, group)
            own = own.model_copy(update={"patterns": find_patterns(Population.from_draws(own))})
            assessor = Assessor(own)
            assessor.group = group.name
            self._of_groups[group.name] = assessor
        return self._of_groups[group.name]

    def assess(
        self, values: Floats, progress: Progress = no_progress, *, group: str | None = None
    ) -> Assessments:
        """NaN is unknown. A number beyond a factor's end levels counts as the end level."""
        if group and (own := self.of_group(group)):
            return own.assess(values, progress)
        if values.shape[1:] != self._shape:
            raise InputError(f"each case must have shape {self._shape}, not {values.shape[1:]}.")
        cases = self._studied.taken_as(values).reshape(-1, *self._inner_shape)
        given = values.reshape(cases.shape)
        rulings = self._space.protocol.rulings(given[:, 0])
        unusual = np.count_nonzero(np.isnan(cases)) or np.count_nonzero(rulings.settled)
        if unusual or len(cases) > self._known_rows:
            cases[rulings.settled] = given[rulings.settled]
            found = self._in_steps(cases, given, np.flatnonzero(~rulings.settled), progress)
        else:
            found = self._known(cases)
        return self._published(values, cases, found, rulings)

    def _known(self, cases: Floats) -> _Figures:
        coded = self._uncertainty.population.coded(cases)
        summary = self._uncertainty.known(coded)
        leading = summary.probability[:, : self._leading]
        parts = self._explainer.explain(cases, self._explainer.columns(coded), leading)
        return _Figures(*summary, *parts, self._space.forbidden(cases))

    def _averaged(
        self, cases: Floats, given: Floats, completions: Completions, report: Callable[[], None]
    ) -> _Figures:
        found = self._averager.average(cases, given, completions, report)
        leading = found.summary.probability[:, : self._leading]
        parts = self._explainer.explain(cases, found.x, leading)
        return _Figures(*found.summary, *parts, found.outside, found.unknowns)

    def _in_steps(self, cases: Floats, given: Floats, wanted: Ints, progress: Progress) -> _Figures:
        unknown = np.isnan(cases[wanted])
        figures = (np.full((len(cases), *shape), np.nan) for shape in self._figure_shapes)
        whole = _Figures._make([*figures, np.zeros(cases.shape[:2], bool), None])
        if unknown.any():
            nothing = _nothing_unknown(whole.contribution.shape, whole.baseline.shape)
            whole = whole._replace(unknowns=nothing)
        done = 0
        for among, completions in self._steps(unknown) if len(wanted) else ():
            rows, report = wanted[among], partial(progress, done / len(wanted))
            done += len(rows)
            report()
            if completions is None:
                part = self._known(cases[rows])
            else:
                part = self._averaged(cases[rows], given[rows], completions, report)
            for into, own in zip(whole.arrays(), part.arrays(), strict=False):
                into[rows] = own
        return whole

    @cached_property
    def _figure_shapes(self) -> list[tuple[int, ...]]:
        """Of one case, up to its contributions."""
        first = self._coding.study.values(np.zeros((1, *self._inner_shape), dtype=np.int64))
        return [own.shape[1:] for own in self._known(first)[:-2]]

    def _steps(self, unknown: Bools) -> Iterator[tuple[Ints, Completions | None]]:
        """Cases that lack the same factors, a few at a time."""
        per_case = self._uncertainty.versions.share.size * len(self._family.reported_choices)
        for rows in rows_by(distinct_rows(unknown)[1]):
            completions, size = None, self._known_rows
            if (pattern := unknown[rows[0]]).any():
                completions = self._completions(pattern.tobytes())
                in_full = per_case * min(completions.count, IN_FULL)
                size = max(1, min(self._rows // completions.width, _CELLS // in_full))
            for start in range(0, len(rows), size):
                yield rows[start : start + size], completions

    def _make_completions(self, pattern: bytes) -> Completions:
        unknown = np.frombuffer(pattern, dtype=bool).reshape(self._inner_shape)
        return Completions(self._space, unknown)

    def _published(
        self, values: Floats, cases: Floats, found: _Figures, rulings: Rulings
    ) -> Assessments:
        """In the shapes that users are given."""
        kind, reading = self._family.kind, self._family.reading
        shape, unknowns = values.shape, found.unknowns
        by_factor = (len(values), *self._explained_shape)

        def published(figures: Floats) -> Floats:
            return reading.in_units(kind.published(figures[:, : self._leading]))

        if unknowns is not None:
            unknowns = unknowns._replace(
                factor_low=reading.in_units(unknowns.factor_low.reshape(by_factor)),
                factor_high=reading.in_units(unknowns.factor_high.reshape(by_factor)),
                low=published(unknowns.low),
                high=published(unknowns.high),
            )
        low, high = (found.low, found.high) if self.has_intervals else (None, None)
        baseline, parts = kind.published(found.baseline), found.contribution.reshape(by_factor)
        taken_as, patterns = cases.reshape(shape), self._matcher.bearings(cases)
        patterns[rulings.settled] = 0
        return Assessments(
            values,
            published(found.probability),
            None if low is None else published(low),
            None if high is None else published(high),
            baseline,
            parts,
            taken_as,
            (taken_as < values) | (taken_as > values),
            found.forbidden.reshape(shape[:-1]),
            unknowns,
            rulings,
            patterns,
            self._family,
            *reading.details(
                Estimates(found.probability, low, high), found.tallies, baseline, parts
            ),
            group=self.group,
        )


def _nothing_unknown(values: tuple[int, ...], probability: tuple[int, ...]) -> Unknowns:
    factor_low, factor_high = np.full((2, *values), np.nan)
    low, high = np.full((2, *probability), np.nan)
    reversible, most_informative = np.zeros(values[0], dtype=bool), np.full(values[0], -1)
    return Unknowns(factor_low, factor_high, low, high, reversible, most_informative)
