"""The saved form of every kind of model: the contents of `model.json`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationError, model_validator

from panelwise_analysis.models.check import Check
from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.models.kinds import VARIANTS
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import FitOptions, Kind
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.models.patterns import Pattern
from panelwise_analysis.models.saved_groups import SavedGroup
from panelwise_analysis.models.saved_structure import SavedStructure
from panelwise_design import Coding, InputError, Problem, Study, parse_study
from panelwise_design.cells import unit_names
from panelwise_design.errors import choices_hint
from panelwise_design.shape_errors import in_words, place
from panelwise_design.study import Level

FORMAT = 2
_UPDATE_NOTE = re.compile(r"were updated with (\d+) real decisions?, each counting as (\S+) of")

Estimator = Literal["ml", "firth", "bayes", "imported"]


class Weight(ModelPart):
    """One estimate, with its 95% interval."""

    term: str
    estimate: float
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    df: float | None = None
    se_classical: float | None = None
    odds_ratio: float | None = None
    odds_ratio_low: float | None = None
    odds_ratio_high: float | None = None


class Importance(ModelPart):
    factor: str
    share: float
    low: float | None = None
    high: float | None = None


class JointTest(ModelPart):
    """An F statistic where there is a `df_denominator`, and otherwise a chi-square."""

    statistic: float
    df: int
    df_denominator: float | None = None
    p: float


class Linearity(ModelPart):
    """A factor's `steps`, `linear`, `log` or `quadratic` coding against a weight for each level."""

    factor: str
    coding: str
    test: JointTest | None = None
    reason: str | None = None
    """Why there is no test."""


class ScenarioShares(ModelPart):
    """A scenario that at least five experts answered. Shares are over `Study.choices`."""

    profiles: list[dict[str, Level]]
    """One in a yes/no study, and otherwise one for each option."""
    n: int
    experts: int
    observed: list[float]
    predicted: list[float]


class CalibrationBin(ModelPart):
    n: int
    predicted: float
    observed: float


class HeldOut(ModelPart):
    """Answers predicted by fits that saw nothing of the expert (or group) who gave them.

    After an adaptive survey each prediction knows that expert's earlier answers.
    """

    estimator: Estimator
    approximate: bool = False
    """In the first release, the folds of a `bayes` model were fitted by a normal approximation."""
    folds: int
    log_loss: float
    log_loss_se: float
    sequence_log_loss: float
    """Per answer, of each expert's answers taken together: it credits knowing that they differ."""
    null_log_loss: float
    """Of equal shares."""
    hit_rate: float
    calibration_slope: float | None = None
    """1 is right; below 1 the predictions are too extreme."""
    calibration: list[CalibrationBin]
    check: Check | None = None
    """None with too few experts, and in a model from the first release."""


class Fit(ModelPart):
    """How well the model fits its answers. All of it is None for an imported model."""

    n: int | None = None
    experts: int | None = None
    scenarios: int | None = None
    cluster: Literal["expert", "group"] | None = None
    """The independent unit. None: too few, and the errors describe these experts only."""
    clusters: int | None = None
    adaptive: bool = False
    """Scenarios were chosen from earlier answers, so they are close calls. `rho2`, `rho2_constant`
    and `hit_rate` are then those expected on random scenarios, and there is no likelihood."""
    parameters: int | None = None
    log_likelihood: float | None = None
    null_log_likelihood: float | None = None
    """At equal shares, as in the BAIT paper."""
    rho2: float | None = None
    adjusted_rho2: float | None = None
    rho2_random: float | None = None
    """What the model expects on scenarios drawn at random. It does not depend on the design."""
    constant_log_likelihood: float | None = None
    """Of the constants alone."""
    rho2_constant: float | None = None
    """Against the constants alone: statsmodels' `prsquared`."""
    adjusted_rho2_constant: float | None = None
    aic: float | None = None
    bic: float | None = None
    likelihood_ratio: JointTest | None = None
    """The logit against the constants alone. It treats all answers as independent."""
    wald: JointTest | None = None
    """The same question, counting experts. It needs more experts than weights."""
    hit_rate: float | None = None
    mean_absolute_deviation: float | None = None
    """Between the shares in `Model.scenarios`, as a share of 1. In sample, so it flatters."""
    expected_error: float | None = None
    """The mean absolute error of a new case's probability that the uncertainty implies."""
    held_out: HeldOut | None = None


class Companion(ModelPart):
    """The population's logit that accompanies a `bayes` model, and supplies its tests."""

    estimator: Estimator
    weights: list[Weight]
    log_likelihood: float
    rho2: float


class BayesReport(ModelPart):
    """What a `bayes` model assumed, and how far its sampler can be trusted."""

    priors: list[str]
    """In words, one sentence or two for each part of the model."""
    hyperparameters: Hyperparameters | None = None
    """The same in numbers. None in a model from the first release."""
    chains: int
    warm_up: int
    iterations: int
    """For each chain, after the warm-up. `Model.draws` holds a few that stand for all."""
    r_hat: float
    """The largest over the weights and the spreads."""
    effective_draws: int
    """The smallest over the weights."""
    effective_draws_spread: int
    seed_shift: float | None = None
    """Another seed would move the intervals' ends of 99% of cases by less, as a share of 1."""
    borrowed: dict[str, float] = {}
    """For each factor shared with the prior study, the probability that it is like that study's."""


