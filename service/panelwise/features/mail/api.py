from functools import partial
from typing import Any

from fastapi import APIRouter, Request

from panelwise.core.jobs.service import JobView, get_job
from panelwise.core.mail.outbox import MailInputs
from panelwise.features.mail import invitations, schemas, wording
from panelwise.features.studies.access import MayInvite, MayManage
from panelwise.features.survey.service import Visit
from panelwise.web.access import LinkToken
from panelwise.web.context import BaseUrl, Db, settings_of
from panelwise.web.job_replies import Accept, Wait, awaited

router = APIRouter(tags=["Mail"])


@router.post("/studies/{study}/invitations", status_code=202)
def send_invitations(
    study: MayInvite, request: Request, accept: Accept, body: schemas.Invitations | None = None
) -> JobView:
    """An invitation to each who has had none in this round, and a reminder to the others."""
    settings_of(request).require_mail()
    invite = partial(invitations.invite, wanted=body or schemas.Invitations(), centre=study.centre)
    return accept(study.prepared(invite))


@router.get("/studies/{study}/invitations/{mailing}", response_model=schemas.MailingView)
async def get_mailing(study: MayInvite, mailing: str, wait: Wait = 0) -> Any:
    """How many letters went. Each expert's `mail` says what became of theirs."""
    return await awaited(study.db, lambda s: get_job(s, MailInputs, study.id, mailing), wait)


@router.get("/studies/{study}/mail")
def get_mail(study: MayInvite) -> schemas.MailView:
    """The templates of the letters, and the schedule of reminders."""
    with study.read() as (session, row):
        return wording.mail_of(session, row)


@router.patch("/studies/{study}/mail")
def change_mail(study: MayManage, body: schemas.MailChanges) -> schemas.MailView:
    with study.write() as (session, row):
        return wording.change_mail(session, row, body)


@router.post("/studies/{study}/mail/preview")
def preview_mail(study: MayManage, body: schemas.MailChanges, base_url: BaseUrl) -> schemas.Preview:
    """The letters as they would be after these changes. Nothing is stored or sent."""
    with study.read() as (session, row):
        return wording.preview(session, row, body, base_url)


@router.put("/survey/declined", status_code=204)
def decline(db: Db, token: LinkToken) -> None:
    """This expert will not take part, and gets no more mail about the study."""
    with db.write() as session:
        invitations.set_declined(session, Visit.of(session, token, lock=True).expert, True)


@router.delete("/survey/declined", status_code=204)
def take_part_again(db: Db, token: LinkToken) -> None:
    with db.write() as session:
        invitations.set_declined(session, Visit.of(session, token, lock=True).expert, False)
