"""Letters wait in their table, and a job sends them. A letter is in one job at a time."""

from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.jobs.kinds import Inputs
from panelwise.core.jobs.service import submit
from panelwise.core.schemas import View
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.mail import Delivery, Letter, Purpose

_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=5), timedelta(minutes=30)
_PATIENCE = timedelta(days=1)

SAME_CLICK = timedelta(minutes=1)
"""The same request within this time sends nothing more."""


class MailInputs(Inputs):
    kind = "mailing"


class LetterView(View):
    purpose: Purpose
    status: Delivery
    error: str | None = Field(description="Why it failed, or is waiting to be tried again.")
    ended_at: datetime | None


def post(
    session: Session, which: ColumnElement[bool], study_id: str | None = None, **more: str | None
) -> Job:
    """The job that sends these letters. They get the values in `more` too."""
    job = submit(session, MailInputs(), Job(study_id=study_id))
    posted = (
        update(Letter).where(which).values(study_id=study_id, job_id=job.id, retry_at=None, **more)
    )
    job.summary = {"letters": session.connection().execute(posted).rowcount}
    return job


def put_off(letter: Letter, reason: str) -> None:
    """After a failure that may pass. Each pause is about as long as all before it."""
    waited = now() - letter.created_at
    if waited > _PATIENCE:
        letter.end("failed", f"{reason} It was tried for a day.")
    else:
        letter.error = reason
        letter.retry_at = now() + min(max(waited, _FIRST_PAUSE), _LONGEST_PAUSE)


def retry(database: Database) -> None:
    """Post again the letters whose pause is over, and end those whose job has failed."""
    waiting = select(Letter.id).where(Letter.status == "waiting").correlate(None)
    due = waiting.where(Letter.retry_at <= now())
    failed = select(Job.error).where(Job.id == Letter.job_id, Job.status == "failed")
    stranded = waiting.where(failed.exists())
    with database.read() as session:
        if not any(session.scalar(query.limit(1)) for query in (due, stranded)):
            return
    with database.write() as session:
        ended = update(Letter).where(Letter.id.in_(stranded.with_for_update(skip_locked=True)))
        error = failed.scalar_subquery()
        session.connection().execute(
            ended.values(status="failed", error=error, retry_at=None, ended_at=now())
        )
        due = due.with_for_update(skip_locked=True)
        for study_id in set(session.scalars(due.with_only_columns(Letter.study_id))):
            post(session, Letter.id.in_(due.where(Letter.study_id == study_id)), study_id)
