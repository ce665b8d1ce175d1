"""What every layout provides. Unless it says otherwise, a scenario and its answer are one row."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from panelwise.files.factors import level_columns, read_values
from panelwise.files.faults import Faults
from panelwise.files.tables import Table
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.cells import Use, shown
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
from panelwise_design.notation import Notation

Columns = dict[str, Sequence[object]]
Keys = Callable[[], Sequence[Ints]]
"""Reads what the rows of one scenario have in common. It is called only if there are several."""
Reader = Callable[[str], float]
"""Reads a whole answer in one cell, as it is stored."""


class Codes(NamedTuple):
    """What the user says that the answers are called in the table."""

    yes: str | None = None
    no: str | None = None
    listed: str | None = None
    """One for each of three or more answers, in the study's order: `3,1,2` or `A1:A9`."""


class Found(NamedTuple):
    """The answers of a table that has no study yet."""

    words: tuple[str, ...]
    counts: Ints
    notation: Notation
    positive: str | None
    """The answer that the user says counts as yes."""


class Drafted(NamedTuple):
    keys: dict[str, Any]
    """Of a study."""
    note: str = ""


class Layout(ABC):
    option_columns: tuple[str, ...] = ()
    """What a scenario needs beside its factors."""

    def __init__(self, study: Study):
        self.study = study

    @property
    def answer_column(self) -> str:
        return self.study.question_id

    @staticmethod
    def drafted(found: Found) -> Drafted | None:
        """What a study says to ask for these answers, if they look like this kind's."""
        return None

    def stored(self, answer: str, field: str = "answer") -> float:
        """An answer as the API names it, as it is stored."""
        folded = [fold(name) for name in self.study.choices]
        if fold(answer) not in folded:
            hint = choices_hint(answer, self.study.choices)
            raise InputError(f"{shown(answer)} is not an answer here. {hint}", field)
        return folded.index(fold(answer))

    def answer(self, stored: float) -> str:
        """The reverse of `stored`."""
        return self.study.choices[int(stored)]

    @cached_property
    def _names(self) -> Sequence[str]:
        """Of the answers, in a table."""
        return self.study.choices

    @abstractmethod
    def answer_reader(self, codes: Codes, notation: Notation) -> Reader: ...

    def check_cells(self, cells: Collection[str], codes: Codes, *, exported: bool) -> None:
        """Refuses a table whose answers can each be read, but together mean something else.

        `exported`: the table is a survey tool's.
        """
        if codes.listed:
            raise InputError("a list of codes is for a choice or a scale. Leave it out.", "codes")

    def read_column(self, table: Table, column: int, codes: Codes, faults: Faults) -> Floats:
        """(N,) answers as they are stored."""
        self.check_cells(set(table.columns[column]), codes, exported=False)
        return table.convert(column, self.answer_reader(codes, table.notation(column)), faults)

    def read_scenarios(
        self, table: Table, use: Use, keys: Keys, faults: Faults
    ) -> tuple[Floats, Ints]:
        """Their values, and their (N, ·) rows of the table, the profiles' first."""
        return read_values(self.study, table, use, faults), np.arange(len(table))[:, None]

    def read_answers(
        self, table: Table, keys: Keys, codes: Codes, faults: Faults
    ) -> tuple[Floats, Ints, Floats]:
        """As `read_scenarios`, and the (N,) answers as they are stored."""
        values, rows = self.read_scenarios(table, "answer", keys, faults)
        given = self.read_column(table, table.require(self.answer_column), codes, faults)
        return values, rows, given

    def read_decisions(self, table: Table, rows: Ints, codes: Codes, faults: Faults) -> Floats:
        """(N,) the choices in a table of cases whose profiles are on these (N, J) rows."""
        return self.read_column(table, self.decision_column(table), codes, faults)

    def decision_column(self, table: Table) -> int:
        column = table.find("decision", "beslissing")
        if column is None and (column := table.find(self.answer_column)) is None:
            return table.require("decision")
        return column

    def scenario_columns(self, values: Floats) -> Columns:
        """A row for each profile."""
        levels = level_columns(self.study, values.reshape(-1, len(self.study.factors)))
        return dict(zip(self.study.factor_ids, levels, strict=True))

    def answer_cells(self, given: Floats) -> Sequence[object]:
        """(N,) stored answers, as a table has them."""
        return [self._names[c] for c in given.astype(int).tolist()]

    def answer_columns(self, values: Floats, given: Floats) -> Columns:
        """The scenarios and their answers, each on the same number of rows."""
        return self.scenario_columns(values) | {self.answer_column: self.answer_cells(given)}
