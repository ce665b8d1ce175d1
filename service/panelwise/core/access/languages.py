"""Which language someone reads, where no single study says so."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from panelwise.core.access.permissions import Caller
from panelwise.core.tables.studies import IS_SHELF, StudyRow


def common_language(session: Session, *which: ColumnElement[bool]) -> str | None:
    """That of these studies, if there are any and they all have the same."""
    query = select(StudyRow.document["language"].as_string()).where(~IS_SHELF, *which).distinct()
    languages = {code or "en" for code in session.scalars(query)}
    return languages.pop() if len(languages) == 1 else None


def runs_studies(caller: Caller) -> bool:
    return caller.may("start") or caller.studies("follow") != []


def language_of(session: Session, caller: Caller) -> str | None:
    """A clinician reads that of their studies. The pages for running one are English."""
    if runs_studies(caller):
        return "en"
    which: list[ColumnElement[bool]] = [StudyRow.model_id.is_not(None)]
    if (own := caller.studies("assess")) is not None:
        which.append(StudyRow.id.in_(own))
    return common_language(session, *which)
