"""A row for each `option` of a scenario, with 1 in `chosen` for the one that was picked."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from panelwise.files.factors import read_values
from panelwise.files.faults import Faults
from panelwise.files.grid import Labelled
from panelwise.files.kinds.layout import Codes, Columns, Keys, Layout, Reader
from panelwise.files.labels import YesNo, label_key, natural_order
from panelwise.files.tables import Table
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.cells import Use, shown
from panelwise_design.errors import choices_hint
from panelwise_design.notation import Notation


class PickOneLayout(Layout):
    option_columns = ("option",)

    @property
    def answer_column(self) -> str:
        return "chosen"

    def answer_reader(self, codes: Codes, notation: Notation) -> Reader:
        return _OptionReader(self.study, numbered=True)

    def read_scenarios(
        self, table: Table, use: Use, keys: Keys, faults: Faults
    ) -> tuple[Floats, Ints]:
        study, count, column = self.study, self.study.kind.options, table.require("option")
        read = table.convert(column, _OptionReader(study, table.columns[column]), faults)
        options = np.nan_to_num(read, nan=-1).astype(np.int64)
        values = read_values(study, table, use, faults, options < count)
        rows = _gather(study, table, options, keys(), faults)
        return values[rows[:, :count]], rows

    def read_answers(
        self, table: Table, keys: Keys, codes: Codes, faults: Faults
    ) -> tuple[Floats, Ints, Floats]:
        column, marks = table.require("chosen"), YesNo(None, codes.yes, codes.no)
        self.check_cells((), codes, exported=False)
        chosen = table.convert(column, lambda cell: marks(cell) if cell else 0, faults)
        values, rows = self.read_scenarios(table, "answer", keys, faults)
        picked = np.where(rows < 0, 0.0, chosen[rows])
        if self.study.opt_out:
            # An opt-out that has no row of its own is chosen by choosing nothing else. But in a
            # table that writes its zeros, a scenario with only blanks was not answered.
            blank = np.array([not cell for cell in table.columns[column]], dtype=bool)
            skipped = blank[rows[:, :-1]].all(axis=1) & (~blank & (chosen == 0)).any()
            picked[:, -1] += (rows[:, -1] < 0) & (picked.sum(axis=1) == 0) & ~skipped
        for s, total in enumerate(picked.sum(axis=1).tolist()):
            if total == 0 or total > 1:
                message = (
                    f"{total:.0f} options of this scenario are chosen. Mark exactly one with 1."
                )
                faults.add(table.row_numbers[rows[s, 0]], table.header[column], message)
        return values, rows, picked.argmax(axis=1).astype(np.float64)

    def read_decisions(self, table: Table, rows: Ints, codes: Codes, faults: Faults) -> Floats:
        """The opt-out is chosen on no row."""
        marks = YesNo(None, codes.yes, codes.no)
        chosen = table.convert(self.decision_column(table), marks, faults)[rows]
        picks = chosen.sum(axis=1)
        for r in rows[(picks > 1) | ((picks == 0) & (not self.study.opt_out)), 0]:
            faults.add(table.row_numbers[r], "chosen", "exactly one option of a case is chosen.")
        return np.where(picks > 0, chosen.argmax(axis=1), float(chosen.shape[1]))

    def decision_column(self, table: Table) -> int:
        return table.require("chosen")

    def scenario_columns(self, values: Floats) -> Columns:
        options = self.study.choices[: values.shape[1]] * len(values)
        return {"option": options, **super().scenario_columns(values)}

    def answer_columns(self, values: Floats, given: Floats) -> Columns:
        width = len(self.study.choices)
        padding = ((0, 0), (0, width - values.shape[1]), (0, 0))
        columns = self.scenario_columns(np.pad(values, padding, constant_values=np.nan))
        return columns | {"chosen": np.eye(width, dtype=int)[given.astype(int)].ravel().tolist()}


class _OptionReader:
    """Reads an option's name as its position in `Study.choices`."""

    def __init__(self, study: Study, cells: Sequence[str] = (), *, numbered: bool = False):
        """`cells` is a whole column of options. `numbered`: 1 is the first, also if it is named."""
        self._choices = study.choices
        self._known = {label_key(name): j for j, name in enumerate(study.choices)}
        unnamed = isinstance(study.options, int)
        labels = {label_key(cell) for cell in set(cells)} - {"", label_key(study.opt_out or "")}
        if unnamed and len(labels) == study.options:
            # Unnamed options have no constants, so any J labels will do, in their own order.
            self._known |= {key: j for j, key in enumerate(sorted(labels, key=natural_order))}
        elif unnamed or numbered:
            for j in range(len(study.choices)):
                for label in (str(j + 1), *([ascii_lowercase[j]] if unnamed else [])):
                    for form in (label, f"option {label}", f"optie {label}"):
                        self._known.setdefault(form, j)
                for code in (f"ao{j + 1:02}", f"a{j + 1}"):  # LimeSurvey's, new and old
                    self._known.setdefault(code, j)
        self._unnamed = unnamed

    def __call__(self, cell: str) -> int:
        known = self._known.get(label_key(cell))
        if known is None and self._unnamed and isinstance(cell, Labelled):
            known = self._known.get(cell.code)
        if known is None:
            hint = choices_hint(cell[:300], self._choices)
            raise InputError(f"{shown(cell)} is not an option. {hint}")
        return known


def _gather(
    study: Study, table: Table, options: Ints, keys: Sequence[Ints], faults: Faults
) -> Ints:
    """(S, len(choices)) the table's rows by scenario; -1 where the opt-out has no row.

    Rows with the same `keys` belong together, in any order. An option that comes again starts
    another showing of that scenario.
    """
    if (options < 0).any():
        faults.check()
    scenario = np.zeros(len(options), dtype=np.int64)
    for key in keys:
        place = np.unique(key, return_inverse=True)[1]
        scenario = np.unique(scenario * len(key) + place, return_inverse=True)[1]
    showing = scenario * len(options) + _earlier_alike(scenario * len(study.choices) + options)
    _, first, own = np.unique(showing, return_index=True, return_inverse=True)
    gathered = np.full((len(first), len(study.choices)), -1)
    gathered[own, options] = np.arange(len(options))
    gathered = gathered[first.argsort()]
    absent = gathered[:, : len(study.option_names)] < 0
    for s, j in np.argwhere(absent):
        faults.add(
            table.row_numbers[gathered[s].max()],
            "option",
            f"this scenario has no row for option '{study.choices[j]}'. "
            "Give each option one row, and delete rows that are there twice.",
        )
    if absent.any():
        faults.check()
    return gathered


def _earlier_alike(labels: Ints) -> Ints:
    """For each, how many before it are the same."""
    order = labels.argsort(kind="stable")
    ordered, earlier = labels[order], np.empty_like(order)
    earlier[order] = np.arange(len(order)) - ordered.searchsorted(ordered)
    return earlier
