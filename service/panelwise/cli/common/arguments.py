"""Options that several commands share."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from panelwise.cli.common.paths import about, add_input, load_table
from panelwise.cli.common.printing import warn

_Asks = TypeVar("_Asks", "Study", "Model")

if TYPE_CHECKING:
    from panelwise.files.answers import AnswerTable
    from panelwise.files.designs import NumberedDesign
    from panelwise_analysis.data.answers import Answers
    from panelwise_analysis.models.model import Model
    from panelwise_design import Study, Weights


def whole_number(low: int, high: int = 2**31 - 1) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"give a whole number from {low} to {high}")
        return int(text)

    return read


def add_study(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "study", "the study: YAML or JSON")


def add_question(parser: argparse.ArgumentParser, default: str = "the main one") -> None:
    parser.add_argument(
        "--question", metavar="ID", help=f"one of the study's questions (default: {default})"
    )


def asked(args: argparse.Namespace, whole: "_Asks") -> "_Asks":
    """A study or a model, for the question that `add_question` got."""
    return whole.asking(args.question) if args.question else whole


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=whole_number(0), default=0, help="the same seed gives the same result"
    )


def add_codes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", metavar="CODE", help="what the file has for yes, such as 1")
    parser.add_argument("--no", metavar="CODE", help="what the file has for no, such as 2")
    parser.add_argument(
        "--codes",
        metavar="LIST",
        help="what the file has for each answer of a choice or a scale, in the study's order: "
        "3,1,2 or a range, 1:9",
    )


def add_prior(parser: argparse.ArgumentParser) -> None:
    add_input(
        parser,
        "--prior",
        "the weights that you expect: term, estimate and optionally se "
        "(default: modest ones from the study's directions)",
        metavar="WEIGHTS",
    )


def load_prior(args: argparse.Namespace, study: "Study") -> "Weights | None":
    from panelwise.files.weights import read_weights

    return args.prior and load_table(args.prior, lambda table: read_weights(study, table))


def add_design(parser: argparse.ArgumentParser) -> None:
    add_input(
        parser, "design", "the scenarios: a table from `design`, or made elsewhere (.ngd too)"
    )


def load_design(args: argparse.Namespace, study: "Study") -> "NumberedDesign":
    from panelwise.files.designs import read_design

    return load_table(args.design, lambda table: read_design(study, table))


def add_group(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group", metavar="COLUMN", help="the column with each expert's centre or specialty"
    )


def add_answers(parser: argparse.ArgumentParser) -> None:
    """The answers table, and the options that say how to read it."""
    add_input(parser, "answers", "the answers: CSV, xlsx, ods, SPSS or Stata")
    add_codes(parser)
    add_group(parser)
    parser.add_argument(
        "--exclude",
        metavar="EXPERT",
        action="append",
        default=[],
        help="leave out this expert's answers; repeat it for more",
    )
    parser.add_argument(
        "--round",
        type=whole_number(1, 1000),
        action="append",
        default=[],
        help="use only this round's answers; repeat it for more",
    )
    parser.add_argument("--pilot", action="store_true", help="use answers marked 'pilot' too")


def load_answers(
    args: argparse.Namespace, study: "Study", *, pooled: bool = False, tell_settled: bool = True
) -> "Answers":
    table = load_answer_table(args, study, pooled=pooled, tell_settled=tell_settled)
    return counted(args, table)


def load_answer_table(
    args: argparse.Namespace, study: "Study", *, pooled: bool, tell_settled: bool
) -> "AnswerTable":
    from panelwise.files.answers import read_answer_table

    options = {key: getattr(args, key, None) for key in ("group", "yes", "no", "codes")}
    return load_table(
        args.answers,
        lambda table: read_answer_table(
            study,
            table,
            **options,
            pooled=pooled,
            tell_settled=tell_settled,
            rounds=getattr(args, "round", ()),
        ),
    )


def counted(args: argparse.Namespace, table: "AnswerTable") -> "Answers":
    from panelwise.files.answers import without_experts

    with about(args.answers):
        answers, notes = table.counted(getattr(args, "pilot", False))
    for note in notes:
        warn(note)
    return without_experts(answers, getattr(args, "exclude", ()))
