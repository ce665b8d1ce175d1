"""Average a case over its unknown factors, and say how far knowing them could move it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from panelwise_analysis.assessing.completions import IN_FULL, Completions, spaced
from panelwise_analysis.assessing.uncertainty import Summary, Uncertainty
from panelwise_analysis.models.families import Family
from panelwise_analysis.models.population import Coded, Population
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_design.arrays import Bools, Floats, Ints

_TRIED = 256
_SWEEPS = 2
_CHECKED = 8


class Unknowns(NamedTuple):
    """What finding out could do. All is NaN, False or -1 where nothing is unknown."""

    factor_low: Floats
    """As `contribution`: the lowest probability (of that option or answer) once it is known."""
    factor_high: Floats
    low: Floats
    """As `probability`: the lowest over all completions."""
    high: Floats
    reversible: Bools
    """(N,) whether another answer would come first under some completion."""
    most_informative: Ints
    """(N,) the factor with the widest range: `f`, or `j·F + f` in a pick-one study."""


@dataclass(frozen=True)
class Averaged:
    summary: Summary
    x: Floats
    """The mean of the completions' columns that are `explained`."""
    outside: Bools
    unknowns: Unknowns


class _ExactCompletions(NamedTuple):
    """The M completions of each case that were assessed with every draw."""

    filled: Floats
    each: Floats
    """(N, M, choices)"""
    missed: Floats
    """What the collapsed model lacks of that. It is most where a veto may or may not be real."""
    weight: Floats


