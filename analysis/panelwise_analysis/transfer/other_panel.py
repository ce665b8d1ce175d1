"""Score one panel's model on another panel's answers."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices, Clusters, sum_by
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.fitting.scores import Outcomes, Scores, score_outcomes
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.two_sides import cut_in_two
from panelwise_analysis.panel.graded_intercept import random_intercept_logit
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.cells import CellMatcher, swaps_yes_and_no, unit_names

_STEP = 1e-4


class PanelScore(ModelPart):
    simulated: bool
    """The model, the answers, or both."""
    experts: int
    adjusted: bool
    """The survey was adaptive, so each expert's leniency was taken out of their answers first."""
    settled: int = 0
    """Answers that were left out, because a knockout of either study settles their case."""
    scores: Scores


def score_model(model: Model, answers: Answers, study: Study | None = None) -> PanelScore:
    """`study` is the one that the answers belong to, where that is not the model's own."""
    if not len(answers):
        raise InputError("there are no answers to score the model on.")
    own = study or model.study
    given, answers = len(answers), answers.unsettled(own)
    if own.choices != model.study.choices and own.kind.yes_from and model.study.kind.yes_from:
        model, own, answers = _as_yes_or_no(model, own, answers)
        study = own
    if study is not None and model.study.knockouts:
        answers = answers.unsettled(model.study, _in_terms_of(model.study, study, answers.values))
    mirrored = own.kind.labels == model.study.kind.labels[::-1]
    if len(own.kind.aims) > 1:
        study, answers = _in_order_of(model.study, own, answers)
        own = study
    elif own.choices == model.study.choices and (mirrored or swaps_yes_and_no(own, model.study)):
        answers = replace(answers, choice=len(own.choices) - 1 - answers.choice)
    basis, unit = EffectBasis(own), Clusters.of(answers).of_expert
    adjusted = basis.leniency is not None and is_adaptive(Choices.of(basis.coding, answers))
    if adjusted:
        outcomes = _without_leniency(random_intercept_logit(basis, answers), unit)
    else:
        outcomes = Outcomes(np.eye(len(own.choices))[answers.choice], unit[answers.expert])
    values = answers.scenario_values
    if study is not None:
        values = _in_terms_of(model.study, study, values)
    shares = Population.from_model(model).predict(values)[answers.scenario]
    return PanelScore(
        simulated=model.simulated or answers.simulated,
        experts=answers.experts,
        adjusted=adjusted,
        settled=given - len(answers),
        scores=score_outcomes(own, shares, outcomes),
    )


def _as_yes_or_no(model: Model, own: Study, answers: Answers) -> tuple[Model, Study, Answers]:
    """Two panels that answered in other grades are compared on what both call yes."""
    kind = model.study.kind
    if kind.graded:
        model = cut_in_two(model, kind.constant_rows[kind.middle])
    yes = (answers.choice >= own.kind.middle).astype(np.int64)
    return model, own.model_copy(update={"response": None}), replace(answers, choice=yes)


def _in_order_of(target: Study, own: Study, answers: Answers) -> tuple[Study, Answers]:
    """A choice with the target's answers, if it has the same ones in any order."""
    places = [target.choice_named(name) for name in own.choices]
    if len(target.kind.aims) != len(places) or None in places:
        return own, answers
    reordered = replace(answers, choice=np.array(places)[answers.choice])
    return own.model_copy(update={"response": target.response}), reordered


def _without_leniency(logit: RandomInterceptLogit, unit: Ints) -> Outcomes:
    """What a random expert of the panel would have answered, by regression standardisation.

    An adaptive survey gives lenient experts worse cases, so as they stand its answers make any
    model look too sure. Each becomes the panel's share plus its residual for its own expert.
    """

    def correction(effects: Floats) -> Floats:
        return logit.shares(logit.x @ effects) - logit.fitted(effects)

    at = correction(logit.effects)
    moved = [correction(logit.effects + step) - at for step in _STEP * np.eye(logit.basis.width)]
    return Outcomes(
        logit.chosen + at,
        unit[logit.answers.expert],
        expected=logit.shares(logit.x @ logit.effects),
        jacobian=np.stack(moved, axis=-1) / _STEP,
        influence=sum_by(unit, logit.without_each.mean(axis=0) - logit.without_each),
    )


def _in_terms_of(target: Study, source: Study, values: Floats) -> Floats:
    """Factors are matched by id and levels by name. Those that the model lacks are ignored."""
    asked = [own.response for own in (target, source)]
    limits = {(own.low, own.high) if own else (None, None) for own in asked}
    units = {frozenset(unit_names(own.unit)) for own in asked if own and own.unit}
    if len(limits) > 1 or len(units) > 1:
        raise InputError(
            "the model and these answers are not about a number with the same limits and unit. "
            "Use a model of the same question.",
            "model",
        )
    if target.choices != source.choices:
        raise InputError(
            f"the model chooses among {', '.join(target.choices)} and these answers among "
            f"{', '.join(source.choices)}. Use a model of the same decision.",
            "model",
        )
    columns = []
    for factor in target.factors:
        if factor.id not in source.factor_ids:
            message = f"the model needs the factor {factor.name}, which the answers' study lacks."
            raise InputError(message, factor.id)
        f = source.factor_ids.index(factor.id)
        theirs, matcher = source.factors[f], CellMatcher(factor, "case")
        if factor.unit and theirs.unit and unit_names(factor.unit) != unit_names(theirs.unit):
            message = (
                f"the model has {factor.name} in {factor.unit}, and the answers in {theirs.unit}."
            )
            raise InputError(message, factor.id)
        shown, place = np.unique(values[..., f], return_inverse=True)
        columns.append(np.array([matcher.value(theirs.level_of(value)) for value in shown])[place])
    return np.stack(columns, axis=-1)
