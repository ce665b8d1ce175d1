"""Create, change, open and close studies."""

from itertools import count

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.permissions import Caller, Permission
from panelwise.core.access.tokens import digest, new_token
from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.jobs.service import get_product, list_products, result_of
from panelwise.core.tables.accounts import Member
from panelwise.core.tables.experts import ARRIVED, Expert, Showing
from panelwise.core.tables.locking import LOCK
from panelwise.core.tables.products import DesignRow, ModelRow
from panelwise.core.tables.studies import IS_SHELF, PRESENT, SHELF_PREFIX, Round, StudyRow
from panelwise.features.studies.schemas import (
    Copy,
    FieldSettings,
    OtherModel,
    StudySummary,
    StudyView,
)
from panelwise.features.studies.versions import begun_round, keep_version, present_round
from panelwise.features.studies.wording import structural_changes
from panelwise.presentation.language import translator
from panelwise_analysis.models.model import Model, parse_model
from panelwise_design import InputError, Study, parse_study
from panelwise_design.designs import check_allowed
from panelwise_design.phrases import Phrase
from panelwise_design.renaming import with_former_names
from panelwise_design.strictness import check_rules


def get_study(session: Session, study_id: str, lock: bool = False) -> StudyRow:
    """With `lock`, others who lock this study wait until the transaction ends."""
    row = session.get(StudyRow, study_id, with_for_update=LOCK if lock else None)
    if row is None or study_id.startswith(SHELF_PREFIX):
        raise NotFoundError(f"There is no study '{study_id}'.", "study")
    return row


def published_id(row: StudyRow) -> str:
    if row.model_id is None:
        raise ConflictError(Phrase("This study has no published model yet."), "study")
    return row.model_id


def other_model(session: Session, named: OtherModel) -> Model:
    source = get_study(session, named.study)
    found = get_product(session, ModelRow, source.id, named.model or published_id(source))
    return parse_model(result_of(found))


def summary_of(row: StudyRow) -> StudySummary:
    return StudySummary(
        id=row.id,
        title=row.document["title"],
        state=row.state,
        design=row.design_id,
        model=row.model_id,
        created_at=row.created_at,
    )


def revision_of(row: StudyRow) -> str:
    return digest(row.study.model_dump_json())[:16]


def view_of(session: Session, row: StudyRow, base_url: str) -> StudyView:
    round = present_round(session, row)
    return StudyView(
        **summary_of(row).model_dump(),
        study=row.study,
        revision=revision_of(row),
        frozen=is_frozen(session, row),
        round=round.number if round else 1,
        feedback=bool(round and round.feedback),
        enrolment_attributes=row.enrolment_attributes,
        show_own_weights=row.show_own_weights,
        enrolment_link=row.enrolment_token and f"{base_url}/join#{row.enrolment_token}",
    )


def list_studies(
    session: Session, caller: Caller, window: Window = EVERYTHING, permission: Permission = "assess"
) -> Page[StudySummary]:
    """Where they have the permission. Those who only assess see a study once it has a model."""
    query = select(StudyRow).where(~IS_SHELF).order_by(StudyRow.created_at.desc(), StudyRow.id)
    if (own := caller.studies(permission)) is not None:
        query = query.where(StudyRow.id.in_(own))
    if (followed := caller.studies("follow")) is not None:
        query = query.where(StudyRow.model_id.is_not(None) | StudyRow.id.in_(followed))
    return page(session, query, window, summary_of)


def study_titles(session: Session, caller: Caller) -> list[tuple[str, str]]:
    """Ids and titles of those whose definition they may read, for a menu."""
    found = list_studies(session, caller, EVERYTHING, "analyse").items
    return [(study.id, study.title) for study in found]


def started_by(session: Session, row: StudyRow, caller: Caller) -> StudyRow:
    """Whoever starts a study leads it. An admin needs no role for that."""
    if not caller.may("manage"):
        session.add(Member(study_id=row.id, user_id=caller.user_id, role="lead"))
    return row


def free_id(session: Session, wanted: str) -> str:
    """`wanted`, or else the first of `wanted-2`, `wanted-3`, … that no study has."""
    names = (f"{wanted[:58]}-{n}" if n > 1 else wanted for n in count(1))
    return next(name for name in names if session.get(StudyRow, name) is None)


def create_study(session: Session, study: Study, rename: bool = False) -> StudyRow:
    translator(study.language)
    if rename:
        study = study.model_copy(update={"id": free_id(session, study.id)})
    if session.get(StudyRow, study.id):
        raise ConflictError(f"There is already a study '{study.id}'. Choose another id.", "id")
    row = StudyRow(id=study.id, document=study.document())
    session.add(row)
    session.flush()
    audit(session, "created the study", row.id)
    return row


