"""The study that a route's `{study}` names, once its caller has passed the guard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from panelwise.core.access.permissions import Caller, Permission
from panelwise.core.database.connection import Database
from panelwise.core.database.shelves import Shelf, erase_by_shelf
from panelwise.core.errors import ConflictError
from panelwise.core.tables.studies import StudyRow
from panelwise.features.studies.preparing import Finish, Prepare, make_prepared
from panelwise.features.studies.schemas import StudyView
from panelwise.features.studies.service import get_study, view_of
from panelwise.features.studies.wording import structural_changes
from panelwise.web.access import KeyOrCookie
from panelwise.web.context import database_of
from panelwise_design import Study

T = TypeVar("T")
Opened = Iterator[tuple[Session, StudyRow]]


@dataclass(frozen=True)
class StudyAccess:
    """Opens the transactions of `Database` in the caller's name, with the study's row."""

    id: str
    db: Database
    caller: Caller

    @property
    def centre(self) -> str | None:
        """A site lead's centre. They must not reach the experts of any other."""
        return self.caller.centre(self.id)

    @property
    def group(self) -> str | None:
        """Whose figures the caller gets when they name no group."""
        return self.caller.group(self.id)

    def may(self, permission: Permission) -> bool:
        return self.caller.may(permission, self.id)

    def require(self, permission: Permission) -> None:
        self.caller.require(permission, self.id)

    def row(self) -> StudyRow:
        with self.read() as (_, row):
            return row

    def view(self, base_url: str) -> StudyView:
        with self.read() as (session, row):
            return view_of(session, row, base_url)

    @contextmanager
    def read(self) -> Opened:
        with self.db.read() as session:
            yield session, get_study(session, self.id)

    @contextmanager
    def write(self, still: Study | None = None) -> Opened:
        """`still` is what the study was before something slow was done with it."""
        with self.db.write(self.caller.name) as session:
            row = get_study(session, self.id, lock=True)
            _check_still(row, still)
            yield session, row

    def prepared(self, prepare: Prepare[T], still: Study | None = None) -> T:
        """In place of `write`, where the work grows with the study."""

        def checked(session: Session, row: StudyRow, shelf: Shelf) -> Finish[T]:
            _check_still(row, still)
            return prepare(session, row, shelf)

        return make_prepared(self.db, self.caller.name, self.id, checked)

    @contextmanager
    def erase(self) -> Opened:
        with self.db.erase(self.caller.name) as session:
            yield session, get_study(session, self.id, lock=True)

    def erase_large(self, shelve: Callable[[Session, StudyRow, str], None]) -> None:
        """In place of `erase`, where the rows may be many. `shelve` moves them to this shelf."""

        def locked(session: Session, shelf: str) -> None:
            shelve(session, get_study(session, self.id, lock=True), shelf)

        erase_by_shelf(self.db, self.caller.name, locked)


def _check_still(row: StudyRow, still: Study | None) -> None:
    if still and structural_changes(still, row.study):
        raise ConflictError("The study was changed just now. Try again.", "study")


class _StudyGuard(KeyOrCookie):
    # It declares nothing further: the framework spends about 15 µs on a dependency or a parameter.
    async def __call__(self, request: Request) -> StudyAccess:
        study = request.path_params["study"]
        return StudyAccess(study, database_of(request), await self.admit(request))


MayManage = Annotated[StudyAccess, Depends(_StudyGuard("manage"))]
"""Leads: whatever changes the study, and whatever those below do not cover."""
MayInvite = Annotated[StudyAccess, Depends(_StudyGuard("invite"))]
"""Also site leads: experts with their names and links. The route must keep to `centre`."""
MayAnalyse = Annotated[StudyAccess, Depends(_StudyGuard("analyse"))]
"""Also analysts: fitting and reading. The reply must hold no name, address or link."""
MayFollow = Annotated[StudyAccess, Depends(_StudyGuard("follow"))]
"""Leads, site leads and analysts: how the study stands. The rules of both of the above hold."""
MayAssess = Annotated[StudyAccess, Depends(_StudyGuard("assess"))]
"""The whole team, and clinicians: using what is published."""
