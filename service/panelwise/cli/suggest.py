"""Suggest interactions and curvature that the answers support, also on held-out experts."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import say, show_progress, warn_if_simulated
from panelwise.cli.common.reading import asked, load_answers, load_study


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_question()
    parser.add_answers()
    parser.add_seed()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.reports.patterns import already_learned
    from panelwise.presentation.reports.words import number
    from panelwise_analysis.fitting.suggestions import suggest_terms

    study = asked(args, load_study(args.study))
    result = suggest_terms(study, load_answers(args, study), seed=args.seed, progress=show_progress)
    if args.output:
        save_result(args.output, result)
    say(f"Changes tested: {result.tested}. Not testable on these answers: {result.untestable}.")
    for n, found in enumerate(result.suggestions, 1):
        say(
            f"{n}. {found.change.text} Adjusted p: {found.p_adjusted:.2g}. Held-out log-loss "
            f"falls by {number(found.log_loss_gain, 3)} (SE {number(found.log_loss_gain_se, 3)})."
        )
        if found.learned:
            say(f"   {already_learned(study, found.learned)}")
        for rival in found.rivals:
            say(f"   About as good: {rival.text}")
    if not result.suggestions:
        say("The answers support none of those tested.")
    warn_if_simulated(result.simulated)
