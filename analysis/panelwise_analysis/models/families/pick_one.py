"""One of several options: every share is reported, and each option's utility is explained."""

import numpy as np

from panelwise_analysis.models.families.family import Family
from panelwise_design.arrays import Floats, Ints


class PickOneFamily(Family):
    verdicts = ("avoid", "pick")

    def answer_rows(self, contrasts: Floats, choice: Ints) -> Floats:
        x = np.concatenate([contrasts, np.zeros_like(contrasts[:, :1])], axis=1)
        answer, others = np.arange(len(x))[:, None], np.arange(contrasts.shape[1])
        return x[answer, others + (others >= choice[:, None])] - x[answer, choice[:, None]]

    def recentred(self, shares: Floats, old: Floats, new: Floats) -> Floats:
        moved: Floats = shares * (new / np.maximum(old, 1e-13))[..., None]
        moved /= moved.sum(axis=1, keepdims=True)
        return moved

    def random_by_default(self, terms: int) -> Ints:
        return np.arange(terms)
