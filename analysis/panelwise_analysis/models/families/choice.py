"""One of several answers about one patient. Each is explained against all the others."""

import numpy as np

from panelwise_analysis.models.families.pick_one import PickOneFamily
from panelwise_design.arrays import Floats, Ints


class ChoiceFamily(PickOneFamily):
    def answer_rows(self, contrasts: Floats, choice: Ints) -> Floats:
        # The reference is the first choice here, where in a pick-one study it is the last.
        return super().answer_rows(contrasts, (choice - 1) % len(self.kind.choices))

    def random_by_default(self, terms: int) -> Ints:
        return np.arange(len(self.kind.constants))
