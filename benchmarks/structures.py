"""The default's error and honesty with experts who do not add up, beside three others.

python -m benchmarks.structures --keep FOLDER --released CHECKOUT --peers PYTHON [TABLE ...]

CHECKOUT holds the released version, and PYTHON has stochtree. The folder keeps each panel's
scores, so several runs can share the work, and a run that is stopped goes on where it was.
"""

import argparse
import json
from dataclasses import astuple
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.experts import STRUCTURES
from benchmarks.peer_pipe import Peer
from benchmarks.structure_trials import STUDIES, Replay, Trial
from benchmarks.tables import print_header, print_row

GRID = {
    "adaptive": ("adaptive", 12, {}),
    "fixed": ("fixed", 6, {}),
    "adaptive-60": ("adaptive", 2, {"experts": 60}),
    "fixed-60": ("fixed", 2, {"experts": 60}),
    "adaptive-pick": ("adaptive", 2, {"options": 3}),
    "fixed-pick": ("fixed", 2, {"options": 3}),
    "adaptive-pick-60": ("adaptive", 1, {"options": 3, "experts": 60}),
    "fixed-pick-60": ("fixed", 1, {"options": 3, "experts": 60}),
}
"""The design, the panels for each structure, and what differs from 15 experts and yes or no."""
ERROR, STATED, COVERAGE, MISSED, WEIGHTS = range(5)


class Scores:
    def __init__(self, args):
        self._folder, self._only = args.keep, args.only
        released = [args.released / name for name in ("analysis", "design")]
        self._peers = {
            "released": cache(partial(Peer, "peer_released.py", path=released)),
            "bart": cache(partial(Peer, "peer_others.py", args.peers)),
        }

    def __call__(self, trials, arm, *arguments):
        """(panels, figures)"""
        return np.array([self._one(trial, arm, arguments) for trial in trials])

    def _one(self, trial, arm, arguments):
        parts = arm, *arguments, trial.study_name, *astuple(trial)
        path = self._folder / f"{'-'.join(map(str, parts))}.json"
        if not path.exists():
            if (self._only and arm not in self._only) or (arm == "bart" and trial.options):
                return [np.nan] * (5 if arm == "ours" else 4)
            peer = [self._peers[arm]()] if arm in self._peers else []
            path.write_text(json.dumps(getattr(trial, arm)(*peer, *arguments).tolist()))
        return json.loads(path.read_text())


def shown(figures, pattern="{:.1f}"):
    return "–" if np.isnan(figures).any() else pattern.format(np.mean(figures))


def with_se(figures):
    se = np.std(figures, ddof=1) / np.sqrt(len(figures)) if len(figures) > 1 else np.nan
    return shown(figures) + ("" if np.isnan(se) else f" ± {se:.1f}")


def beside_others(scores, rows, design):
    ours = ["Error", "Stated", "Coverage", "Missed by 25"]
    print_header("Experts", "Panels", *ours, "Released", "Its coverage", "BART", "Paper's")
    for name, trials in rows.items():
        own, bart = scores(trials, "ours", design), scores(trials, "bart", design)
        released, paper = scores(trials, "released", design), scores(trials, "paper")
        print_row(
            *(
                name[0].upper() + name[1:],
                len(trials),
                with_se(own[:, ERROR]),
                shown(own[:, STATED]),
            ),
            *(shown(own[:, COVERAGE], "{:.0f}%"), shown(own[:, MISSED], "{:.1f}%")),
            *(shown(released[:, ERROR]), shown(released[:, COVERAGE], "{:.0f}%")),
            *(shown(other[:, ERROR]) for other in (bart, paper)),
        )


def grid(name, scores):
    design, panels, keys = GRID[name]
    rows = {
        # With few panels to a structure, each structure starts at another study.
        structure: [Trial(structure, n + s * (panels < 3), **keys) for n in range(panels)]
        for s, structure in enumerate(STRUCTURES)
    }
    rows["all"] = [trial for row in rows.values() for trial in row]
    if name == "adaptive":
        # The cost of looking for patterns is small, so it takes more panels to measure.
        rows["add up"] = [Trial("add up", n) for n in range(3 * panels)]
    beside_others(scores, rows, design)


def by_study(scores):
    every = [Trial(structure, n) for structure in STRUCTURES for n in range(GRID["adaptive"][1])]
    rows = {name: [trial for trial in every if trial.study_name == name] for name in STUDIES}
    beside_others(scores, rows, "adaptive")


def lengths(scores):
    """How few adaptive answers match the paper's protocol at 35, and what `plan` foresaw."""
    panels = range(GRID["adaptive"][1])
    rows = {
        "The mix": [Trial("mix", n) for n in panels],
        "Drawn studies": [Trial(structure, n) for structure in STRUCTURES for n in (2, 5)],
    }
    print_header("Panels", "12 answers (plan)", "17 (plan)", "35 (plan)", "Paper's, 35")
    for name, trials in rows.items():
        cells = (
            f"{with_se(scores(trials, 'ours', 'adaptive', *own)[:, ERROR])} "
            f"({shown([trial.planned('adaptive', *own) for trial in trials])})"
            for own in ((12,), (17,), ())
        )
        print_row(name, *cells, with_se(scores(trials, "paper")[:, ERROR]))


def designs(scores):
    """Experts who add up have true weights, so the intervals of the weights can be checked too."""
    print_header("Experts", "Design", "Panels", "Error", "Stated", "Coverage", "Weights covered")
    for structure, counts in (("add up", (36, 18, 12)), ("vetoes", (12, 6, 6))):
        for design, panels in zip(("adaptive", "fixed", "shared"), counts, strict=True):
            own = scores([Trial(structure, n) for n in range(panels)], "ours", design)
            weights = with_se(own[:, WEIGHTS]) + "%" if structure == "add up" else "–"
            figures = (
                with_se(own[:, ERROR]),
                shown(own[:, STATED]),
                shown(own[:, COVERAGE], "{:.0f}%"),
            )
            print_row(structure.capitalize(), design, panels, *figures, weights)


def replay(scores):
    beside_others(scores, {"real people": [Replay("add up", n) for n in range(12)]}, "adaptive")


def main():
    tables = {name: partial(grid, name) for name in GRID}
    tables |= {table.__name__: table for table in (by_study, lengths, designs, replay)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; default: all")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--released", type=Path, required=True)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--only", nargs="+", help="of ours, released, bart and paper")
    args = parser.parse_args()
    args.keep.mkdir(parents=True, exist_ok=True)
    scores = Scores(args)
    with threadpool_limits(1):
        for name in args.tables or tables:
            print(f"\n## {name}")
            tables[name](scores)


if __name__ == "__main__":
    main()
