"""One patient and several answers: simulated experts of every structure, and real people."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from benchmarks.accuracy_panels import NEC, NEC_WEIGHTS, random_weights
from benchmarks.accuracy_trials import repeat
from benchmarks.experts import STRUCTURES
from benchmarks.structure_trials import Trial, drawn_study
from benchmarks.structures import COVERAGE, ERROR, MISSED, STATED, shown, with_se
from benchmarks.tables import print_header, print_row
from panelwise_design import Coding, parse_study
from tests.support import load_study, load_weights

SETTINGS = (("adaptive", 15, 1), ("fixed", 15, 1 / 3))
"""The design, the experts, and the part of the panels that is run."""


def _choice_among(study, sets):
    """With (answers − 1, P) weights."""
    response = {"kind": "choice", "answers": list("ABCDE"[: len(sets) + 1])}
    return parse_study(study.document() | {"response": response}), np.transpose(sets).ravel()


@dataclass(frozen=True)
class ChoiceTrial(Trial):
    """LST has BAITLiST's weights, by which a trial lies between its other two answers. NEC gets a
    third answer whose weights have nothing to do with the second's. A drawn study has three to five
    answers, whose weights are partly alike. Its directions are then often wrong."""

    @cached_property
    def _setting(self):
        rng = np.random.default_rng([self.number, 6])
        if self.study_name == "LST":
            study = load_study("lst-choice")
            return study, load_weights("lst-choice-weights", study).estimate
        study, shared = (NEC, NEC_WEIGHTS) if self.study_name == "NEC" else drawn_study(self.number)

        def unrelated(size):
            own = random_weights(study, size)(rng.integers(2**31))
            for columns in Coding(study).factor_columns:
                own[columns] *= rng.choice([-1, 1])
            return own

        if self.study_name == "NEC":
            return _choice_among(study, [shared, unrelated(2.0)])
        others = range(rng.integers(2, 5))
        return _choice_among(study, [rng.uniform(-0.3, 1) * shared + unrelated(1) for _ in others])


def _scores(structure, design, experts, seed):
    # With few panels to a structure, each structure starts at another study.
    trial = ChoiceTrial(structure, seed + STRUCTURES.index(structure), experts)
    return {
        "all": np.r_[trial.ours(design), trial.planned(design), trial.paper()[[ERROR, COVERAGE]]]
    }


def choice(args):
    figures = "Error", "Stated", "Coverage", "Missed by 25", "Plan", "Paper's", "Its coverage"
    print_header("Design, experts", "Experts", "Panels", *figures)
    for design, experts, part in SETTINGS:
        rows = {
            structure: repeat(
                f"choice {design} {experts} {structure}",
                partial(_scores, structure, design, experts),
                max(1, round(part * args.choice)),
                args.keep,
            )["all"]
            for structure in STRUCTURES
        }
        everything = {"all": np.concatenate(list(rows.values()))}
        for name, scores in ((rows if part == 1 else {}) | everything).items():
            own = np.transpose(scores)
            print_row(
                *(f"{design.capitalize()}, {experts}", name.capitalize(), len(scores)),
                *(with_se(own[ERROR]), shown(own[STATED]), shown(own[COVERAGE], "{:.0f}%")),
                *(shown(own[MISSED], "{:.1f}%"), shown(own[-3]), shown(own[-2])),
                shown(own[-1], "{:.0f}%"),
            )
