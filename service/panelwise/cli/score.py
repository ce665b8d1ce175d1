"""Score one panel's model on another panel's answers: calibration, Brier score, AUC, accuracy."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import say, show, warn
from panelwise.cli.common.reading import load_answers, load_model, load_study


def add_arguments(parser: Parser) -> None:
    parser.add_input("model", "a model.json")
    parser.add_answers()
    parser.add_input("--study", "the answers' study, where it is not the model's own")
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.reports.scores import about_panel_scores, score_tables
    from panelwise_analysis.transfer.other_panel import score_model

    model = load_model(args.model)
    study = load_study(args.study) if args.study else None
    found = score_model(model, load_answers(args, study or model.study), study)
    if found.simulated:
        warn("The model or these answers are simulated.")
    if args.output:
        save_result(args.output, found)
        return
    say(about_panel_scores(found))
    show(*score_tables(model.study, found.scores))
