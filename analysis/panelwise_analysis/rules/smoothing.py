"""The guard against overfitting: synthetic cases like the real ones, classed by a smooth model.

A search over thousands of trees finds the noise in a small table. Smooth models are far steadier
than any one tree, so the search also gets many of their cases. No figure counts these cases.
"""

import numpy as np

from panelwise_analysis.estimators.logit import logistic_line
from panelwise_analysis.numerics.logistic import expit
from panelwise_analysis.rules.cases import LabelledCases, indicators
from panelwise_design.arrays import Floats, Ints

_JITTER = 0.05
"""The standard deviation of the noise on a numeric cue, as a share of the cases in rank order."""
_PENALTIES = np.geomspace(0.3, 300, 7)


def synthetic_cases(
    cases: LabelledCases, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """(M, F) values and (M,) the chance that each is positive.

    Each cue comes from another real case of one class, as naive Bayes would draw it. The chance is
    half that class and half a ridge regression's estimate, which knows that cues overlap.
    """
    filled = cases.imputed(cases.values)
    origin = np.arange(count) % len(cases) if count > len(cases) else rng.permutation(len(cases))
    outcome = cases.outcome[origin]
    by_class = np.argsort(cases.outcome, kind="stable")
    within = rng.random((len(origin), len(cases.cues))) * cases.counts[outcome, None]
    donors = by_class[within.astype(int) + outcome[:, None] * cases.counts[0]]
    made = np.take_along_axis(filled, donors, axis=0)
    for f, cue in enumerate(cases.cues):
        if cue.numeric:
            ordered = np.sort(filled[:, f])
            ends = sum(np.searchsorted(ordered, filled[:, f], side) for side in ("left", "right"))
            rank = (np.asarray(ends) / (2 * len(cases)))[donors[:, f]]
            rank = 1 - np.abs(1 - np.abs(rank + _JITTER * rng.standard_normal(len(made))))
            made[:, f] = ordered[np.minimum((rank * len(cases)).astype(int), len(cases) - 1)]
    x = _features(cases, np.vstack([filled, made]))
    chance = _ridge_chance(x[: len(cases)], cases.outcome, x[len(cases) :])
    made[np.isnan(cases.values[origin])] = np.nan
    return made, (chance + outcome) / 2


def _features(cases: LabelledCases, values: Floats) -> Floats:
    """A slope and four soft steps for a numeric cue, and the levels of a text cue."""
    x, owner = indicators(cases.cues, values)
    numeric = np.array([cue.numeric for cue in cases.cues])[owner]
    real = slice(len(cases))
    numbers = np.clip(x[:, numeric], *np.quantile(x[real, numeric], [0.02, 0.98], axis=0))
    numbers = (numbers - numbers[real].mean(axis=0)) / (numbers[real].std(axis=0) + 1e-300)
    knots = np.quantile(numbers[real], [0.2, 0.4, 0.6, 0.8], axis=0)
    steps = np.tanh(3 * (numbers[:, None] - knots)).reshape(len(x), -1)
    features = np.hstack([x[:, ~numeric] / 0.6, 0.7 * numbers, 0.5 * steps])
    centred: Floats = (features - features[real].mean(axis=0)) / np.sqrt(2 * len(cases.cues))
    return centred


def _ridge_chance(x: Floats, outcome: Ints, new: Floats) -> Floats:
    """Penalties are averaged by their leave-one-out error, which also sets the curve's slope."""
    y = outcome - outcome.mean()
    strength, axes = np.linalg.eigh(x.T @ x)
    turned = x @ axes
    shrink = 1 / (strength[:, None] + _PENALTIES)
    weights = (turned.T @ y)[:, None] * shrink
    leverage = turned**2 @ shrink + 1 / len(y)
    left_out = y[:, None] - (y[:, None] - turned @ weights) / (1 - leverage)
    error = ((np.clip(left_out, y.min(), y.max()) - y[:, None]) ** 2).mean(axis=0) + 1e-4
    likelihood = (error / error.min()) ** (-len(y) / 2)
    likelihood /= likelihood.sum()
    positives = outcome.sum()
    # Platt's targets keep the slope finite where the classes are separated.
    target = np.where(outcome, (positives + 1) / (positives + 2), 1 / (len(y) - positives + 2))
    intercept, slope = logistic_line(left_out @ likelihood, target)
    return expit(intercept + max(slope, 2.0) * (new @ (axes @ (weights @ likelihood))))
