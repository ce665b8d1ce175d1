"""A table of real decisions: the cases, and what was decided for each."""

from dataclasses import dataclass

from panelwise.files.cases import read_cases
from panelwise.files.faults import Faults
from panelwise.files.kinds import layout_of
from panelwise.files.kinds.layout import Codes
from panelwise.files.labels import YesNo
from panelwise.files.tables import Table
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class DecisionTable:
    values: Floats
    choice: Ints
    seen: Bools | None
    """None where the table has no column `saw_assessment`."""


def read_decisions(study: Study, table: Table, codes: Codes) -> DecisionTable:
    """As cases, with what was decided."""
    study = study.decided
    cases, faults = read_cases(study, table), Faults()
    table, rows = cases.table, cases.rows.reshape(len(cases.rows), -1)
    first, choice = rows[:, 0], layout_of(study).read_decisions(table, rows, codes, faults)
    column = table.find("saw_assessment")
    seen = None if column is None else table.convert(column, YesNo(), faults)[first] == 1
    _check_copies(study, table, first, faults)
    faults.check()
    return DecisionTable(cases.values, study.kind.choices_of(choice), seen)


def _check_copies(study: Study, table: Table, first: Ints, faults: Faults) -> None:
    """Two patients may be alike, but then they do not share an id too."""
    column = table.find(
        *(name for name in ("case", "id", "record_id") if name not in study.factor_ids)
    )
    if column is None:
        return
    earlier: dict[tuple[str, ...], int] = {}
    for r in first.tolist():
        original = earlier.setdefault(tuple(cells[r] for cells in table.columns), r)
        if original != r and table.columns[column][r]:
            message = f"this repeats row {table.row_numbers[original]}, id and all. Delete one."
            faults.add(table.row_numbers[r], "", message)
