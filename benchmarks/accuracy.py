"""The error on new cases, and the intervals' coverage, beside the BAIT paper's protocol.

python -m benchmarks.accuracy [headline|others|planning|centres|transfer|real ...] [--keep FOLDER]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import accuracy_real, accuracy_trials
from benchmarks.accuracy_curve import draw_curve
from benchmarks.accuracy_panels import CENTRES, HEADLINE, LIKE, OTHERS, UNLIKE
from benchmarks.accuracy_trials import repeat, run
from benchmarks.tables import print_table
from panelwise_analysis.planning.sizes import plan, present_precision
from panelwise_design import Weights

PANELS = {"headline": 100, "others": 12, "centres": 30, "transfer": 10, "real": 10}
ARMS = {
    "adaptive": "Adaptive design, `bayes`",
    "fixed": "Fixed design, `bayes`",
    "paper": "Fixed design, `ml` (the paper's)",
}
_FIELDS = ("error", "population_error", "coverage")


def mean(scores, field="error"):
    return 100 * np.mean([getattr(score, field) for score in scores])


def with_se(scores, field="error"):
    se = 100 * np.std([getattr(score, field) for score in scores], ddof=1) / np.sqrt(len(scores))
    return f"{mean(scores, field):.2f} ± {se:.2f}"


def coverage(scores):
    return f"{mean(scores, 'coverage'):.1f}%"


def headline(args):
    arms = run(accuracy_trials.headline, HEADLINE, args.headline, args.keep)
    order = sorted(arms, key=lambda arm: (list(ARMS).index(arm[0]), arm[1]))
    print_table(
        ["Protocol", "Answers per expert", "Error, this panel", "Error, all experts", "Coverage %"],
        ([ARMS[a[0]], str(a[1]), *(with_se(arms[a], field) for field in _FIELDS)] for a in order),
    )
    if args.curve:
        args.curve.write_bytes(draw_curve({arm: arms[arm] for arm in order}, ARMS))


def other_arms(args):
    return [(s, run(accuracy_trials.other, s, args.others, args.keep)) for s in OTHERS]


def others(args):
    found = other_arms(args)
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


def planning(args):
    """Forecasts beside the error against all experts that the same panels then had."""
    nec = run(accuracy_trials.headline, HEADLINE, args.headline, args.keep)

    def row(setting, arm, scores):
        method = "adaptive" if arm[0] == "adaptive" else "efficient"
        size = {"experts": setting.experts, "scenarios": arm[1], "method": method}
        truths = (Weights(setting.population(s).weights.mean(axis=0)) for s in range(len(scores)))
        forecasts = (
            plan(setting.study, **size).error,
            np.mean([plan(setting.study, prior=truth, **size).error for truth in truths]),
            np.mean([present_precision(setting.study, s.answers).error for s in scores]),
        )
        return [*(100 * error for error in forecasts), mean(scores, "population_error")]

    rows = {
        f"NEC, {arm[0]}, {arm[1]}": row(HEADLINE, arm, scores)
        for arm, scores in sorted(nec.items())
        if arm[0] != "paper"
    }
    for setting, arms in other_arms(args):
        ours = [row(setting, arm, scores) for arm, scores in arms.items() if arm[0] != "paper"]
        rows[setting.name] = np.mean(ours, axis=0)
    print_table(
        ["Study", "Plan", "Plan, weights known", "Present precision", "Realised"],
        ([name, *(f"{x:.1f}" for x in figures)] for name, figures in rows.items()),
    )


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
    parts = {part.__name__: part for part in (headline, others, planning, centres, transfer, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--keep", type=Path, help="a folder that keeps each panel's results")
    parser.add_argument("--curve", type=Path, help="write the error-against-answers curve here")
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
