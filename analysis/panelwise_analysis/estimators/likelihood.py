"""The likelihood of answers that share one set of weights, whether or not they have an order."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from panelwise_analysis.data.choices import Choices, tally
from panelwise_analysis.estimators.cumulative import CumulativeLogit, factors
from panelwise_analysis.estimators.logit import Softmax
from panelwise_analysis.models.families import family_of
from panelwise_analysis.models.notes import Note
from panelwise_analysis.numerics.optimiser import (
    Evaluation,
    Optimum,
    is_positive_definite,
    maximise,
)
from panelwise_design.arrays import Bools, Floats, Ints

_IMAGINED = 0.5
"""How often an answer that nobody gave is taken to be given, to the average scenario."""


@dataclass(frozen=True)
class Likelihood:
    """Of the logit. What `at` gives is indexed by the `scenario` and `choice` of an answer."""

    x: Floats
    counts: Floats
    scenario: Ints
    choice: Ints
    start: Floats
    """(K,) weights from which a search can set out."""
    constants: int

    def at(self, weights: Floats) -> Softmax:
        return Softmax.linear(self.x, self.counts, weights)

    def tally(self, weights: Floats | Bools) -> Floats:
        """`counts`, with a weight for each of the N answers."""
        return tally(self.scenario, self.choice, self.counts.shape, weights)

    def of_answers(self, marked: Bools) -> Self:
        return replace(self, counts=self.tally(marked))

    def of_terms(self, kept: list[int]) -> Self:
        return replace(self, x=np.asfortranarray(self.x[..., kept]), start=self.start[kept])

    @property
    def imagined(self) -> Floats:
        """The part of `counts` that stands in for answers which nobody gave."""
        return np.zeros(self.counts.shape)

    @property
    def imagined_terms(self) -> Bools:
        """(K,) the constants that rest on that part."""
        return np.zeros(len(self.start), dtype=bool)

    def notes(self, choices: Choices) -> list[Note]:
        return []

    def typical(self, weights: Floats, marked: Bools) -> Floats:
        """`counts` that add up to 1, and whose maximum is at the weights of the marked answers."""
        expected = self.at(weights).expected
        return np.asarray(expected / expected.sum())

    def contrasts(self) -> Floats:
        """(·, K) rows that are all positive under weights which predict every answer perfectly."""
        scenario, chosen = np.nonzero(self.counts)
        others = np.arange(self.x.shape[1]) != chosen[:, None]
        return np.asarray((self.x[scenario, chosen][:, None] - self.x[scenario])[others])

    def rows_by_expert(self, expert: Ints) -> tuple[Floats, Ints, *tuple[Floats, ...]]:
        """(N, A, K) each option passed over less the one chosen, and who passed it over."""
        passed, chosen = np.arange(self.x.shape[1] - 1), self.choice[:, None]
        scenario = self.scenario[:, None]
        return self.x[scenario, passed + (passed >= chosen)] - self.x[scenario, chosen], expert

    def log_likelihood(self, weights: Floats) -> float:
        """Of the answers that were really given."""
        return float(((self.counts - self.imagined) * self.at(weights).log_probabilities).sum())

    def evaluate(self, weights: Floats) -> Evaluation:
        return self.at(weights).evaluation

    def penalised(self, weights: Floats) -> Evaluation:
        """The log-likelihood plus half the log-determinant of the information (Firth's method)."""
        at = self.at(weights)
        with np.errstate(invalid="ignore", divide="ignore"):
            value, information = at.log_likelihood, at.firth_information
        if not (np.isfinite(value + information).all() and is_positive_definite(information)):
            return Evaluation(-np.inf, np.zeros_like(weights))
        return Evaluation(
            value + np.linalg.slogdet(information)[1] / 2,
            at.gradient + self.counts.sum(axis=1) @ at.firth_scores,
        )

    def maximise(self, start: Floats | None = None) -> Optimum:
        """On separated answers this ends at huge weights: ask `is_surely_finite`."""
        return maximise(self.evaluate, self.start if start is None else start, iterations=60)

    def maximise_firth(self) -> Floats:
        information = self.at(self.start).information
        return maximise(self.penalised, self.start, information, iterations=1000).checked().theta

    def refit(self, start: Floats | None = None) -> tuple[Floats, bool]:
        """Finite weights for answers that identify them, and whether they took Firth's penalty."""
        optimum = self.maximise(start)
        if optimum.converged and self.at(optimum.theta).is_surely_finite():
            return optimum.theta, False
        return self.maximise_firth(), True


@dataclass(frozen=True)
class CumulativeLikelihood(Likelihood):
    """`x` holds the rows of the cells' factors, and `scenario` each answer's cell.

    An answer that nobody gave would close a gap or send a cut to infinity. So the last cells are
    spare ones, which count a little where nobody gave their answer.
    """

    signs: Floats
    spares: Ints
    """The choice of each spare cell."""
    covered: Ints
    """(C,) the spare cell that each cell makes needless, or else their number."""

    @classmethod
    def of(cls, choices: Choices) -> Self:
        kind, family = choices.coding.kind, family_of(choices.coding.study)
        contrasts, choice = choices.x[:, 1:], choices.choice
        if choices.number is None:
            keys = choices.scenario * len(kind.choices) + choice
            _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
            given = family.answer_rows(contrasts[choices.scenario[first]], choice := choice[first])
        else:
            cell = np.arange(len(choice))
            given = family.rows_of(contrasts[choices.scenario, :2], choices.answers())
        rows, signs = factors(given, len(kind.constants))
        spares, covered = np.arange(len(kind.choices)), choice
        if len(kind.constants) < len(spares) - 1:
            # Cuts that follow a curve need only some answer between the two ends.
            spares, covered = spares[[len(spares) // 2]], (signs[:, 2] == 0).astype(np.int64)
        average = np.tile(contrasts.mean(axis=0), (len(spares), 1, 1))
        spare_rows, spare_signs = factors(family.answer_rows(average, spares), len(kind.constants))
        empty = cls(
            np.concatenate([rows, spare_rows]),
            np.zeros((len(rows) + len(spares), 1)),
            cell,
            np.zeros_like(cell),
            kind.neutral(len(choices.terms)),
            len(kind.constants),
            np.concatenate([signs, spare_signs]),
            spares,
            np.append(covered, np.full(len(spares), len(spares))),
        )
        return empty.of_answers(np.ones(len(cell), dtype=bool))

    def at(self, weights: Floats) -> CumulativeLogit:
        utilities = (self.x.reshape(-1, len(weights)) @ weights).reshape(-1, 3)
        return CumulativeLogit(utilities, self.x, self.counts, self.signs)

    def of_answers(self, marked: Bools) -> Self:
        counts = self.tally(marked)
        given = np.bincount(self.covered, counts[:, 0])[:-1]
        counts[-len(self.spares) :, 0] = _IMAGINED * (given == 0)
        return replace(self, counts=counts)

    def of_terms(self, kept: list[int]) -> Self:
        return replace(self, x=self.x.take(kept, axis=2), start=self.start[kept])

    @property
    def imagined(self) -> Floats:
        return self.counts * (np.arange(len(self.x)) >= len(self.x) - len(self.spares))[:, None]

    @property
    def imagined_terms(self) -> Bools:
        rows = np.abs(self.x[self.imagined[:, 0] > 0]).sum(axis=(0, 1))
        return np.asarray((rows > 0) & (np.arange(len(rows)) < self.constants))

    def notes(self, choices: Choices) -> list[Note]:
        unused = self.spares[self.counts[-len(self.spares) :, 0] > 0]
        names = tuple(choices.coding.kind.choices[a] for a in unused)
        key = "unused_answers" if len(self.spares) > 1 else "unused_answers.between"
        return [Note.of(key, answers=names)] if names else []

    def typical(self, weights: Floats, marked: Bools) -> Floats:
        counts = self.of_answers(marked).counts
        return np.asarray(counts / counts.sum())

    def contrasts(self) -> Floats:
        given = (self.counts > self.imagined) & (self.signs > 0)
        if len(self.spares) > 1:
            # The lowest and the highest answer that were given are the ends, whatever lies beyond.
            used = self.covered[given.any(axis=1)]
            given[self.covered == used.min(), 0] = given[self.covered == used.max(), 1] = False
        return -self.x[given | (self.counts > 0) & (self.signs < 0)]

    def rows_by_expert(self, expert: Ints) -> tuple[Floats, Ints, *tuple[Floats, ...]]:
        """(M, 1, K) each expert's different factors; and whose they are, their σ and count."""
        rows, signs = self.x.reshape(-1, len(self.start)), self.signs.ravel()
        # Many cells have the same gap, which is then worked out once.
        name, gaps = np.arange(len(rows)), np.flatnonzero(signs < 0)
        _, first, same = np.unique(rows[gaps], axis=0, return_index=True, return_inverse=True)
        name[gaps] = gaps[first][same]
        answered = name.reshape(-1, 3)[self.scenario]
        keys = (expert[:, None] * len(rows) + answered)[signs[answered] != 0]
        found, times = np.unique(keys, return_counts=True)
        owner, row = np.divmod(found, len(rows))
        return rows[row, None], owner, signs[row], times.astype(float)


def likelihood_of(choices: Choices) -> Likelihood:
    if choices.coding.kind.graded:
        return CumulativeLikelihood.of(choices)
    start, constants = np.zeros(len(choices.terms)), choices.coding.constants.stop
    return Likelihood(choices.x, choices.counts, choices.scenario, choices.choice, start, constants)
