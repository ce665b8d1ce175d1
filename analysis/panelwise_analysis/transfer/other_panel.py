"""Score one panel's model on another panel's answers."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Clusters
from panelwise_analysis.models.model import Model, ModelPart
from panelwise_analysis.models.population import Population
from panelwise_analysis.transfer.scores import Scores, score
from panelwise_design import InputError, Study
from panelwise_design.cells import CellMatcher, unit_names


class PanelScore(ModelPart):
    simulated: bool
    """The model, the answers, or both."""
    experts: int
    scores: Scores


def score_model(model: Model, answers: Answers, study: Study | None = None) -> PanelScore:
    """`study` is the one that the answers belong to, where that is not the model's own."""
    if not len(answers):
        raise InputError("there are no answers to score the model on.")
    if study is not None:
        answers = _in_terms_of(model.study, study, answers)
    first = np.unique(answers.scenario, return_index=True)[1]
    shares = Population.from_model(model).predict(answers.values[first])[answers.scenario]
    unit = Clusters.of(answers).of_expert[answers.expert]
    return PanelScore(
        simulated=model.simulated or answers.simulated,
        experts=answers.experts,
        scores=score(shares, answers.choice, unit, pick_one=model.study.pick_one),
    )


def _in_terms_of(target: Study, source: Study, answers: Answers) -> Answers:
    """Factors are matched by id and levels by name. Those that the model lacks are ignored."""
    if target.choices != source.choices:
        raise InputError(
            f"the model chooses among {', '.join(target.choices)} and these answers among "
            f"{', '.join(source.choices)}. Use a model of the same decision.",
            "model",
        )
    if not target.pick_one and (target.positive, target.negative) == (
        source.negative,
        source.positive,
    ):
        answers = replace(answers, choice=1 - answers.choice)
    columns = []
    for factor in target.factors:
        if factor.id not in source.factor_ids:
            message = "the model needs this factor, and the answers' study does not have it."
            raise InputError(message, factor.id)
        f = source.factor_ids.index(factor.id)
        theirs, matcher = source.factors[f], CellMatcher(factor, "case")
        if factor.unit and theirs.unit and unit_names(factor.unit) != unit_names(theirs.unit):
            message = f"the model has this in {factor.unit} and the answers in {theirs.unit}."
            raise InputError(message, factor.id)
        shown, place = np.unique(answers.values[..., f], return_inverse=True)
        columns.append(np.array([matcher.value(theirs.level_of(value)) for value in shown])[place])
    return replace(answers, values=np.stack(columns, axis=-1))
