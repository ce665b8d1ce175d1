"""Make a rule from a table of cases, with figures from cases that it never saw."""

from collections.abc import Callable

import numpy as np

from panelwise_analysis.models.notes import Note
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import unknown_as_most, without_settled_levels
from panelwise_analysis.rules.fft import fit_ffts
from panelwise_analysis.rules.methods import check_options, learn
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.performance import (
    Predictions,
    counted,
    decided,
    measure,
    performance,
    predict,
)
from panelwise_analysis.rules.rule import Alternative, Body, Rule, cue_uses, splitting_profile
from panelwise_design import Factor, InputError
from panelwise_design.arrays import Progress, no_progress, portion

FOLDS = 10
_FRONTIER = (0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9)
_FEW_CASES = 30


def rule_from_cases(
    cases: LabelledCases,
    options: RuleOptions,
    *,
    test: LabelledCases | None = None,
    title: str = "",
    progress: Progress = no_progress,
) -> Rule:
    """Without `test` cases, the figures come from running the whole method again in ten folds."""
    check_options(options, tuple(cue.id for cue in cases.cues), len(cases.classes))
    if options.answer is not None and cases.probability is None:
        raise InputError("this is for a model. Name a table's positive outcome instead.", "answer")
    check_classes(cases)
    weights = [options.sensitivity_weight, *(_FRONTIER if options.method == "fft" else ())]

    def learn_all(these: LabelledCases, report: Progress) -> list[Body]:
        if options.method == "fft":
            return fit_ffts(these, options, weights, report)
        return [learn(these, options, report)]

    first = 0.85 / (FOLDS + 1 if test is None else 1)
    bodies = learn_all(cases.sorted(), portion(progress, 0, first))
    if cases.probability is not None:
        # A model's cases have no blanks to learn from. If an unknown met no condition, it would
        # count as the worst level wherever the tree asks for a good one.
        bodies = [unknown_as_most(body, cases) for body in bodies]
    levels = {cue.id: set(cue.level_names) for cue in cases.cues}
    bodies = [without_settled_levels(body, levels) for body in bodies]
    if test is None:
        parts = _cross_validated(
            cases.sorted(), learn_all, options.seed, portion(progress, first, 0.95)
        )
    else:
        parts = [[predict(body, decided(body, test))] for body in bodies]
    made = []
    for weight, body, tried in zip(weights, bodies, parts, strict=True):
        training, held_out = measure(body, cases), performance(tried, len(cases.classes))
        if test is None:
            # The folds' rules ask other questions, and this figure owes nothing to the outcome.
            held_out = held_out.model_copy(update={"cues_used": training.cues_used})
        body = counted(body, cases, test)
        made.append(
            Alternative(sensitivity_weight=weight, body=body, training=training, held_out=held_out)
        )
    chosen, frontier = made[0], _pareto_front(made) if made[1:] else ()
    return Rule(
        method=options.method,
        title=title,
        source="table",
        notes=tuple(_cautions(cases, chosen)),
        classes=cases.classes,
        cues=cues_of(cases, chosen.body),
        body=chosen.body,
        splitting_profile=splitting_profile(chosen.body, cases.classes),
        training=chosen.training,
        held_out=chosen.held_out,
        held_out_by="cross-validation" if test is None else "test cases",
        frontier=frontier,
        frontier_cues=cues_of(cases, *(tree.body for tree in frontier)),
        options=options,
    )


def check_classes(cases: LabelledCases) -> None:
    """A model's cases may lack a class: an answer that most experts never give."""
    for name, count in zip(cases.classes, cases.counts, strict=True):
        if count < 2 and cases.probability is None:
            raise InputError(
                f"there are too few cases of '{name}' to learn from: {count}. "
                "Add cases, or merge it with another class.",
                "outcome",
            )


def cues_of(cases: LabelledCases, *bodies: Body) -> tuple[Factor, ...]:
    used = {use.cue for body in bodies for use in cue_uses(body)}
    return tuple(cue for cue in cases.cues if cue.id in used)


def _cross_validated(
    cases: LabelledCases,
    learn_all: Callable[[LabelledCases, Progress], list[Body]],
    seed: int,
    progress: Progress,
) -> list[list[Predictions]]:
    folds = cases.folds(FOLDS, np.random.default_rng(seed))
    by_fold = []
    for k, out in enumerate(folds):
        own = portion(progress, k / len(folds), (k + 1) / len(folds))
        held_out, bodies = cases.subset(out), learn_all(cases.subset(~out), own)
        own(1.0)
        by_fold.append([predict(body, decided(body, held_out)) for body in bodies])
    return [list(parts) for parts in zip(*by_fold, strict=True)]


def _pareto_front(trees: list[Alternative]) -> tuple[Alternative, ...]:
    """Judged on the training cases: choosing by the held-out figures would flatter them."""
    by_rates: dict[tuple[float, ...], Alternative] = {}
    for tree in trees:
        rates = tuple(one.estimate if one else 0.0 for one in reversed(tree.training.recall))
        by_rates.setdefault(rates, tree)
    return tuple(
        by_rates[own]
        for own in sorted(by_rates)
        if min(own) and not any(o != own and o[0] >= own[0] and o[1] >= own[1] for o in by_rates)
    )


def undecided_notes(cases: LabelledCases, body: Body) -> list[Note]:
    blank = len(cases) - len(decided(body, cases))
    return [Note.of("no_cue_known", count=blank, cases=len(cases))] if blank else []


def _cautions(cases: LabelledCases, made: Alternative) -> list[Note]:
    if cases.probability is not None:
        return []
    notes = []
    used, blank = cues_of(cases, made.body), np.isnan(cases.values).mean(axis=0)
    if often := [c.name for c, b in zip(cases.cues, blank, strict=True) if c in used and b > 0.25]:
        notes.append(Note.of("often_blank", cues=tuple(often)))
    notes += undecided_notes(cases, made.body)
    recall, found = [one for one in made.held_out.recall if one], made.held_out.balanced_accuracy
    fewest, name = min(zip(map(sum, made.held_out.confusion), cases.classes, strict=True))
    if found is None:
        return [*notes, Note.of("class_not_held_out", name=name)]
    if fewest < _FEW_CASES:
        notes.append(Note.of("few_cases", count=fewest))
    # The lower ends of the recalls' intervals, combined as independent errors.
    margin = np.sqrt(sum((one.estimate - one.low) ** 2 for one in recall)) / len(recall)
    if found - margin <= 1 / len(cases.classes):
        notes.append(Note.of("no_better_than_chance"))
    return notes
