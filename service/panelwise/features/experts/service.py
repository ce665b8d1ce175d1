"""Add, list, change and erase experts."""

import io

import segno
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.tokens import new_token
from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.database.searching import mentioning
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.schemas import apply_changes
from panelwise.core.tables.experts import Consent, Expert
from panelwise.core.tables.jobs import Job, JobAnswers
from panelwise.core.tables.locking import LOCK
from panelwise.core.tables.mail import LAST_LETTER, Letter
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import survey_length
from panelwise.features.experts.attributes import settle, spell_alike
from panelwise.features.experts.centres import hold_to, within, works_at
from panelwise.features.experts.progress import ANSWERED, LAST_ANSWER, Status, asked, having
from panelwise.features.experts.schemas import ExpertChanges, ExpertView, NewExpert

MOST_EXPERTS = 20_000


def get_expert(
    session: Session, study_id: str, expert_id: str, centre: str | None = None
) -> Expert:
    expert = session.get(Expert, expert_id)
    if expert is None or expert.study_id != study_id or not works_at(expert.attributes, centre):
        raise NotFoundError(f"There is no expert '{expert_id}' in this study.", "expert")
    return expert


def locked_expert(
    session: Session, study: StudyRow, expert_id: str, centre: str | None = None
) -> Expert:
    """To change, once any answer that is under way has been stored. The caller locked the study."""
    session.get(Expert, expert_id, with_for_update=LOCK)
    return get_expert(session, study.id, expert_id, centre)


def check_room(experts: int) -> None:
    if experts > MOST_EXPERTS:
        raise ConflictError(f"A study has at most {MOST_EXPERTS:,} experts.")


def check_room_in(session: Session, study: StudyRow, more: int) -> None:
    present = select(func.count()).where(Expert.study_id == study.id)
    check_room(session.execute(present).scalar_one() + more)


def enlist(session: Session, study: StudyRow, experts: list[Expert]) -> None:
    """Number new experts and add them. The caller has locked the study."""
    check_room_in(session, study, len(experts))
    for number, expert in enumerate(experts, study.last_expert + 1):
        expert.study_id, expert.number = study.id, number
    study.last_expert += len(experts)
    if any(expert.attributes for expert in experts):
        spell_alike(session, study.id, experts)
    session.add_all(experts)
    session.flush()


def with_link(new: NewExpert) -> Expert:
    return Expert(**new.model_dump(), token=new_token("pwe"))


def add_expert(
    session: Session, study: StudyRow, new: NewExpert, centre: str | None = None
) -> Expert:
    expert = with_link(new)
    hold_to(session, study.id, [expert], centre)
    enlist(session, study, [expert])
    audit(session, f"added expert {expert.number}", study.id)
    return expert


def change_expert(
    session: Session, expert: Expert, changes: ExpertChanges, centre: str | None = None
) -> None:
    fields = ", ".join(apply_changes(expert, changes))
    hold_to(session, expert.study_id, [expert], centre)
    if changes.attributes:
        settle(expert, changes.attributes)
        spell_alike(session, expert.study_id, [expert])
    if changes.excluded is None:
        audit(session, f"changed expert {expert.number}: {fields}", expert.study_id)
    else:
        verb = "excluded" if changes.excluded else "included"
        audit(session, f"{verb} expert {expert.number}", expert.study_id)


def set_link(session: Session, expert: Expert, active: bool) -> None:
    """Either way the old link stops working. The answers stay."""
    expert.token = new_token("pwe") if active else None
    expert.device_digest = None
    verb = "reissued" if active else "revoked"
    audit(session, f"{verb} the link of expert {expert.number}", expert.study_id)


def erase_expert(session: Session, study: StudyRow, shelf: str, expert_id: str) -> None:
    """Their answers go too, from the inputs of every model, and those models are marked."""
    expert = locked_expert(session, study, expert_id)
    used_by = select(JobAnswers.job_id).where(JobAnswers.expert_id == expert.id)
    marked = {"erased_experts": Job.erased_experts + 1, "about_experts": None}
    session.execute(update(Job).where(Job.id.in_(used_by)).values(marked))
    for table in (JobAnswers, Letter):
        session.execute(delete(table).where(table.expert_id == expert.id))
    expert.study_id, expert.token = shelf, None
    audit(session, f"erased expert {expert.number}", study.id)


def list_experts(
    session: Session,
    study: StudyRow,
    base_url: str,
    window: Window = EVERYTHING,
    only: str | None = None,
    *,
    search: str = "",
    status: Status | None = None,
    centre: str | None = None,
) -> Page[ExpertView]:
    total = survey_length(session, study)
    consent = select(Consent).where(Consent.expert_id == Expert.id)
    consent = consent.order_by(Consent.accepted_at.desc()).limit(1)
    figures = {
        "answered": ANSWERED,
        "total": asked(total),
        "finished": having("finished", total),
        "last_answer_at": LAST_ANSWER,
        "consent_version": consent.with_only_columns(Consent.version).scalar_subquery(),
        "consented_at": consent.with_only_columns(Consent.accepted_at).scalar_subquery(),
    }
    query = select(Expert, Letter, *figures.values()).select_from(Expert)
    query = query.outerjoin(Letter, LAST_LETTER)
    query = query.where(within(session, study.id, centre), *([Expert.id == only] if only else []))
    query = query.where(*mentioning(search, Expert.name, Expert.partner, Expert.attributes))
    if status:
        query = query.where(having(status, total))

    def view(expert: Expert, letter: Letter | None, *found: object) -> ExpertView:
        more = {"link": expert.token and survey_link(base_url, expert.token)}
        return ExpertView.model_validate(
            vars(expert) | dict(zip(figures, found, strict=True)) | more | {"mail": letter}
        )

    return page(session, query.order_by(Expert.number), window, view)


def view_of(session: Session, study: StudyRow, expert: Expert, base_url: str) -> ExpertView:
    return list_experts(session, study, base_url, only=expert.id).items[0]


def survey_link(base_url: str, token: str) -> str:
    return f"{base_url}/survey#{token}"


def qr_code(link: str | None) -> bytes:
    """A PNG of the open link."""
    if link is None:
        raise ConflictError("This study has no open link. Turn on enrolment first.", "enrolment")
    picture = io.BytesIO()
    segno.make_qr(link, error="m").save(picture, kind="png", scale=20)
    return picture.getvalue()
