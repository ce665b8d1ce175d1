"""The services that published studies give, and their set-up."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.database.connection import Database
from panelwise.core.errors import NotFoundError
from panelwise.core.tables.cds import CardOutcome
from panelwise.core.tables.studies import IS_SHELF, StudyRow
from panelwise.features.assessments.published import Published, load_published
from panelwise.features.cds import schemas
from panelwise.features.cds.cards import make_card
from panelwise.features.cds.prefetch import read_record, templates
from panelwise.features.studies.service import change_study, get_study
from panelwise_design import InputError, parse_study
from panelwise_design.errors import choices_hint
from panelwise_design.record import Patients


def _patients(row: StudyRow) -> Patients | None:
    """None unless the study is a service."""
    return row.study.patients if row.model_id else None


def _served(database: Database, study_id: str) -> tuple[Published, Patients]:
    with database.read() as session:
        row = get_study(session, study_id)
    patients = _patients(row)
    published = None if patients is None else load_published(database, study_id)
    if published is None or patients is None or published.model.study.patients is None:
        raise NotFoundError(
            "This study is no CDS service. It needs patients, and a published model.", "study"
        )
    return published, patients


def discover(database: Database, only: str | None) -> list[schemas.Service]:
    with database.read() as session:
        rows = session.scalars(select(StudyRow).where(~IS_SHELF).order_by(StudyRow.id))
        ids = [row.id for row in rows if only in (None, row.id) and _patients(row)]
    services = []
    for study_id in ids:
        try:
            published, patients = _served(database, study_id)
        except NotFoundError:
            continue
        study = published.model.study
        description = " ".join([study.question, *published.recorder.wording.model_notes])
        prefetch = templates(study, patients)
        services.append(
            schemas.Service(
                id=study_id, title=study.title, description=description, prefetch=prefetch
            )
        )
    return services


def cards_for(
    database: Database,
    study_id: str,
    call: schemas.HookRequest,
    base_url: str,
    now: datetime,
    group: str | None = None,
) -> list[schemas.Card]:
    """Nothing of the call is stored or logged."""
    published, patients = _served(database, study_id)
    study = published.model.study
    readings = read_record(study, patients, call.context.patient_id, call.prefetch, now)
    group = published.by_default(group)
    return [] if readings is None else [make_card(published, readings, base_url, group)]


def record_feedback(session: Session, row: StudyRow, feedback: list[schemas.Feedback]) -> None:
    """Feedback that arrives twice counts once. The caller has locked the study."""
    for card, outcome in {(item.card.lower(), item.outcome) for item in feedback}:
        session.merge(CardOutcome(study_id=row.id, card=card, outcome=outcome))


def set_up(session: Session, row: StudyRow, setup: schemas.RecordSetup) -> None:
    study = row.study
    feeds = {factor.id: factor.feed for factor in setup.factors}
    for f, factor in enumerate(setup.factors):
        if factor.id not in study.factor_ids:
            hint = choices_hint(factor.id, study.factor_ids)
            raise InputError(f"'{factor.id}' is not a factor. {hint}", f"factors[{f}].id")
    factors = tuple(own.model_copy(update={"feed": feeds.get(own.id)}) for own in study.factors)
    changed = study.model_copy(update={"patients": setup.patients, "factors": factors})
    change_study(session, row, parse_study(changed.document()))


def view_of(database: Database, study_id: str, base_url: str) -> schemas.RecordView:
    counted = select(CardOutcome.outcome, func.count()).where(CardOutcome.study_id == study_id)
    with database.read() as session:
        study = get_study(session, study_id).study
        counts = dict(session.execute(counted.group_by(CardOutcome.outcome)).all())
    return schemas.RecordView(
        patients=study.patients,
        factors=[schemas.FedFactor(id=factor.id, feed=factor.feed) for factor in study.factors],
        service=f"{base_url}/cds-services/{study.id}" if discover(database, study.id) else None,
        feedback={"accepted": 0, "overridden": 0} | counts,
    )
