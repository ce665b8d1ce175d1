"""The study that a route's `{study}` names, once its caller has passed the guard."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from sqlalchemy.orm import Session

from panelwise.core.access.callers import Caller
from panelwise.core.database.connection import Database
from panelwise.core.errors import ConflictError
from panelwise.core.tables.studies import StudyRow
from panelwise.features.studies.service import get_study
from panelwise.features.studies.wording import structural_changes
from panelwise.web.access import Admin, Clinician
from panelwise.web.context import Db
from panelwise_design import Study

Opened = Iterator[tuple[Session, StudyRow]]


@dataclass(frozen=True)
class StudyAccess:
    """Opens the transactions of `Database` in the caller's name, with the study's row."""

    id: str
    db: Database
    caller: Caller

    def row(self) -> StudyRow:
        with self.read() as (_, row):
            return row

    @contextmanager
    def read(self) -> Opened:
        with self.db.read() as session:
            yield session, get_study(session, self.id)

    @contextmanager
    def write(self, still: Study | None = None) -> Opened:
        """The study is locked. `still` is what it was before something slow was done with it."""
        with self.db.write(self.caller.name) as session:
            row = get_study(session, self.id, lock=True)
            if still and structural_changes(still, row.study):
                raise ConflictError("The study was changed just now. Try again.", "study")
            yield session, row

    @contextmanager
    def erase(self) -> Opened:
        with self.db.erase(self.caller.name) as session:
            yield session, get_study(session, self.id, lock=True)


async def _managed(study: str, db: Db, caller: Admin) -> StudyAccess:
    return StudyAccess(study, db, caller)


async def _used(study: str, db: Db, caller: Clinician) -> StudyAccess:
    return StudyAccess(study, db, caller)


AsAdmin = Annotated[StudyAccess, Depends(_managed)]
AsClinician = Annotated[StudyAccess, Depends(_used)]
