"""Add, list, change and erase experts."""

import io
from collections.abc import Iterable
from datetime import datetime

import segno
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.tokens import new_token
from panelwise.core.database.paging import EVERYTHING, Page, Window, mentioning, page
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.schemas import apply_changes, validated
from panelwise.core.tables.experts import Consent, Expert
from panelwise.core.tables.jobs import Job, JobAnswers
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import survey_length
from panelwise.features.experts.progress import ANSWERED, LAST_ANSWER, Status, having
from panelwise.features.experts.schemas import ExpertChanges, ExpertView, Imported, NewExpert
from panelwise.files.experts import ExpertRow
from panelwise_design.cells import fold

MOST_EXPERTS = 20_000


def get_expert(session: Session, study_id: str, expert_id: str) -> Expert:
    expert = session.get(Expert, expert_id)
    if expert is None or expert.study_id != study_id:
        raise NotFoundError(f"There is no expert '{expert_id}' in this study.", "expert")
    return expert


def check_room(experts: int) -> None:
    if experts > MOST_EXPERTS:
        raise ConflictError(f"A study has at most {MOST_EXPERTS:,} experts.")


def enlist(session: Session, study: StudyRow, experts: list[Expert]) -> None:
    """Number new experts and add them. The caller has locked the study."""
    present = select(func.count()).where(Expert.study_id == study.id)
    check_room(session.execute(present).scalar_one() + len(experts))
    for number, expert in enumerate(experts, study.last_expert + 1):
        expert.study_id, expert.number = study.id, number
    study.last_expert += len(experts)
    session.add_all(experts)
    session.flush()


def with_link(new: NewExpert) -> Expert:
    return Expert(**new.model_dump(), token=new_token("pwe"))


def add_expert(session: Session, study: StudyRow, new: NewExpert) -> Expert:
    expert = with_link(new)
    enlist(session, study, [expert])
    audit(session, f"added expert {expert.number}", study.id)
    return expert


def import_experts(session: Session, study: StudyRow, rows: Iterable[ExpertRow]) -> Imported:
    """A row is present if someone has its name and none of their attributes differs from it."""
    present: dict[str, list[Expert]] = {}
    for expert in session.scalars(select(Expert).where(Expert.study_id == study.id)):
        present.setdefault(fold(expert.name), []).append(expert)
    new, known = [], 0
    for row in rows:
        given = validated(NewExpert, {"name": row.name, "attributes": row.attributes}, row.name)
        namesakes = present.get(fold(row.name), [])
        if same := next((e for e in namesakes if _agrees(e, given)), None):
            namesakes.remove(same)
            same.attributes = given.attributes | same.attributes
            known += 1
        else:
            new.append(with_link(given))
            check_room(len(new))
    enlist(session, study, new)
    audit(session, f"imported {len(new)} experts", study.id)
    return Imported(added=len(new), already_present=known)


def _agrees(expert: Expert, given: NewExpert) -> bool:
    return all(fold(expert.attributes.get(k, v)) == fold(v) for k, v in given.attributes.items())


def change_expert(session: Session, expert: Expert, changes: ExpertChanges) -> None:
    fields = ", ".join(apply_changes(expert, changes))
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


def erase_expert(session: Session, expert: Expert) -> None:
    """Their answers go too, from the inputs of every model, and those models are marked."""
    used_by = select(JobAnswers.job_id).where(JobAnswers.expert_id == expert.id)
    marked = {"erased_experts": Job.erased_experts + 1, "about_experts": None}
    session.execute(update(Job).where(Job.id.in_(used_by)).values(marked))
    session.delete(expert)
    audit(session, f"erased expert {expert.number}", expert.study_id)


def list_experts(
    session: Session,
    study: StudyRow,
    base_url: str,
    window: Window = EVERYTHING,
    only: str | None = None,
    *,
    search: str = "",
    status: Status | None = None,
) -> Page[ExpertView]:
    total = survey_length(session, study)
    consent = select(Consent).where(Consent.expert_id == Expert.id)
    consent = consent.order_by(Consent.accepted_at.desc()).limit(1)
    query = select(
        Expert,
        ANSWERED,
        having("finished", total),
        LAST_ANSWER,
        consent.with_only_columns(Consent.version).scalar_subquery(),
        consent.with_only_columns(Consent.accepted_at).scalar_subquery(),
    ).where(Expert.study_id == study.id, *([Expert.id == only] if only else []))
    query = query.where(*mentioning(search, Expert.name, Expert.partner, Expert.attributes))
    if status:
        query = query.where(having(status, total))

    def view(
        expert: Expert,
        answered: int,
        finished: bool,
        last: datetime,
        version: str,
        accepted: datetime,
    ) -> ExpertView:
        return ExpertView.model_validate(
            vars(expert)
            | {
                "link": expert.token and survey_link(base_url, expert.token),
                "answered": answered,
                "total": total,
                "finished": finished,
                "last_answer_at": last,
                "consent_version": version,
                "consented_at": accepted,
            }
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


def attribute_names(session: Session, study_id: str) -> list[str]:
    attributes = select(Expert.attributes).where(Expert.study_id == study_id)
    found = session.scalars(attributes.order_by(Expert.number))
    return list(dict.fromkeys(name for own in found for name in own))


def link_rows(experts: list[ExpertView]) -> tuple[list[str], list[list[object]]]:
    """The table for a mail merge."""
    own = ["id", "name", "partner", "link", "answered", "total"]
    names = list(dict.fromkeys(name for expert in experts for name in expert.attributes))
    header = own + [f"{name} (attribute)" if name.lower() in own else name for name in names]
    return header, [
        [getattr(expert, key) for key in own] + [expert.attributes.get(name) for name in names]
        for expert in experts
    ]
