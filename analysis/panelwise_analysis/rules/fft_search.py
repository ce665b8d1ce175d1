"""The search for a fast-and-frugal tree: a beam over its questions, then exchanges."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.rules.incidence import Incidence
from panelwise_design.arrays import Floats, Ints, Singles

Steps = tuple[tuple[int, int], ...]
"""Each question's condition and the class of its exit. Cases that pass the last get the other."""


@dataclass(frozen=True)
class BeamSearch:
    met: Incidence
    """An unknown meets no condition, so it goes on to the next question."""
    met_last: Incidence
    """The same for the last question, where an unknown counts as a typical value."""
    loss: Singles
    """(2, N) what it loses to decide each case as negative, and as positive."""
    mass: Singles
    """(N,) each case's share of all cases."""
    cue: Ints
    """(T,)"""
    cost: Floats
    """(T,) of looking up the condition's cue in every case."""

    def total_loss(self, steps: Steps) -> float:
        left, total, seen = np.ones_like(self.mass), 0.0, set()
        for level, (t, decision) in enumerate(steps):
            if self.cue[t] not in seen:
                total += self.cost[t] * float(left @ self.mass)
                seen.add(self.cue[t])
            leaving = left * (self.met_last if level == len(steps) - 1 else self.met)[t]
            total += float(leaving @ self.loss[decision])
            left = left - leaving
        return total + float(left @ self.loss[1 - steps[-1][1]])

    def best_trees(self, depth: int, width: int) -> list[Steps]:
        """The best tree found of each length from 1 to `depth`."""
        starts: list[Steps] = [()]
        left = np.ones((1, len(self.mass)), dtype=np.float32)
        lost, unseen = np.zeros(1), np.ones((1, len(self.cue)), dtype=bool)
        best = []
        for level in range(depth):
            # Axes from here on: decision, start, condition.
            at_stake = left * self.loss[:, None]
            leaving = _sums(self.met, at_stake)
            whole = at_stake.sum(axis=2, keepdims=True)
            before = lost[:, None] + unseen * self.cost * (left @ self.mass)[:, None]
            last = leaving if self.met_last is self.met else _sums(self.met_last, at_stake)
            ended = before + last[1] + whole[0] - last[0]
            finals = (
                divmod(int(i), len(self.cue)) for i in _smallest(ended.ravel(), 3 if level else 1)
            )
            trees = [self.improve((*starts[w], (t, 1))) for w, t in finals]
            best.append(min(trees, key=self.total_loss))
            if level == depth - 1:
                break
            staying = np.maximum(whole - leaving, 0)
            # Later questions will mend part of what stays mixed. How much is not known, so the
            # beam keeps the best starts under a hopeful and under a cautious guess.
            mixed = staying[0] * staying[1] / (staying[0] + staying[1] + 1e-12)
            committed = before + leaving.min(axis=0)
            committed[leaving.sum(axis=0) <= 0] = np.inf
            guesses = [committed + share * mixed for share in (0.5, 1.2)]
            chosen = np.unique([_smallest(guess.ravel(), width) for guess in guesses])
            chosen = chosen[np.isfinite(committed.ravel()[chosen])]
            if not len(chosen):
                break
            w, t = np.divmod(chosen, len(self.cue))
            decision = leaving[:, w, t].argmin(axis=0)
            added = zip(w.tolist(), t.tolist(), decision.tolist(), strict=True)
            starts = [(*starts[start], (condition, side)) for start, condition, side in added]
            left, lost = left[w] * (1 - self.met[t]), committed[w, t]
            unseen = unseen[w] & (self.cue != self.cue[t, None])
        return best

    def improve(self, steps: Steps) -> Steps:
        """Exchange one question at a time for the best other, until none helps."""
        lost, level, unchanged = self.total_loss(steps), 0, 0
        while unchanged < len(steps):
            trial = (*steps[:level], self._best_at(steps, level), *steps[level + 1 :])
            unchanged += 1
            if trial != steps and (trial_lost := self.total_loss(trial)) < lost - 1e-7:
                steps, lost, unchanged = trial, trial_lost, 1
            level = (level + 1) % len(steps)
        return steps

    def onward_loss(self, met: Singles, sides: list[int], level: int) -> tuple[Singles, Singles]:
        """(N,) which cases reach a question, and what each loses if it does not exit there.

        `met` has a row for each question, and `sides` the class of its exit.
        """
        later = self.loss[1 - sides[-1]]
        for position in range(len(sides) - 1, level, -1):
            later = later + met[position] * (self.loss[sides[position]] - later)
        return (1 - met[:level]).prod(axis=0), later

    def _best_at(self, steps: Steps, level: int) -> tuple[int, int]:
        rows = np.array([*(self.met[t] for t, _ in steps[:-1]), self.met_last[steps[-1][0]]])
        left, later = self.onward_loss(rows, [side for _, side in steps], level)
        met = self.met_last if level == len(steps) - 1 else self.met
        unseen = (self.cue[:, None] != self.cue[[t for t, _ in steps[:level]]]).all(axis=1)
        price = unseen * self.cost * (left @ self.mass)
        sides = (steps[-1][1],) if level == len(steps) - 1 else (0, 1)
        change = np.array([met @ (left * (self.loss[side] - later)) + price for side in sides])
        side, t = divmod(int(change.argmin()), len(self.cue))
        return t, sides[side]


def _sums(met: Incidence, amounts: Singles) -> Singles:
    """(…, T) of (…, N) amounts: their sums over the cases that meet each condition."""
    return (met @ amounts.reshape(-1, amounts.shape[-1]).T).T.reshape(*amounts.shape[:-1], -1)


def _smallest(numbers: Floats, count: int) -> Ints:
    if count >= len(numbers):
        return np.arange(len(numbers))
    return np.argpartition(numbers, count)[:count]
