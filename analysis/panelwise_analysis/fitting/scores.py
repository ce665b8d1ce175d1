"""How well predicted shares match what was chosen, with 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.choices import sum_by
from panelwise_analysis.estimators.logit import Softmax, finite_logit
from panelwise_analysis.models.families import Family, family_of
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.models.sampling import critical_value
from panelwise_analysis.numerics.quantiles import wilson
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints

_FEWEST_UNITS = 3
_TENTHS_FROM = 200
_LARGEST_LOG = 10.0


class Statistic(ModelPart):
    """There is no interval from fewer than three independent units."""

    value: float
    low: float | None = None
    high: float | None = None


class Bin(ModelPart):
    n: int
    predicted: float
    observed: Statistic


class Scores(ModelPart):
    n: int
    units: int
    """The independent units behind the intervals: experts, groups or decisions."""
    accuracy: Statistic
    """How often the likeliest answer was given. Read it with the calibration."""
    brier: Statistic
    """The mean squared error of the probability, from 0 (best) to 1."""
    reference_brier: float
    """Of always predicting the observed overall shares, which knows nothing of the case."""
    log_loss: Statistic
    null_log_loss: float
    """Of equal shares."""
    auc: Statistic | None
    """The chance that a yes (a picked option) had a higher probability than a no (an option of
    the same set). Graded answers count as yes from `kind.middle` up. None until both occurred."""
    predicted_share: float | None
    """Of yes, over all cases. None in a pick-one study."""
    observed_share: Statistic | None
    calibration_slope: Statistic | None
    """1 is right; below 1 the predictions are too extreme. None where it has no finite value."""
    calibration: list[Bin]
    """Of yes, or of every option, in fifths of the probability; from 200 cases in tenths."""


@dataclass(frozen=True)
class Outcomes:
    """What N rows chose, and how a statistic of them varies between samples of their U units."""

    chosen: Floats
    """(N, choices) a 1 for what was chosen, or an estimate of that. Each row adds up to 1."""
    unit: Ints
    """(N,) each row's independent unit, numbered from 0."""
    expected: Floats | float = 0.0
    """What the scenarios alone make of `chosen`, where they are taken as given."""
    jacobian: Floats | None = None
    """(N, choices, K) of an estimated `chosen`, in the parameters behind the estimate."""
    influence: Floats | None = None
    """(U, K) of each unit on those parameters."""

    def variance(self, gradient: Floats, counted: Floats) -> tuple[float, float] | None:
        """Of a statistic of the `counted` rows, from its gradient in `chosen`; and Student's t."""
        if (units := len(np.unique(self.unit[counted > 0]))) < _FEWEST_UNITS:
            return None
        own = (gradient * (self.chosen - self.expected)).sum(axis=1)
        sums = np.bincount(self.unit, own).astype(float)
        if self.jacobian is not None and self.influence is not None:
            sums += self.influence @ np.tensordot(gradient, self.jacobian, 2)
        return float(sums @ sums) * units / (units - 1), critical_value(units - 1)


def score(study: Study, shares: Floats, choice: Ints) -> Scores:
    """Of (N, choices) shares, on independent decisions, both as `Study.decided` has them."""
    outcomes = Outcomes(np.eye(shares.shape[1])[choice], np.arange(len(choice)))
    return score_outcomes(study.decided, shares, outcomes)


def score_outcomes(study: Study, shares: Floats, outcomes: Outcomes) -> Scores:
    family, (count, choices) = family_of(study), shares.shape
    each, overall = np.eye(choices), outcomes.chosen.mean(axis=0)
    squares = np.square(shares[:, None] - each).sum(axis=2) / 2
    beaten = (np.sign(shares[..., None] - shares[:, None]).sum(axis=2) / (choices - 1) + 1) / 2
    yes, is_yes = family.share_of_yes(shares), family.share_of_yes(each)
    sided = yes is not None or family.kind.graded
    observed = None if is_yes is None else _mean_share(np.tile(is_yes, (count, 1)), outcomes)
    return Scores(
        n=count,
        units=len(np.unique(outcomes.unit)),
        accuracy=_mean_share(hits(shares), outcomes),
        brier=_mean_share(squares, outcomes, worth=2),
        reference_brier=overall @ (1 - overall) / 2,
        log_loss=_log_loss(shares, outcomes),
        null_log_loss=math.log(choices),
        auc=_auc(shares, family.accepting, outcomes) if sided else _mean_share(beaten, outcomes),
        predicted_share=None if yes is None else yes.mean(),
        observed_share=observed,
        calibration_slope=calibration_slope(family, shares, outcomes),
        calibration=calibration_bins(family, shares, outcomes),
    )


