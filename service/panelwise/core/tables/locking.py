"""Rows are locked in one order, so that no two transactions wait for each other on PostgreSQL.

The order is: a study or a table of cases, its experts, its jobs, its letters. A transaction may
skip any of these. Only one that holds the study or the table waits for several rows of a kind.
"""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.mail import Letter

LOCK: dict[str, Any] = {"key_share": True}
"""FOR NO KEY UPDATE, which never holds up a row that only refers to the locked one."""


def lock_dependants(session: Session, **owner: str) -> None:
    """Before deleting a locked `study_id` or `case_table_id`, whose cascade keeps no order."""
    for table in (Expert, Job, Letter):
        if all(hasattr(table, column) for column in owner):
            session.execute(select(table.id).filter_by(**owner).with_for_update(**LOCK))
