"""Signal when real decisions drift away from a model."""

import math

import numpy as np

from panelwise_analysis.estimators.recalibration import (
    grid_log_likelihood,
    grid_prior,
    log_marginal,
    shifts_of,
)
from panelwise_analysis.models.families.cumulative import at_least
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_sum_exp

SIGNAL_FROM = 40
"""By Ville's inequality each Bayes factor ever reaches this with a chance of at most 1 in 40."""

_LEANING_FROM = 5
_SHIFTS = np.linspace(-4, 4, 33)
_SLOPES = np.geomspace(1 / 8, 4, 16)
_PATIENCE = 100
"""Beforehand, a change within so many decisions is as likely as a later one or none."""
_LARGEST_LOG = 50.0


class Drift(ModelPart):
    """It may be read after every decision: that does not raise the rate of false alarms."""

    n: int
    signal: bool
    """Miscalibrated or changed."""
    leaning: bool
    """A Bayes factor has reached 5: no signal, but no reassurance either."""
    miscalibrated: bool
    """Decisions are more or less often yes, or less predictable, than the model says."""
    changed: bool
    """Later decisions relate to the model differently from earlier ones."""
    miscalibration_evidence: float
    """A Bayes factor. The signal comes at 40."""
    change_evidence: float
    change_after: int | None
    """Where `changed`: the likeliest number of decisions before the change."""


def drift(shares: Floats, choice: Ints, study: Study | None = None) -> Drift:
    """From the (N, choices) shares of one model and the decisions, in the order of recording.

    Given a `study` that asks for a choice, any of its answers may be the one that drifts. Graded
    answers drift along their scale.
    """
    every = study is not None and len(study.kind.aims) > 1
    graded = study is not None and study.decided.kind.graded
    logs = np.log(np.maximum(shares, 1e-13))
    shifts = shifts_of(_SHIFTS, shares.shape[1], every=every)
    anyhow = grid_prior(shifts, _SLOPES, shift_sd=1.5, slope_sd=0.8)
    nearly_right = grid_prior(shifts, _SLOPES, shift_sd=0.2, slope_sd=0.15)
    so_far = np.zeros((len(choice), *anyhow.shape))
    for start in range(0, len(choice), 1000):
        rows = slice(start, start + 1000)
        so_far[rows] = (
            _along_the_scale(shares[rows], choice[rows])
            if graded
            else grid_log_likelihood(logs[rows], choice[rows], shifts, _SLOPES)
        )
    total = so_far.sum(axis=0)
    before = so_far[:-1].cumsum(axis=0)
    steady = float(log_marginal(anyhow + total))
    off = math.exp(min(steady - float(log_marginal(nearly_right + total)), _LARGEST_LOG))
    after = np.arange(1, len(choice))
    when = np.log(_PATIENCE / (after + _PATIENCE - 1) / (after + _PATIENCE))
    split = when + log_marginal(anyhow + before) + log_marginal(anyhow + total - before) - steady
    not_yet = math.log(_PATIENCE / (len(after) + _PATIENCE))
    change = math.exp(min(log_sum_exp(np.append(split, not_yet))[0], _LARGEST_LOG))
    return Drift(
        n=len(choice),
        signal=max(off, change) >= SIGNAL_FROM,
        leaning=max(off, change) >= _LEANING_FROM,
        miscalibrated=off >= SIGNAL_FROM,
        changed=change >= SIGNAL_FROM,
        miscalibration_evidence=off,
        change_evidence=change,
        change_after=int(after[split.argmax()]) if change >= SIGNAL_FROM else None,
    )


def _along_the_scale(shares: Floats, choice: Ints) -> Floats:
    """(N, A, B) `grid_log_likelihood`, where all cumulative log-odds get one shift and slope."""
    cuts = np.pad(logit(at_least(shares)), ((0, 0), (1, 1)), constant_values=(np.inf, -np.inf))
    around = cuts[np.arange(len(choice)), choice + np.arange(2)[:, None]]
    own, higher = expit(around[..., None, None] * _SLOPES + _SHIFTS[:, None])
    logs: Floats = np.log(np.maximum(own - higher, 1e-13))
    return logs
