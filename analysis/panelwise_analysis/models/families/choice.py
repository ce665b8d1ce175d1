"""One of several answers about one patient. Each is explained against all the others."""

import numpy as np

from panelwise_analysis.models.families.pick_one import PickOneFamily
from panelwise_analysis.models.families.yes_no import YesNoFamily
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_sum_exp, softmax

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(12)


class ChoiceFamily(PickOneFamily):
    def answer_rows(self, contrasts: Floats, choice: Ints) -> Floats:
        # The reference is the first choice here, where in a pick-one study it is the last.
        return super().answer_rows(contrasts, (choice - 1) % len(self.kind.choices))

    def as_explained(self, utility: Floats, parts: Floats) -> tuple[Floats, Floats]:
        """In the log-odds of each answer against all the others.

        A part is set against those of the rival answers. Each rival counts by its share among
        them, averaged on the way from the utilities without the parts (the Aumann-Shapley value).
        """
        rivals = np.where(np.eye(utility.shape[1]), -np.inf, 0.0)
        on_the_way = utility - parts.sum(axis=-1) * (1 - _NODES[:, None, None]) / 2
        among = np.tensordot(_NODE_WEIGHTS / 2, softmax(on_the_way[:, :, None] + rivals), 1)
        return utility - log_sum_exp(utility[:, None] + rivals)[..., 0], parts - among @ parts

    baseline = YesNoFamily.baseline

    def calibration_columns(self, shares: Floats) -> Floats:
        slope = super().calibration_columns(shares)
        return np.dstack([slope, np.tile(self.kind.constant_rows, (len(shares), 1, 1))])

    def random_by_default(self, terms: int) -> Ints:
        """A constant for every answer, so that it does not matter which is listed first."""
        return np.append(np.arange(len(self.kind.constants)), terms)
