"""The trail of who did what and when."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window, page
from panelwise.core.database.searching import mentioning
from panelwise.core.schemas import View
from panelwise.core.tables.accounts import Event

STUDY_DELETED = "deleted the study"


class EventView(View):
    at: datetime
    actor: str
    action: str
    study: str | None = Field(validation_alias="study_id")


def audit(session: Session, action: str, study_id: str | None = None) -> None:
    """Note an action, in the transaction that does it. Never put a name or a case in it."""
    session.add(Event(actor=session.info["actor"], action=action, study_id=study_id))
    session.info["audited"] = True


def list_events(
    session: Session, window: Window, search: str = "", study_id: str | None = None
) -> Page[EventView]:
    query = select(Event).where(*mentioning(search, Event.actor, Event.action, Event.study_id))
    if study_id is not None:
        query = query.where(Event.study_id == study_id)
        # An earlier study of this id may have been another team's.
        deletions = (Event.study_id == study_id, Event.action == STUDY_DELETED)
        if deleted := session.scalar(select(func.max(Event.at)).where(*deletions)):
            query = query.where(Event.at > deleted)
    query = query.order_by(Event.at.desc(), Event.id)
    return page(session, query, window, EventView.model_validate)
