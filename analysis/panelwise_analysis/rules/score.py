"""Point scores by select, regress and round (Jung, Concannon, Shroff, Goel and Goldstein)."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.estimators.logit import logistic_line
from panelwise_analysis.numerics.logistic import expit
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import cuts
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Exit, Item, Score
from panelwise_design import InputError
from panelwise_design.arrays import Floats, Ints, Progress, in_steps, portion

_BANDS = 10
_TUNING_CASES = 3000
_STRENGTHS = np.geomspace(0.03, 10, 8)
"""Inverse penalties of the lasso."""
_CLEAR_TURN = 3.0
"""In deviance, of weights that the lasso has already shrunk."""


@dataclass(frozen=True)
class _Feature:
    """One cue in B bands or levels."""

    f: int
    cuts: tuple[float, ...]
    band: Ints
    """(N,) an unknown is in band B."""
    share: Floats
    """(B,) of the known cases."""
    columns: Floats
    """(B, K) each band's row in the regression, centred so that an unknown is all zeros."""

    @property
    def x(self) -> Floats:
        return np.vstack([self.columns, np.zeros(self.columns.shape[1])])[self.band]

    def per_case(self, points: Ints) -> Ints:
        return np.append(points, self.if_unknown(points))[self.band]

    def if_unknown(self, points: Ints) -> int:
        return round(float(self.share @ points))


def fit_score(cases: LabelledCases, options: RuleOptions, progress: Progress) -> Score:
    target = cases.outcome.astype(float) if cases.probability is None else cases.probability
    features = [feature for f in range(len(cases.cues)) if (feature := _feature(cases, f))]
    features = _select(features, target, options.max_cues or 10, portion(progress, 0, 0.6))
    effects, chance = _regress(
        cases, features, np.random.default_rng(options.seed), portion(progress, 0.6, 0.85)
    )
    progress(0.9)
    points = _round(features, effects, chance, options.max_points)
    total = sum(map(_Feature.per_case, features, points), np.zeros(len(cases), dtype=np.int64))
    kept = [(one, p) for one, p in zip(features, points, strict=True) if np.ptp(p)]
    score = Score(items=tuple(_item(cases, *pair) for pair in kept), threshold=0, exits=())
    totals = np.array(score.totals)
    intercept, slope = logistic_line(total - total.mean(), chance)
    weights = cases.class_weights(options.sensitivity_weight)
    # A table's own outcomes are too noisy to place the threshold; the lasso's chances are not.
    positive = chance if cases.probability is None else cases.outcome
    gain = positive * weights[1] - (1 - positive) * weights[0]
    from_top = np.cumsum(np.bincount(totals[-1] - total, gain, len(totals)))
    threshold = int(totals[-1] + 1 - np.concatenate([[0], from_top]).argmax())
    probability = expit(intercept + slope * (totals - total.mean()))
    exits = tuple(
        Exit(decision=cases.classes[int(t >= threshold)], probability=p)
        for t, p in zip(score.totals, probability.tolist(), strict=True)
    )
    return Score(items=score.items, threshold=threshold, exits=exits)


def _feature(cases: LabelledCases, f: int) -> _Feature | None:
    cue, column = cases.cues[f], cases.values[:, f]
    known = ~np.isnan(column)
    if len(np.unique(column[known])) < 2:
        return None
    edges = tuple(cuts(column, _BANDS - 1)) if cue.numeric else ()
    count = len(edges) + 1 if cue.numeric else len(cue.levels)
    band = np.full(len(cases), count)
    band[known] = np.searchsorted(edges, column[known], "right") if cue.numeric else column[known]
    share = np.bincount(band[known], minlength=count) / known.sum()
    columns = np.eye(count)[:, int(count == 2) :]
    if count > 2 and cue.numeric:
        # A slope costs the lasso less than the steps that would add up to it, so the points rise
        # evenly unless the cases show a bend.
        middle = np.array([np.median(column[band == b]) for b in range(count)])
        slope = middle / (2 * np.sqrt(share @ (middle - share @ middle) ** 2))
        columns = np.column_stack([slope, 0.7 * np.tri(count, count - 1, -1)])
    return _Feature(f, edges, band, share, columns - share @ columns)


def _select(
    features: list[_Feature], target: Floats, most: int, progress: Progress
) -> list[_Feature]:
    """Forward selection by least squares. Each further column of a feature costs as in AIC."""
    if len(features) <= most:
        return features
    left, chosen = target - target.mean(), []
    blocks = {position: feature.x for position, feature in enumerate(features)}
    for _ in in_steps(range(most), progress):
        noise, trials = left @ left / len(left), []
        for position, x in blocks.items():
            # A numeric cue may enter by its slope alone.
            for part in (x, x[:, :1]) if features[position].cuts else (x,):
                spread, axes = np.linalg.eigh(part.T @ part)
                whitening = axes[:, spread > 1e-7] / np.sqrt(spread[spread > 1e-7])
                explained = float(np.sum((left @ part @ whitening) ** 2))
                trials.append((explained - 2 * noise * whitening.shape[1], position, whitening))
        _, best, whitening = max(trials, key=lambda trial: trial[0])
        basis = blocks[best][:, : len(whitening)] @ whitening
        chosen.append(best)
        left = left - basis @ (basis.T @ left)
        blocks = {p: x - basis @ (basis.T @ x) for p, x in blocks.items() if p != best}
    return [features[position] for position in sorted(chosen)]


