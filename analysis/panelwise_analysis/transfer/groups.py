"""Compare groups of experts, such as specialties or centres."""

from collections import Counter
from itertools import repeat

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import Profile, profiles_of, random_cases
from panelwise_analysis.estimators.estimate import Estimate, one_class, wald_row
from panelwise_analysis.fitting.goodness import FEWEST_EXPERTS
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Covariance, Importance, Model, ModelPart, Weight
from panelwise_analysis.models.sampling import critical_value, matrix_root
from panelwise_analysis.numerics.logistic import expit
from panelwise_analysis.numerics.logistic import logit as log_odds
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.transfer.change import widest_choice
from panelwise_analysis.transfer.permutation import permutation_tests
from panelwise_analysis.transfer.scores import Statistic
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats

_CASES = 1000
_LISTED = 5
_STEP = 1e-5


class Group(ModelPart):
    name: str
    experts: int
    answers: int
    yes_share: float | None
    """Of yes over all allowed cases, among experts like these. None in a pick-one study."""
    weights: list[Weight]
    """Of an expert whose leniency is typical of the group."""
    importance: list[Importance]


class Difference(ModelPart):
    name: str
    """A factor, an interaction or a constant."""
    p: float
    """Adjusted for testing all of them."""


class PartingCase(ModelPart):
    profiles: list[Profile]
    choice: str
    """Yes, or the option on whose share the groups are furthest apart."""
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
    basis = EffectBasis(study)
    everyone = RandomInterceptLogit(basis, shown)
    tests = permutation_tests(everyone, group, seed)
    parts = [shown.subset(group[shown.expert] == g) for g in range(len(names))]
    logits = [everyone.refitted(part) for part in parts]
    cases = np.unique(random_cases(study, _CASES, seed), axis=0)
    x = everyone.rows(cases)
    shares = np.array([own.shares(x @ own.effects) for own in logits])
    return GroupComparison(
        simulated=answers.simulated,
        groups=[
            Group(
                name=name,
                experts=part.experts,
                answers=len(part),
                yes_share=None if (yes := basis.family.share_of_yes(share)) is None else yes.mean(),
                weights=model.weights,
                importance=importance(model),
            )
            for name, part, model, share in zip(
                names, parts, map(as_model, logits), shares, strict=True
            )
        ],
        left_out=answers.experts - shown.experts,
        p=tests.overall,
        leniency_p=tests.leniency,
        weights_p=tests.weights,
        differences=[
            Difference(name=block.name, p=p)
            for block, p in zip(basis.blocks, tests.blocks, strict=True)
        ],
        parting=_parting(study, cases, logits, shares),
    )


def share_intervals(logit: RandomInterceptLogit, cases: Floats) -> Floats:
    """(3, N, choices) the shares and their intervals, by the delta method on the log-odds."""
    steps = _STEP * matrix_root(logit.covariance).T
    effects = np.vstack([logit.effects, logit.effects + steps])
    at, *moved = log_odds(logit.shares(np.tensordot(effects, logit.rows(cases), (1, 2))))
    error = np.linalg.norm(moved - at, axis=0) / _STEP
    margin = critical_value(logit.answers.experts - 1) * error
    return expit(np.array([at, at - margin, at + margin]))


def as_model(logit: RandomInterceptLogit) -> Model:
    """The typical expert of a group."""
    basis, count = logit.basis, logit.answers.experts
    mean = basis.to_weights @ logit.effects
    matrix = basis.to_weights @ logit.covariance @ basis.to_weights.T
    terms, critical = list(basis.coding.terms), repeat(critical_value(count - 1))
    rows = list(map(wald_row, terms, mean, np.sqrt(matrix.diagonal()), critical))
    covariance = Covariance(matrix=matrix.tolist(), df=count - 1)
    return Estimate("ml", terms, rows, [one_class(mean)], covariance=covariance).saved(basis.study)


def _parting(
    study: Study, cases: Floats, logits: list[RandomInterceptLogit], shares: Floats
) -> list[PartingCase]:
    """`shares` are (groups, N, choices)."""
    gaps = np.ptp(shares, axis=0)
    widest = np.argsort(-gaps.max(axis=1), kind="stable")[:_LISTED]
    choices = widest_choice(study, gaps[widest])
    figures = np.array([share_intervals(own, cases[widest]) for own in logits])
    return [
        PartingCase(
            profiles=profiles_of(study, case),
            choice=study.choices[j],
            shares=[Statistic(value=v, low=low, high=high) for v, low, high in figures[..., n, j]],
        )
        for n, (case, j) in enumerate(zip(cases[widest], choices, strict=True))
    ]
