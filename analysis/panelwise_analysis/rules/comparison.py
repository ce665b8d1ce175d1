"""Rules beside naive Bayes, logistic regression and CART, as Martignon and Laskey compared them."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from panelwise_analysis.models.parts import ModelPart, Options
from panelwise_analysis.rules.applying import meets
from panelwise_analysis.rules.baselines import BASELINES
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.making import check_classes
from panelwise_analysis.rules.methods import check_options, learn
from panelwise_analysis.rules.options import FOR_MANY_CLASSES, METHODS, Method, RuleOptions
from panelwise_analysis.rules.performance import Predictions, performance, predict
from panelwise_analysis.rules.validities import above_median
from panelwise_design import Factor
from panelwise_design.arrays import Bools, Progress, no_progress

Classifier = Literal["naive_bayes", "logistic", "cart"] | Method


class ComparisonOptions(Options):
    methods: tuple[Classifier, ...] = Field(default=(), max_length=9)
    """Empty: all that suit the number of classes."""
    shares: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field(
        default=(0.15, 0.5, 0.9), min_length=1, max_length=9
    )
    """Of the cases, to train on."""
    splits: int = Field(default=50, ge=2, le=1000)
    medians: bool = False
    """Cut every number at its training median for all methods, as the published study did."""
    seed: int = Field(default=0, ge=0, lt=2**32)


class MethodScore(ModelPart):
    """Means over the splits, on the cases that were not trained on."""

    method: str
    share: float
    training_cases: int
    balanced_accuracy: float
    se: float
    """Of that mean, from the luck of the splits alone. Another table would differ by more."""
    accuracy: float
    sensitivity: float | None
    specificity: float | None
    cues_used: float | None


class MethodComparison(ModelPart):
    cases: int
    classes: tuple[str, ...]
    options: ComparisonOptions
    results: tuple[MethodScore, ...]


def classifiers(options: ComparisonOptions, classes: int) -> tuple[str, ...]:
    for method in METHODS:
        if method in options.methods:
            check_options(RuleOptions(method=method), (), classes)
    suitable = (*BASELINES, *(METHODS if classes == 2 else FOR_MANY_CLASSES))
    return tuple(name for name in suitable if name in options.methods or not options.methods)


def compare(
    cases: LabelledCases, options: ComparisonOptions, progress: Progress = no_progress
) -> MethodComparison:
    """Every method gets the same splits, and learns all thresholds from the training part."""
    check_classes(cases)
    cases = cases.sorted()
    names, shares = classifiers(options, len(cases.classes)), sorted(set(options.shares))
    rng, results = np.random.default_rng(options.seed), []
    for s, share in enumerate(shares):
        parts: dict[str, list[Predictions]] = {name: [] for name in names}
        for split in range(options.splits):
            train = training_part(cases, share, rng)
            these = _at_medians(cases, train) if options.medians else cases
            training, test = these.subset(train), these.subset(~train)
            for n, name in enumerate(names, 1):
                parts[name].append(_predict(name, training, test, split))
                progress((s + (split + n / len(names)) / options.splits) / len(shares))
        results += [_result(name, share, training, parts[name]) for name in names]
    return MethodComparison(
        cases=len(cases), classes=cases.classes, options=options, results=tuple(results)
    )


def training_part(cases: LabelledCases, share: float, rng: np.random.Generator) -> Bools:
    """This share of each class, with at least one case of each on either side."""
    train = np.zeros(len(cases), dtype=bool)
    for c, count in enumerate(cases.counts.tolist()):
        members = rng.permutation(np.flatnonzero(cases.outcome == c))
        train[members[: min(max(round(share * count), 1), count - 1)]] = True
    return train


def _at_medians(cases: LabelledCases, train: Bools) -> LabelledCases:
    training, cues, values = cases.subset(train), list(cases.cues), cases.values.copy()
    for f, cue in enumerate(cases.cues):
        if cue.numeric:
            high = above_median(training, f)
            cut = 0.0 if high is None else meets(high, cue, values[:, f])
            values[:, f] = np.where(np.isnan(values[:, f]), np.nan, cut)
            cues[f] = Factor(id=cue.id, levels=("low", "high"))
    return replace(cases, cues=tuple(cues), values=values)


def _predict(name: str, training: LabelledCases, test: LabelledCases, seed: int) -> Predictions:
    if name not in BASELINES:
        options = RuleOptions.model_validate({"method": name, "seed": seed})
        return predict(learn(training, options), test)
    predicted = BASELINES[name](training, test.values).argmax(axis=1)
    return Predictions(test.outcome, predicted, np.zeros(len(test), dtype=np.int64), None)


def _result(
    name: str, share: float, training: LabelledCases, parts: list[Predictions]
) -> MethodScore:
    classes = len(training.classes)
    # Every split holds out as many of each class, so pooled rates are the means over splits.
    pooled = performance(parts, classes)
    each = np.array([performance([part], classes).balanced_accuracy for part in parts], float)
    return MethodScore(
        method=name,
        share=share,
        training_cases=len(training),
        balanced_accuracy=float(each.mean()),
        se=float(each.std(ddof=1) / np.sqrt(len(each))),
        accuracy=pooled.accuracy.estimate,
        sensitivity=pooled.sensitivity.estimate if pooled.sensitivity else None,
        specificity=pooled.specificity.estimate if pooled.specificity else None,
        cues_used=None if name in BASELINES else pooled.cues_used,
    )
