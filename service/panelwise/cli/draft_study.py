"""Draft a first study file from a table of answers."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save
from panelwise.cli.common.reading import load_table


def add_arguments(parser: Parser) -> None:
    parser.add_input("answers", "a table with the factors, and 'answer' or 'option' and 'chosen'")
    parser.add_argument(
        "--positive", metavar="VALUE", help="the answer that counts as yes, if that is not plain"
    )
    parser.add_output(".yaml", ".yml")


def run(args: argparse.Namespace) -> None:
    from panelwise.files.drafts import draft_study
    from panelwise_design import InputError

    # Any other output can be made again, but a study holds its author's own work.
    if args.output and args.output.exists():
        raise InputError("this study exists, and would be lost. Use a new name.", str(args.output))
    text = load_table(args.answers, lambda t: draft_study(t, positive=args.positive)).text()
    if args.output:
        save(args.output, text)
    else:
        print(text, end="")