class Averager:
    def __init__(
        self, uncertainty: Uncertainty, explained: Callable[[Coded], Floats], sided: Family
    ):
        """`sided` is the family of the `Reading.sides`."""
        self._uncertainty, self._explained, self._sided = uncertainty, explained, sided
        self._sides = uncertainty.population.family.reading.sides
        self._coded, self._family = uncertainty.population.coded, uncertainty.population.family
        self._study = uncertainty.population.coding.study

    def average(
        self, cases: Floats, given: Floats, completions: Completions, report: Callable[[], None]
    ) -> Averaged:
        """`report` is called between steps, so that a caller can stop the work by raising."""
        allowed, outside = completions.allowed(cases, given)
        picks, weight = completions.choose(allowed)
        filled = completions.fill(cases, picks)
        x = self._explained(self._coded(self._study.profiles(filled)))
        x = x.reshape(*weight.shape, *x.shape[1:])
        if completions.count <= IN_FULL:
            columns, each = self._in_full(filled, weight)
            shift = np.zeros((len(cases), 1, 1))
            sure = _ExactCompletions(filled, each, 0 * each, weight)
        else:
            columns, each, shift, sure = self._by_representatives(filled, weight)
        summary = self._uncertainty.summarise(columns)
        kind, aims = self._sided.kind, len(self._sided.kind.aims)
        factor_low, factor_high = np.full((2, *cases.shape[:2], aims, cases.shape[2]), np.nan)
        for g, gap in enumerate(completions.gaps):
            own = filled, each, weight
            if gap.uneven and not completions.complete:
                report()
                own_picks, own_weight = completions.choose(allowed, evenly=g)
                own_filled = completions.fill(cases, own_picks)
                own = own_filled, expit(logit(self._roughly(own_filled)) + shift), own_weight
            for f in gap.factors:
                missed = self._once_known(gap.option, f, sure.filled, sure.missed, sure.weight)
                shares = (self._once_known(gap.option, f, *own) + np.nan_to_num(missed)).clip(0, 1)
                shares = self._sides(shares)[..., kind.profiled][..., gap.option :][..., :aims]
                factor_low[:, gap.option, :, f] = np.nanmin(shares, axis=1)
                factor_high[:, gap.option, :, f] = np.nanmax(shares, axis=1)
        possible = sure.weight > 0
        if completions.count > IN_FULL:
            each = self._sides(each)
            ends = self._furthest(picks, each, weight)
            if not completions.complete:
                further = self._extremes(completions, cases, allowed, picks, each, report)
                ends = np.concatenate([ends, further], axis=1)
            exact = self._in_full(completions.fill(cases, ends), np.ones(ends.shape[:2]))[1]
            each = np.concatenate([sure.each, exact], axis=1)
            possible = np.ones(each.shape[:2], dtype=bool)
        each = self._sides(each)
        leading = summary.probability[:, : len(self._sided.reported_choices)]
        first, reported = self._sided.all_shares(leading).argmax(axis=-1), each[..., kind.reported]
        reversible = ((each.argmax(axis=-1) != first[:, None]) & possible).any(axis=1)
        widths = (factor_high - factor_low).max(axis=2)
        unknowns = Unknowns(
            factor_low.reshape(len(cases), -1, cases.shape[2]),
            factor_high.reshape(len(cases), -1, cases.shape[2]),
            np.minimum(reported.min(axis=1, where=possible[..., None], initial=1.0), leading),
            np.maximum(reported.max(axis=1, where=possible[..., None], initial=0.0), leading),
            reversible & self._family.reading.has_sides,
            np.nanargmax(widths.reshape(len(cases), -1).round(12), axis=1),
        )
        return Averaged(summary, _mean(weight, x), outside, unknowns)

    def _in_full(self, filled: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """The mean columns, and (N, M, choices) each completion's probability."""
        uncertainty, cases = self._uncertainty, self._coded(self._study.profiles(filled))
        columns = np.concatenate([*map(uncertainty.columns, uncertainty.versions.pieces(cases))])
        each = self._family.all_shares(uncertainty.probability(columns))
        columns = columns.reshape(*weight.shape, *columns.shape[1:])
        return _mean(weight, columns), each.reshape(*weight.shape, -1)

    def _by_representatives(
        self, filled: Floats, weight: Floats
    ) -> tuple[Floats, Floats, Floats, _ExactCompletions]:
        """As `_in_full`, and the log-odds that carry the collapsed model to the full one.

        The draws see only completions at even quantiles of the probability. What those miss of
        the mean over all completions is measured on the collapsed model and added.
        """
        each = self._roughly(filled)
        mean = _mean(weight, each)
        first = self._sides(mean).argmax(axis=-1)[:, None, None]
        leading = np.take_along_axis(self._sides(each), first, axis=-1)[..., 0]
        # Rounding keeps ties in the same order whatever the size of the batch.
        order = np.argsort(leading.round(9), axis=1, kind="stable")
        passed = np.take_along_axis(weight, order, axis=1).cumsum(axis=1)
        quantiles = (np.arange(IN_FULL) + 0.5) / IN_FULL
        places = np.array([row.searchsorted(quantiles) for row in passed])
        chosen = np.arange(len(each))[:, None], np.take_along_axis(order, places, axis=1)
        even = np.full(places.shape, 1 / IN_FULL)
        columns, exact = self._in_full(filled[chosen], even)
        rough = each[chosen].mean(axis=1)
        shift = (logit(exact.mean(axis=1)) - logit(rough))[:, None]
        each = expit(logit(each) + shift)
        sure = _ExactCompletions(filled[chosen], exact, exact - each[chosen], even)
        return self._family.recentred(columns, rough, mean), each, shift, sure

    def _once_known(self, j: int, f: int, filled: Floats, each: Floats, weight: Floats) -> Floats:
        """(N, L, choices) at each level of option j's factor f; NaN where none is left."""
        levels = self._study.factors[f].level_values[:, None]
        at_level = (filled[:, None, :, j, f] == levels) * weight[:, None]
        mass = at_level.sum(axis=-1, keepdims=True)
        return np.asarray(at_level @ each / np.where(mass > 0, mass, np.nan))

    def _furthest(self, picks: Ints, each: Floats, weight: Floats) -> Ints:
        """(N, ·, gaps) for each choice the few possible completions that most favour it."""
        ranked = np.where(weight[..., None] > 0, each.round(9), -1)
        best = np.argsort(-ranked, axis=1, kind="stable")[:, :_CHECKED]
        best = np.where(np.take_along_axis(ranked, best, axis=1) < 0, best[:, :1], best)
        return np.take_along_axis(picks, best.reshape(len(picks), -1, 1), axis=1)

    def _extremes(
        self,
        completions: Completions,
        cases: Floats,
        allowed: list[Bools],
        picks: Ints,
        each: Floats,
        report: Callable[[], None],
    ) -> Ints:
        """(N, choices, gaps) the completion that most favours each choice.

        A sample misses the corners, so its best is improved one gap at a time.
        """
        rows, found = np.arange(len(cases)), []
        for choice in range(each.shape[-1]):
            best = picks[rows, each[..., choice].round(9).argmax(axis=1)]
            for g, mask in list(enumerate(allowed)) * _SWEEPS:
                report()
                count = min(mask.shape[1], _TRIED)
                tried = np.repeat(best[:, None], count + 1, axis=1)
                tried[:, 1:, g] = spaced(mask, (np.arange(count) + 0.5) / count)
                share = self._sides(self._roughly(completions.fill(cases, tried)))
                winner = logit(share[..., choice]).round(6).argmax(axis=1)
                best = tried[rows, winner]
            found.append(best)
        return np.stack(found, axis=1)

    def _roughly(self, filled: Floats) -> Floats:
        return self._collapsed.predict(self._study.profiles(filled)).reshape(*filled.shape[:2], -1)

    @cached_property
    def _collapsed(self) -> Population:
        return self._uncertainty.population.collapsed()


def _mean(weight: Floats, each: Floats) -> Floats:
    """(N, ...) the mean of (N, M, ...) under (N, M) weights."""
    total = weight[:, None] @ each.reshape(*weight.shape, -1)
    return total.reshape(len(each), *each.shape[2:])
