"""Make a model from published weights. With their covariance, its assessments have intervals."""

import argparse

from panelwise.cli.common.arguments import add_question, add_study, asked
from panelwise.cli.common.paths import add_input, add_output, load_study, load_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_question(parser)
    add_input(parser, "weights", "a table with term, estimate and optionally se")
    add_input(parser, "--covariance", "a square table with the terms as its header", metavar="FILE")
    add_output(parser, ".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.cli.common.results import deliver_model
    from panelwise.files.weights import read_weights
    from panelwise_analysis.fitting.imported import import_model

    study = asked(args, load_study(args.study))
    table, weights = load_table(args.weights, lambda table: (table, read_weights(study, table)))
    if args.covariance:
        weights = load_table(args.covariance, lambda matrix: read_weights(study, table, matrix))
    deliver_model(import_model(study, weights), args.output)
