"""The job that sends letters. Each is checked and written at the moment that it leaves."""

from collections import Counter
from contextlib import closing

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.core.jobs.runner import check_still_mine
from panelwise.core.mail.outbox import MailInputs, put_off
from panelwise.core.mail.smtp import Courier, Message, NotSentError
from panelwise.core.settings import Settings
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.mail import Letter
from panelwise.features.accounts.password_mail import write_link
from panelwise.features.mail.invitations import awaited
from panelwise.features.mail.schemas import Mailing
from panelwise.features.mail.wording import mail_of, write
from panelwise.features.studies.service import get_study
from panelwise_design import InputError


def deliver(settings: Settings, task: Task[MailInputs]) -> Outcome:
    """Each letter is marked as soon as it has left, so after a crash the job goes on from there."""
    if not (settings.mail_server and settings.mail_from and settings.public_url):
        raise InputError("Mail is not set up on the server that was to send this.")
    with task.database.read() as session:
        due = _due(task).order_by(Letter.created_at)
        letter_ids = session.scalars(due.with_only_columns(Letter.id)).all()
    with closing(Courier(settings.mail_server, settings.mail_from)) as courier:
        for done, letter_id in enumerate(letter_ids):
            task.progress(done / len(letter_ids))
            _send(task, letter_id, courier, settings.public_url)
    with task.database.read() as session:
        counts = Counter[str](session.scalars(select(Letter.status).filter_by(job_id=task.job.id)))
    ended = {status: counts[status] for status in ("sent", "failed", "withdrawn")}
    return Outcome(Mailing(**ended, waiting=task.job.summary["letters"] - sum(ended.values())))


def _due(task: Task[MailInputs]) -> Select[Letter]:
    return select(Letter).filter_by(job_id=task.job.id, status="waiting", retry_at=None)


def _send(task: Task[MailInputs], letter_id: str, courier: Courier, base_url: str) -> None:
    """No transaction is open while the mail server is spoken to."""
    with task.database.write() as session:
        check_still_mine(session, task.job)
        due = _due(task).where(Letter.id == letter_id)
        if not (letter := session.scalar(due.with_for_update())):
            return
        try:
            message = (write_link if letter.user_id else _to_expert)(session, letter, base_url)
        except InputError as error:
            letter.end("failed", str(error))
            return
        if message is None:
            letter.end("withdrawn")
            return
    failure = None
    try:
        courier.send(message)
    except NotSentError as error:
        failure = error
    with task.database.write() as session:
        if not (letter := session.get(Letter, letter_id, with_for_update=True)):
            return
        if failure is None:
            letter.end("sent")
        elif failure.for_now:
            put_off(letter, str(failure))
        else:
            letter.end("failed", str(failure))


def _to_expert(session: Session, letter: Letter, base_url: str) -> Message | None:
    """None if they have finished or declined meanwhile, or the round or the survey is over."""
    row = get_study(session, letter.study_id or "")
    one = next(iter(awaited(session, row, Expert.id == letter.expert_id)), None)
    if one is None or letter not in one.letters:
        return None
    letter.address, letter.purpose = one.address, "reminder" if one.invited else "invitation"
    mail = mail_of(session, row)
    written = write(row, mail, letter.purpose, one, base_url)
    return Message(letter.id, one.recipients(), written.subject, written.text, mail.reply_to)
