"""Write a design as a REDCap data dictionary (.csv) or a Qualtrics import file (.txt)."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import warn
from panelwise.cli.common.reading import load_design, load_study


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_design()
    parser.add_argument("--to", choices=("redcap", "qualtrics"), required=True)
    parser.add_output(".csv", ".txt", required=True)


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.survey_tools.exports import TOOLS
    from panelwise_design import InputError
    from panelwise_design.designs import check_allowed

    tool = TOOLS[args.to]
    if args.output.suffix.lower() != tool.ending:
        raise InputError(f"for {args.to}, end the name in {tool.ending}.", str(args.output))
    study = load_study(args.study)
    named = load_design(args, study)
    check_allowed(study, named.design.levels, named.numbers)
    save(args.output, tool.write(study, named.design, named.numbers))
    if named.design.block.any():
        warn(tool.blocks)
