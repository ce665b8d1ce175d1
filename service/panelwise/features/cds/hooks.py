"""The routes that CDS Hooks 2.0 prescribes. They sit at the root."""

from fastapi import APIRouter

from panelwise.core.database.types import now
from panelwise.features.cds import schemas, service
from panelwise.features.cds.access import PATH, Client
from panelwise.features.studies.service import get_study
from panelwise.web.context import BaseUrl, Db

router = APIRouter(prefix=PATH, tags=["Patient record"])


@router.get("")
def discovery(db: Db, client: Client) -> schemas.Services:
    return schemas.Services(services=service.discover(db, client.study))


@router.post("/{study}")
def call_service(
    study: str, body: schemas.HookRequest, db: Db, base_url: BaseUrl, client: Client
) -> schemas.Cards:
    """412 where the prefetch lacks the patient, or conditions that may decide."""
    return schemas.Cards(cards=service.cards_for(db, study, body, base_url, now(), client.group))


@router.post("/{study}/feedback")
def feedback(study: str, body: schemas.FeedbackRequest, db: Db, client: Client) -> dict[str, str]:
    """Only each card's outcome is kept."""
    with db.write() as session:
        service.record_feedback(session, get_study(session, study, lock=True), body.feedback)
    return {}
