"""Simulated experts who give graded answers, with any structure or with a habit of their own."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from benchmarks.experts import STRUCTURES, RulePanel, draw_experts

HABITS = ("round", "avoid the ends", "weights by cut", "uneven noise")
_NUMBERS = np.arange(101.0)


@dataclass(frozen=True)
class GradedPanel(RulePanel):
    """Each forms one of G grades: an answer of the scale, or a whole number from 0 to 100."""

    cuts: np.ndarray | None = None
    """(G − 1, constants) the rows of at least each grade."""
    said: np.ndarray | None = None
    """(E, G) what an expert makes of each grade."""
    sharpness: np.ndarray | None = None
    """(E,) multiplies all of an expert's log-odds."""
    stretch: Callable = lambda levels: np.ones(len(levels))
    """(N,) of the cuts around their middle, from (N, F) levels."""

    def formed(self, values, expert):
        """(N, G) the chances of one expert's grades."""
        study, weights = self.coding.study, self.weights[expert]
        levels, first = study.levels(values), self.coding.constants.stop
        cuts = self.cuts @ weights[:first]
        utility = self.coding.rows(values)[:, 1, first:] @ weights[first:] + np.median(cuts)
        for part in self.parts:
            utility = utility + part(levels[:, None], np.array([expert]))[:, 0, 0]
        log_odds = utility[:, None] + np.outer(self.stretch(levels), cuts - np.median(cuts))
        chances = -np.diff(expit(self.sharpness[expert] * log_odds), prepend=1, append=0)
        return (1 - self.lapse[expert]) * chances + self.lapse[expert] / chances.shape[1]

    def share(self, values):
        """(N, G) of what is said."""
        each = np.eye(len(self.cuts) + 1)
        total = sum(self.formed(values, e) @ each[said] for e, said in enumerate(self.said))
        return total / len(self.said)

    def give(self, expert, values, rng):
        experts, given = np.broadcast_to(expert, len(values)), np.empty(len(values))
        for e in np.unique(experts):
            below = self.formed(values[experts == e], e)[:, :-1].cumsum(axis=1)
            given[experts == e] = self.said[e, (below < rng.random((len(below), 1))).sum(axis=1)]
        return given


def draw_graded_experts(study, weights, structure, seed, experts, stream=0):
    """As `draw_experts`. Those with a habit add up."""
    adding = draw_experts(
        study, weights, structure if structure in STRUCTURES else "add up", seed, experts, stream
    )
    cuts = study.kind.constant_rows[1:]
    if numbers := study.kind.numbers_of(_NUMBERS) is not None:
        cuts = np.column_stack([np.ones(100), -study.kind.position(_NUMBERS[1:] - 0.5)])
    grades, each = np.arange(len(cuts) + 1), np.random.default_rng([seed, 7, stream])
    panel = GradedPanel(
        **vars(adding), cuts=cuts, said=np.tile(grades, (experts, 1)), sharpness=np.ones(experts)
    )
    if structure == "round" and not (numbers and stream):
        # The truth about a number is what all experts think before they round it.
        step = each.choice([5, 10, 10, 25] if numbers else [1, 2], (experts, 1))
        return replace(panel, said=(grades + (step - 1) // 2) // step * step)
    if structure == "avoid the ends":
        margin = (each.random((experts, 1)) < 0.6) * max(1, len(cuts) // 10)
        return replace(panel, said=np.clip(grades, margin, len(cuts) - margin))
    if structure == "uneven noise":
        return replace(panel, sharpness=each.lognormal(0, 0.4, experts))
    if structure == "weights by cut":
        two = np.random.default_rng([seed, 8]).choice(len(study.factors), 2, replace=False)
        last = np.array([len(study.factors[f].levels) - 1 for f in two])
        return replace(panel, stretch=lambda levels: 1.5 ** (levels[:, two] / last - 0.5).sum(1))
    return panel
