"""Check a model against real decisions, in the order of their rows, and update it with them.

Give the model as it was fitted and all decisions so far. Without -o nothing is written."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import say, show, warn
from panelwise.cli.common.reading import load_model, load_table
from panelwise.presentation.reports.content import Paragraph


def add_arguments(parser: Parser) -> None:
    parser.add_input("model", "a model.json")
    parser.add_input("decisions", "cases, with `decision` (or `chosen`) and `saw_assessment`")
    parser.add_codes()
    parser.add_argument(
        "--weight",
        type=float,
        default=1.0,
        help="how many of the panel's answers one real decision counts as (default: 1)",
    )
    parser.add_argument(
        "--include-seen",
        action="store_true",
        help="also use decisions that were made after seeing the assessment",
    )
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from panelwise.files.decisions import read_decisions
    from panelwise.files.kinds.layout import Codes
    from panelwise.files.models import write_model
    from panelwise.presentation.kinds import display_of
    from panelwise.presentation.reports.scores import about_drift, change_tables, score_tables
    from panelwise_analysis.assessing.assessor import Assessor
    from panelwise_analysis.fitting.scores import score
    from panelwise_analysis.transfer.change import describe_change
    from panelwise_analysis.transfer.drift import drift
    from panelwise_analysis.transfer.updating import update_model
    from panelwise_design import InputError
    from panelwise_design.protocol import Protocol

    model = load_model(args.model)
    study = model.study
    codes = Codes(args.yes, args.no, args.codes)
    real = load_table(args.decisions, lambda table: read_decisions(study, table, codes))
    used = np.ones(len(real.choice), bool) if real.seen is None or args.include_seen else ~real.seen
    if not used.any():
        raise InputError("every decision was made after seeing the assessment.", "saw_assessment")
    if (settled := Protocol(study).settles(real.values) & used).any():
        warn(f"Left out because a protocol settles the case: {settled.sum()} decision(s).")
        used &= ~settled
    values, choice = real.values[used], real.choice[used]
    updated = update_model(model, values, choice, args.weight)
    if real.seen is None:
        warn("There is no column 'saw_assessment', so all decisions count as made without it.")
    if model.real_decisions:
        warn("This model has learnt from real decisions. Any that are also here count twice.")
    if model.simulated:
        warn("The model is based on simulated answers.")
    assessed = Assessor(model).assess(values)
    shares = assessed.shares
    beyond = assessed.beyond.reshape(len(values), -1, len(study.factors)).any(axis=1).sum(axis=0)
    for factor, count in zip(study.factors, beyond, strict=True):
        if count:
            warn(
                f"In {count} of the decisions {factor.name} is beyond the studied levels, and is "
                "taken as the nearest."
            )
    say(f"{len(choice)} of {len(used)} decisions count, at a weight of {args.weight:g}.")
    show(*map(Paragraph, filter(None, [display_of(study.decided).counted])))
    show(*score_tables(study, score(study, shares, choice)))
    show(Paragraph(about_drift(drift(shares, choice, study))))
    show(*change_tables(study, describe_change(model, updated)))
    if args.output:
        save(args.output, write_model(updated))
