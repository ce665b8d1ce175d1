"""Make a bedside rule that mimics a model's panel, or that learns from a table of cases."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from panelwise.cli.common.arguments import Parser, whole_number
from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import show, show_progress, warn
from panelwise.cli.common.reading import about, load

if TYPE_CHECKING:
    from panelwise.files.outcomes import CaseTable
    from panelwise.presentation.charts.drawing import Drawing
    from panelwise_analysis.rules.rule import Rule

_SETTINGS = ("method", "answer", "max_cues", "max_points", "criterion", "sensitivity_weight")
_TABLE_ONLY = ("outcome", "positive", "ignore", "categorical", "keep")


def add_arguments(parser: Parser) -> None:
    parser.add_input("source", "a model.json, a table of cases, or a rule.json to draw or print")
    parser.add_argument(
        "--method",
        choices=("fft", "zigzag", "maxval", "score", "tree", "evolved"),
        help="default: fft, or tree for more than two classes",
    )
    parser.add_argument(
        "--answer",
        help="of a choice: the answer to set against the rest; of a scale or a number: the lowest "
        "that counts as yes (default: yes_from)",
    )
    add_table_arguments(parser, required=False)
    parser.add_argument(
        "--max-cues",
        type=whole_number(1),
        metavar="K",
        help="questions in a row (4), features of a score (10), or conditions in a rule (3)",
    )
    parser.add_argument(
        "--max-points", type=whole_number(1), metavar="M", help="a score gives -M to M points (3)"
    )
    parser.add_argument("--criterion", choices=("entropy", "cart"), help="of a tree (entropy)")
    parser.add_argument(
        "--sensitivity-weight",
        type=float,
        metavar="W",
        help="maximise W x sensitivity + (1 - W) x specificity",
    )
    parser.add_argument(
        "--cost",
        type=_cost,
        action="append",
        default=[],
        metavar="CUE=POINTS",
        help="the percentage points of accuracy that a cue must earn in an fft; repeat it for more",
    )
    parser.add_argument("--title", help="the heading of the card")
    parser.add_seed()
    parser.add_output(".json", ".html", ".svg", ".png")


def add_table_arguments(parser: Parser, *, required: bool) -> None:
    parser.add_argument("--outcome", metavar="COLUMN", required=required, help="what to predict")
    parser.add_argument("--positive", metavar="VALUE", help="the outcome that counts as positive")
    for name, purpose in (
        ("--ignore", "a column that is no cue"),
        ("--categorical", "a column whose numbers are codes for categories"),
        ("--keep", "a column that is a cue, though it seems to identify cases"),
    ):
        parser.add_argument(
            name,
            metavar="COLUMN",
            action="append",
            default=[],
            help=f"{purpose}; repeat it for more",
        )


def _cost(text: str) -> tuple[str, float]:
    cue, _, points = text.rpartition("=")
    try:
        return cue, float(points)
    except ValueError:
        raise argparse.ArgumentTypeError("give a cue and a number, such as troponin=5") from None


def case_table(data: bytes, path: Path, args: argparse.Namespace) -> "CaseTable":
    from panelwise.files.outcomes import read_case_table
    from panelwise.files.tables import read_table
    from panelwise_design import InputError

    with about(path):
        if args.outcome is None:
            raise InputError("name the column to predict, with --outcome COLUMN --positive VALUE.")
        table = read_case_table(
            read_table(data, path.name),
            args.outcome,
            args.positive,
            ignore=args.ignore,
            categorical=args.categorical,
            keep=args.keep,
        )
    for note in table.notes:
        if note.code != "split" or args.command == "rules":
            warn(note.text)
    if table.identifiers:
        warn("If a column only seems to identify cases, name it with --keep.")
    return table


def run(args: argparse.Namespace) -> None:
    from panelwise.core.schemas import validated
    from panelwise.presentation.language import translator
    from panelwise.presentation.rules.files import write_rule
    from panelwise.presentation.rules.pictures import picture
    from panelwise.presentation.rules.words import cautions
    from panelwise_analysis.rules.rule import Rule

    rule = _rule(args)
    _ = translator(rule.language).gettext
    show_progress(1)
    if args.title:
        rule = validated(Rule, {**dict(rule), "title": args.title})
    if args.output is None:
        from panelwise.presentation.rules.summary import rule_blocks

        show(*rule_blocks(rule))
    elif args.output.suffix.lower() == ".json":
        save(args.output, write_rule(rule), _)
    elif args.output.suffix.lower() == ".html":
        from panelwise.presentation.rules.views import card_html

        save(args.output, card_html(rule), _)
    else:
        save_drawing(args.output, picture(rule), _)
    for caution in cautions(rule):
        warn(caution, _)


def save_drawing(path: Path, drawing: "Drawing", _: Callable[[str], str] = str) -> None:
    if path.suffix.lower() == ".png":
        from panelwise.presentation.charts.png import png

        save(path, png(drawing), _)
    else:
        from panelwise.presentation.charts.svg import svg

        # Outside a page no stylesheet gives the font.
        save(path, str(svg(drawing)).replace("<svg ", '<svg font-family="sans-serif" ', 1), _)


def _rule(args: argparse.Namespace) -> "Rule":
    from panelwise.core.schemas import validated
    from panelwise.files.models import read_json
    from panelwise.presentation.kinds import display_of
    from panelwise_analysis.models.model import parse_model
    from panelwise_analysis.rules.documents import is_rule, parse_rule
    from panelwise_analysis.rules.mimicking import rule_from_model
    from panelwise_analysis.rules.options import RuleOptions
    from panelwise_design import InputError

    path: Path = args.source
    data = load(path, lambda data, name: data)
    given = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    settings = given | {"costs": dict(args.cost), "seed": args.seed}
    if path.suffix.lower() != ".json" and not data.lstrip().startswith(b"{"):
        table = case_table(data, path, args)
        usual = {"method": "fft" if len(table.cases.classes) == 2 else "tree"}
        options = validated(RuleOptions, usual | settings)
        return table.rule(options, f"{path.stem}: {args.outcome}", show_progress)
    with about(path):
        if any(getattr(args, name) for name in _TABLE_ONLY):
            raise InputError(f"this is no table, so leave out --{', --'.join(_TABLE_ONLY)}.")
        if is_rule(document := read_json(data)):
            if given or args.cost:
                raise InputError("this rule is made already. Give its model or table to change it.")
            return parse_rule(document)
        model = parse_model(document)
    if (threshold := display_of(model.study).threshold) and threshold.optional and not args.answer:
        settings.setdefault("method", "tree")
    return rule_from_model(model, validated(RuleOptions, settings), progress=show_progress)
