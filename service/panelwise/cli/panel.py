"""Describe the panel: agreement, each expert's leniency, consistency and influence, and signs of
careless answering. It flags, and excludes nobody."""

import argparse
from typing import TYPE_CHECKING

from panelwise.cli.common.arguments import add_answers, load_answers
from panelwise.cli.common.paths import add_input, add_output, load_model
from panelwise.cli.common.printing import number, percent, print_table, say, warn
from panelwise.cli.summaries.transfer import print_case, save_result

if TYPE_CHECKING:
    from panelwise_analysis.panel.report import OwnWeights, PanelReport
    from panelwise_design import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "model", "the model.json that was fitted on these answers")
    add_answers(parser)
    parser.add_argument("--expert", help="instead, this expert's own weights beside the panel's")
    add_output(parser, ".json")


def run(args: argparse.Namespace) -> None:
    from panelwise_analysis.panel import diagnose_panel, own_weights
    from panelwise_design import InputError

    model = load_model(args.model)
    study, answers = model.study, load_answers(args, model.study)
    if answers.simulated or model.simulated:
        warn("These answers are simulated.")
    if model.real_decisions:
        message = "this model has also learnt from real decisions. Give the one that was fitted."
        raise InputError(message, "model")
    if args.expert:
        own = own_weights(study, answers, model, args.expert)
        return save_result(args.output, own) if args.output else _print_own(own)
    report = diagnose_panel(study, answers, model)
    return save_result(args.output, report) if args.output else _print_report(study, report)


def _print_own(own: "OwnWeights") -> None:
    say(f"From {own.answers} answers, so drawn towards the panel's weights. Intervals are 95%.")
    print_table(
        ["term", "own", "low", "high", "panel"],
        ((w.term, *map(number, (w.own, w.low, w.high, w.panel))) for w in own.weights),
    )


def _print_report(study: "Study", report: "PanelReport") -> None:
    found = report.agreement
    if found.observed is not None:
        alpha = "" if found.alpha is None else f" (Krippendorff's alpha {found.alpha:.2f})"
        say(
            f"Two experts agreed {percent(found.observed, 0)} of the time on the "
            f"{found.scenarios} shared scenarios{alpha}."
        )
    say(f"On a random case they would agree {percent(found.expected, 0)} of the time.")
    say()
    print_table(
        [
            "expert",
            "answers",
            "leniency",
            "consistency",
            "expected",
            "same on repeat",
            "seconds",
            "influence",
            "flags",
        ],
        (
            (
                *(e.expert, e.answers, None if e.leniency is None else f"{e.leniency:+.2f}"),
                *(percent(e.consistency, 0), percent(e.expected_consistency, 0)),
                f"{e.repeats_same}/{e.repeats}" if e.repeats else "",
                *(number(e.median_seconds, 1), percent(e.influence)),
                ", ".join(flag.code for flag in e.flags),
            )
            for e in report.experts
        ),
    )
    flags = {flag.code: flag.text for expert in report.experts for flag in expert.flags}
    for text in [
        *(f"{code}: {text}" for code, text in flags.items()),
        *(n.text for n in report.notes),
    ]:
        say(text)
    for row in report.splitting[:3]:
        shares = zip(study.choices, row.observed, strict=True)
        say(f"Split {row.experts} experts: {', '.join(f'{c} {percent(s, 0)}' for c, s in shares)}")
        print_case(study, row.profiles)
