"""Gather the rows of a pick-one table, one for each option, into scenarios."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from panelwise.files.faults import Faults
from panelwise.files.grid import Labelled
from panelwise.files.labels import label_key, natural_order
from panelwise.files.tables import Table
from panelwise_design import InputError, Study
from panelwise_design.arrays import Ints
from panelwise_design.cells import shown
from panelwise_design.errors import choices_hint


class OptionReader:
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


def read_options(study: Study, table: Table, faults: Faults) -> Ints:
    """(N,) each row's position in `Study.choices`, or -1 with a fault."""
    column = table.require("option")
    options = table.convert(column, OptionReader(study, table.columns[column]), faults)
    return np.nan_to_num(options, nan=-1).astype(np.int64)


def gather(study: Study, table: Table, options: Ints, keys: Sequence[Ints], faults: Faults) -> Ints:
    """(S, len(choices)) the table's rows by scenario; -1 where the opt-out has no row.

    Rows with the same `keys` belong together, in any order. An option that comes again starts
    another showing of that scenario.
    """
    if (options < 0).any():
        faults.check()
    sets: list[list[int]] = []
    showings: dict[tuple[int, ...], list[list[int]]] = {}
    seen: dict[tuple[int, ...], int] = {}
    rows = zip(*(key.tolist() for key in keys), options.tolist(), strict=True)
    for r, row in enumerate(rows):
        own = showings.setdefault(row[:-1], [])
        count = seen[row] = seen.get(row, 0) + 1
        if count > len(own):
            own.append([-1] * len(study.choices))
            sets.append(own[-1])
        own[count - 1][row[-1]] = r
    gathered = np.array(sets, dtype=np.int64).reshape(-1, len(study.choices))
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
