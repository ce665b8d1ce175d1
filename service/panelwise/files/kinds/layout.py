"""What every layout provides. Unless it says otherwise, a scenario and its answer are one row."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from panelwise.files.factors import level_columns, read_values
from panelwise.files.faults import Faults
from panelwise.files.tables import Table
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.cells import Use

Columns = dict[str, Sequence[object]]
Keys = Callable[[], Sequence[Ints]]
"""Reads what the rows of one scenario have in common. It is called only if there are several."""
Codes = tuple[str | None, str | None]
"""What the user says that yes and no are called in the table."""


class Layout(ABC):
    option_columns: tuple[str, ...] = ()
    """What a scenario needs beside its factors."""
    answer_column = "answer"

    def __init__(self, study: Study):
        self.study = study

    @abstractmethod
    def answer_reader(self, codes: Codes) -> Callable[[str], float]:
        """Reads a whole answer in one cell as its position in `Study.choices`."""

    def read_scenarios(
        self, table: Table, use: Use, keys: Keys, faults: Faults
    ) -> tuple[Floats, Ints]:
        """Their values, and their (N, ·) rows of the table, the profiles' first."""
        return read_values(self.study, table, use, faults), np.arange(len(table))[:, None]

    def read_answers(
        self, table: Table, keys: Keys, codes: Codes, faults: Faults
    ) -> tuple[Floats, Ints, Floats]:
        """As `read_scenarios`, and the (N,) choices."""
        values, rows = self.read_scenarios(table, "answer", keys, faults)
        column = table.require(self.answer_column)
        return values, rows, table.convert(column, self.answer_reader(codes), faults)

    def read_decisions(self, table: Table, rows: Ints, codes: Codes, faults: Faults) -> Floats:
        """(N,) the choices in a table of cases whose profiles are on these (N, J) rows."""
        column = table.find("decision")
        column = table.require(self.answer_column) if column is None else column
        return table.convert(column, self.answer_reader(codes), faults)

    def scenario_columns(self, values: Floats) -> Columns:
        """A row for each profile."""
        levels = level_columns(self.study, values.reshape(-1, len(self.study.factors)))
        return dict(zip(self.study.factor_ids, levels, strict=True))

    @abstractmethod
    def answer_columns(self, values: Floats, choice: Ints) -> Columns:
        """The scenarios and their answers, each on the same number of rows."""
