"""Which models are in use: one for the main question, and one for each further question."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.service import UNFINISHED, result_of
from panelwise.core.tables.accounts import Event
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.models.service import get_model, legend_of, load_model
from panelwise.features.studies.service import published_id
from panelwise_analysis.models.model import Model, about_same_cases
from panelwise_design.study import MAIN_QUESTION

_PUBLISHED = "published model {}"


def published_further(session: Session, row: StudyRow) -> dict[str, ModelRow]:
    """By the id of their question."""
    own = select(ModelRow).where(ModelRow.study_id == row.id, ModelRow.published_at.is_not(None))
    return {model.question: model for model in session.scalars(own) if model.question}


def published_for(session: Session, row: StudyRow, question: str) -> str | None:
    """The id of the model in use."""
    if question == MAIN_QUESTION:
        return row.model_id
    model = published_further(session, row).get(question)
    return model.id if model else None


def published_since(session: Session, row: StudyRow, model_id: str, moment: datetime) -> bool:
    event = select(Event).filter_by(study_id=row.id, action=_PUBLISHED.format(model_id))
    return session.scalar(event.where(Event.at >= moment).limit(1)) is not None


def in_use_for(session: Session, row: StudyRow, question: str) -> str:
    """As `published_for`, where there must be one."""
    published_id(row)
    if (model_id := published_for(session, row, question)) is None:
        raise ConflictError(f"The question '{question}' has no published model.", "question")
    return model_id


def publish(session: Session, row: StudyRow, model_id: str) -> None:
    """A model of the main question brings along those that were made with it.

    Any other question keeps its model, as long as that is about the same cases.
    """
    model, in_use = get_model(session, row.id, model_id), published_further(session, row)
    result_of(model)
    if model.status in UNFINISHED:
        raise ConflictError("The models of the further questions are not ready yet.", "model")
    if model.question and row.model_id is None:
        raise ConflictError("Publish a model of the main question first.", "model")
    if not model.question:
        row.model_id = model_id
    main = get_model(session, row.id, published_id(row))
    if model.question and not _suits(session, row, model, main):
        raise ConflictError(
            "This model has other factors, levels or knockouts than the main question's. Fit all "
            "questions again, and publish them together.",
            "model",
        )
    new = {own.question: own for own in (model, *model.further) if own.status == "done"}
    for question, old in in_use.items():
        if question in new or not _suits(session, row, old, main):
            old.published_at = None
    for own in new.values():
        own.published_at = now() if own.question else None
        audit(session, _PUBLISHED.format(own.id), row.id)


def _suits(session: Session, row: StudyRow, further: ModelRow, main: ModelRow) -> bool:
    return about_same_cases(*(legend_of(session, row, own).study for own in (further, main)))


def withdraw(session: Session, row: StudyRow, question: str) -> None:
    """One further question's model, or else all."""
    audit(session, f"withdrew model {in_use_for(session, row, question)}", row.id)
    if question == MAIN_QUESTION:
        row.model_id = None
    for own, model in published_further(session, row).items():
        if question in (own, MAIN_QUESTION):
            model.published_at = None


def with_further(session: Session, row: StudyRow, model_id: str) -> Model:
    """With the models that are published beside it, or else those that were made with it."""
    model = load_model(session, row, model_id)
    kept: Iterable[ModelRow] = get_model(session, row.id, model_id).further
    if model_id == row.model_id:
        kept = published_further(session, row).values()
    also = [load_model(session, row, own.id) for own in kept if own.status == "done"]
    place = {id: q for q, id in enumerate((*model.study.question_ids, *row.study.question_ids))}
    also.sort(key=lambda own: place.get(own.study.question_id, len(place)))
    also = [own for own in also if about_same_cases(own.study, model.study)]
    return model.model_copy(update={"also": also})
