"""Describe the panel: agreement, each expert's leniency, consistency and influence, and signs of
careless answering. It flags, and excludes nobody."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import show, warn_if_simulated
from panelwise.cli.common.reading import asked, load_answers, load_model
from panelwise.presentation.reports.content import Paragraph


def add_arguments(parser: Parser) -> None:
    parser.add_input("model", "the model.json that was fitted on these answers")
    parser.add_answers()
    parser.add_argument("--expert", help="instead, this expert's own weights beside the panel's")
    parser.add_question()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.reports.panel import agreement_table, experts_table, own_table
    from panelwise.presentation.reports.scenarios import splitting_table
    from panelwise_analysis.panel.diagnosis import diagnose_panel
    from panelwise_analysis.panel.own import own_weights
    from panelwise_design import InputError

    model = asked(args, load_model(args.model))
    study, answers = model.study, load_answers(args, model.study)
    warn_if_simulated(answers.simulated or model.simulated)
    if model.real_decisions:
        message = "this model has also learnt from real decisions. Give the one that was fitted."
        raise InputError(message, "model")
    if args.expert:
        own = own_weights(study, answers, model, args.expert)
        if args.output:
            save_result(args.output, own)
        else:
            show(own_table(study, own))
        return
    report = diagnose_panel(study, answers, model)
    if args.output:
        save_result(args.output, report)
        return
    show(agreement_table(study, report.agreement), experts_table(study, report))
    show(*(Paragraph(f"{e.expert}: {flag.text}") for e in report.experts for flag in e.flags))
    show(*(Paragraph(note.text) for note in report.notes))
    if report.splitting:
        show(splitting_table(study, report.splitting))
