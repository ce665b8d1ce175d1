"""How well predicted shares match what was chosen, with 95% intervals."""

import math

import numpy as np

from panelwise_analysis.estimators.logit import Softmax, is_surely_finite, maximise_logit
from panelwise_analysis.models.model import ModelPart
from panelwise_analysis.models.sampling import critical_value
from panelwise_design.arrays import Floats, Ints

_FEWEST_UNITS = 3
_TENTHS_FROM = 200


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
    the same set). None until both answers have occurred."""
    predicted_share: float | None
    """Of yes, over all cases. None in a pick-one study."""
    observed_share: Statistic | None
    calibration_slope: Statistic | None
    """1 is right; below 1 the predictions are too extreme. None where it has no finite value."""
    calibration: list[Bin]
    """Of yes, or of every option, in fifths of the probability; from 200 cases in tenths."""


def score(shares: Floats, choice: Ints, unit: Ints, *, pick_one: bool) -> Scores:
    """`shares` are (N, choices), and `unit` (N,) numbers each row's independent unit from 0."""
    count, choices = shares.shape
    chosen, own = np.eye(choices)[choice], shares[np.arange(count), choice]
    best = shares >= shares.max(axis=1, keepdims=True) - 1e-12
    losses = -np.log(np.maximum(own, 1e-13))
    overall = chosen.mean(axis=0)
    if pick_one:
        beaten = (np.sign(own[:, None] - shares).sum(axis=1) / (choices - 1) + 1) / 2
    return Scores(
        n=count,
        units=len(np.unique(unit)),
        accuracy=_mean_share((best * chosen).sum(axis=1) / best.sum(axis=1), unit),
        brier=_mean_share(np.square(shares - chosen).sum(axis=1) / 2, unit, most=2 * count),
        reference_brier=overall @ (1 - overall) / 2,
        log_loss=_positive(losses, unit),
        null_log_loss=math.log(choices),
        auc=_mean_share(beaten, unit) if pick_one else _auc(shares[:, 1], choice, unit),
        predicted_share=None if pick_one else shares[:, 1].mean(),
        observed_share=None if pick_one else _mean_share(chosen[:, 1], unit),
        calibration_slope=_slope(shares, chosen, unit, pick_one),
        calibration=_bins(shares[:, 1 - pick_one :], chosen[:, 1 - pick_one :], unit),
    )


def _spread(influence: Floats, unit: Ints) -> tuple[float, float] | None:
    """The variance of an estimate from each row's influence on it, and Student's t for it."""
    units = len(np.unique(unit))
    if units < _FEWEST_UNITS:
        return None
    sums = np.bincount(unit, influence)
    return float(sums @ sums) * units / (units - 1), critical_value(units - 1)


def _mean_share(figures: Floats, unit: Ints, most: float | None = None) -> Statistic:
    mean = float(figures.mean())
    return _share(mean, (figures - mean) / len(figures), unit, most or len(figures))


def _share(value: float, influence: Floats, unit: Ints, most: float) -> Statistic:
    """Wilson's interval at the sample size that the variance implies, but at most `most`.

    The cap keeps a short run without a mistake from looking like certainty.
    """
    if (spread := _spread(influence, unit)) is None:
        return Statistic(value=value)
    variance, critical = spread
    size = min(most, value * (1 - value) / variance) if variance > 1e-24 else most
    pull = critical**2 / size
    margin = math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = ((value + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return Statistic(value=value, low=min(max(low, 0), value), high=max(min(high, 1), value))


def _positive(figures: Floats, unit: Ints) -> Statistic:
    """A mean whose errors are skewed to the right, so its interval is formed on the logarithm."""
    mean = float(figures.mean())
    if (spread := _spread((figures - mean) / len(figures), unit)) is None or mean <= 0:
        return Statistic(value=mean)
    ratio = math.exp(spread[1] * math.sqrt(spread[0]) / mean)
    return Statistic(value=mean, low=mean / ratio, high=mean * ratio)


def _auc(share: Floats, choice: Ints, unit: Ints) -> Statistic | None:
    """With DeLong's variance, summed by unit."""
    yes = choice == 1
    if yes.all() or not yes.any():
        return None

    def below(others: Floats, own: Floats) -> Floats:
        ordered = np.sort(others)
        return (ordered.searchsorted(own) + ordered.searchsorted(own, "right")) / (2 * len(others))

    wins, influence = below(share[~yes], share[yes]), np.empty(len(share))
    auc = float(wins.mean())
    influence[yes] = (wins - auc) / yes.sum()
    influence[~yes] = (1 - below(share[yes], share[~yes]) - auc) / (~yes).sum()
    return _share(auc, influence, unit, most=3 * yes.sum() * (~yes).mean())


def _slope(shares: Floats, chosen: Floats, unit: Ints, pick_one: bool) -> Statistic | None:
    x = np.log(np.maximum(shares, 1e-13))[..., None]
    if not pick_one:
        x = np.concatenate([x, np.broadcast_to([[0.0], [1.0]], x.shape)], axis=2)
    if np.ptp(shares, axis=0).max() < 1e-9:
        return None
    optimum = maximise_logit(x, chosen)
    if not (optimum.converged and is_surely_finite(x, chosen, optimum.theta)):
        return None
    at, slope = Softmax.linear(x, chosen, optimum.theta), optimum.theta[0]
    inverse = np.linalg.inv(at.information)
    if (spread := _spread(np.einsum("nj,njk->nk", chosen, at.scores) @ inverse[0], unit)) is None:
        return Statistic(value=slope)
    margin = spread[1] * math.sqrt(max(spread[0], inverse[0, 0]))
    return Statistic(value=slope, low=slope - margin, high=slope + margin)


def _bins(shares: Floats, chosen: Floats, unit: Ints) -> list[Bin]:
    count = 10 if len(shares) >= _TENTHS_FROM else 5
    place = np.minimum((shares * count).astype(int), count - 1)
    units = np.broadcast_to(unit[:, None], shares.shape)
    return [
        Bin(
            n=int(cells.sum()),
            predicted=shares[cells].mean(),
            observed=_mean_share(chosen[cells], units[cells]),
        )
        for cells in np.unique(place)[:, None, None] == place
    ]
