"""Compare groups of experts, such as specialties or centres."""

from collections import Counter

import numpy as np
from pydantic import Field

from panelwise_analysis.bayes.axes import basis_for
from panelwise_analysis.bayes.refits import quick_posterior
from panelwise_analysis.data.answers import FEWEST_EXPERTS, Answers
from panelwise_analysis.data.cases import Profile, profiles_of, random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.fitting.scores import Statistic
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Importance, Weight
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.panel.graded_intercept import random_intercept_logit
from panelwise_analysis.panel.grades import Grades
from panelwise_analysis.transfer.change import widest_choice
from panelwise_analysis.transfer.group_fit import GroupFit, holding_scores
from panelwise_analysis.transfer.permutation import permutation_tests, tested_blocks
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats

_CASES = 1000
_LISTED = 5


class Group(ModelPart):
    name: str
    experts: int
    answers: int
    yes_share: float | None
    """Of yes over all allowed cases, among experts like these. None in a pick-one study."""
    shares: dict[str, float] = Field(default={})
    """In a choice: the same of each answer."""
    mean_answer: float | None = None
    """Of a scale or a number, over the same cases."""
    weights: list[Weight]
    """Of an expert whose leniency is typical of the group, apart from vetoes."""
    importance: list[Importance]


class Difference(ModelPart):
    name: str
    """A factor, an interaction or a constant."""
    p: float
    """Adjusted for testing all of them."""


class PartingCase(ModelPart):
    profiles: list[Profile]
    choice: str
    """Yes, or the option on whose share the groups are furthest apart. Of graded answers
    without a yes: a grade and all above it."""
    shares: list[Statistic]
    """In the order of `groups`."""


class GroupComparison(ModelPart):
    simulated: bool
    groups: list[Group]
    left_out: int
    """Experts without a group, or in one of fewer than five. They count nowhere here."""
    p: float
    """Of the test that the groups do not differ at all."""
    leniency_p: float | None
    weights_p: float
    differences: list[Difference]
    parting: list[PartingCase]
    """The cases with the widest gaps. Picking the widest overstates them: unless `p` is small,
    they may be chance alone."""


def compare_groups(study: Study, answers: Answers, *, seed: int = 0) -> GroupComparison:
    """By `answers.groups`, in which an empty name is no group."""
    answers = answers.unsettled(study)
    sizes = Counter(filter(None, answers.groups or ()))
    names = sorted(name for name, size in sizes.items() if size >= FEWEST_EXPERTS)
    if answers.groups is None or len(names) < 2:
        raise InputError(
            f"a comparison needs two groups of at least {FEWEST_EXPERTS} experts who have "
            "answered; smaller groups could identify a person. Merge groups, or wait for more.",
            "group",
        )
    shown = answers.subset(np.isin(answers.groups, names)[answers.expert])
    group = np.array([names.index(name) for name in shown.groups or ()])
    basis = basis_for(study, shown)
    shared = quick_posterior(study, shown, seed).structure
    everyone = random_intercept_logit(basis, shown, shared)
    tests = permutation_tests(everyone, group, seed, holding_scores(everyone, shown))
    parts = [shown.subset(group[shown.expert] == g) for g in range(len(names))]
    fits = [GroupFit(everyone, part) for part in parts]
    cases = np.unique(random_cases(study, _CASES, seed), axis=0)
    shares = np.array([own.shares(cases) for own in fits])
    grades = Grades.of(Choices.of(basis.coding, shown)) if study.decided.kind.graded else None
    return GroupComparison(
        simulated=answers.simulated,
        groups=[
            Group(
                name=name,
                experts=part.experts,
                answers=len(part),
                yes_share=None if (yes := basis.family.share_of_yes(share)) is None else yes.mean(),
                shares=dict(
                    zip(filter(None, study.kind.aim_names), share.mean(axis=0), strict=False)
                ),
                mean_answer=grades and grades.mean_and_sd(share.mean(0) @ grades.of_choices)[0],
                weights=model.weights,
                importance=importance(model),
            )
            for name, part, model, share in zip(
                names, parts, (own.as_model() for own in fits), shares, strict=True
            )
        ],
        left_out=answers.experts - shown.experts,
        p=tests.overall,
        leniency_p=tests.leniency,
        weights_p=tests.weights,
        differences=[
            Difference(name=name, p=p)
            for name, p in zip(tested_blocks(basis)[0], tests.blocks, strict=True)
        ],
        parting=_parting(study, cases, fits, shares),
    )


def _parting(
    study: Study, cases: Floats, fits: list[GroupFit], shares: Floats
) -> list[PartingCase]:
    """`shares` are (groups, N, choices)."""
    kind = study.kind
    names, counted = study.choices, np.eye(len(study.choices), dtype=bool)
    if kind.graded:
        grades = [kind.yes_from] if kind.yes_from else [*range(1, len(names))]
        names, counted = tuple(map(kind.from_up, grades)), np.tri(len(names), dtype=bool).T[grades]
    gaps = np.ptp(shares @ counted.T, axis=0)
    widest = np.argsort(-gaps.max(axis=1), kind="stable")[:_LISTED]
    choices = gaps[widest].argmax(axis=1) if kind.graded else widest_choice(study, gaps[widest])
    figures = np.array([own.intervals(cases[widest], counted[choices]) for own in fits])
    return [
        PartingCase(
            profiles=profiles_of(study, case),
            choice=names[j],
            shares=[Statistic(value=v, low=low, high=high) for v, low, high in figures[..., n]],
        )
        for n, (case, j) in enumerate(zip(cases[widest], choices, strict=True))
    ]
