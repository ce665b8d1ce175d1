"""Report a design's efficiency, beside that of the one that `design` finds for the same job."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import say, show, show_progress, warn
from panelwise.cli.common.reading import load_design, load_prior, load_study, load_table


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_design()
    parser.add_prior()
    parser.add_seed()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.files.designs import read_stated_prior
    from panelwise.presentation.reports.design import design_tables, headline
    from panelwise.presentation.reports.words import percent
    from panelwise_design.efficiency import beside_ours

    study = load_study(args.study)
    design, prior = load_design(args, study).design, load_prior(args, study)
    if prior is None and (stated := load_table(args.design, lambda t: read_stated_prior(study, t))):
        prior = stated.weights
        say("Both designs are judged under the priors that the file states.")
        if not stated.exact:
            warn("The file's model has effects that the study lacks. The nearest weights are used.")
    result = beside_ours(study, design, prior, seed=args.seed, progress=show_progress)
    if args.output:
        save_result(args.output, result)
    else:
        ours = {"Ours": result.ours} if result.ours else {}
        show(*design_tables(study, {"Given": result.given} | ours))
    say(f"Given: {headline(result.given)}")
    if result.ours is None:
        say(f"There is no design of ours to set beside it: {result.refusal}")
    else:
        say(f"Ours: {headline(result.ours)}")
        say(f"The given design is {percent(result.efficiency, 1)} as efficient as ours.")
    for warning in result.given.warnings:
        warn(warning)
