"""How far experts agree with each other, and with themselves on a repeated scenario."""

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import profiles_of
from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.fitting.goodness import FEWEST_EXPERTS
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.sampling import critical_value
from panelwise_analysis.panel.report import Agreement, SplitScenario
from panelwise_design.arrays import Bools, Floats, Ints

_NEARLY_ALL = 0.9
SPLIT = 0.7
_MOST_LISTED = 10


def first_answers(answers: Answers) -> Ints:
    """(N,) the row in which the same expert first answered the same scenario."""
    pairs = answers.scenario * answers.experts + answers.expert
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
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
    counts, place = choices.counts[shared], shared.cumsum() - 1
    observed, alpha = pairwise_agreement(counts)
    low = high = None
    if alpha is not None and choices.experts >= 3:
        alphas = []
        for rows in rows_by(choices.expert):
            rows, rest = rows[shared[choices.scenario[rows]]], counts.copy()
            rest[place[choices.scenario[rows]], choices.choice[rows]] -= 1
            alphas.append(pairwise_agreement(rest)[1])
        if None not in alphas:
            error = float(np.std(np.array(alphas)) * np.sqrt(len(alphas) - 1))
            margin = critical_value(len(alphas) - 1) * error
            low, high = max(alpha - margin, -1.0), min(alpha + margin, 1.0)
    expected = np.square(population.predict(cases)).sum(axis=1).mean()
    return Agreement(
        scenarios=len(counts), observed=observed, alpha=alpha, low=low, high=high, expected=expected
    )


def splitting(choices: Choices, shared: Bools) -> list[SplitScenario]:
    """Among the shared scenarios that five experts answered, or all of a smaller panel."""
    experts = choices.counts.sum(axis=1)
    shares = choices.counts / experts[:, None]
    largest = shares.max(axis=1)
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


def pairwise_agreement(counts: Floats) -> tuple[float | None, float | None]:
    """The share of agreeing pairs, and Krippendorff's α, from (S, choices) counts."""
    counts = counts[counts.sum(axis=1) >= 2]
    if not len(counts):
        return None, None
    sizes, total = counts.sum(axis=1), counts.sum()
    differ = ((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)).sum() / total
    by_chance = (total**2 - (counts.sum(axis=0) ** 2).sum()) / (total * (total - 1))
    return float(1 - differ), float(1 - differ / by_chance) if by_chance else None
