"""Error and coverage of a centre's own share, with simulated experts.

python -m benchmarks.centres [PART ...] [--panels N] [--keep FOLDER]
"""

import argparse
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_trials import repeat
from benchmarks.experts import RulePanel, draw_experts
from benchmarks.tables import print_table
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.population import Population
from panelwise_analysis.simulation import SimulatedPanel, simulate_panel
from panelwise_design import Coding
from panelwise_design.designs import make_design
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.support import load_study, load_weights

CASES, EVERYONE = 300, 2_000
SWEEPS = 70
"""Chains are cut short here, which saves more than half of the time."""
DIFFERENCES = {"not at all": 0.0, "somewhat": 0.5, "much": 1.2}
"""Between centres, over that between the experts of one."""
KINDS = {
    "yes/no": None,
    "scale": {"kind": "scale", "answers": [1, 2, 3, 4, 5]},
    "number": {"kind": "number", "low": 0, "high": 100},
}


@dataclass(frozen=True)
class Setting:
    differ: str
    design: str = "fixed"
    sizes: tuple[int, ...] = (15, 5, 5, 3, 2)
    """The first centre is scored, and the second with any of its size."""
    kind: str = "yes/no"
    veto: bool = False
    """Nine in ten of the second centre hold one, and nobody else."""
    as_units: bool = False
    mixed: bool = False
    """All centres share two or three of the structures in `experts.py`, and do not just add up."""

    @property
    def name(self):
        sizes = " + ".join(map(str, self.sizes))
        extras = ["one's veto"] * self.veto + ["as units"] * self.as_units + ["mix"] * self.mixed
        return ", ".join([self.kind, sizes, self.differ, self.design, *extras])


def study_and_weights(kind):
    """BAITLiST's factors. With one set of weights, it is the mean of the published two."""
    study = load_study("lst-choice")
    weights = load_weights("lst-choice-weights", study).estimate
    if kind == "choice":
        return study, weights
    constant, *slopes = Coding(study).by_set(weights).mean(axis=0)
    constants = {"scale": np.array([-2, -0.7, 0.7, 2]) - constant, "number": [constant, 1.5]}
    study = load_study("lst-choice", response=KINDS[kind])
    return study, np.r_[constants.get(kind, constant), slopes]


@cache
def _design(kind, seed):
    return make_design(study_and_weights(kind)[0], 25, blocks=2, seed=seed)


