"""Uploaded tables of cases. These are patient data: for their owner and admins, and erasable."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.permissions import Caller
from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.database.types import pack, unpack
from panelwise.core.errors import NotFoundError
from panelwise.core.tables.locking import LOCK, lock_dependants
from panelwise.core.tables.rules import CaseTableRow
from panelwise.features.rules.schemas import CaseTableView, NewCaseTable, TableDescription
from panelwise.files.outcomes import CaseTable
from panelwise_analysis.rules.cases import LabelledCases


def add_table(session: Session, new: NewCaseTable, table: CaseTable, by: Caller) -> CaseTableRow:
    cases = table.cases
    held_out = np.zeros(len(cases)) if table.held_out is None else table.held_out
    description = TableDescription(
        outcome=table.outcome,
        classes=cases.classes,
        counts=tuple(cases.counts.tolist()),
        cues=cases.cues,
        notes=table.notes,
    )
    row = CaseTableRow(
        owner_id=by.user_id,
        title=new.title or f"Cases by {new.outcome}",
        description=description.model_dump(mode="json"),
        cases=pack(np.column_stack([cases.outcome, held_out, cases.values])),
    )
    session.add(row)
    session.flush()
    audit(session, f"uploaded case table {row.id}")
    return row


def get_table(session: Session, table_id: str, lock: bool = False) -> CaseTableRow:
    if (row := session.get(CaseTableRow, table_id, with_for_update=LOCK if lock else None)) is None:
        raise NotFoundError(f"There is no table of cases '{table_id}'.", "table")
    return row


def view_of(row: CaseTableRow) -> CaseTableView:
    return CaseTableView(id=row.id, title=row.title, created_at=row.created_at, **row.description)


def list_tables(
    session: Session, caller: Caller, window: Window = EVERYTHING
) -> Page[CaseTableView]:
    query = select(CaseTableRow).order_by(CaseTableRow.created_at.desc(), CaseTableRow.id)
    if not caller.may("manage"):
        query = query.where(CaseTableRow.owner_id == caller.user_id)
    return page(session, query, window, view_of)


def load_table(row: CaseTableRow) -> CaseTable:
    view = view_of(row)
    rows = unpack(row.cases).reshape(-1, 2 + len(view.cues))
    cases = LabelledCases(view.cues, view.classes, rows[:, 2:], rows[:, 0].astype(np.int64))
    return CaseTable(cases, view.outcome, rows[:, 1] == 1 if rows[:, 1].any() else None, view.notes)


def erase_table(session: Session, table_id: str) -> None:
    """With its rules and comparisons, whose counts can tell of single patients."""
    row = get_table(session, table_id, lock=True)
    lock_dependants(session, case_table_id=table_id)
    session.delete(row)
    audit(session, f"erased case table {table_id}")
