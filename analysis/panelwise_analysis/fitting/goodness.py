"""How well a model fits its answers, and how far off it may be on new cases."""

from typing import Any

import numpy as np
from scipy.special import xlogy

from panelwise_analysis.data.answers import FEWEST_EXPERTS
from panelwise_analysis.data.cases import profiles_of, random_cases
from panelwise_analysis.data.choices import Choices, distinct_by
from panelwise_analysis.estimators.estimate import Estimate, bic
from panelwise_analysis.estimators.likelihood import likelihood_of
from panelwise_analysis.estimators.uncertainty import chi_square
from panelwise_analysis.fitting.holdout import hit_rate, log_chances
from panelwise_analysis.models.model import Fit, HeldOut, Model, ScenarioShares
from panelwise_analysis.models.population import Population, has_posterior
from panelwise_analysis.models.sampling import covariance_draws
from panelwise_design import ProfileSpace, Study
from panelwise_design.arrays import Floats

_NEARLY_ALL = 0.9
_RANDOM_SCENARIOS = 1000
_NEW_CASES = 200
_VERSIONS = 200


def fit_statistics(
    model: Model, choices: Choices, tested: Estimate | None, held_out: HeldOut | None
) -> tuple[Fit, list[ScenarioShares]]:
    """`tested` is the fit that supplies tests, AIC and BIC: the model's own, or its companion."""
    population = Population.from_model(model)
    predicted = population.predict(choices.values)
    size = (tested and tested.parameters) or len(model.terms)
    figures = _on_random_scenarios(population)
    rho2_random = figures["rho2"]
    if not choices.adaptive:
        figures = _on_the_answers(model, choices, predicted[choices.scenario], tested, size)
    # Who meets an adaptive scenario depends on their leaning, unless nearly everyone does.
    fewest = max(FEWEST_EXPERTS, _NEARLY_ALL * choices.experts * choices.adaptive)
    shares = _scenario_shares(choices, predicted, fewest)
    gaps = [np.subtract(row.predicted, row.observed) for row in shares]
    fit = Fit(
        n=len(choices.choice),
        experts=choices.experts,
        scenarios=len(predicted),
        cluster=choices.clusters.unit,
        clusters=choices.clusters.count if choices.clusters.unit else None,
        adaptive=choices.adaptive,
        parameters=size,
        rho2_random=rho2_random,
        mean_absolute_deviation=np.abs(gaps).mean() if gaps else None,
        expected_error=expected_error(model),
        held_out=held_out,
        **figures,
    )
    return fit, shares


def _on_the_answers(
    model: Model, choices: Choices, by_answer: Floats, tested: Estimate | None, size: int
) -> dict[str, Any]:
    own = maximum = tested.log_likelihood if tested else None
    # A number's maximum is of the numbers themselves, while ρ² is about their bands.
    if own is None or model.estimator == "bayes" or choices.number is not None:
        own = float(log_chances(by_answer, choices).sum())
    null = null_log_likelihood(choices)
    constant = _constant_log_likelihood(model.study, choices.counts.sum(axis=0))
    ratio = None
    if maximum is not None and model.model not in ("mixed", "latent"):
        constants, least = choices.coding.constants.stop, constant
        if choices.number is not None:
            alone = likelihood_of(choices).of_terms(list(range(constants)))
            least = alone.log_likelihood(alone.maximise().theta)
        ratio = chi_square(2 * (maximum - least), size - constants)
    return {
        "log_likelihood": own,
        "null_log_likelihood": null,
        "rho2": 1 - own / null,
        "adjusted_rho2": 1 - (own - size) / null,
        "constant_log_likelihood": constant,
        "rho2_constant": 1 - own / constant if constant else None,
        "adjusted_rho2_constant": 1 - (own - size) / constant if constant else None,
        "aic": None if maximum is None else 2 * size - 2 * maximum,
        "bic": None if maximum is None else bic(maximum, size, len(by_answer)),
        "likelihood_ratio": ratio,
        "wald": tested.wald if tested else None,
        "hit_rate": hit_rate(by_answer, choices),
    }


def _on_random_scenarios(population: Population) -> dict[str, Any]:
    """What to expect if experts like these answered scenarios that were drawn at random."""
    study = population.coding.study
    levels = ProfileSpace(study).sample_scenarios(_RANDOM_SCENARIOS, np.random.default_rng(0))
    shares = population.collapsed().predict(study.values(levels))
    own = float(xlogy(shares, shares).sum())
    constant = _constant_log_likelihood(study, shares.sum(axis=0))
    return {
        "rho2": 1 + own / (len(shares) * np.log(shares.shape[1])),
        "rho2_constant": 1 - own / constant if constant else None,
        "hit_rate": shares.max(axis=1).mean(),
    }


def null_log_likelihood(choices: Choices) -> float:
    return float(-len(choices.choice) * np.log(choices.x.shape[1]))


def expected_error(model: Model) -> float:
    """The mean distance between the probability of a case on the ward and its plausible values.

    Of graded answers it is that of the figure which leads, and so for a number a part of its range.
    """
    values, point = random_cases(model.study, _NEW_CASES), Population.from_classes(model)
    if model.covariance is not None:
        drawn = covariance_draws(point.average, model.covariance, _VERSIONS)
        versions = Population.from_arrays(point.coding, drawn, kind=model.model)
    else:
        versions = Population.from_draws(model)
        versions = versions.versions(np.linspace(0, len(versions.share) - 1, _VERSIONS).astype(int))
    # As many copies of the estimate, so that both sides average over the same simulated experts.
    copies = point.versions(np.zeros(_VERSIONS, dtype=int))
    reading = point.family.reading
    drawn, usual = (
        reading.in_units(reading.sides(own.probabilities(values).mT)).mT
        for own in (versions, copies)
    )
    gaps = (drawn - usual) / reading.span
    if has_posterior(model):
        gaps -= gaps.mean(axis=-1, keepdims=True)
    return float(np.abs(gaps).mean())


def _constant_log_likelihood(study: Study, totals: Floats) -> float:
    shares, kind = totals / totals.sum(), study.kind
    if kind.options > 1 and not kind.ordered:
        shares[kind.profiled] = shares[kind.profiled].mean()
    return float(totals[totals > 0] @ np.log(shares[totals > 0]))


def _scenario_shares(choices: Choices, predicted: Floats, fewest: float) -> list[ScenarioShares]:
    experts = distinct_by(choices.scenario, choices.expert)
    first_answered = np.argsort(np.unique(choices.scenario, return_index=True)[1])
    return [
        ScenarioShares(
            profiles=profiles_of(choices.coding.study, choices.values[s]),
            n=int(choices.counts[s].sum()),
            experts=int(experts[s]),
            observed=(choices.counts[s] / choices.counts[s].sum()).tolist(),
            predicted=predicted[s].tolist(),
        )
        for s in first_answered
        if experts[s] >= fewest
    ]
