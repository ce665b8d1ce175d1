"""Each expert against the others' weights: consistency, and signs of carelessness.

An ordinary expert follows the others' utilities with a shift and a slope of their own. The
careless hypotheses are compared with that by a Bayes factor, which needs no scenario to be shared
and does not depend on how an adaptive design chose the scenarios.

People use a scale in their own ways: some keep to its middle, and some never say "probably". So
an ordinary expert may also have cuts that are all their own, and then only the order counts.
"""

import math
from dataclasses import dataclass

import numpy as np

from panelwise_analysis.estimators.recalibration import (
    grid_prior,
    log_marginal,
    recalibrated,
    shifts_of,
)
from panelwise_analysis.models.families import Family
from panelwise_analysis.numerics.logistic import expit
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.panel.report import FlagCode
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_sum_exp

_SHIFTS = np.linspace(-5, 5, 41)
_SLOPES = np.geomspace(0.25, 4, 11)
_SLOPE_SD = 0.35
_SHIFT_SDS = (0.5, 0.7, 1.0, 1.4, 2.0)
_TYPICAL_SLOPES = (0.35, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5)
_CARELESS_SHARE = 0.05
_HYPOTHESES: dict[FlagCode, float] = {"unrelated": 0.6, "contrary": 0.1, "same_answer": 0.3}
_BAYES_FACTOR = 10


@dataclass(frozen=True)
class PersonFit:
    consistency: float
    expected_consistency: float
    careless: FlagCode | None
    detectable: bool
    """Whether random answers to these scenarios would probably have been flagged."""


def person_fits(logit: RandomInterceptLogit) -> list[PersonFit]:
    family, every = logit.basis.family, logit.basis.coding.sets > 1
    sizes = _SHIFTS if every or logit.basis.leniency is not None else np.zeros(1)
    shifts = shifts_of(sizes, logit.x.shape[1], every=every)
    experts = logit.by_the_others()
    fits = np.array(
        [_of(_logs(family, utility, shifts), choice).sum(axis=0) for utility, choice in experts]
    )
    unrelated = np.array([_unrelated(family, choice) for _, choice in experts])

    def evidence(prior: Floats) -> float:
        # Room for a few careless experts keeps them from widening what counts as ordinary.
        careless = unrelated + math.log(_CARELESS_SHARE)
        return float(np.logaddexp(log_marginal(fits + prior), careless).sum())

    candidates = [
        grid_prior(shifts, _SLOPES, shift_sd, _SLOPE_SD, slope)
        for shift_sd in _SHIFT_SDS
        for slope in _TYPICAL_SLOPES
    ]
    prior = max(candidates, key=evidence)
    return [_person_fit(family, utility, choice, shifts, prior) for utility, choice in experts]


def _logs(family: Family, utility: Floats, shifts: Floats) -> Floats:
    """(N, choices, A, B) log-probabilities. A shift moves all the cuts of graded answers."""
    if not family.cuts:
        return recalibrated(utility, shifts, _SLOPES)
    return np.log(family.chances(utility[..., None, None] * _SLOPES + shifts[:, -1:]) + 1e-15)


def _of(logs: Floats, choice: Ints) -> Floats:
    return logs[np.arange(len(choice)), choice]


def _person_fit(
    family: Family, utility: Floats, choice: Ints, shifts: Floats, prior: Floats
) -> PersonFit:
    logs = _logs(family, utility, shifts)
    chances = _of(logs, choice)
    joint = prior + chances.sum(axis=0)
    ordinary = float(log_marginal(joint))
    posterior = np.exp(joint - ordinary).sum(axis=1)
    nearest = (shifts - posterior @ shifts).var(axis=1).argmin()
    at_own_shift = np.exp(logs[:, :, nearest]) @ np.exp(prior).sum(axis=0)
    unrelated, given = _unrelated(family, choice), choice
    if family.cuts:
        slopes = log_sum_exp(prior.T)[:, 0]
        own, contrary = (
            unrelated + log_sum_exp(slopes + _order_gain(family, sign * utility[:, 1], choice))[0]
            for sign in (1, -1)
        )
        ordinary = np.logaddexp(ordinary, own) - math.log(2)
        at_own_shift = np.add.reduceat(at_own_shift, [0, family.kind.middle], axis=1)
        given = family.accepting[choice].astype(np.int64)
    else:
        contrary = log_marginal(prior + _of(_logs(family, -utility, shifts), choice).sum(axis=0))
    hypotheses: dict[FlagCode, float] = {
        "unrelated": unrelated,
        "contrary": float(contrary),
        "same_answer": _same_to_the_end(choice, chances, prior, utility.shape[1]),
    }
    weighted = {code: fit + math.log(_HYPOTHESES[code]) for code, fit in hypotheses.items()}
    flagged = log_sum_exp(np.array([*weighted.values()]))[0] - ordinary > math.log(_BAYES_FACTOR)
    # What answering at random would be expected to cost against an ordinary expert's log-chances.
    at_random = len(choice) * math.log(logs.shape[1])
    cost = -log_marginal(prior + logs.mean(axis=1).sum(axis=0)) - at_random
    return PersonFit(
        detectable=bool(cost > math.log(_BAYES_FACTOR / _HYPOTHESES["unrelated"])),
        consistency=float(np.mean(at_own_shift.argmax(axis=1) == given)),
        expected_consistency=float(at_own_shift.max(axis=1).mean()),
        careless=max(weighted, key=weighted.__getitem__) if flagged else None,
    )


def _order_gain(family: Family, utility: Floats, choice: Ints) -> Floats:
    """(B,) how much likelier each slope on (N,) utilities makes the answers than no slope does.

    The cuts are those at which each answer is expected as often as it was given.
    """
    counts = np.bincount(choice, minlength=len(family.kind.choices))
    wanted, log_odds = 1 - (counts.cumsum() - counts) / len(choice), np.outer(utility, _SLOPES)
    cuts = np.tile(log_odds.mean(axis=0), (len(counts), 1))
    for step in 32 * 0.5 ** np.arange(20):
        cuts += step * np.sign(expit(log_odds[:, None] - cuts).mean(axis=0) - wanted[:, None])
    chances = _of(family.chances(log_odds[:, None] - cuts), choice)
    return np.asarray(np.log((chances + 1e-15) * len(choice) / counts[choice, None]).sum(axis=0))


def _unrelated(family: Family, choice: Ints) -> float:
    """The log-probability of answers drawn with fixed, unknown shares (Dirichlet-multinomial)."""
    choices, concentration = len(family.kind.choices), 1.0 if family.cuts else 3.0
    own = sum(
        math.lgamma(concentration + n) - math.lgamma(concentration) for n in np.bincount(choice)
    )
    total = concentration * choices
    return own + math.lgamma(total) - math.lgamma(total + len(choice))


def _same_to_the_end(choice: Ints, chances: Floats, prior: Floats, choices: int) -> float:
    """The log-probability of one answer throughout, or of ordinary answers until giving up."""
    count, other = len(choice), np.flatnonzero(choice != choice[-1])
    before = np.concatenate([np.zeros_like(chances[:1]), chances[:-1].cumsum(axis=0)])
    starts = np.arange(other[-1] + 1 if len(other) else 0, count)
    weight = np.log((0.5 * (starts == 0) + 0.5 / count) / choices)
    return float(log_sum_exp(log_marginal(prior + before[starts]) + weight)[0])