def _regress(
    cases: LabelledCases, features: list[_Feature], rng: np.random.Generator, progress: Progress
) -> tuple[list[Floats], Floats]:
    """Each band's log-odds, and (N,) each case's chance."""
    if not features:
        return [], np.full(len(cases), cases.outcome.mean())
    x, y = np.hstack([feature.x for feature in features]), cases.outcome
    if cases.probability is not None:
        both = np.concatenate([1 - cases.probability, cases.probability])
        weights, _ = _lasso(np.vstack([x, x]), np.arange(2).repeat(len(x)), 1.0, both)
        chance = cases.probability
    else:
        deviance = np.zeros(len(_STRENGTHS))
        # On a large table the penalty hardly matters, so a sample is enough to choose it.
        sample = (
            cases.folds(-(-len(y) // _TUNING_CASES), rng)[0] if len(y) > _TUNING_CASES else y >= 0
        )
        tuning, some_x, some_y = cases.subset(sample), x[sample], y[sample]
        for out in in_steps(tuning.folds(5, rng), progress) if tuning.counts.min() > 1 else ():
            for s, strength in enumerate(_STRENGTHS):
                weights, constant = _lasso(some_x[~out], some_y[~out], strength)
                log_odds = some_x[out] @ weights + constant
                deviance[s] += np.logaddexp(0, (1 - 2 * some_y[out]) * log_odds).sum()
        # A score with no cue helps nobody. Its held-out figures will show if the best is poor.
        for strength in _STRENGTHS[deviance.argmin() :]:
            weights, constant = _lasso(x, y, strength)
            if weights.any():
                break
        chance = expit(x @ weights + constant)
    parts = np.split(weights, np.cumsum([feature.columns.shape[1] for feature in features])[:-1])
    effects = [feature.columns @ part for feature, part in zip(features, parts, strict=True)]
    if cases.probability is not None:
        return effects, chance
    information = float(chance @ (1 - chance))
    effects = [_monotone(*pair, information) for pair in zip(features, effects, strict=True)]
    terms = [np.append(e, 0)[feature.band] for feature, e in zip(features, effects, strict=True)]
    return effects, expit(np.sum(terms, axis=0) + constant)


def _monotone(feature: _Feature, effect: Floats, information: float) -> Floats:
    """A number's points only rise or only fall, unless the cases clearly show a turn."""
    from sklearn.isotonic import isotonic_regression

    if not feature.cuts:
        return effect
    both = [
        isotonic_regression(effect, sample_weight=feature.share, increasing=rising)
        for rising in (True, False)
    ]
    lost = [information * feature.share @ (effect - one) ** 2 for one in both]
    return both[int(np.argmin(lost))] if min(lost) < _CLEAR_TURN else effect


def _lasso(x: Floats, y: Ints, strength: float, mass: Floats | None = None) -> tuple[Floats, float]:
    from sklearn.linear_model import LogisticRegression

    lasso = LogisticRegression(
        C=strength,
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=10,
        tol=1e-3,
        max_iter=1000,
        random_state=0,
    )
    lasso.fit(x, y, sample_weight=mass)
    if lasso.n_iter_.max() >= 1000:
        raise InputError("the score's regression did not converge. Use fewer cues.", "max_cues")
    return lasso.coef_[0], float(lasso.intercept_[0])


def _round(
    features: list[_Feature], effects: list[Floats], chance: Floats, most: int
) -> list[Ints]:
    """Of several sizes of one point, the one whose totals follow the chances best."""
    widest = max((float(np.ptp(effect)) for effect in effects), default=0.0)
    if not widest:
        return [np.zeros(len(effect), dtype=np.int64) for effect in effects]

    def log_loss(points: list[Ints]) -> float:
        total = np.sum(list(map(_Feature.per_case, features, points)), axis=0, dtype=float)
        total -= total.mean()
        intercept, slope = logistic_line(total, chance)
        log_odds = intercept + slope * total
        return float(np.mean(np.logaddexp(0, log_odds) - chance * log_odds))

    trials = [
        [_whole(e / unit, f.share, most) for e, f in zip(effects, features, strict=True)]
        for unit in widest / (2 * most) * np.geomspace(0.8, 1.6, 13)
    ]
    return min(trials, key=log_loss)


def _whole(exact: Floats, share: Floats, most: int) -> Ints:
    """Whole points within ±`most`. Only their differences matter, so any shift is allowed."""
    shifted = exact - (exact.max() + exact.min()) / 2 + np.linspace(-1, 1, 41)[:, None]
    rounded = np.clip(np.round(shifted), -most, most)
    error = rounded - shifted
    points = rounded[((error**2) @ share - (error @ share) ** 2).argmin()].astype(np.int64)
    # Adding is easier than subtracting: the lowest band gets 0 where the limit allows it.
    lifted: Ints = points + min(-points.min(), most - points.max())
    return lifted


def _item(cases: LabelledCases, feature: _Feature, points: Ints) -> Item:
    cue, if_unknown = cases.cues[feature.f], feature.if_unknown(points)
    if not cue.numeric:
        return Item(cue=cue.id, points=tuple(points.tolist()), if_unknown=if_unknown)
    changes = np.flatnonzero(np.diff(points))
    return Item(
        cue=cue.id,
        cuts=tuple(feature.cuts[b] for b in changes),
        points=tuple(points[[0, *changes + 1]].tolist()),
        if_unknown=if_unknown,
    )
