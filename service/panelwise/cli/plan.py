"""Say what error to expect from a number of experts and scenarios, and how many a target needs.
With --answers: the error that the answers so far leave, and what more would buy."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

from panelwise.cli.common.arguments import Parser, whole_number
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import print_table, say, warn, warn_if_simulated
from panelwise.cli.common.reading import load_answers, load_model, load_prior, load_study

if TYPE_CHECKING:
    from panelwise_analysis.planning.sizes import Forecast, Needed, Plan, Precision
    from panelwise_design import Study

_MEANING = (
    "The error is the mean distance on new cases, in percentage points, between the bayes model's "
    "probability and the share among all experts like the panel. It is a forecast."
)


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_argument("--experts", type=whole_number(1), help="default: 15")
    parser.add_argument(
        "--scenarios", type=whole_number(1), help="for each expert (default: 35, or all there are)"
    )
    parser.add_argument("--method", choices=("adaptive", "efficient"), default="adaptive")
    parser.add_argument("--target", type=float, help="the error to reach: 0.05 is five points")
    parser.add_input("--prior", "the weights that you expect: a table, or a pilot's model.json")
    parser.add_input("--answers", "the answers so far, in place of a planned size")
    parser.add_codes()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.kinds import display_of

    study = load_study(args.study)
    if about := display_of(study).planned:
        warn(f"The error is that of one share. {about}")
    if args.answers:
        present = _present(args, study)
        return save_result(args.output, present) if args.output else _print_present(present)
    from panelwise_analysis.planning.sizes import plan, usual_scenarios

    is_model = args.prior and args.prior.suffix.lower() == ".json"
    prior = load_model(args.prior) if is_model else load_prior(args, study)
    size = {name: value for name in ("experts", "scenarios") if (value := getattr(args, name))}
    size.setdefault("scenarios", usual_scenarios(study))
    planned = plan(study, method=args.method, target=args.target, prior=prior, **size)
    return save_result(args.output, planned) if args.output else _print_plan(planned)


def _present(args: argparse.Namespace, study: "Study") -> "Precision":
    from panelwise_analysis.planning.sizes import present_precision
    from panelwise_design import InputError

    for name in ("experts", "scenarios", "prior"):
        if getattr(args, name):
            raise InputError("this is taken from --answers. Give one of the two.", f"--{name}")
    answers = load_answers(args, study)
    warn_if_simulated(answers.simulated)
    return present_precision(study, answers, method=args.method, target=args.target)


def _print_plan(plan: "Plan") -> None:
    spread = ""
    if plan.error_low is not None and plan.error_high is not None:
        spread = f" ({_points(plan.error_low)} to {_points(plan.error_high)}, by the true weights)"
    say(
        f"With {plan.experts} experts who each answer {plan.scenarios:g} scenarios of an "
        f"{plan.method} design, expect an error of {_points(plan.error)} points{spread}."
    )
    if plan.method == "efficient":
        say(
            "That is with different scenarios for each (`design --blocks`). With one set for "
            "everyone, expect about a tenth more, and far more if experts hold vetoes."
        )
    _print_rest(plan, plan.table, plan.needed)


def _print_present(now: "Precision") -> None:
    say(
        f"The {now.answers} answers by {now.experts} experts leave an error of about "
        f"{_points(now.error)} points."
    )
    _print_rest(now, [*now.more_experts, *now.more_scenarios], now.needed)


def _print_rest(own: "Forecast", others: Iterable["Forecast"], needed: "Needed | None") -> None:
    if needed:
        ways = [f"{needed.experts} experts in all"] if needed.experts else []
        if needed.scenarios:
            ways.append(f"{needed.scenarios} scenarios for each of {own.experts} experts")
        reach = f"takes {', or '.join(ways)}" if ways else "is out of reach"
        say(f"An error of {_points(needed.target)} points {reach}.")
    say()
    print_table(
        ["experts", "scenarios each", "answers", "error"],
        ((f.experts, f"{f.scenarios:.0f}", f.answers, _points(f.error)) for f in others),
    )
    say(_MEANING)


def _points(error: float) -> str:
    return f"{100 * error:.1f}"
