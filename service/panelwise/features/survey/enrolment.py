"""The open link, by which experts enrol themselves."""

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from panelwise.core.access.rate_limit import Limit, check_attempts, note_attempt
from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.errors import ConflictError, NoCredentialError
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.schemas import NewExpert
from panelwise.features.experts.service import enlist, survey_link, with_link
from panelwise.features.studies.service import get_study
from panelwise.features.survey import about
from panelwise.features.survey.schemas import Enrolled, Invitation, SelfEnrolment
from panelwise_design.about import AboutQuestion
from panelwise_design.folding import fold
from panelwise_design.phrases import Phrase

FROM_ONE_ADDRESS = 1_000
"""A congress shares one address. This lets in a room of 500, even if everyone tries twice."""
_OPENED_BY = select(StudyRow).where(StudyRow.enrolment_token == bindparam("token"))
_RETURNING = select(Expert).filter_by(
    study_id=bindparam("study"), device_digest=bindparam("device")
)


def _study_of(session: Session, token: str) -> StudyRow:
    row = session.scalar(_OPENED_BY, {"token": token})
    if row is None:
        raise NoCredentialError(
            Phrase("This link is not valid any more. Ask the study's organiser.")
        )
    if row.state == "closed":
        raise ConflictError(Phrase("This survey is closed."), "state")
    return row


def describe(session: Session, token: str) -> Invitation:
    row = _study_of(session, token)
    questions = [about.view_of(asked, row.study.language) for asked in about.on_open_link(row)]
    own = {"attributes": [asked.id for asked in questions], "questions": questions}
    return Invitation.model_validate(dict(row.study) | own)


def enrol(
    database: Database, token: str, new: SelfEnrolment, address: str, base_url: str
) -> Enrolled:
    """Whoever comes back in the same browser under the same name goes on where they were."""
    with database.read() as session:
        study_id = _study_of(session, token).id
        limit = Limit(f"enrol in {study_id} from {address}", FROM_ONE_ADDRESS)
        # A flood is refused here, without a turn at writing.
        check_attempts(session, limit)
    device = new.device and digest(f"{new.device} {fold(new.name)}")
    with database.write() as session:
        row = get_study(session, study_id, lock=True)
        earlier = {"study": study_id, "device": device}
        if device is None or (expert := session.scalar(_RETURNING, earlier)) is None:
            check_attempts(session, limit)
            note_attempt(session, limit)
            expert = with_link(NewExpert(name=new.name))
            expert.self_described = []
            # A page of one's own making may send more than is asked here.
            sent = [AboutQuestion(id=name) for name in new.attributes]
            about.describe_self(row.study, expert, new.attributes, also=sent)
            expert.self_enrolled, expert.device_digest = True, device
            enlist(session, row, [expert])
    own = expert.token or ""
    return Enrolled(id=expert.id, token=own, link=survey_link(base_url, own))