def hits(shares: Floats) -> Floats:
    """(N, choices) 1 for the likeliest choice. Tied choices share it."""
    best = shares >= shares.max(axis=1, keepdims=True) - 1e-12
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def losses(shares: Floats) -> Floats:
    """(N, choices) the log-loss, were each choice made."""
    return -np.log(np.maximum(shares, 1e-13))


def _mean_share(
    table: Floats, outcomes: Outcomes, counted: Floats | None = None, worth: float = 1
) -> Statistic:
    """The mean of what the (N, choices) `table` gives for each choice that was made.

    A row is `counted` as so many figures, each as precise as `worth` coin tosses at most.
    """
    counted = np.ones(len(table)) if counted is None else counted
    total = counted.sum()
    mean = (table * outcomes.chosen).sum() / total
    spread = outcomes.variance((table - mean * counted[:, None]) / total, counted)
    return _share(mean, spread, worth * total)


def _share(value: float, spread: tuple[float, float] | None, most: float) -> Statistic:
    """Wilson's interval at the sample size that the variance implies, but at most `most`.

    The cap keeps a short run without a mistake from looking like certainty.
    """
    value = min(max(value, 0.0), 1.0)
    if spread is None:
        return Statistic(value=value)
    variance, critical = spread
    size = min(most, value * (1 - value) / variance) if variance > 1e-24 else most
    low, high = wilson(value, size or most, critical)
    return Statistic(value=value, low=low, high=high)


def _log_loss(shares: Floats, outcomes: Outcomes) -> Statistic:
    """Its errors are skewed to the right, so the interval is formed on the logarithm."""
    each, count = losses(shares), len(shares)
    mean = max((each * outcomes.chosen).sum() / count, 0.0)
    if (spread := outcomes.variance((each - mean) / count, np.ones(count))) is None or not mean:
        return Statistic(value=mean)
    ratio = math.exp(min(spread[1] * math.sqrt(spread[0]) / mean, _LARGEST_LOG))
    return Statistic(value=mean, low=mean / ratio, high=mean * ratio)


def _auc(shares: Floats, is_yes: Bools, outcomes: Outcomes) -> Statistic | None:
    """With DeLong's variance, summed by unit."""
    sides = np.column_stack([~is_yes, is_yes])
    share, chosen = shares @ is_yes, outcomes.chosen @ sides
    noes, yeses = totals = chosen.sum(axis=0)
    if totals.min() < 0.5:
        return None
    rank = np.unique(share, return_inverse=True)[1]
    tied = sum_by(rank, chosen) / totals
    noes_below, yeses_below = (tied.cumsum(axis=0) - tied / 2)[rank].T
    auc = noes_below @ chosen[:, 1] / yeses
    gradient = (np.column_stack([1 - yeses_below, noes_below]) - auc) / totals
    spread = outcomes.variance(gradient @ sides.T, np.ones(len(share)))
    return _share(auc, spread, most=3 * yeses * noes / len(share))


def calibration_slope(family: Family, shares: Floats, outcomes: Outcomes) -> Statistic | None:
    x, chosen = family.calibration_columns(shares), outcomes.chosen
    if np.ptp(shares, axis=0).max() < 1e-9 or (weights := finite_logit(x, chosen)) is None:
        return None
    at, slope = Softmax.linear(x, chosen, weights), weights[0]
    inverse = np.linalg.inv(at.information)
    if (spread := outcomes.variance(at.scores @ inverse[0], np.ones(len(x)))) is None:
        return Statistic(value=slope)
    margin = spread[1] * math.sqrt(max(spread[0], inverse[0, 0]))
    return Statistic(value=slope, low=slope - margin, high=slope + margin)


def calibration_bins(family: Family, shares: Floats, outcomes: Outcomes) -> list[Bin]:
    count = 10 if len(shares) >= _TENTHS_FROM else 5
    place = np.full(shares.shape, -1)
    place[:, family.kind.reported] = np.minimum(shares[:, family.kind.reported] * count, count - 1)
    return [
        Bin(
            n=int(cells.sum()),
            predicted=shares[cells].mean(),
            observed=_mean_share(cells, outcomes, cells.sum(axis=1)),
        )
        for cells in np.unique(place[place >= 0])[:, None, None] == place
    ]
