"""The best fast-and-frugal tree that a search finds, guarded against overfitting."""

import numpy as np

from panelwise_analysis.rules.applying import meets
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import (
    CandidateConditions,
    candidates,
    cuts,
    unknown_as_typical,
)
from panelwise_analysis.rules.fft_search import BeamSearch, Steps
from panelwise_analysis.rules.incidence import Incidence
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.performance import predict
from panelwise_analysis.rules.rule import Body, Condition, chain
from panelwise_analysis.rules.smoothing import synthetic_cases
from panelwise_design.arrays import Floats, Progress, in_steps

_SYNTHETIC = 2000
_PRIOR_CASES = 500
"""The synthetic cases together count as this many real ones."""
_QUESTION_PENALTY = 0.002
"""What a further question must add to the goal."""
_CLEARLY_BETTER = 3.0
"""Standard errors by which the tree of the real cases alone must win to be preferred."""


def fit_fft(cases: LabelledCases, options: RuleOptions, progress: Progress) -> Body:
    return fit_ffts(cases, options, [options.sensitivity_weight], progress)[0]


def fit_ffts(
    cases: LabelledCases, options: RuleOptions, weights: list[float | None], progress: Progress
) -> list[Body]:
    """A tree for each sensitivity weight."""
    real = _TrainingSet(
        cases, options, cases.values, cases.outcome.astype(float), np.ones(len(cases))
    )
    if cases.probability is not None:
        return [real.tree(weight, width=48) for weight in in_steps(weights, progress)]
    values, chance = synthetic_cases(cases, _SYNTHETIC, np.random.default_rng(options.seed))
    smoothed = _TrainingSet(
        cases,
        options,
        np.vstack([cases.values, values]),
        np.concatenate([cases.outcome, chance]),
        np.concatenate([np.ones(len(cases)), np.full(len(values), _PRIOR_CASES / len(values))]),
        like=real,
    )
    return [
        _selected(cases, w, smoothed.tree(w, width=8), real.tree(w, width=12))
        for w in in_steps(weights, progress)
    ]


def _selected(cases: LabelledCases, weight: float | None, smoothed: Body, plain: Body) -> Body:
    """Smoothing blurs sharp limits and cues that count only together. The cases can overrule it."""
    right = [predict(tree, cases).predicted == cases.outcome for tree in (smoothed, plain)]
    lead = cases.class_weights(weight)[cases.outcome] * (right[1].astype(float) - right[0])
    return plain if lead.sum() > _CLEARLY_BETTER * np.sqrt(lead @ lead) else smoothed


class _TrainingSet:
    def __init__(
        self,
        cases: LabelledCases,
        options: RuleOptions,
        values: Floats,
        chance: Floats,
        mass: Floats,
        like: "_TrainingSet | None" = None,
    ):
        self.cases, self.values, self.depth = cases, values, options.max_cues or 4
        self.options, self.chance, self.mass = options, chance, mass / mass.sum()
        self.candidates: CandidateConditions = (
            candidates(cases, 12) if like is None else like.candidates
        )
        self.met = self.met_last = Incidence(self.candidates, values)
        if np.isnan(values).any():
            self.met_last = Incidence(self.candidates, cases.imputed(values))

    def tree(self, weight: float | None, width: int) -> Body:
        cases, owner = self.cases, self.candidates.cue
        loss = np.array([self.chance, 1 - self.chance]) * self.mass
        loss *= (cases.class_weights(weight) * cases.counts)[::-1, None] / (
            loss.sum(axis=1)[:, None] + 1e-300
        )
        cost = np.array([self.options.costs.get(cue.id, 0.0) / 100 for cue in cases.cues])
        search = BeamSearch(
            self.met,
            self.met_last,
            loss.astype(np.float32),
            self.mass.astype(np.float32),
            owner,
            cost[owner],
        )
        if not len(owner):
            return chain([], cases.classes[int(loss.sum(axis=1).argmin())])
        steps = min(
            search.best_trees(self.depth, width),
            key=lambda steps: search.total_loss(steps) + _QUESTION_PENALTY * len(steps),
        )
        conditions = self._refined_thresholds(search, steps)
        conditions[-1] = unknown_as_typical(conditions[-1], cases)
        asked = [
            ((c,), cases.classes[side]) for c, (_, side) in zip(conditions, steps, strict=True)
        ]
        return chain(asked, cases.classes[1 - steps[-1][1]])

    def _refined_thresholds(self, search: BeamSearch, steps: Steps) -> list[Condition]:
        """The search tried a few thresholds of each cue. Now try those between them too."""
        chosen = [self.candidates.conditions[t] for t, _ in steps]
        owners = [int(search.cue[t]) for t, _ in steps]
        columns = [self.values[:, f] for f in owners[:-1]]
        columns.append(self.cases.imputed(self.values)[:, owners[-1]])
        cues = [self.cases.cues[f] for f in owners]
        met = np.array(list(map(meets, chosen, cues, columns)), dtype=np.float32)
        for level in [*range(len(steps))] * 2:
            condition, column = chosen[level], columns[level]
            if condition.threshold is None:
                continue
            left, later = search.onward_loss(met, [side for _, side in steps], level)
            change = left * (search.loss[steps[level][1]] - later)
            reaching = self.cases.values[left[: len(self.cases)] > 0, owners[level]]
            tried = np.array([*cuts(reaching, 200), condition.threshold])
            order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
            running = np.concatenate([[0.0], np.cumsum(change[order], dtype=float)])
            below = running[np.searchsorted(column[order], tried)]
            # On a tie the first wins: the middle of a gap between the cases that get this far.
            best = tried[np.round(below if condition.test == "<" else -below, 7).argmin()]
            chosen[level] = condition.model_copy(update={"threshold": float(best)})
            met[level] = meets(chosen[level], cues[level], column)
        return chosen
