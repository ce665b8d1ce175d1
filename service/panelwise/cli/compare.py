"""Compare bedside rules with naive Bayes, logistic regression and CART, over many random splits."""

import argparse

from panelwise.cli.common.arguments import TABLES, Parser, whole_number
from panelwise.cli.common.paths import save_result, save_table
from panelwise.cli.common.printing import show, show_progress
from panelwise.cli.common.reading import load
from panelwise.cli.rules import add_table_arguments, case_table, save_drawing


def add_arguments(parser: Parser) -> None:
    parser.add_input("table", "the cases, with a column for each cue and one for the outcome")
    add_table_arguments(parser, required=True)
    parser.add_argument(
        "--method",
        action="append",
        default=[],
        help="naive_bayes, logistic, cart, or a method of `rules`; repeat it (default: all)",
    )
    parser.add_argument(
        "--train",
        type=whole_number(1, 99),
        nargs="+",
        default=[15, 50, 90],
        metavar="PERCENT",
        help="the shares to train on (default: 15 50 90)",
    )
    parser.add_argument("--splits", type=whole_number(2, 1000), default=50, help="default: 50")
    parser.add_argument(
        "--medians", action="store_true", help="cut all numbers at their median, as published"
    )
    parser.add_seed()
    parser.add_output(*TABLES, ".json", ".svg", ".png")


def run(args: argparse.Namespace) -> None:
    from panelwise.core.schemas import validated
    from panelwise.presentation.rules.charts import about_comparison, comparison_chart
    from panelwise.presentation.rules.pictures import framed
    from panelwise.presentation.rules.summary import comparison_table
    from panelwise_analysis.rules.comparison import ComparisonOptions, MethodScore, compare

    given = {name: getattr(args, name) for name in ("splits", "medians", "seed")}
    shares = [share / 100 for share in args.train]
    options = validated(ComparisonOptions, given | {"methods": args.method, "shares": shares})
    cases = case_table(load(args.table, lambda data, name: data), args.table, args).cases
    found = compare(cases, options, show_progress)
    ending = args.output and args.output.suffix.lower()
    if ending == ".json":
        save_result(args.output, found)
    elif ending in TABLES:
        rows = [list(result.model_dump().values()) for result in found.results]
        save_table(args.output, list(MethodScore.model_fields), rows)
    elif ending:
        title = f"{args.table.stem}: {args.outcome}"
        save_drawing(args.output, framed(comparison_chart(found), title, [about_comparison(found)]))
    else:
        show(comparison_table(found))