class Separation(ModelPart):
    """Answers that are predicted perfectly, so that maximum likelihood has no finite weight."""

    terms: list[str]
    levels: list[str]
    """As `factor=level`. Empty where only a combination of factors separates."""


class ClassCount(ModelPart):
    """One of the numbers of latent classes that were tried."""

    classes: int
    log_likelihood: float
    bic: float


class ExpertClass(ModelPart):
    """Experts whose weights are normal around one mean."""

    share: float
    mean: list[float]
    """Over `Model.terms`."""
    spread: list[float] = []
    """The covariance of the weights between experts, at `Model.spread_entries`."""


class Covariance(ModelPart):
    """The uncertainty of the mean weights of a model with one class and no spread."""

    matrix: list[list[float]]
    df: float | None = Field(default=None, gt=0)
    """Of Student's t; None for the normal."""


class Draws(ModelPart):
    """Equally likely versions of `Model.classes`."""

    share: list[list[float]]
    """(D, C)"""
    mean: list[list[list[float]]]
    """(D, C, len(terms))"""
    spread: list[list[list[float]]]
    """(D, C, len(spread_entries))"""
    ends: Literal["percentiles", "moments"] = "percentiles"
    """How an interval is found from them. Models from the first release have percentiles."""


class RealDecisions(ModelPart):
    """What a model has learnt from beyond its panel's answers."""

    count: int = Field(ge=1)
    weight: float = Field(gt=0)
    """How many of the panel's answers one decision counted as, on average."""

    def plus(self, earlier: "RealDecisions | None") -> "RealDecisions":
        if earlier is None:
            return self
        count = self.count + earlier.count
        total = self.count * self.weight + earlier.count * earlier.weight
        return RealDecisions(count=count, weight=total / count)


class Model(ModelPart):
    format: int = FORMAT
    model: Kind
    estimator: Estimator
    study: Study
    simulated: bool = False
    imported: bool = False
    """It was fitted elsewhere, and came into a study as a `model.json`."""
    real_decisions: RealDecisions | None = None
    """If given, the shares are no longer the panel's alone, and `fit` is of the model before."""
    options: FitOptions | None = None
    """What was asked for, with the seed. None for an imported model."""
    notes: list[Note] = []
    weights_of: Literal["population", "typical expert"] = "population"
    weights: list[Weight]
    """Over `terms`. With several classes: the average over experts."""
    differences: list[Weight] = []
    """How experts differ: `sd(term)`, or `class 1: share` and `class 1: term`."""
    importance: list[Importance]
    patterns: list[Pattern] = []
    fit: Fit
    ml: Companion | None = None
    bayes: BayesReport | None = None
    separation: Separation | None = None
    linearity: list[Linearity] = []
    scenarios: list[ScenarioShares] = []
    class_counts: list[ClassCount] = []
    terms: list[str]
    """`Coding.terms`, then the kind's own parameters."""
    classes: list[ExpertClass]
    spread_entries: list[tuple[int, int]] = []
    """Row <= column of the entries of the covariance between experts that are not zero."""
    covariance: Covariance | None = None
    draws: Draws | None = None
    structure: SavedStructure | None = None
    groups: list[SavedGroup] = Field(default=[], exclude_if=lambda groups: not groups)
    """The centres or specialties that have a share of their own. Small ones are not named."""
    also: list["Model"] = Field(default=[], exclude_if=lambda also: not also)
    """The models of further questions, which are assessed with this one."""

    def asking(self, question_id: str) -> "Model":
        """The model of this question alone."""
        models = {own.study.question_id: own for own in (self, *self.also)}
        if question_id not in models:
            hint = choices_hint(question_id, models)
            raise InputError(f"there is no model of a question '{question_id}'. {hint}", "question")
        return models[question_id].model_copy(update={"also": []})

    @model_validator(mode="before")
    @classmethod
    def _with_real_decisions(cls, fields: Any) -> Any:
        """The first release told of an update only in a note."""
        if not isinstance(fields, Mapping) or "real_decisions" in fields:
            return fields
        learnt = None
        for count, weight in _UPDATE_NOTE.findall(str(fields.get("notes"))):
            learnt = RealDecisions(count=count, weight=weight).plus(learnt)
        return {**fields, "real_decisions": learnt}


def _as_fitted(study: Study, terms: object) -> Study:
    """The first release measured every factor from zero, and its terms show that."""
    plain = {str(term).partition("@")[0] for term in terms} if isinstance(terms, list) else set()
    factors = tuple(
        own.model_copy(update={"origin": 0.0}) if own.measured_from and own.id in plain else own
        for own in study.factors
    )
    return study if factors == study.factors else study.model_copy(update={"factors": factors})


