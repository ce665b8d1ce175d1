"""Cancel a job of any kind. Its row says so, and the worker that runs it then stops it."""

from fastapi import APIRouter, Request
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.app.work import all_kinds
from panelwise.core.access.audit import audit
from panelwise.core.access.permissions import Caller
from panelwise.core.errors import ConflictError, NotAllowedError
from panelwise.core.jobs.kinds import Kinds
from panelwise.core.jobs.service import CANCELLED, JobView, cancel, not_found
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.mail import Letter
from panelwise.core.tables.products import ModelRow
from panelwise.features.experts.centres import works_at
from panelwise.features.studies.service import get_study
from panelwise.web.access import AnyCaller
from panelwise.web.context import Db, settings_of

router = APIRouter(tags=["Service"])


@router.post("/jobs/{job}/cancel")
def cancel_job(job: str, db: Db, caller: AnyCaller, request: Request) -> JobView:
    """For whoever may ask for such a job. It ends as `failed`, and is not started again.

    `job` is the `id` of the 202 reply. The fits of further questions end with the main one.
    """
    with db.write(caller.name) as session:
        if (found := session.get(Job, job)) is None:
            raise not_found("job", job)
        _check_allowed(session, caller, found, all_kinds(settings_of(request)))
        if found.study_id:
            get_study(session, found.study_id, lock=True)
        model = session.get(ModelRow, job)
        if cancel(session, [job, *(own.id for own in (model.further if model else ()))]):
            audit(session, f"cancelled {found.kind} {job}", found.study_id)
        elif found.error != CANCELLED:
            raise ConflictError("This has already ended, so it cannot be cancelled.", "job")
        return JobView.model_validate(found)


def _check_allowed(session: Session, caller: Caller, job: Job, kinds: Kinds) -> None:
    owned = job.kind in kinds and (job.study_id or job.case_table_id)
    caller.require(
        kinds[job.kind].permission if owned else "administer", job.study_id, job.case_table_id
    )
    if centre := caller.centre(job.study_id or ""):
        mailed = select(Expert.attributes).join(Letter).where(Letter.job_id == job.id)
        if not all(works_at(own, centre) for own in session.scalars(mailed)):
            raise NotAllowedError(f"This mail also goes to experts outside {centre}. Ask a lead.")
