"""Compare groups of experts, such as specialties or centres."""

from collections import Counter

import numpy as np

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import Profile, profiles_of, random_cases
from panelwise_analysis.estimators.estimate import one_class, weight_row
from panelwise_analysis.fitting.goodness import FEWEST_EXPERTS
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Covariance, Fit, Importance, Model, ModelPart, Weight
from panelwise_analysis.models.sampling import critical_value
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.transfer.permutation import permutation_tests
from panelwise_analysis.transfer.scores import Statistic
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats

_APART = 0.5
"""How far a group's effects are expected to lie from everyone's, in log-odds. A wide guess."""
_CASES = 1000
_LISTED = 5


class Group(ModelPart):
    name: str
    experts: int
    answers: int
    yes_share: float | None
    """Of yes over all allowed cases, by the group's weights. None in a pick-one study."""
    weights: list[Weight]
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
    models = [group_model(part, everyone) for part in parts]
    cases = np.unique(random_cases(study, _CASES, seed), axis=0)
    assessed = [Assessor(model).assess(cases) for model in models]
    figures = np.array([[each.probability, each.low, each.high] for each in assessed])
    return GroupComparison(
        simulated=answers.simulated,
        groups=[
            Group(
                name=name,
                experts=part.experts,
                answers=len(part),
                yes_share=None if study.pick_one else each.probability.mean(),
                weights=model.weights,
                importance=importance(model),
            )
            for name, part, model, each in zip(names, parts, models, assessed, strict=True)
        ],
        left_out=answers.experts - shown.experts,
        p=tests.overall,
        leniency_p=tests.leniency,
        weights_p=tests.weights,
        differences=[
            Difference(name=block.name, p=p)
            for block, p in zip(basis.blocks, tests.blocks, strict=True)
        ],
        parting=_parting(study, cases, figures.reshape(len(names), 3, len(cases), -1)),
    )


def group_model(answers: Answers, everyone: RandomInterceptLogit) -> Model:
    """A group's logit. Its errors are a jackknife over experts, plus what the ridge may hide."""
    basis, count = everyone.basis, answers.experts
    logit = RandomInterceptLogit(basis, answers, everyone.effects, _APART)
    steps = logit.without_each - logit.without_each.mean(axis=0)
    inverse = np.linalg.inv(logit.curvature)
    effects = steps.T @ steps * (count - 1) / count + inverse * logit.precision @ inverse
    matrix, mean = (
        basis.to_weights @ effects @ basis.to_weights.T,
        basis.to_weights @ logit.effects,
    )
    critical, errors = critical_value(count - 1), np.sqrt(matrix.diagonal())
    return Model(
        model="logit",
        estimator="ml",
        study=basis.study,
        weights=[
            weight_row(term, w, se=se, low=w - critical * se, high=w + critical * se)
            for term, w, se in zip(basis.coding.terms, mean, errors, strict=True)
        ],
        importance=[],
        fit=Fit(),
        terms=list(basis.coding.terms),
        classes=[one_class(mean)],
        covariance=Covariance(matrix=matrix.tolist(), df=count - 1),
    )


def _parting(study: Study, cases: Floats, figures: Floats) -> list[PartingCase]:
    """`figures` are (groups, 3, N, choices), with only yes for a choice in a yes/no study."""
    gaps = np.ptp(figures[:, 0], axis=0)
    choices = study.choices if study.pick_one else ("yes",)
    return [
        PartingCase(
            profiles=profiles_of(study, cases[n]),
            choice=choices[gaps[n].argmax()],
            shares=[
                Statistic(value=value, low=low, high=high)
                for value, low, high in figures[:, :, n, gaps[n].argmax()]
            ],
        )
        for n in np.argsort(-gaps.max(axis=1), kind="stable")[:_LISTED]
    ]
