"""Yes or no: only the share of yes is reported, and it is explained in log-odds."""

from collections.abc import Callable

import numpy as np

from panelwise_analysis.models.families.family import Family
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_analysis.numerics.pairwise import PairwiseOdds
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import share_of

_NEAR_EVEN = 0.25


class YesNoFamily(Family):
    verdicts = ("no", "yes")

    def answer_rows(self, contrasts: Floats, choice: Ints) -> Floats:
        return contrasts * (1.0 - 2.0 * choice[:, None, None])

    def row_shares(self, utility: Floats) -> Floats:
        return expit(utility)

    def shares_by_pairs(self, ahead: PairwiseOdds, x: Floats) -> Floats:
        return share_of(ahead(x[:, 1]))[:, None]

    def all_shares(self, reported: Floats) -> Floats:
        return np.concatenate([1.0 - reported, reported], axis=1)

    def recentred(self, shares: Floats, old: Floats, new: Floats) -> Floats:
        return expit(logit(shares) + (logit(new) - logit(old))[:, 1:, None])

    def share_of_yes(self, shares: Floats) -> Floats:
        return shares[:, 1]

    def log_odds_rows(self, x: Floats) -> Floats:
        return x[:, 1]

    def calibration_columns(self, shares: Floats) -> Floats:
        slope = super().calibration_columns(shares)
        return np.concatenate([slope, np.broadcast_to(self.kind.constant_rows, slope.shape)], 2)

    def baseline(
        self,
        utility: Floats,
        contribution: Floats,
        probability: Floats,
        usual_shrinkage: Callable[[], float],
    ) -> Floats:
        # Averaging over experts pulls the log-odds in by `log_odds / utility`. That ratio is 0/0
        # at even odds, so there it is blended with the model's usual one.
        log_odds, usual = logit(probability), usual_shrinkage()
        shrink = (log_odds * utility + _NEAR_EVEN * usual) / (utility * utility + _NEAR_EVEN)
        contribution *= np.minimum(np.maximum(shrink, usual / 3), 1.0)[..., None]
        baseline: Floats = log_odds - np.add.reduce(contribution, axis=-1)
        return baseline

    def random_by_default(self, terms: int) -> Ints:
        return np.arange(1)
