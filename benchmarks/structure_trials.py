"""One panel with a structure of its own, taken through each protocol and scored on new cases."""

import csv
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchmarks.accuracy_panels import NEC, NEC_WEIGHTS, invented, random_weights
from benchmarks.experts import STRUCTURES, draw_experts
from benchmarks.named_studies import named_study
from panelwise_analysis import Answers, Assessor, FitOptions, fit, plan
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.goodness import expected_error
from panelwise_analysis.simulation import SimulatedPanel
from panelwise_design import Coding, default_blocks, make_design, parse_study
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.support import ROOT

SHARED = ROOT.parent / "shared"
STUDIES = ("NEC", "LST", "drawn")
_CASES, _EVERYONE = 500, 2_000


def drawn_study(seed):
    rng = np.random.default_rng([seed, 5])
    factors = []
    for count in rng.choice([2, 3, 4, 5], rng.integers(7, 15), p=[0.25, 0.4, 0.25, 0.1]).tolist():
        coding = str(rng.choice(["levels", "steps", "linear"], p=[0.6, 0.25, 0.15]))
        direction = str(rng.choice(["raises", "lowers", "unknown"], p=[0.4, 0.4, 0.2]))
        factors.append((list(range(count)) if coding == "linear" else count, coding, direction))
    study = invented(*factors)
    return study, random_weights(study, rng.uniform(1.5, 3))(seed)


def lst():
    study, weights = named_study("lst")
    return study, weights.estimate


@dataclass(frozen=True)
class Trial:
    """Panels take the three studies in turn. The same `number` has the same study and weights."""

    structure: str
    number: int
    experts: int = 15
    options: int | None = None

    @property
    def seed(self):
        return 1000 * STRUCTURES.index(self.structure) + self.number

    @property
    def study_name(self):
        return STUDIES[self.number % len(STUDIES)]

    @cached_property
    def _setting(self):
        named = {"NEC": lambda: (NEC, 1.12 * NEC_WEIGHTS), "LST": lst}
        study, weights = named.get(self.study_name, lambda: drawn_study(self.number))()
        if self.options:
            return parse_study(study.document() | {"options": self.options}), weights[1:]
        return study, weights

    @property
    def study(self):
        return self._setting[0]

    @cached_property
    def panel(self):
        return draw_experts(*self._setting, self.structure, self.seed, self.experts)

    @cached_property
    def cases(self):
        return random_cases(self.study, _CASES, self.seed)

    @cached_property
    def everyone(self):
        return draw_experts(*self._setting, self.structure, self.seed, _EVERYONE, stream=1)

    @cached_property
    def truth(self):
        return self.everyone.share(self.cases)

    def score(self, probability, low, high, stated):
        """In points and per cent: error, stated error, coverage, and cases missed by over 25."""
        gaps, covered = np.abs(probability - self.truth), (low <= self.truth) & (self.truth <= high)
        return 100 * np.array([gaps.mean(), stated, covered.mean(), (gaps > 0.25).mean()])

    @cached_property
    def adaptive(self):
        return adaptive_survey(self.panel, 35, self.seed)

    @cached_property
    def shared(self):
        return self._fixed(make_design(self.study, 35))

    @cached_property
    def fixed(self):
        blocks, core = default_blocks(self.study, 35)
        return self._fixed(make_design(self.study, 35, blocks=blocks, core=core))

    def _fixed(self, design):
        return self.panel.answer(
            self.study.values(design.levels), block=design.block, seed=self.seed
        )

    def ours(self, design, each=35):
        """The default fit, without the held-out figures. Then the per cent of weights covered."""
        answers = getattr(self, design)
        if each < 35:
            answers = answers.subset(np.arange(each * self.experts))
        model = fit_bayes(self.study, answers).saved(self.study, FitOptions(), simulated=True)
        found = Assessor(model).assess(self.cases)
        score = self.score(found.probability, found.low, found.high, expected_error(model))
        return np.append(score, self._weights_covered(model))

    def _weights_covered(self, model):
        low, high = np.array([(weight.low, weight.high) for weight in model.weights]).T
        truth = self.everyone.weights.mean(axis=0)
        return 100 * np.mean((low <= truth) & (truth <= high))

    def paper(self):
        model = fit(self.study, self.shared, FitOptions(estimator="ml"))
        found = Assessor(model).assess(self.cases)
        return self.score(found.probability, found.low, found.high, model.fit.expected_error)

    def bart(self, peer, design):
        answers = getattr(self, design)
        return self.score(*peer("bart", answers.values, answers.choice, self.cases))

    def released(self, peer, design):
        answers = self._released_survey(peer) if design == "adaptive" else self.shared
        given = answers.values, answers.choice, answers.expert
        return self.score(*peer("assess", self.study.document(), *given, self.cases))

    def _released_survey(self, peer):
        rng, everyone = np.random.default_rng([self.seed, 1]), np.arange(self.experts)
        values, choice = self.cases[:0], everyone[:0]
        for _ in range(35):
            new = peer(
                "next_round", self.study.document(), 35, self.seed, self.experts, values, choice
            )
            values = np.concatenate([values, new])
            choice = np.append(choice, self.panel.choose(everyone, new, rng))
        return Answers(values, choice, np.tile(everyone, 35), self.panel.expert_ids)

    def planned(self, design, each=35):
        method = "adaptive" if design == "adaptive" else "efficient"
        return 100 * plan(self.study, experts=self.experts, scenarios=each, method=method).error


@dataclass(frozen=True)
class ReplayedPanel(SimulatedPanel):
    """Real people, each of whom has an answer to every scenario of a grid."""

    accepts: np.ndarray | None = None
    """(E, L, L)"""

    def share(self, values):
        return self.accepts[:, *self.coding.study.levels(values).T].mean(axis=0)

    def give(self, expert, values, rng):
        return self.accepts[expert, *self.coding.study.levels(values).T]


class Replay(Trial):
    """A panel drawn with replacement from the 54 of `gambles_graded`, who are all the experts."""

    study_name = "gambles"

    @cached_property
    def everyone(self):
        with (SHARED / "data/gambles_graded/data.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        (people, gains, losses), places = zip(
            *(
                np.unique([int(row[name]) for row in rows], return_inverse=True)
                for name in ("expert", "gain", "loss")
            ),
            strict=True,
        )
        accepts = np.full((len(people), len(gains), len(losses)), -1)
        accepts[places] = [row["answer"].endswith("accept") for row in rows]
        for person, gain, loss in np.argwhere(accepts < 0):
            # Under 1% went unanswered. They get the same person's answer to the nearest gamble.
            given = np.argwhere(accepts[person] >= 0)
            nearest = given[np.abs(given - (gain, loss)).sum(axis=1).argmin()]
            accepts[person, gain, loss] = accepts[person, *nearest]
        study = invented(
            (gains.tolist(), "linear", "raises"), (losses.tolist(), "linear", "lowers")
        )
        return ReplayedPanel(Coding(study), np.zeros((len(people), 3)), accepts)

    @property
    def study(self):
        return self.everyone.coding.study

    @cached_property
    def panel(self):
        drawn = np.random.default_rng(self.number).integers(54, size=self.experts)
        everyone = self.everyone
        return replace(everyone, weights=everyone.weights[drawn], accepts=everyone.accepts[drawn])
