"""How many experts and scenarios a study needs, and when a running survey has enough.

An error is the mean absolute difference, over random allowed cases, between the `bayes` model's
probability and the share among all experts like the panel. It is a share of 1. On a scale it is
about the share from `yes_from` up, or else in the upper half. Of a number it is the median's
error, as a part of the range.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from panelwise_analysis.adaptive.space import DesignSpace, design_space
from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.population import Population
from panelwise_analysis.planning.forecast import Method, Preposterior, information, usual_variances
from panelwise_design import InputError, Study, Weights, limits
from panelwise_design.arrays import Floats, Ints
from panelwise_design.parts import Frozen
from panelwise_design.priors import checked_prior

MOST_EXPERTS = 10_000
LONGEST_SURVEY = 200
"""No more scenarios than this are advised for one expert."""
_EXPERTS, _SCENARIOS = (5, 10, 15, 30, 60), (12, 20, 35)
_TRUTHS = 16
_BASE_RATE_SPREAD = 0.3
"""Of the prior's: a study is built around cases on which experts could go either way."""


class Forecast(Frozen):
    experts: int
    answers: int
    """By all experts together."""
    scenarios: float
    """Per expert, on average."""
    error: float


class Needed(Frozen):
    """Two ways to a target, each the fewest that would do. None where it cannot be reached."""

    target: float
    experts: int | None
    """In all, with as many scenarios each as planned or answered."""
    scenarios: int | None
    """For each of the experts that are planned or have answered."""


class Plan(Forecast):
    method: Method
    error_low: float | None
    error_high: float | None
    """Eight in ten plausible sets of weights give an error in between. None if they were given."""
    table: list[Forecast]
    """Other numbers of experts and scenarios."""
    needed: Needed | None


class Precision(Forecast):
    more_experts: list[Forecast]
    more_scenarios: list[Forecast]
    needed: Needed | None


def usual_scenarios(study: Study) -> int:
    """The paper's 35, or as many as a small study has."""
    return min(35, len(design_space(study).candidates))


def plan(
    study: Study,
    *,
    experts: int = 15,
    scenarios: int = 35,
    method: Method = "adaptive",
    target: float | None = None,
    prior: Model | Weights | None = None,
) -> Plan:
    """The error to expect. `prior` is what the weights are expected to be, as from a pilot."""
    _check(method, target)
    for field, count, most in (
        ("experts", experts, MOST_EXPERTS),
        ("scenarios", scenarios, limits.SCENARIOS),
    ):
        if not 1 <= count <= most:
            raise InputError(f"{count} is not possible. Give 1 to {most}.", field)
    space = design_space(study, scenarios)
    space.check(scenarios)
    preposteriors = [Preposterior.of(space, *truth, method) for truth in _truths(space, prior)]

    def errors(experts: int, scenarios: int) -> list[float]:
        return [preposterior.error(np.full(experts, scenarios)) for preposterior in preposteriors]

    def forecast(experts: int, scenarios: int) -> Forecast:
        return _forecast(np.full(experts, scenarios), float(np.mean(errors(experts, scenarios))))

    low, high = np.quantile(errors(experts, scenarios), [0.1, 0.9])
    lengths = sorted({min(count, len(space.candidates)) for count in (*_SCENARIOS, scenarios)})
    needed = None
    if target is not None:
        needed = Needed(
            target=target,
            experts=_fewest(lambda n: forecast(n, scenarios).error <= target, 1, MOST_EXPERTS),
            scenarios=_fewest(lambda n: forecast(experts, n).error <= target, 1, _longest(space)),
        )
    return Plan(
        **forecast(experts, scenarios).model_dump(),
        method=method,
        error_low=low if prior is None else None,
        error_high=high if prior is None else None,
        table=[forecast(e, n) for e in sorted({*_EXPERTS, experts}) for n in lengths],
        needed=needed,
    )


