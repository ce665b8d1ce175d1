"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

TABLES = (".csv", ".xlsx", ".tsv")


def whole_number(low: int, high: int = 2**31 - 1) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"give a whole number from {low} to {high}")
        return int(text)

    return read


class Parser(argparse.ArgumentParser):
    def add_input(self, name: str, help: str, **options: Any) -> None:
        """A file to read, as a `Path`. Every `Path` argument is safe from being written over."""
        options.setdefault("metavar", name.lstrip("-").upper())
        self.add_argument(name, type=Path, help=help, **options)

    def add_output(self, *endings: str, required: bool = False) -> None:
        """`-o`, as `args.output`. It is checked before the command runs."""
        self.add_argument(
            "-o",
            "--output",
            type=Path,
            metavar="FILE",
            required=required,
            help=f"the file to write: {', '.join(endings)}"
            + ("" if required else " (default: print)"),
        )
        self.set_defaults(endings=endings)

    def add_study(self) -> None:
        self.add_input("study", "the study: YAML or JSON")

    def add_question(self, default: str = "the main one") -> None:
        self.add_argument(
            "--question", metavar="ID", help=f"one of the study's questions (default: {default})"
        )

    def add_seed(self) -> None:
        self.add_argument(
            "--seed", type=whole_number(0), default=0, help="the same seed gives the same result"
        )

    def add_codes(self) -> None:
        self.add_argument("--yes", metavar="CODE", help="what the file has for yes, such as 1")
        self.add_argument("--no", metavar="CODE", help="what the file has for no, such as 2")
        self.add_argument(
            "--codes",
            metavar="LIST",
            help="what the file has for each answer of a choice or a scale, in the study's order: "
            "3,1,2 or a range, 1:9",
        )

    def add_prior(self) -> None:
        self.add_input(
            "--prior",
            "the weights that you expect: term, estimate and optionally se "
            "(default: modest ones from the study's directions)",
            metavar="WEIGHTS",
        )

    def add_design(self) -> None:
        self.add_input(
            "design", "the scenarios: a table from `design`, or made elsewhere (.ngd too)"
        )

    def add_group(self) -> None:
        self.add_argument(
            "--group", metavar="COLUMN", help="the column with each expert's centre or specialty"
        )

    def add_answers(self) -> None:
        """The answers table, and the options that say how to read it."""
        self.add_input("answers", "the answers: CSV, xlsx, ods, SPSS or Stata")
        self.add_codes()
        self.add_group()
        self.add_argument(
            "--exclude",
            metavar="EXPERT",
            action="append",
            default=[],
            help="leave out this expert's answers; repeat it for more",
        )
        self.add_argument(
            "--round",
            type=whole_number(1, 1000),
            action="append",
            default=[],
            help="use only this round's answers; repeat it for more",
        )
        self.add_argument("--pilot", action="store_true", help="use answers marked 'pilot' too")
