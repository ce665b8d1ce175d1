"""Make a model from published weights. With their covariance, its assessments have intervals."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.reading import asked, load_study, load_table


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_question()
    parser.add_input("weights", "a table with term, estimate and optionally se")
    parser.add_input("--covariance", "a square table with the terms as its header", metavar="FILE")
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.cli.common.results import deliver_model
    from panelwise.files.weights import read_weights
    from panelwise_analysis.fitting.imported import import_model

    study = asked(args, load_study(args.study))
    table, weights = load_table(args.weights, lambda table: (table, read_weights(study, table)))
    if args.covariance:
        weights = load_table(args.covariance, lambda matrix: read_weights(study, table, matrix))
    deliver_model(import_model(study, weights), args.output)
