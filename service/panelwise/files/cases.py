"""The table of cases to assess."""

from dataclasses import dataclass

import numpy as np

from panelwise.files.factors import factor_columns, study_table
from panelwise.files.faults import Faults
from panelwise.files.kinds import layout_of
from panelwise.files.labels import read_labels
from panelwise.files.tables import Table
from panelwise_design import Study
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

    Where a case has a row for each option, `case` or `scenario` says which belong together.
    """
    layout = layout_of(study)
    table = study_table(study, table, *layout.option_columns)
    columns = factor_columns(study, table, *layout.option_columns)[: len(study.factors)]
    table.require_rows("cases")
    faults = Faults()

    def keys() -> list[Ints]:
        key = table.find(*(name for name in ("case", "scenario") if name not in study.factor_ids))
        return [read_labels(table, key, faults)[0]]

    values, sets = layout.read_scenarios(table, "case", keys, faults)
    rows = sets[:, : study.kind.options].reshape(values.shape[:-1])
    for r in rows[np.isnan(values).all(axis=-1)].tolist():
        if not any(table.columns[column][r] for column in columns):
            message = "this row gives no factor. Delete it, or write 'unknown' where that is meant."
            faults.add(table.row_numbers[r], "", message)
    faults.check()
    return Cases(values, table, rows)