def copy_study(session: Session, row: StudyRow, copy: Copy) -> StudyRow:
    study = parse_study(row.document | copy.model_dump(exclude_none=True))
    return create_study(session, study, rename=copy.id is None)


def is_frozen(session: Session, row: StudyRow) -> bool:
    """Whether the present round has opened or holds answers."""
    showings = select(Showing.id).join(Expert).join(Round, Round.id == Showing.round_id)
    showings = showings.where(Expert.study_id == row.id, PRESENT, ARRIVED)
    return row.state != "draft" or session.scalar(showings.limit(1)) is not None


def has_begun(session: Session, row: StudyRow) -> bool:
    """Whether any round has opened or holds answers."""
    round = present_round(session, row)
    return round is not None and (round.number > 1 or is_frozen(session, row))


def next_step(session: Session, row: StudyRow) -> str:
    """The step of the five at which an admin goes on."""
    if row.state == "open":
        return "field"
    if has_begun(session, row) and not is_frozen(session, row):
        return "design"
    if row.model_id is not None:
        return "assess"
    if is_frozen(session, row):
        return "results"
    return "design" if list_products(session, DesignRow, row.id, Window(1)).total else "define"


def check_successor(row: StudyRow, study: Study, revision: str | None) -> None:
    translator(study.language)
    if revision not in (None, revision_of(row)) and study != row.study:
        raise ConflictError("the study has been changed since you read it.", "revision")
    if study.id != row.id:
        raise InputError("a study keeps its id. Make a copy to get another.", "id")


def change_study(
    session: Session,
    row: StudyRow,
    study: Study,
    revision: str | None = None,
    corrections: bool = True,
) -> None:
    """Where nothing else changes, a new name in a level's place is a correction of that name."""
    corrected = with_former_names(row.study, study, by_place=True)
    frozen = is_frozen(session, row)
    problems = structural_changes(row.study, corrected, corrections or not frozen)
    if problems or not (row.model_id or has_begun(session, row)):
        corrected = with_former_names(row.study, study, by_place=False)
    check_successor(row, corrected, revision)
    if problems and frozen:
        raise ConflictError(problems=problems)
    if problems:
        check_rules(study)
    row.document = corrected.document()
    keep_version(session, row)
    audit(session, "changed the study", row.id)


def may_open_with(session: Session, row: StudyRow, design: DesignRow) -> bool:
    """A feedback design is for its own round, which takes no other."""
    round = present_round(session, row)
    wanted = round.number if round and round.feedback else None
    changed = structural_changes(design.version.legend.study, row.study)
    return design.summary.get("feedback_in") == wanted and not changed


def opening_design(session: Session, row: StudyRow, design_id: str | None) -> str:
    """The one that the present round opens or reopens with."""
    if row.design_id is None:
        if design_id is None:
            raise InputError("Name the design to open the survey with.", "design")
        design = get_product(session, DesignRow, row.id, design_id)
        result = result_of(design)
        if not may_open_with(session, row, design):
            raise ConflictError(
                "The study or the round has changed since this design was made. Make a new design.",
                "design",
            )
        if "levels" in result:
            check_allowed(row.study, np.array(result["levels"]))
        return design.id
    if design_id not in (None, row.design_id):
        raise ConflictError(
            "This round has opened with another design. Begin a new round.", "design"
        )
    return row.design_id


def open_survey(session: Session, row: StudyRow, design_id: str | None) -> None:
    row.design_id = opening_design(session, row, design_id)
    begun_round(session, row).design_id = row.design_id
    row.state = "open"
    audit(session, "opened the survey", row.id)


def close_survey(session: Session, row: StudyRow) -> None:
    if row.state == "draft":
        raise ConflictError("The survey has not been opened.", "study")
    row.state = "closed"
    audit(session, "closed the survey", row.id)


def change_settings(session: Session, row: StudyRow, settings: FieldSettings) -> None:
    if settings.show_own_weights is not None:
        row.show_own_weights = settings.show_own_weights
    if settings.enrolment_attributes is not None:
        row.enrolment_attributes = settings.enrolment_attributes
    if settings.enrolment is not None:
        row.enrolment_token = (
            (row.enrolment_token or new_token("pwj")) if settings.enrolment else None
        )
    for name, value in settings.model_dump(exclude_none=True).items():
        change = "turned on" if value is True else "turned off" if value is False else "changed"
        audit(session, f"{change} {name.replace('_', ' ')}", row.id)