def parse_model(document: object) -> Model:
    """The model that a parsed `model.json` holds, checked so that it can be assessed."""
    if not isinstance(document, Mapping) or "format" not in document or "study" not in document:
        raise InputError("this is not a Panelwise model. Use the model.json of a fit or an import.")
    if isinstance(document["format"], int) and document["format"] > FORMAT:
        raise InputError(
            f"the model has format {document['format']} and this version reads up to {FORMAT}. "
            "Update Panelwise.",
            "format",
        )
    also = document.get("also", [])
    also = list(map(parse_model, also)) if isinstance(also, list) else also
    try:
        parts = {
            "study": _as_fitted(parse_study(document["study"]), document.get("terms")),
            "also": also,
        }
        model = Model.model_validate({**document, **parts})
        faults = list(_faults(model))
    except InputError as error:
        faults = [(f"study.{p.field}".rstrip("."), p.message) for p in error.problems]
    except ValidationError as error:
        faults = [(place(e["loc"]), in_words(e)) for e in error.errors()[:5]]
    if faults:
        raise damaged(faults, "The model is damaged: fit or import it again.")
    return model


def damaged(faults: list[tuple[str, str]], remedy: str) -> InputError:
    """The refusal of a saved file, from each fault's field and message."""
    return InputError(
        problems=[Problem(at, f"{what.rstrip('.')}. {remedy}") for at, what in faults]
    )


def _faults(model: Model) -> Iterator[tuple[str, str]]:
    coded = list(Coding(model.study).terms)
    size, classes, entries = len(model.terms), len(model.classes), len(model.spread_entries)
    if not 1 <= model.format <= FORMAT:
        yield "format", f"{model.format} is not a known format"
    if model.terms[: len(coded)] != coded:
        yield "terms", "these are not the terms of the model's study"
    elif (own := _own_terms(model)) is None:
        yield "model", f"its study does not allow a {model.model} model"
    elif model.terms[len(coded) :] != own:
        yield "terms", f"these are not the terms of a {model.model} model"
    if [weight.term for weight in model.weights] != model.terms:
        yield "weights", "there must be one for each term"
    if not {row.factor for row in model.importance} <= set(model.study.factor_ids):
        yield "importance", "these are not the factors of the model's study"
    if not all(0 <= row <= column < size for row, column in model.spread_entries):
        yield "spread_entries", "an entry lies outside the terms"
    shares = [c.share for c in model.classes]
    means, spreads = [c.mean for c in model.classes], [c.spread for c in model.classes]
    if not (_has_shape(means, classes, size) and _has_shape(spreads, classes, entries)):
        yield "classes", "the sizes do not match the terms"
    elif not _are_shares([shares]):
        yield "classes", "the shares must add up to 1"
    elif size >= len(coded) and not np.allclose(model.study.kind.in_order(np.array(means)), means):
        yield "classes", "the cuts are out of order, or the steepness is negative"
    elif any(
        row == column and part.spread[p] < 0
        for part in model.classes
        for p, (row, column) in enumerate(model.spread_entries)
    ):
        yield "classes", "a variance is negative"
    if model.covariance:
        matrix = model.covariance.matrix
        if not _has_shape(matrix, size, size) or min(np.diag(matrix)) < 0:
            yield "covariance", "this is not a covariance of the terms"
    if draws := model.draws:
        count = len(draws.share)
        if not (
            _has_shape(draws.share, count, classes)
            and _has_shape(draws.mean, count, classes, size)
            and _has_shape(draws.spread, count, classes, entries)
            and _are_shares(draws.share)
        ):
            yield "draws", "the draws do not match the classes"
    questions = [own.study.question_id for own in (model, *model.also)]
    if len(set(questions)) < len(questions) or any(own.also for own in model.also):
        yield "also", "a question has two models"
    if not all(about_same_cases(model.study, own.study) for own in model.also):
        yield "also", "these models are about other cases"
    if model.structure:
        count = len(draws.share) if draws and model.model == "logit" else -1
        yield from (("structure", fault) for fault in model.structure.faults(model.study, count))
        for group in model.groups:
            faults = group.faults(size, model.spread_entries, model.structure)
            yield from (("groups", fault) for fault in faults)
    elif model.patterns or model.groups or (model.bayes and model.bayes.hyperparameters):
        yield "structure", "this is missing"
    yield from (("patterns", fault) for one in model.patterns if (fault := one.fault(model.study)))


def about_same_cases(one: Study, other: Study) -> bool:
    """Whether a case of one is a case of the other, and settled in both or in neither."""
    first, second = (
        [
            *((f.id, f.levels, f.accepts, unit_names(f.unit)) for f in study.factors),
            *(knockout.when.split() for knockout in study.knockouts),
        ]
        for study in (one, other)
    )
    return first == second


def _own_terms(model: Model) -> list[str] | None:
    rule = VARIANTS.get(model.model)
    try:
        return list(rule(Coding(model.study)).terms) if rule else []
    except InputError:
        return None


def _has_shape(nested: Sequence[object], *shape: int) -> bool:
    return np.array(nested, dtype=object).shape == shape


def _are_shares(rows: list[list[float]]) -> bool:
    shares = np.array(rows)
    return bool((shares >= 0).all() and np.allclose(shares.sum(axis=1), 1, atol=1e-3))
