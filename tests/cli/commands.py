"""Run a command in this process."""

import csv
import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from panelwise.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str


def run(*words, status=0):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(word) for word in words])
    # Paragraphs are wrapped, so a phrase may span lines.
    result = Result(code, " ".join(out.getvalue().split()), " ".join(err.getvalue().split()))
    assert result.status == status, result
    return result


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
