"""Choose the scenarios to show the experts."""

import argparse

from panelwise.cli.common.arguments import TABLES, Parser, whole_number
from panelwise.cli.common.paths import save, save_table
from panelwise.cli.common.printing import print_table, say, show, show_progress, warn
from panelwise.cli.common.reading import load_prior, load_study


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_argument(
        "--scenarios", type=whole_number(1), required=True, help="how many each expert answers"
    )
    parser.add_argument(
        "--blocks", type=whole_number(1), default=1, help="sets of scenarios; an expert gets one"
    )
    parser.add_argument(
        "--core", type=whole_number(0), help="how many scenarios the blocks have in common"
    )
    parser.add_argument("--method", choices=("efficient", "orthogonal"), default="efficient")
    parser.add_prior()
    parser.add_seed()
    parser.add_output(*TABLES, ".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.files.designs import design_rows
    from panelwise.files.models import write_json
    from panelwise.presentation.reports.design import design_tables, headline
    from panelwise_design import InputError, default_blocks
    from panelwise_design.designs import make_design
    from panelwise_design.evaluation import evaluate_design
    from panelwise_design.strictness import check_rules

    if args.core is not None and args.blocks == 1:
        raise InputError("one block has nothing to share with. Give --blocks too.", "--core")
    study = load_study(args.study)
    check_rules(study)
    prior = load_prior(args, study)
    options = {"blocks": args.blocks, "core": args.core, "method": args.method, "seed": args.seed}
    design = make_design(study, args.scenarios, prior=prior, progress=show_progress, **options)
    report = evaluate_design(study, design, prior)
    header, rows = design_rows(study, design)
    if args.output is None:
        print_table(header, rows)
        show(*design_tables(study, {"SE": report}))
    elif args.output.suffix.lower() == ".json":
        scenarios = [dict(zip(header, row, strict=True)) for row in rows]
        save(args.output, write_json({"scenarios": scenarios, "report": report.model_dump()}))
    else:
        save_table(args.output, header, rows)
    say(headline(report, design.core))
    blocks, core = default_blocks(study, args.scenarios)
    if args.blocks == 1 < blocks and args.method == "efficient":
        say(
            "All experts get these same scenarios. Varied ones show vetoes, and give a more "
            f"accurate model: add --blocks {blocks} --core {core}."
        )
    if args.method == "orthogonal" and not report.orthogonal:
        warn("No orthogonal array of this size was found. This design is balanced, not orthogonal.")
    for warning in report.warnings:
        warn(warning)
