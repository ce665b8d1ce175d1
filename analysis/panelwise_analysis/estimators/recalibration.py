"""How likely answers are if predictions are shifted, or made sharper or flatter.

An expert against the rest of the panel, and real decisions against a model, are both judged on
such a grid: A shifts of the choices' log-odds by B slopes.
"""

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_softmax, log_sum_exp


def shifts_of(sizes: Floats, choices: int, *, every: bool) -> Floats:
    """(A, choices) of the last choice (yes, or the opt-out), or of `every` one in turn."""
    return np.asarray(np.kron(np.eye(choices)[0 if every else -1 :], sizes[:, None]))


def recalibrated(utility: Floats, shifts: Floats, slopes: Floats) -> Floats:
    """(N, choices, A, B) log-probabilities from (N, choices) utilities."""
    return log_softmax(utility[..., None, None] * slopes + shifts.T[..., None], axis=1)


def grid_log_likelihood(utility: Floats, choice: Ints, shifts: Floats, slopes: Floats) -> Floats:
    """(N, A, B) the log-probability of what was answered."""
    return recalibrated(utility, shifts, slopes)[np.arange(len(choice)), choice]


def grid_prior(
    shifts: Floats, slopes: Floats, shift_sd: float, slope_sd: float, slope: float = 1.0
) -> Floats:
    """(A, B) log-weights: a normal shift, and a log-normal slope around `slope`."""
    shifted = shifts.sum(axis=1, keepdims=True) / shift_sd
    density = -(shifted**2 + (np.log(slopes / slope) / slope_sd) ** 2) / 2
    return np.asarray(density - log_marginal(density))


def log_marginal(log_weights: Floats) -> Floats:
    """The log of the sum over the last two axes."""
    *rest, shifts, slopes = log_weights.shape
    return log_sum_exp(log_weights.reshape(*rest, shifts * slopes))[..., 0]
