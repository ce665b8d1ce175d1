"""Who gets an invitation or a reminder, on request or by the schedule."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.shelves import OvertakenError, Shelf
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError
from panelwise.core.mail.addresses import read_addresses
from panelwise.core.mail.outbox import SAME_CLICK, post
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.mail import Letter, MailSettings
from panelwise.core.tables.studies import PRESENT, Round, StudyRow
from panelwise.features.designs.service import survey_length
from panelwise.features.experts.attributes import email_of
from panelwise.features.experts.centres import within
from panelwise.features.experts.progress import ANSWERED, asked, having
from panelwise.features.mail.schemas import Invitations
from panelwise.features.studies.preparing import Finish, make_prepared
from panelwise.features.studies.versions import present_round
from panelwise_design import InputError


@dataclass(frozen=True)
class Awaited:
    """An expert who has yet to finish the present round."""

    expert: Expert
    answered: int
    scenarios: int | None
    """Their own: a feedback round asks some experts fewer."""
    letters: list[Letter]
    """Of this round, oldest first."""

    @property
    def address(self) -> str:
        return email_of(self.expert.attributes)

    @property
    def reached(self) -> bool:
        """At the address that they have now: after a correction they are invited anew."""
        return any((x.status, x.address) == ("sent", self.address) for x in self.letters)

    @property
    def invited(self) -> bool:
        return self.reached or self.answered > 0

    @property
    def waiting(self) -> Letter | None:
        return next((letter for letter in self.letters if letter.status == "waiting"), None)

    def recipients(self) -> list[str]:
        if not self.address:
            raise InputError("This expert has no email address.")
        return read_addresses(self.address, most=2 if self.expert.partner else 1)


def awaited(
    session: Session, row: StudyRow, *where: ColumnElement[bool], named: bool = False
) -> list[Awaited]:
    """Nobody, unless the survey is open. An earlier round's pilot counts only when `named`."""
    if row.state != "open":
        return []
    own = (Expert.study_id == row.id, *where)
    total = survey_length(session, row)
    due = having("invitable" if named else "awaited", total)
    query = select(Expert, ANSWERED, asked(total)).where(*own, due)
    experts = session.execute(query.order_by(Expert.number))
    found = {e.id: Awaited(e, answered, scenarios, []) for e, answered, scenarios in experts}
    letters = select(Letter).join(Expert).join(Round, Round.id == Letter.round_id)
    for letter in session.scalars(letters.where(*own, PRESENT).order_by(Letter.created_at)):
        if letter.expert_id in found:
            found[letter.expert_id].letters.append(letter)
    return list(found.values())


def audience(session: Session, row: StudyRow, *where: ColumnElement[bool]) -> dict[str, int]:
    """How many of the awaited are `uninvited`, `invited`, `waiting` or `without_address`."""

    def standing(one: Awaited) -> str:
        if not one.address:
            return "without_address"
        return "waiting" if one.waiting else "invited" if one.invited else "uninvited"

    return Counter(map(standing, awaited(session, row, *where)))


def invite(
    session: Session, row: StudyRow, shelf: Shelf, wanted: Invitations, centre: str | None
) -> Finish[Job]:
    own = within(session, row.id, centre)
    if row.state != "open":
        raise ConflictError("Open the survey first. Until then the links take no answers.", "study")
    chosen = awaited(session, row, own, named=wanted.experts is not None)
    if wanted.only:
        chosen = [x for x in chosen if x.address and x.invited == (wanted.only == "invited")]
    left_out = 0
    if wanted.experts is not None:
        named = set(wanted.experts)
        known = session.scalars(select(Expert.id).where(own))
        if unknown := sorted(named.difference(known)):
            raise InputError(f"there is no expert '{unknown[0]}' in this study.", "experts")
        chosen = [one for one in chosen if one.expert.id in named]
        left_out = len(named) - len(chosen)
    request = digest(repr([(one.expert.token, one.address) for one in chosen]))

    def just_sent(letter: Letter) -> bool:
        recent = now() - (letter.ended_at or letter.created_at) < SAME_CLICK
        return recent and letter.status == "sent" and letter.request == request

    due = [one for one in chosen if not any(map(just_sent, one.letters))]
    send = _post(session, row, shelf, due, request)

    def finish(session: Session, row: StudyRow) -> Job:
        job = send(session, row)
        already = len(chosen) - job.summary["letters"]
        job.summary = job.summary | {"already": already, "left_out": left_out}
        return job

    return finish


def _post(
    session: Session,
    row: StudyRow,
    shelf: Shelf,
    experts: Sequence[Awaited],
    request: str | None = None,
) -> Finish[Job]:
    """Nobody gets a second letter while one waits. One that was put off is tried at once."""
    round = present_round(session, row)
    assert round
    # Until it has a round, a letter is nobody's latest.
    shelf.add(
        Letter(
            purpose="reminder" if one.invited else "invitation",
            expert_id=one.expert.id,
            address=one.address,
        )
        for one in experts
        if one.waiting is None
    )
    waiting = Letter.id.in_([one.waiting.id for one in experts if one.waiting])
    letters = (Letter.study_id == shelf.id) | (waiting & Letter.retry_at.is_not(None))
    count = select(func.count()).where(Letter.study_id == row.id)
    before = session.scalar(count)

    def finish(session: Session, row: StudyRow) -> Job:
        # Two requests at once must see each other's letters.
        if session.scalar(count) != before:
            raise OvertakenError
        job = post(session, letters, row.id, round_id=round.id, request=request)
        audit(session, f"asked to mail {job.summary['letters']} experts", row.id)
        return job

    return finish


def remind(database: Database) -> None:
    """Post the reminders that the schedules call for. Any number of workers may do so at once."""
    scheduled = select(StudyRow).join(MailSettings).where(MailSettings.reminders > 0)
    with database.read() as session:
        studies = session.scalars(scheduled.where(StudyRow.state == "open")).all()
        study_ids = [row.id for row in studies if _due_a_reminder(session, row)]
    for study_id in study_ids:
        make_prepared(database, "the reminder schedule", study_id, _post_reminders)


def _post_reminders(session: Session, row: StudyRow, shelf: Shelf) -> Finish[Job | None]:
    due = _due_a_reminder(session, row)
    return _post(session, row, shelf, due) if due else lambda session, row: None


def _due_a_reminder(session: Session, row: StudyRow) -> list[Awaited]:
    """Only those whom a letter has reached in this round: the schedule invites nobody."""
    schedule = session.get_one(MailSettings, row.id)
    long_ago = now() - timedelta(days=schedule.remind_after_days)

    def due(one: Awaited) -> bool:
        letters = [letter for letter in one.letters if letter.status != "withdrawn"]
        had = sum(letter.purpose == "reminder" for letter in letters)
        quiet = all(letter.ended_at and letter.ended_at <= long_ago for letter in letters)
        return one.reached and quiet and had < schedule.reminders

    return list(filter(due, awaited(session, row)))


def set_declined(session: Session, expert: Expert, declined: bool) -> None:
    """It holds for every round. Their link and their answers stay."""
    if declined != (expert.declined_at is not None):
        expert.declined_at = now() if declined else None
        session.info["actor"] = f"expert {expert.number}"
        audit(session, "declined to take part" if declined else "took part again", expert.study_id)


def troubled(
    session: Session, row: StudyRow, *where: ColumnElement[bool]
) -> list[tuple[Expert, Letter]]:
    """The awaited experts whose latest letter has failed or is put off."""
    latest = ((one.expert, one.letters[-1]) for one in awaited(session, row, *where) if one.letters)
    return [(expert, letter) for expert, letter in latest if letter.error]
