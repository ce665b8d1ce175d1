"""Deleting a study: it is gone at once, and its rows leave the database in parts."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from panelwise.core.access.audit import STUDY_DELETED, audit
from panelwise.core.database.schema import metadata
from panelwise.core.database.shelves import move
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.service import UNFINISHED, cancel
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.locking import lock_dependants
from panelwise.core.tables.studies import StudyRow
from panelwise.features.studies.service import has_begun

_ACCESS = ("keys", "members")
"""These go at once, with the study's own row."""


def delete_study(session: Session, row: StudyRow, shelf: str, confirm: str | None) -> None:
    if has_begun(session, row) and confirm != row.id:
        raise ConflictError(
            f"This deletes the study's experts and answers too. Confirm with its id, '{row.id}'.",
            "confirm",
        )
    lock_dependants(session, study_id=row.id)
    session.execute(
        update(Expert).filter_by(study_id=row.id).values(study_id=shelf, token=None),
        execution_options={"synchronize_session": False},
    )
    unfinished = select(Job.id).where(Job.study_id == row.id, Job.status.in_(UNFINISHED))
    cancel(session, list(session.scalars(unfinished)))
    tables = (table for table in metadata().tables.values() if table.name not in _ACCESS)
    own = [table for table in tables if "study_id" in table.c and table.c.study_id.foreign_keys]
    move(session, row.id, shelf, own)
    session.delete(row)
    audit(session, STUDY_DELETED, row.id)