def present_precision(
    study: Study, answers: Answers, *, method: Method = "adaptive", target: float | None = None
) -> Precision:
    """The error that the answers so far leave, and what more would buy, without a full fit."""
    _check(method, target)
    if not len(answers):
        raise InputError("there are no answers yet. Use the plan until there are.", "answers")
    space, answers = design_space(study), answers.unsettled(study)
    rows = space.basis.rows_of(answers)
    belief = approximate(space.prior, rows, answers.expert, answers.experts)
    effects = belief.panel.mean
    variances = usual_variances(space, effects)
    if space.basis.leniency is not None:
        variances[space.basis.leniency] = np.mean(belief.leniency**2 + belief.leniency_variance)
    preposterior = Preposterior.of(space, effects, variances, method, belief.sites)
    if space.basis.cuts:
        rows = space.basis.rows(answers.values)
    known = information(space.basis.family, rows, effects, variances, np.ones(len(rows)))
    given = np.bincount(answers.expert)
    usual = int(np.ceil(np.median(given)))

    def forecast(counts: Ints) -> Forecast:
        coming = max(0, counts.sum() - given.sum())
        per_answer = (known + coming * preposterior.per_answer) / (given.sum() + coming)
        return _forecast(counts, preposterior.error(counts, per_answer))

    def with_experts(total: int) -> Forecast:
        if total < len(given):
            return forecast(np.sort(given)[(2 * np.arange(total) + 1) * len(given) // (2 * total)])
        return forecast(np.append(given, np.full(total - len(given), usual)))

    def with_scenarios(each: int) -> Forecast:
        return forecast(np.maximum(given, each))

    def each_at_most(each: int) -> Forecast:
        return forecast(np.minimum(given, each))

    needed = None
    if target is not None:
        met = forecast(given).error <= target
        with_each, longest = (
            (each_at_most, given.max()) if met else (with_scenarios, _longest(space))
        )
        panel = (1, len(given)) if met else (len(given), MOST_EXPERTS)
        needed = Needed(
            target=target,
            experts=_fewest(lambda n: with_experts(n).error <= target, *panel),
            scenarios=_fewest(lambda n: with_each(n).error <= target, 1, int(longest)),
        )
    extra = sorted({max(5, len(given) // 4), max(10, len(given) // 2), max(20, len(given))})
    longer = sorted({min(usual + more, len(space.candidates)) for more in (5, 10, 20)})
    return Precision(
        **forecast(given).model_dump(),
        more_experts=[with_experts(len(given) + more) for more in extra],
        more_scenarios=[with_scenarios(each) for each in longer if each > usual],
        needed=needed,
    )


def _check(method: str, target: float | None) -> None:
    if method not in ("adaptive", "efficient"):
        raise InputError(f"'{method}' is not known. Use adaptive or efficient.", "method")
    if target is not None and not 0 < target < 1:
        raise InputError(f"{target:g} is not a share. For five points, give 0.05.", "target")


def _truths(space: DesignSpace, prior: Model | Weights | None) -> list[tuple[Floats, Floats]]:
    """Effects, and their variances between experts."""
    basis = space.basis
    if prior is None:
        rng = np.random.default_rng(0)
        # A study with many weights averages over them, and is slower to work out.
        count = int(np.clip(500 // basis.width, 3, _TRUTHS))
        drawn = np.array([space.prior.draw(rng) for _ in range(8 * count)])
        drawn[:, slice(0, 1) if basis.cuts else basis.coding.constants] *= _BASE_RATE_SPREAD
        evenly = np.argsort(np.linalg.norm(drawn, axis=1))[4::8]
        return [(effects, usual_variances(space, effects)) for effects in drawn[evenly]]
    to_effects = np.linalg.inv(basis.to_weights)
    if isinstance(prior, Weights):
        effects = to_effects @ checked_prior(basis.coding, prior).estimate
        return [(effects, usual_variances(space, effects))]
    if prior.terms != list(basis.coding.terms) or prior.model == "regret":
        raise InputError(
            "the model's weights are not this study's. Use a logit of this study, or none.", "prior"
        )
    experts = Population.from_classes(prior)
    effects = to_effects @ experts.average
    if prior.estimator != "bayes":
        return [(effects, usual_variances(space, effects))]
    variances = np.vecdot(to_effects @ experts.covariances()[0, 0], to_effects)
    return [(effects, np.maximum(variances, 1e-6))]


def _forecast(counts: Ints, error: float) -> Forecast:
    return Forecast(experts=len(counts), answers=counts.sum(), scenarios=counts.mean(), error=error)


def _longest(space: DesignSpace) -> int:
    return min(LONGEST_SURVEY, len(space.candidates))


def _fewest(enough: Callable[[int], bool], low: int, high: int) -> int | None:
    found = low + bisect_left(range(low, high + 1), True, key=enough)
    return found if found <= high else None
