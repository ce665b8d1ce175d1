"""The table of cases to assess."""

from dataclasses import dataclass

import numpy as np

from panelwise.files.choice_sets import gather, read_options
from panelwise.files.factors import factor_columns, read_values, study_table
from panelwise.files.faults import Faults
from panelwise.files.labels import read_labels
from panelwise.files.tables import Table
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats, Ints


@dataclass(frozen=True)
class Cases:
    values: Floats
    """(N, F) or (N, J, F), with NaN for unknown."""
    table: Table
    rows: Ints
    """(N,) or (N, J): where each case, or each of its options, is in the table's columns."""


def read_cases(study: Study, table: Table) -> Cases:
    """An empty cell, `unknown` or `NA` is unknown, unless the factor has a level of that name.

    A pick-one case has a row for each `option`; `case` or `scenario` says which belong together.
    """
    needed = ("option",) if study.pick_one else ()
    table = study_table(study, table, *needed)
    columns = factor_columns(study, table, *needed)[: len(study.factors)]
    if not len(table):
        raise InputError("the table has no cases. Add a row for each under the header.")
    faults = Faults()
    count = len(study.option_names)
    options = read_options(study, table, faults) if study.pick_one else None
    judged = None if options is None else options < count
    values = read_values(study, table, "case", faults, judged)
    for r in np.flatnonzero(
        np.isnan(values).all(axis=1) & (True if judged is None else judged)
    ).tolist():
        if not any(table.columns[column][r] for column in columns):
            message = "this row gives no factor. Delete it, or write 'unknown' where that is meant."
            faults.add(table.row_numbers[r], "", message)
    if options is None:
        faults.check()
        return Cases(values, table, np.arange(len(table)))
    key = table.find(*(name for name in ("case", "scenario") if name not in study.factor_ids))
    rows = gather(study, table, options, [read_labels(table, key, faults)[0]], faults)[:, :count]
    faults.check()
    return Cases(values[rows], table, rows)
