"""A scale, a certainty and a number: simulated experts, and what grades add for real people."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from benchmarks.accuracy_trials import repeat
from benchmarks.experts import STRUCTURES
from benchmarks.graded_experts import HABITS, draw_graded_experts
from benchmarks.structure_trials import Trial
from benchmarks.structures import shown, with_se
from benchmarks.tables import print_header, print_row
from panelwise_analysis import Assessor, FitOptions
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.posterior import RUN, RunLengths
from panelwise_analysis.fitting.goodness import expected_error
from panelwise_design import parse_study
from tests.analysis.answer_sets import public_set

RESPONSES = {
    "1 to 9": {"kind": "scale", "answers": list(range(1, 10)), "yes_from": 7},
    "certainty": {"kind": "yes_no", "certainty": True},
    "number": {"kind": "number", "low": 0, "high": 100},
}
EXPERTS = (*STRUCTURES, *HABITS)
REPLAYS = {"gambles_graded": ("weakly accept", 10, 20), "verbagg_graded": ("perhaps", 10, 12)}
"""The lowest yes, the people in a panel, and the answers by each."""
_EVERYONE = 1_000


@dataclass(frozen=True)
class GradedTrial(Trial):
    """The yes/no studies and their weights, with uneven cuts or a steepness drawn anew."""

    kind: str = "1 to 9"

    @property
    def seed(self):
        return 1000 * EXPERTS.index(self.structure) + self.number

    @cached_property
    def _setting(self):
        study, weights = Trial("add up", self.number)._setting
        study = parse_study(study.document() | {"response": RESPONSES[self.kind]})
        rng, count = np.random.default_rng([self.seed, 6]), len(study.kind.constants)
        if self.kind == "number":
            return study, np.r_[0.0, rng.uniform(1.8, 4), weights[1:]]
        gaps = rng.uniform(0.5, 1.5, count) * rng.uniform(5, 10) / len(study.choices)
        return study, np.r_[gaps.cumsum(), weights[1:]]

    @cached_property
    def panel(self):
        return draw_graded_experts(*self._setting, self.structure, self.seed, self.experts)

    @cached_property
    def everyone(self):
        return draw_graded_experts(*self._setting, self.structure, self.seed, _EVERYONE, stream=1)

    def ours(self, design):
        fitted = fit_bayes(self.study, getattr(self, design))
        return self.figures(fitted.saved(self.study, FitOptions(), simulated=True))

    def figures(self, model):
        """In points, or a number's units, and per cent."""
        found, stated = Assessor(model).assess(self.cases), 100 * expected_error(model)
        if number := found.number:
            low, median, high = (_quantile(self.truth, part) for part in (0.1, 0.5, 0.9))
            ends = np.abs([number.experts_low - low, number.experts_high - high]).mean()
            return _against(median, *number[:3], 1, 0.5) | {"stated": stated, "range": ends}
        yes = self.truth[:, self.study.kind.yes_from :].sum(axis=1)
        figures = _against(yes, found.probability, found.low, found.high) | {"stated": stated}
        if rated := found.appropriateness:
            lowest, highest = self.truth[:, :3].sum(axis=1), self.truth[:, 6:].sum(axis=1)
            band = 1 + (highest > 0.5) * 1 - (lowest > 0.5)
            verdict = np.where(np.minimum(lowest, highest) >= 1 / 3, 1, band)
            each = _against(self.truth, *found.answers)
            figures |= {f"each {name}": figure for name, figure in each.items()}
            figures["right"] = 100 * np.mean(rated.verdict == verdict)
            figures["sure"] = 100 * rated.verdict_chances[range(len(verdict)), rated.verdict].mean()
        return figures


def _against(truth, estimate, low, high, unit=100, grain=0.0):
    covered = (low - grain <= truth) & (truth <= high + grain)
    return {"error": unit * np.abs(estimate - truth).mean(), "coverage": 100 * covered.mean()}


def _quantile(shares, part):
    """Each whole number stands for the stretch that rounds to it."""
    below, edges = shares.cumsum(axis=1), np.arange(-0.5, 101)
    return np.clip([np.interp(part, np.r_[0, row], edges) for row in below], 0, 100)


def trial_of(kind, structure, seed):
    """The designs alternate, and each structure starts at another study."""
    trial = GradedTrial(structure, seed + EXPERTS.index(structure), kind=kind)
    return trial, ("adaptive", "fixed")[seed % 2]


def _scores(kind, structure, seed):
    trial, design = trial_of(kind, structure, seed)
    return trial.ours(design)


def graded(args):
    for kind in RESPONSES:
        rows = {
            structure: repeat(
                f"{kind} {structure}", partial(_scores, kind, structure), args.graded, args.keep
            )
            for structure in EXPERTS
            if (kind, structure) != ("certainty", "round")
        }
        names = list(rows["add up"])
        every = {name: np.array([row[name] for row in rows.values()]) for name in names}
        for design, panels in (("adaptive", np.s_[::2]), ("fixed", np.s_[1::2]), ("", np.s_[:])):
            rows[f"all {design}"] = {name: own[:, panels].ravel() for name, own in every.items()}
        print_header(kind.capitalize(), "Panels", *map(str.capitalize, names))
        for structure, row in rows.items():
            cells = ((with_se if name == "error" else shown)(row[name]) for name in names)
            print_row(structure.capitalize(), len(row["error"]), *cells)


def _replayed(name, seed):
    """The error in points on the share of yes among those who were left out."""
    (study, answers, _), (lowest_yes, people, each) = public_set(name), REPLAYS[name]
    response = study.document()["response"] | {"yes_from": lowest_yes}
    study = parse_study(study.document() | {"response": response})
    in_two = replace(answers, choice=1 * (answers.choice >= study.kind.yes_from))
    rng = np.random.default_rng(seed)
    panel = rng.choice(answers.experts, people, replace=False)
    rows = np.ravel([rng.permutation(np.flatnonzero(answers.expert == e))[:each] for e in panel])
    rest = in_two.subset(~np.isin(answers.expert, panel))
    cases = rest.values[np.unique(rest.scenario, return_index=True)[1]]
    truth = np.bincount(rest.scenario, rest.choice) / np.bincount(rest.scenario)
    errors = {}
    for arm, own, given in (
        ("two", study.model_copy(update={"response": None}), in_two),
        ("grades", study, answers),
    ):
        model = fit_bayes(own, given.subset(rows)).saved(own, FitOptions())
        errors[arm] = 100 * np.abs(Assessor(model).assess(cases).probability - truth).mean()
    return errors


def grades(args):
    """Only the mean is scored, for which the shortest run is enough."""
    RUN.patience = RUN.least
    print_header("Set", "People × answers", "Panels", "Cut in two", "Graded", "Gain", "In per cent")
    for name, (_, people, each) in REPLAYS.items():
        two, own = map(
            np.array, repeat(name, partial(_replayed, name), args.grades, args.keep).values()
        )
        gain, se = np.mean(two - own), np.std(two - own, ddof=1) / np.sqrt(len(two))
        print_row(
            *(f"`{name}`", f"{people} × {each}", len(two), f"{two.mean():.2f}"),
            *(f"{own.mean():.2f}", f"{gain:.2f} ± {se:.2f}"),
            f"{100 * gain / two.mean():.1f} ± {100 * se / two.mean():.1f}",
        )
    vars(RUN).update(vars(RunLengths()))
