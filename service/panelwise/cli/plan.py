"""Say what error to expect from a number of experts and scenarios, and how many a target needs.
With --answers: the error that the answers so far leave, and what more would buy."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

from panelwise.cli.common.arguments import Parser, whole_number
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import print_table, say, warn_if_simulated
from panelwise.cli.common.reading import load_answers, load_model, load_prior, load_study

if TYPE_CHECKING:
    from panelwise_analysis.planning.sizes import Forecast, Plan, Precision
    from panelwise_design import Study


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_argument("--experts", type=whole_number(1), help="default: 15")
    parser.add_argument(
        "--scenarios", type=whole_number(1), help="for each expert (default: 35, or all there are)"
    )
    parser.add_argument("--method", choices=("adaptive", "efficient"), default="adaptive")
    parser.add_argument(
        "--target", type=float, default=0.05, help="the error to reach (default: 0.05, five points)"
    )
    parser.add_input("--prior", "the weights that you expect: a table, or a pilot's model.json")
    parser.add_input("--answers", "the answers so far, in place of a planned size")
    parser.add_codes()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    study = load_study(args.study)
    if args.answers:
        present = _present(args, study)
        return save_result(args.output, present) if args.output else _print_present(study, present)
    from panelwise_analysis.planning.sizes import plan, usual_scenarios

    is_model = args.prior and args.prior.suffix.lower() == ".json"
    prior = load_model(args.prior) if is_model else load_prior(args, study)
    size = {name: value for name in ("experts", "scenarios") if (value := getattr(args, name))}
    size.setdefault("scenarios", usual_scenarios(study))
    planned = plan(study, method=args.method, target=args.target, prior=prior, **size)
    return save_result(args.output, planned) if args.output else _print_plan(study, planned)


def _present(args: argparse.Namespace, study: "Study") -> "Precision":
    from panelwise_analysis.planning.sizes import present_precision
    from panelwise_design import InputError

    for name in ("experts", "scenarios", "prior"):
        if getattr(args, name):
            raise InputError("this is taken from --answers. Give one of the two.", f"--{name}")
    answers = load_answers(args, study)
    warn_if_simulated(answers.simulated)
    return present_precision(study, answers, method=args.method, target=args.target)


def _print_plan(study: "Study", plan: "Plan") -> None:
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
    _print_rest(study, plan, plan.table)


def _print_present(study: "Study", now: "Precision") -> None:
    say(
        f"The {now.answers} answers by {now.experts} experts leave an error of about "
        f"{_points(now.error)} points."
    )
    _print_rest(study, now, [*now.more_experts, *now.more_scenarios])


def _print_rest(study: "Study", own: "Plan | Precision", others: Iterable["Forecast"]) -> None:
    from panelwise.presentation.kinds import display_of
    from panelwise.presentation.reports.words import counted

    if needed := own.needed:
        ways = [f"{counted(needed.experts, 'expert')} in all"] if needed.experts else []
        if needed.scenarios:
            each = counted(needed.scenarios, "scenario")
            ways.append(f"{each} for each of {counted(own.experts, 'expert')}")
        verb = "is met. The least that would do is" if own.error <= needed.target else "takes"
        reach = f"{verb} {', or '.join(ways)}" if ways else "is out of reach"
        say(f"An error of {_points(needed.target)} points {reach}.")
    say()
    print_table(
        ["experts", "scenarios each", "answers", "error"],
        ((f.experts, f"{f.scenarios:.0f}", f.answers, _points(f.error)) for f in others),
    )
    say(
        f"The error is how far a new case's {display_of(study.decided).erring} will be, on "
        "average, from that of all experts like the panel. It is a forecast for the bayes model."
    )


def _points(error: float) -> str:
    return f"{100 * error:.1f}"