class Trial:
    def __init__(self, setting, seed):
        self.setting, self.seed = setting, seed
        self.study, weights = study_and_weights(setting.kind)
        part, sizes = DIFFERENCES[setting.differ], setting.sizes
        sds = {"leniency_sd": 0.7 * part, "weight_sd": 0.25 * part, "cut_sd": 0.25 * part}
        centres = simulate_panel(self.study, weights, len(sizes), constant=0, **sds, seed=seed)
        self.centres, self.centre = centres.weights, np.repeat(range(len(sizes)), sizes)
        self.cases = random_cases(self.study, CASES, seed + 10**6)
        if setting.veto:
            self.cases[: CASES // 2, 0] = self.study.factors[0].level_values[-1]

    def experts(self, centre, stream):
        """Of these centres."""
        weights = np.empty((len(centre), self.centres.shape[1]))
        for c in np.unique(centre):
            seed = 1000 * self.seed + 100 * stream + int(c) + 10**5
            own = simulate_panel(self.study, self.centres[c], (centre == c).sum(), seed=seed)
            weights[centre == c] = own.weights
        if self.setting.mixed:
            usual = study_and_weights(self.setting.kind)[1]
            panel = draw_experts(self.study, usual, "mix", self.seed, len(centre), stream)
            return replace(panel, weights=weights * panel.weights.any(axis=1, keepdims=True))
        if not self.setting.veto:
            return SimulatedPanel(Coding(self.study), weights)
        holds = (centre == 1) & (np.random.default_rng([self.seed, 5]).random(len(centre)) < 0.9)
        last = len(self.study.factors[0].levels) - 1

        def veto(levels, experts):
            return (levels[..., 0] == last)[..., None] * -30.0 * holds[experts]

        return RulePanel(Coding(self.study), weights, (veto,), np.full(len(centre), 0.02))

    def truth(self, centre):
        """What an assessment leads with, among many experts of these centres."""
        panel, kind = self.experts(np.repeat(centre, EVERYONE // len(centre)), 1), self.study.kind
        if not kind.graded:
            return panel.share(self.cases)
        population = Population.from_arrays(panel.coding, panel.weights)
        shares, reading = population.predict(self.cases)[..., None], population.family.reading
        return reading.in_units(reading.figures(shares)[:, 0, 0])

    def answers(self):
        panel = self.experts(self.centre, 0)
        if self.setting.design == "adaptive":
            return adaptive_survey(panel, 17, self.seed)
        design = _design(self.setting.kind, self.seed % 2)
        return panel.answer(self.study.values(design.levels), block=design.block, seed=self.seed)

    def fitted(self, answers):
        start = time.process_time()
        model = fit_bayes(self.study, answers).saved(self.study)
        return Assessor(model), time.process_time() - start

    def score(self, assessor, truth, group=None):
        """The error, in points or hundredths of the range, and the coverage in percent."""
        found = assessor.assess(self.cases, group=group)
        assert found.group == group
        error = np.abs(found.probability - truth).mean() * (1 if found.number else 100)
        return error, 100 * ((found.low <= truth) & (truth <= found.high)).mean()

    def with_centres(self):
        """Each centre's error and coverage, and the error of everyone's share as that centre's."""
        field = "groups" if self.setting.as_units else "centres"
        names = tuple(f"Centre {c}" for c in self.centre)
        ours, seconds = self.fitted(replace(self.answers(), **{field: names}))

        def scored(c):
            truth = self.truth(np.array([c]))
            return *self.score(ours, truth, f"Centre {c}"), self.score(ours, truth)[0]

        small = [c for c, size in enumerate(self.setting.sizes) if size == self.setting.sizes[1]]
        return {
            "everyone": (*self.score(ours, self.truth(self.centre)), seconds),
            0: scored(0),
            1: np.mean([scored(c) for c in small], axis=0),
            "second": scored(1),
        }

    def without_centres(self):
        answers = self.answers()
        plain, seconds = self.fitted(answers)
        found = {"everyone": (*self.score(plain, self.truth(self.centre)), seconds)}
        for arm, c in ((0, 0), ("second", 1)):
            alone, _ = self.fitted(answers.subset(self.centre[answers.expert] == c))
            found[arm] = self.score(alone, self.truth(np.array([c])))
        return found


PARTS = {
    "main": [Setting(differ, design) for differ in DIFFERENCES for design in ("fixed", "adaptive")],
    "others": [
        *(Setting("much", kind=kind) for kind in ("choice", "scale", "number")),
        Setting("much", sizes=(15, 5)),
        Setting("not at all", sizes=(15, 5)),
        Setting("much", sizes=(10, 5, 3)),
        Setting("somewhat", sizes=(15, 8, 7), veto=True),
        Setting("much", as_units=True),
        Setting("somewhat", mixed=True),
        Setting("much", sizes=(40, 20)),
    ],
}
PARTS["alone"] = [setting for setting in PARTS["main"] if setting.design == "fixed"]


def measured(setting, args, how=Trial.with_centres):
    # The first six panels of each setting were used to tune the prior.
    first = 6 + 100 * (PARTS["main"] + PARTS["others"]).index(setting)
    name = f"{setting.name} {how.__name__}"
    found = repeat(name, lambda seed: how(Trial(setting, first + seed)), args.panels, args.keep)
    return {arm: np.array(figures) for arm, figures in found.items()}


def with_se(figures):
    return f"{figures.mean():.1f} ± {figures.std(ddof=1) / np.sqrt(len(figures)):.1f}"


def coverage(settings, args):
    rows = []
    for setting in settings:
        found = measured(setting, args)
        errors = (f"{found[c][:, 0].mean():.1f} ({found[c][:, 2].mean():.1f})" for c in (0, 1))
        covers = (with_se(found[arm][:, 1]) for arm in (0, 1, "everyone"))
        rows.append([setting.name, *covers, *errors])
    heads = [
        "Covers: first centre",
        "Second",
        "Everyone",
        "Error: first (pooled)",
        "Second (pooled)",
    ]
    print_table(["Panel", *heads], rows)


def alone(settings, args):
    ours, plain = (
        [measured(setting, args, how) for setting in settings]
        for how in (Trial.with_centres, Trial.without_centres)
    )
    print_table(
        ["Centres differ", "Experts", "Its own share", "Everyone's", "A fit of it alone"],
        (
            [setting.differ, str(size), *map(with_se, (*own[arm].T[::2], theirs[arm][:, 0]))]
            for setting, own, theirs in zip(settings, ours, plain, strict=True)
            for arm, size in zip((0, "second"), setting.sizes, strict=False)
        ),
    )
    ours, plain = (np.vstack([own["everyone"] for own in fits]) for fits in (ours, plain))
    rows = {"With centres": ours, "Without": plain, "Difference": ours - plain}
    print_table(
        ["Everyone's share", "Error", "Coverage", "CPU seconds"],
        ([name, *map(with_se, figures.T)] for name, figures in rows.items()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--panels", type=int, default=6)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each panel's results")
    args = parser.parse_args()
    RUN.patience, RUN.most, RUN.further = SWEEPS, SWEEPS, False
    with threadpool_limits(1):
        for part in args.parts or PARTS:
            (alone if part == "alone" else coverage)(PARTS[part], args)


if __name__ == "__main__":
    main()
