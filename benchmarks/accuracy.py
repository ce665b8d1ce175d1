"""Error and coverage with experts who add up, in unusual studies, and on real answers.

python -m benchmarks.accuracy [PART ...] [--keep FOLDER]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import accuracy_real, accuracy_trials
from benchmarks.accuracy_choice import choice
from benchmarks.accuracy_graded import graded, grades
from benchmarks.accuracy_panels import CENTRES, LIKE, OTHERS, UNLIKE
from benchmarks.accuracy_trials import repeat, run
from benchmarks.tables import print_table

PANELS = {"others": 12, "centres": 30, "transfer": 10, "real": 10, "choice": 3}
PANELS |= {"graded": 2, "grades": 40}
_FIELDS = ("error", "population_error", "coverage")


def mean(scores, field="error"):
    return 100 * np.mean([getattr(score, field) for score in scores])


def with_se(scores, field="error"):
    se = 100 * np.std([getattr(score, field) for score in scores], ddof=1) / np.sqrt(len(scores))
    return f"{mean(scores, field):.2f} ± {se:.2f}"


def coverage(scores):
    return f"{mean(scores, 'coverage'):.1f}%"


def others(args):
    found = [(s, run(accuracy_trials.other, s, args.others, args.keep)) for s in OTHERS]
    everything = {arm: [score for _, arms in found for score in arms[arm]] for arm in found[0][1]}

    def row(name, arms):
        errors = (f"{mean(s):.1f} ({mean(s, 'population_error'):.1f})" for s in arms.values())
        return [name, *errors, *map(coverage, arms.values())]

    names = ["Adaptive, 17", "Fixed, 35", "Paper's, 35"]
    print_table(
        ["Study", *names, *(f"Coverage: {name.lower()}" for name in names)],
        [*(row(setting.name, arms) for setting, arms in found), row("All", everything)],
    )
    for backwards in (True, False):
        fits = [
            score
            for setting, arms in found
            if ("backwards" in setting.name) == backwards
            for score in arms["adaptive", 17] + arms["fixed", 35]
        ]
        flagged = sum(any(note.startswith("direction") for note in s.notes) for s in fits)
        print(f"\nA direction {'is' if backwards else 'is not'} backwards: ", end="")
        print(f"{flagged} of {len(fits)} fits flag one.")


def centres(args):
    arms = run(accuracy_trials.centres, CENTRES, args.centres, args.keep)
    print_table(
        ["Fit", "Error, all centres", "Coverage %"],
        ([name, *(with_se(s, field) for field in _FIELDS[1:])] for name, s in arms.items()),
    )


def transfer(args):
    found = [
        (s, run(accuracy_trials.transfer, s, args.transfer, args.keep)) for s in (LIKE, UNLIKE)
    ]
    print_table(
        ["The new panel", "9, with the prior", "9, without", "17, without", "Coverage, with"],
        ([s.name, *map(with_se, arms.values()), coverage(arms["prior", 9])] for s, arms in found),
    )


def real(args):
    def row(name, size):
        losses = repeat(name, partial(accuracy_real.log_losses, name), args.real, args.keep)
        fitted = ~np.isnan(list(losses.values())).any(axis=0)
        ml, firth, bayes = (np.array(own)[fitted] for own in losses.values())
        means = (f"{own.mean():.3f}" for own in (ml, firth, bayes))
        wins = f"{(bayes < ml).sum()} of {fitted.sum()}"
        return [f"`{name}`", f"{size[0]} × {size[1]}", *means, wins]

    print_table(
        ["Set", "Respondents × answers", "`ml`", "`firth`", "`bayes`", "`bayes` beats `ml`"],
        (row(*item) for item in accuracy_real.SETS.items()),
    )


def main():
    every = others, centres, transfer, real, choice, graded, grades
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--keep", type=Path, help="a folder that keeps each panel's results")
    for name, count in PANELS.items():
        parser.add_argument(f"--{name}", type=int, default=count, metavar="PANELS")
    args = parser.parse_args()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        for name in args.parts or parts:
            parts[name](args)


if __name__ == "__main__":
    main()
