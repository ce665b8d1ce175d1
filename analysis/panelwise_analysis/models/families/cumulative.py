"""Graded answers: the cumulative logit, whose rows give the log-odds of at least each choice.

An answer has two rows: the log-odds of a lower answer, and of a higher one. Beyond an end of the
scale lies a cut so far away that nobody passes it, as long as the other cuts are in order.
"""

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.families import tiled_cumulative
from panelwise_analysis.models.families.cuts import Cuts
from panelwise_analysis.models.families.family import Family
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.kinds.scale import Cumulative

FAR = 1e5
"""How far that cut lies, in distances between the lowest cut and the highest."""


class CumulativeFamily(Family):
    verdicts = ("no", "yes")
    kind: Cumulative
    cuts: Cuts

    def answer_rows(self, contrasts: Floats, choice: Ints) -> Floats:
        first, last = contrasts[:, :1], contrasts[:, -1:]
        away = FAR * (last - first)
        every = np.concatenate([first - away, contrasts, last + away], axis=1)
        rows: Floats = every[np.arange(len(every))[:, None], choice[:, None] + (0, 1)]
        rows[:, 0] *= -1
        return rows

    def log_likelihood(self, utility: Floats) -> Floats:
        between = -np.expm1(np.minimum(utility.sum(axis=-1), -1e-300))
        logs: Floats = np.log(between) - np.logaddexp(0, utility).sum(axis=-1)
        return logs

    def row_shares(self, utility: Floats) -> Floats:
        return tiled_cumulative.slopes(utility.T).T

    def weighted_rows(self, rows: Floats, shares: Floats) -> Floats:
        own, together = tiled_cumulative.curvatures(*shares.T)
        weighted: Floats = rows * own.T[..., None]
        weighted += rows.sum(axis=1, keepdims=True) * together[:, None, None]
        return weighted

    def weighted_contrasts(self, contrasts: Floats, utility: Floats) -> Floats:
        own, beside = (band.T[..., None] for band in information_bands(utility.T))
        weighted: Floats = own * contrasts
        weighted[:, 1:] += beside * contrasts[:, :-1]
        weighted[:, :-1] += beside * contrasts[:, 1:]
        return weighted

    def panel_likelihood(self, rows: Floats, answers: Answers) -> tiled_cumulative.TiledCumulative:
        breadth = self.chances_at_random(answers) * len(self.kind.choices)
        return tiled_cumulative.TiledCumulative(rows, answers.expert, self.cuts, breadth)

    def chances(self, utilities: Floats) -> Floats:
        return exactly(expit(utilities[:, 1:]), self.kind.middle)

    def recentred(self, shares: Floats, old: Floats, new: Floats) -> Floats:
        shift = logit(at_least(new)) - logit(at_least(old))
        return exactly(expit(logit(at_least(shares)) + shift[..., None]), self.kind.middle)

    def share_of_yes(self, shares: Floats) -> Floats | None:
        return shares[:, self.kind.yes_from :].sum(axis=1) if self.kind.yes_from else None

    def calibration_columns(self, shares: Floats) -> Floats:
        """Beside the slope a shift along the scale, as a constant is for yes or no."""
        rank = np.broadcast_to(np.linspace(0, 1, shares.shape[1]), shares.shape)
        return np.dstack([super().calibration_columns(shares), rank])

    @property
    def accepting(self) -> Bools:
        return np.arange(len(self.kind.choices)) >= self.kind.middle

    def random_by_default(self, terms: int) -> Ints:
        return np.array([terms])


def information_bands(utility: Floats) -> tuple[Floats, Floats]:
    """What an answer is expected to tell of its (R, N) utilities, which is a tridiagonal matrix:
    the (R, N) diagonal, and the (R − 1, N) band beside it."""
    above = np.empty((len(utility) + 2, utility.shape[1]))
    above[0], above[1:-1], above[-1] = 1, expit(utility), 0
    density = above[1:-1] * (1 - above[1:-1])
    rarity = 1 / (np.abs(above[:-1] - above[1:]) + 1e-9)
    return density**2 * (rarity[:-1] + rarity[1:]), -density[:-1] * density[1:] * rarity[1:-1]


def at_least(shares: Floats) -> Floats:
    """From (N, choices, ...) shares, those of at least each choice but the lowest."""
    summed = shares[:, 1:].copy()
    for a in range(summed.shape[1] - 2, -1, -1):
        summed[:, a] += summed[:, a + 1]
    return summed


def exactly(summed: Floats, middle: int) -> Floats:
    """The reverse of `at_least`, whose argument may be overwritten.

    Where normal experts make two of those shares cross, the one nearer to the `middle` holds.
    """
    count = summed.shape[1]
    for a in range(middle, count):
        np.minimum(summed[:, a], summed[:, a - 1], out=summed[:, a])
    for a in range(middle - 2, -1, -1):
        np.maximum(summed[:, a], summed[:, a + 1], out=summed[:, a])
    shares = np.empty((len(summed), count + 1, *summed.shape[2:]), summed.dtype)
    shares[:, 0], shares[:, -1] = 1 - summed[:, 0], summed[:, -1]
    np.subtract(summed[:, :-1], summed[:, 1:], out=shares[:, 1:-1])
    return shares
