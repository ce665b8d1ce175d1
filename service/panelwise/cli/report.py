"""Write a model's report for a journal, or its one-page card."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save
from panelwise.cli.common.reading import asked, load_model


def add_arguments(parser: Parser) -> None:
    parser.add_input("model", "a model from `fit` or `import-model`")
    parser.add_argument("--card", action="store_true", help="the one-page model card instead")
    parser.add_question()
    parser.add_output(".html", ".docx")


def run(args: argparse.Namespace) -> None:
    from panelwise.cli.common.printing import say
    from panelwise.presentation.reports.card import model_card
    from panelwise.presentation.reports.content import Facts, Paragraph
    from panelwise.presentation.reports.formats import report_file
    from panelwise.presentation.reports.journal import journal_report

    report = (model_card if args.card else journal_report)(asked(args, load_model(args.model)))
    if args.output:
        save(args.output, report_file(report, args.output.suffix.lower()[1:]))
        return
    for line in (report.title, report.subtitle, *report.cautions):
        say(line)
    for section in report.sections:
        lines = [block.text for block in section.blocks if isinstance(block, Paragraph)]
        for facts in (block for block in section.blocks if isinstance(block, Facts)):
            lines += (f"{name}: {text}" for name, text in facts.pairs)
        for line in ("", section.title, *lines) if lines else ():
            say(line)
    if not args.card:
        say()
        say("For the tables and figures, add -o report.html or -o report.docx.")
