"""Read the files that a command's arguments name."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from panelwise.cli.common.printing import warn

if TYPE_CHECKING:
    from panelwise.files.answers import AnswerTable
    from panelwise.files.designs import NumberedDesign
    from panelwise.files.tables import Table
    from panelwise_analysis.data.answers import Answers
    from panelwise_analysis.models.model import Model
    from panelwise_design import Study, Weights

T = TypeVar("T")
_Asks = TypeVar("_Asks", "Study", "Model")


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Faults found within are told with this file's name."""
    from panelwise_design import InputError, Problem

    try:
        yield
    except InputError as error:
        named = [
            Problem(f"{path}, {p.field}".removesuffix(", "), p.message) for p in error.problems
        ]
        raise InputError(problems=named) from None


def load(path: Path, read: Callable[[bytes, str], T]) -> T:
    """`read` applied to a file's bytes and name. `-` is standard input."""
    from panelwise.files import limits

    if str(path) == "-":
        data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    else:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    with about(path):
        return read(data, path.name)


def load_table(path: Path, read: Callable[["Table"], T]) -> T:
    """`read` applied to the table in a file."""
    from panelwise.files.tables import read_table

    return load(path, lambda data, name: read(read_table(data, name)))


def load_study(path: Path) -> "Study":
    from panelwise.files.studies import read_study

    return load(path, read_study)


def load_model(path: Path) -> "Model":
    from panelwise.files.models import read_model

    return load(path, read_model)


def asked(args: argparse.Namespace, whole: "_Asks") -> "_Asks":
    """A study or a model, for the question that `add_question` got."""
    return whole.asking(args.question) if args.question else whole


def load_prior(args: argparse.Namespace, study: "Study") -> "Weights | None":
    from panelwise.files.weights import read_weights

    return args.prior and load_table(args.prior, lambda table: read_weights(study, table))


def load_design(args: argparse.Namespace, study: "Study") -> "NumberedDesign":
    from panelwise.files.designs import read_design

    return load_table(args.design, lambda table: read_design(study, table))


def load_answers(args: argparse.Namespace, study: "Study") -> "Answers":
    return counted(args, load_answer_table(args, study))


def load_answer_table(args: argparse.Namespace, study: "Study", **how: Any) -> "AnswerTable":
    """`how` are further options of `read_answer_table`."""
    from panelwise.files.answers import read_answer_table

    how |= {key: getattr(args, key, None) for key in ("group", "yes", "no", "codes")}
    how["rounds"] = getattr(args, "round", ())
    return load_table(args.answers, lambda table: read_answer_table(study, table, **how))


def counted(args: argparse.Namespace, table: "AnswerTable") -> "Answers":
    from panelwise.files.answers import without_experts

    with about(args.answers):
        answers, notes = table.counted(getattr(args, "pilot", False))
    for note in notes:
        warn(note)
    return without_experts(answers, getattr(args, "exclude", ()))
