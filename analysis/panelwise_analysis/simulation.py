"""Simulated experts, for demonstrations, planning and benchmarks."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.effects import average_row
from panelwise_analysis.models.kinds import Logit
from panelwise_analysis.models.population import Population
from panelwise_design import Coding, Study, Weights
from panelwise_design.arrays import Floats, Ints


@dataclass(frozen=True)
class SimulatedPanel:
    """E experts who each follow a logit of their own."""

    coding: Coding
    weights: Floats
    """(E, K)"""

    @property
    def expert_ids(self) -> tuple[str, ...]:
        return tuple(f"Simulated expert {e + 1}" for e in range(len(self.weights)))

    def share(self, values: Floats) -> Floats:
        """The truth: the mean of the experts' probabilities, (N,) of yes or (N, choices)."""
        share = Population.from_arrays(self.coding, self.weights).predict(values)
        return self.coding.kind.published(share[:, self.coding.kind.reported])

    def choose(self, expert: Ints | int, values: Floats, rng: np.random.Generator) -> Ints:
        """(N,) the choices in N scenarios, by one expert or by each row's own."""
        return self.coding.kind.choices_of(self.give(expert, values, rng))

    def give(self, expert: Ints | int, values: Floats, rng: np.random.Generator) -> Floats:
        """The same answers as they are stored: the number, or else the choice."""
        experts, rule = np.broadcast_to(expert, len(values)), Logit(self.coding)
        x, chance = self.coding.rows(values), rng.random(len(values))
        if (numbers := rule.family.numbers(x, self.weights[experts], chance)) is not None:
            return numbers
        choice = np.empty(len(values))
        for e in np.unique(experts):
            rows = experts == e
            shares = rule.probabilities(values[rows], x[rows], self.weights[[e]])
            choice[rows] = (shares[:, :-1, 0].cumsum(axis=1) < chance[rows, None]).sum(axis=1)
        return choice

    def answer(self, values: Floats, *, block: Ints | None = None, seed: int = 0) -> Answers:
        """Everyone answers these scenarios; with `block`, the experts take the blocks in turn."""
        block = np.zeros(len(values), dtype=np.int64) if block is None else block
        expert, scenario = deal_blocks(len(self.weights), block)
        return self.answer_rows(expert, values[scenario], seed=seed)

    def answer_rows(self, expert: Ints, values: Floats, *, seed: int = 0) -> Answers:
        """Each row's scenario is answered by that row's expert."""
        # A stream of its own, so that one seed may serve both the panel and its answers.
        given, kind = self.give(expert, values, np.random.default_rng([seed, 1])), self.coding.kind
        choice, number = kind.choices_of(given), kind.numbers_of(given)
        everyone = Answers(values, choice, expert, self.expert_ids, simulated=True, number=number)
        return everyone.subset(np.arange(len(choice)))


def deal_blocks(experts: int, block: Ints) -> tuple[Ints, Ints]:
    """The expert and the scenario of each answer, where experts take the blocks in turn."""
    turn = np.arange(experts) % (block.max() + 1)
    expert, scenario = np.nonzero(turn[:, None] == block)
    return expert, scenario


def simulate_panel(
    study: Study,
    weights: Weights | Floats,
    experts: int,
    *,
    scale: float = 1.0,
    constant: float | None = None,
    leniency_sd: float = 0.7,
    weight_sd: float = 0.25,
    cut_sd: float = 0.25,
    seed: int = 0,
) -> SimulatedPanel:
    """Experts around `scale` times the centred weights.

    Each multiplies each factor's (and interaction's) weights by `exp(weight_sd · z)`. Their
    log-odds of yes for the average case are `constant + leniency_sd · z`; by default `constant`
    is that of the unscaled weights. In a pick-one study leniency is the reluctance to opt out.
    In a choice it is their log-odds between any two answers that differ so much.
    With graded answers it is the log-odds of the upper side, around which each expert stretches
    the cuts by `exp(cut_sd · z)`. With one seed, a smaller panel is the start of a larger one.
    """
    coding = Coding(study)
    given = weights.estimate if isinstance(weights, Weights) else weights
    parts = [*coding.factor_columns, *(pair.columns for pair in coding.interactions)]
    z = np.random.default_rng([seed, 0]).standard_normal((experts, len(parts) + 1))
    own = np.tile(given.astype(float), (experts, 1))
    for part, columns in enumerate(parts):
        own[:, columns] *= scale * np.exp(weight_sd * z[:, [part + 1]])
    if coding.sets > 1:
        own = _with_leanings(coding, given, own, constant, leniency_sd, seed)
        return SimulatedPanel(coding, own)
    kind, against_none = study.kind, average_row(coding)
    if kind.graded:
        kind.check_order(given, "weights")
        stretch = np.random.default_rng([seed, 2]).standard_normal((experts, 1))
        own[:, coding.constants] *= np.exp(cut_sd * stretch)
        against_none[coding.constants] = kind.constant_rows[kind.middle]
    elif kind.leniency is not None:
        against_none[kind.leniency] = kind.leniency_sign
    centre = given @ against_none if constant is None else constant
    shift = centre + leniency_sd * z[:, 0] - own @ against_none
    own[:, coding.constants] += np.outer(shift, kind.level)
    return SimulatedPanel(coding, own)


def _with_leanings(
    coding: Coding, given: Floats, own: Floats, constant: float | None, sd: float, seed: int
) -> Floats:
    """(E, K) `own` weights, with each expert leaning to each answer of a choice at random."""
    average = average_row(coding.per_answer)
    z = np.random.default_rng([seed, 2]).standard_normal((len(own), coding.sets + 1)) / np.sqrt(2)
    centre = coding.by_set(given) @ average if constant is None else constant
    own[:, coding.constants] += centre + sd * (z[:, 1:] - z[:, :1]) - coding.by_set(own) @ average
    return own
