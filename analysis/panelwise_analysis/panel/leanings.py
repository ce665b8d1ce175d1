"""How much more readily than the others each expert gives each answer of a choice."""

import numpy as np

from panelwise_analysis.estimators.recalibration import grid_log_likelihood, shifts_of
from panelwise_analysis.numerics.quantiles import Z
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.panel.report import Leaning
from panelwise_design.arrays import Floats
from panelwise_design.softmax import log_softmax, log_sum_exp, softmax

_SHIFTS = np.linspace(-6, 6, 121)
_SDS = np.geomspace(0.15, 3, 20)
_USUAL_SD, _LOG_SD = 0.7, 0.6
"""Of the log-normal prior on how far experts differ."""


def leanings(logit: RandomInterceptLogit) -> list[list[Leaning]]:
    """For each expert and answer: a shift of its log-odds against the rest, at the others' weights.

    The shifts of one answer are normal over the experts, with a spread that is summed out.
    """
    names = logit.basis.study.choices
    shifts, fits, shares = shifts_of(_SHIFTS, len(names), every=True), [], []
    for utility, choice in logit.by_the_others():
        logs = grid_log_likelihood(utility, choice, shifts, np.ones(1))
        fits.append(logs.sum(axis=0).reshape(len(names), -1))
        shares.append([np.eye(len(names))[choice].mean(axis=0), softmax(utility).mean(axis=0)])
    means, sds = _shrunk(np.array(fits))
    # The others' mean is itself that of a sample.
    margins = Z * np.sqrt(sds**2 + np.mean(means**2 + sds**2, axis=0) / len(means))
    return [
        [
            Leaning(
                answer=name,
                share=own[a],
                others_share=others[a],
                log_odds=mean[a],
                low=mean[a] - margin[a],
                high=mean[a] + margin[a],
            )
            for a, name in enumerate(names)
        ]
        for (own, others), mean, margin in zip(shares, means, margins, strict=True)
    ]


def _shrunk(fits: Floats) -> tuple[Floats, Floats]:
    """(E, choices) posterior means and standard deviations, from log-likelihoods on the grid."""
    joint = fits[:, :, None] + log_softmax(-0.5 * (_SHIFTS / _SDS[:, None]) ** 2)
    by_sd = log_sum_exp(joint)[..., 0].sum(axis=0) - 0.5 * (np.log(_SDS / _USUAL_SD) / _LOG_SD) ** 2
    posterior = np.vecmat(softmax(by_sd), softmax(joint))
    means = posterior @ _SHIFTS
    return means, np.sqrt(posterior @ _SHIFTS**2 - means**2)
