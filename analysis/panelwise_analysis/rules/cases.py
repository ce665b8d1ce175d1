"""What a rule learns from: cues, and cases whose class is known."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from panelwise_design import Factor
from panelwise_design.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class LabelledCases:
    """N cases. A cue is a `Factor`, so a rule reads a new case exactly as a model does."""

    cues: tuple[Factor, ...]
    classes: tuple[str, ...]
    """Of two classes the second is the positive one."""
    values: Floats
    """(N, F) NaN is unknown."""
    outcome: Ints
    """(N,) a position in `classes`."""
    probability: Floats | None = None
    """(N,) the panel's probability, where a model gave the outcome. Such cases have no noise.
    With more than two classes it is (N, C)."""

    def __len__(self) -> int:
        return len(self.outcome)

    def subset(self, rows: Bools | Ints) -> "LabelledCases":
        probability = None if self.probability is None else self.probability[rows]
        return replace(
            self, values=self.values[rows], outcome=self.outcome[rows], probability=probability
        )

    def sorted(self) -> "LabelledCases":
        """The same cases, whatever order a table gave them in. Ties and random draws go by order.

        A model's cases are in the order of its study, and stay so.
        """
        if self.probability is not None:
            return self
        by_id = np.argsort([cue.id for cue in self.cues])
        cues, values = tuple(self.cues[f] for f in by_id), self.values[:, by_id]
        return replace(self, cues=cues, values=values).subset(np.lexsort((*values.T, self.outcome)))

    @cached_property
    def counts(self) -> Ints:
        """(C,)"""
        return np.bincount(self.outcome, minlength=len(self.classes))

    @cached_property
    def typical(self) -> Floats:
        """(F,) each cue's median, or its commonest level."""
        typical = np.array([cue.level_values[0] for cue in self.cues])
        for f, (cue, column) in enumerate(zip(self.cues, self.values.T, strict=True)):
            if len(known := np.sort(column[~np.isnan(column)])):
                middle = known[(len(known) - 1) // 2]
                typical[f] = middle if cue.numeric else np.bincount(known.astype(int)).argmax()
        return typical

    def imputed(self, values: Floats) -> Floats:
        """(M, F) values with these cases' typical value for each unknown."""
        return np.where(np.isnan(values), self.typical, values)

    def class_weights(self, sensitivity_weight: float | None) -> Floats:
        """(C,) what one right decision in each class adds to the goal, whose best is 1.

        The default goal is balanced accuracy on a table, and agreement on a model.
        """
        classes = len(self.classes)
        if sensitivity_weight is not None:
            shares = np.array([1 - sensitivity_weight, sensitivity_weight])
        elif self.probability is None:
            shares = np.full(classes, 1 / classes)
        else:
            return np.full(classes, 1 / len(self))
        weights: Floats = shares / np.maximum(self.counts, 1)
        return weights

    def folds(self, count: int, rng: np.random.Generator) -> list[Bools]:
        """The held-out cases of each fold, with every class spread evenly over the folds."""
        order = np.lexsort((rng.random(len(self)), self.outcome))
        fold = np.empty(len(self), dtype=np.int64)
        fold[order] = np.arange(len(self)) % count
        return [fold == k for k in range(min(count, len(self)))]


def indicators(cues: tuple[Factor, ...], values: Floats) -> tuple[Floats, Ints]:
    """(N, K) known values with a 0/1 column for each level of a text cue, and (K,) their cues."""
    blocks = [
        column[:, None] if cue.numeric else column[:, None] == cue.level_values
        for cue, column in zip(cues, values.T, strict=True)
    ]
    owner = np.repeat(np.arange(len(cues)), [block.shape[1] for block in blocks])
    return np.hstack(blocks).astype(float), owner
