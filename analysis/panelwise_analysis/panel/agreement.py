"""How far experts agree with each other, and with themselves on a repeated scenario."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from panelwise_analysis.data.answers import FEWEST_EXPERTS, Answers
from panelwise_analysis.data.cases import profiles_of
from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.sampling import critical_value
from panelwise_analysis.panel.grades import Grades
from panelwise_analysis.panel.report import Agreement, SplitScenario
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints

_NEARLY_ALL = 0.9
SPLIT = 0.7
_MOST_LISTED = 10


def first_answers(answers: Answers) -> Ints:
    """(N,) the row in which the same expert first answered the same scenario."""
    _, first, pair = np.unique(answers.pair, return_index=True, return_inverse=True)
    return first[pair]


def shared_scenarios(choices: Choices) -> Bools:
    """(S,) those on which experts can be compared. `choices` hold no repeats.

    An adaptive survey gives the same scenario to experts who are alike, so there only the
    scenarios count that were put to all, give or take a few who left early.
    """
    experts = choices.counts.sum(axis=1)
    fewest = max(_NEARLY_ALL * experts.max(), choices.experts / 2) if is_adaptive(choices) else 0
    shared: Bools = experts >= max(fewest, 2)
    return shared


def agreement(choices: Choices, shared: Bools, population: Population, cases: Floats) -> Agreement:
    """The interval is a jackknife over experts."""
    grades, graded = Grades.of(choices), choices.coding.kind.graded
    counts, place = grades.counts(choices.scenario)[shared], shared.cumsum() - 1
    alpha = _alpha(counts, grades if graded else None)
    low = high = None
    if alpha is not None and choices.experts >= 3:
        alphas = []
        for rows in rows_by(choices.expert):
            rows, rest = rows[shared[choices.scenario[rows]]], counts.copy()
            rest[place[choices.scenario[rows]], grades.given[rows]] -= 1
            alphas.append(_alpha(rest, grades if graded else None))
        if None not in alphas:
            error = float(np.std(np.array(alphas)) * np.sqrt(len(alphas) - 1))
            margin = critical_value(len(alphas) - 1) * error
            low, high = max(alpha - margin, -1.0), min(alpha + margin, 1.0)
    shares = population.predict(cases) @ grades.of_choices
    pairs = shares.T @ shares / len(shares)
    differing = _over_pairs(counts, 1 - grades.agreeing)
    return Agreement(
        scenarios=len(counts),
        observed=None if differing is None else 1 - differing,
        alpha=alpha,
        low=low,
        high=high,
        expected=np.vdot(pairs, grades.agreeing),
        distance=_over_pairs(counts, grades.distances) if graded else None,
        expected_distance=np.vdot(pairs, grades.distances) if graded else None,
    )


def splitting(choices: Choices, shared: Bools) -> list[SplitScenario]:
    """Among the shared scenarios that five experts answered, or all of a smaller panel."""
    experts = choices.counts.sum(axis=1)
    shares = choices.counts / experts[:, None]
    largest = consensus(choices.coding.study, shares)
    order = np.lexsort((-experts, largest))
    split = shared & (experts >= min(FEWEST_EXPERTS, choices.experts)) & (largest <= SPLIT)
    return [
        SplitScenario(
            profiles=profiles_of(choices.coding.study, choices.values[s]),
            experts=int(experts[s]),
            observed=shares[s].tolist(),
        )
        for s in order[split[order]][:_MOST_LISTED]
    ]


def consensus(study: Study, shares: Floats) -> Floats:
    """(S,) the largest share of the panel that is of one mind.

    On a scale that is one side of `yes_from`, or else any third of it, as in RAND/UCLA panels.
    """
    kind = study.kind
    if kind.graded and kind.yes_from:
        shares = np.add.reduceat(shares, [0, kind.yes_from], axis=1)
    elif kind.graded:
        shares = sliding_window_view(shares, shares.shape[1] // 3, axis=1).sum(axis=2)
    return np.asarray(shares.max(axis=1).round(9))


def pairwise_agreement(counts: Floats) -> float | None:
    """How often two experts made the same choice, from (S, choices) counts."""
    differing = _over_pairs(counts, 1 - np.eye(counts.shape[1]))
    return None if differing is None else 1 - differing


def _over_pairs(counts: Floats, apart: Floats) -> float | None:
    """The mean of (G, G) `apart` over the pairs of answers to one scenario, from (S, G) counts."""
    counts = counts[counts.sum(axis=1) >= 2]
    sums = np.vecdot(counts @ apart, counts) / (counts.sum(axis=1) - 1)
    return float(sums.sum() / counts.sum()) if len(counts) else None


def _alpha(counts: Floats, grades: Grades | None) -> float | None:
    """Krippendorff's: nominal, or with `grades` ordinal for a scale and interval for a number."""
    counts = counts[counts.sum(axis=1) >= 2]
    totals, used = counts.sum(axis=0), counts.any(axis=0)
    apart = 1 - np.eye(int(used.sum()))
    if grades:
        places = (totals.cumsum() - totals / 2 if grades.exact else grades.points)[used]
        apart = np.square(places[:, None] - places)
    within, by_chance = (_over_pairs(own[:, used], apart) for own in (counts, totals[None]))
    return 1 - within / by_chance if within is not None and by_chance else None
