"""Entropy trees and CART: grown by scikit-learn, then labelled and pruned for the rule's goal."""

import numpy as np

from panelwise_analysis.rules.applying import meets
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import (
    at_least,
    level_groups,
    threshold_between,
    unknown_as_typical,
)
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.performance import predict
from panelwise_analysis.rules.rule import Condition, Exit, Question
from panelwise_design.arrays import Bools, Floats, Ints, Progress, in_steps, portion

_PENALTIES = (0.05, 0.03, 0.02, 0.01, 0.005, 0.002)
"""What a question must add to the goal. The highest that cross-validates best is used."""
_DEEPEST = 12


def fit_tree(cases: LabelledCases, options: RuleOptions, progress: Progress) -> Question | Exit:
    penalty = _PENALTIES[-1]
    # With few cases in a class, cross-validation says nothing and would only cut the tree down.
    if cases.probability is None and cases.counts.min() >= 10:
        weights, scores = cases.class_weights(options.sensitivity_weight), np.zeros(len(_PENALTIES))
        folds = cases.folds(5, np.random.default_rng(options.seed))
        for out in in_steps(folds, portion(progress, 0, 0.85)):
            grown, held = _Unpruned(cases.subset(~out), options), cases.subset(out)
            for p, tried in enumerate(_PENALTIES):
                predicted = predict(grown.pruned(tried)[0], held).predicted
                scores[p] += weights[held.outcome] @ (predicted == held.outcome)
        penalty = _PENALTIES[int(scores.round(9).argmax())]
    return _Unpruned(cases, options).pruned(penalty)[0]


class _Unpruned:
    def __init__(self, cases: LabelledCases, options: RuleOptions):
        from sklearn.tree import DecisionTreeClassifier

        self.cases, self.weights = cases, cases.class_weights(options.sensitivity_weight)
        # Filled in, because scikit-learn would split on whether a cue is blank.
        self.filled = cases.imputed(cases.values)
        self.meaning: list[tuple[int, Condition | None]] = []
        columns: list[Ints | Bools] = []
        for f, (cue, column) in enumerate(zip(cases.cues, self.filled.T, strict=True)):
            for group in [None] if cue.numeric else level_groups(cases, f):
                self.meaning.append((f, group))
                # Ranks, because scikit-learn rounds numbers to single precision.
                ranks = np.unique(column, return_inverse=True)[1]
                columns.append(ranks if group is None else meets(group, cue, column))
        self.x: Floats = np.column_stack(columns).astype(float)
        self.grown = (
            DecisionTreeClassifier(
                criterion="entropy" if options.criterion == "entropy" else "gini",
                max_depth=min(options.max_cues or 4, _DEEPEST),
                min_samples_leaf=int(np.clip(cases.counts.min() // 8, 1, 5)),
                random_state=options.seed,
            )
            .fit(self.x, cases.outcome)
            .tree_
        )

    def pruned(
        self, penalty: float, node: int = 0, rows: Ints | None = None
    ) -> tuple[Question | Exit, float]:
        """The best subtree under a node, and what it adds to the goal, less its penalty."""
        cases, grown = self.cases, self.grown
        rows = np.arange(len(cases)) if rows is None else rows
        value = np.bincount(cases.outcome[rows], minlength=len(self.weights)) * self.weights
        stop = Exit(decision=cases.classes[int(value.argmax())]), float(value.max())
        if grown.children_left[node] < 0:
            return stop
        high = self.x[rows, grown.feature[node]] > grown.threshold[node]
        yes, yes_value = self.pruned(penalty, grown.children_right[node], rows[high])
        no, no_value = self.pruned(penalty, grown.children_left[node], rows[~high])
        if yes_value + no_value - penalty <= stop[1]:
            return stop
        f, condition = self.meaning[grown.feature[node]]
        if condition is None:
            column = self.filled[rows, f]
            between = threshold_between(column[~high].max(), column[high].min())
            condition = at_least(cases.cues[f], between)
        question = Question(conditions=(unknown_as_typical(condition, cases),), yes=yes, no=no)
        return question, yes_value + no_value - penalty
