"""Count the cases at a rule's exits, and turn decisions into figures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from panelwise_analysis.numerics.quantiles import wilson
from panelwise_analysis.rules.applying import gets_decision, route
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.rule import Body, Exit, Performance, Question, Rate, Score, exits
from panelwise_design import InputError
from panelwise_design.arrays import Floats, Ints


@dataclass(frozen=True)
class Predictions:
    """A rule's results on N cases. Those of several folds can be joined."""

    truth: Ints
    predicted: Ints
    cues_used: Ints
    chance: Floats | None
    """A score's probability."""


def predict(body: Body, cases: LabelledCases) -> Predictions:
    routes, chance = route(body, cases.cues, cases.values), None
    if isinstance(body, Score):
        chance = np.array([end.probability for end in body.exits])[routes.exit]
    predicted = np.array([cases.classes.index(end.decision) for end in exits(body)])[routes.exit]
    return Predictions(cases.outcome, predicted, routes.asked.sum(axis=1), chance)


def decided(body: Body, cases: LabelledCases) -> LabelledCases:
    """Those that the rule gives a decision in use. An untested patient is not a negative one."""
    return cases.subset(gets_decision(body, cases.cues, cases.values))


def rate(count: int, of: int) -> Rate | None:
    if not of:
        return None
    low, high = wilson(count / of, of)
    return Rate(count=count, of=of, estimate=count / of, low=low, high=high)


def auc(truth: Ints, score: Floats) -> float | None:
    """The chance that a positive case scores higher than a negative one. Ties count half."""
    negatives, positives = np.sort(score[truth == 0]), score[truth == 1]
    if not len(negatives) or not len(positives):
        return None
    below, up_to = (np.searchsorted(negatives, positives, side) for side in ("left", "right"))
    return float((below + up_to).mean() / (2 * len(negatives)))


def performance(parts: list[Predictions], classes: int) -> Performance:
    table = sum(_crosstab(part.truth, part.predicted, classes, classes) for part in parts)
    confusion: list[list[int]] = np.asarray(table).tolist()
    if not np.any(confusion):
        raise InputError("none of the cases to judge the rule on has any of its cues.")
    recall = [rate(row[c], sum(row)) for c, row in enumerate(confusion)]
    precision = [
        rate(column[c], sum(column)) for c, column in enumerate(zip(*confusion, strict=True))
    ]
    # Folds differ in their base rate, so pooled probabilities would understate the AUC.
    areas = [auc(part.truth, part.chance) for part in parts if part.chance is not None]
    known = [area for area in areas if area is not None]
    names, both = ("specificity", "sensitivity", "npv", "ppv"), recall + precision
    return Performance.model_validate(
        {
            "confusion": confusion,
            "accuracy": rate(int(np.trace(confusion)), int(np.sum(confusion))),
            "balanced_accuracy": np.mean([one.estimate for one in recall if one]),
            "recall": recall,
            "precision": precision,
            "cues_used": np.concatenate([part.cues_used for part in parts]).mean(),
            "auc": np.mean(known) if known else None,
        }
        | (dict(zip(names, both, strict=True)) if classes == 2 else {})
    )


def measure(body: Body, cases: LabelledCases) -> Performance:
    return performance([predict(body, decided(body, cases))], len(cases.classes))


def entropy(counts: Ints) -> float:
    """In bits."""
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ -np.log2(shares))


def counted(body: Body, cases: LabelledCases, held_out: LabelledCases | None = None) -> Body:
    """The rule with the counts at its exits and the gain of its questions."""
    ends = exits(body)

    def count(these: LabelledCases) -> tuple[Ints, Ints]:
        at = route(body, these.cues, these.values).exit
        return at, _crosstab(at, these.outcome, len(ends), len(these.classes))

    cases = decided(body, cases)
    at, counts = count(cases)
    others = None if held_out is None else count(decided(body, held_out))[1]
    filled = []
    for e, end in enumerate(ends):
        # A score's estimate is part of the rule. A tree's mean goes stale when it is edited.
        probability = end.probability if isinstance(body, Score) else None
        if probability is None and cases.probability is not None and counts[e].any():
            shares = cases.probability[at == e]
            probability = float(shares.mean()) if shares.ndim == 1 else None
        filled.append(
            Exit(
                decision=end.decision,
                counts=tuple(counts[e].tolist()),
                held_out=None if others is None else tuple(others[e].tolist()),
                probability=probability,
            )
        )
    if isinstance(body, Score):
        return body.model_copy(update={"exits": tuple(filled)})
    return _with_exits(body, iter(filled))[0]


def _with_exits(node: Question | Exit, filled: Iterator[Exit]) -> tuple[Question | Exit, Ints]:
    if isinstance(node, Exit):
        end = next(filled)
        return end, np.array(end.counts)
    (yes, yes_counts), (no, no_counts) = _with_exits(node.yes, filled), _with_exits(node.no, filled)
    counts = yes_counts + no_counts
    after = sum(side.sum() * entropy(side) for side in (yes_counts, no_counts))
    gain = max(entropy(counts) - after / max(counts.sum(), 1), 0.0)
    return Question(conditions=node.conditions, yes=yes, no=no, gain=gain), counts


def _crosstab(rows: Ints, columns: Ints, height: int, width: int) -> Ints:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)
