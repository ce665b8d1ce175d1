"""The Mail tab of the Field step, and the page on which an expert declines."""

from fastapi import Request, Response

from panelwise.core.errors import NoCredentialError
from panelwise.features.experts.centres import within
from panelwise.features.mail import invitations, wording
from panelwise.features.mail.schemas import MailChanges
from panelwise.features.studies.access import MayInvite
from panelwise.features.survey.service import Visit
from panelwise.pages.experts import field_frame
from panelwise.pages.survey import invalid_link, shell
from panelwise.web.access import bearer_token
from panelwise.web.context import BaseUrl, Db
from panelwise.web.pages import html, page_router

router = page_router()


@router.get("/studies/{study}/field/mail")
def mail_page(study: MayInvite, request: Request, base_url: BaseUrl) -> Response:
    with study.read() as (session, row):
        own = within(session, row.id, study.centre)
        return html(
            request,
            "mail/letters.html",
            **field_frame(session, row, study, base_url),
            audience=invitations.audience(session, row, own),
            troubled=invitations.troubled(session, row, own),
            mail=wording.mail_of(session, row),
            preview=wording.preview(session, row, MailChanges(), base_url),
        )


@router.get("/decline")
async def decline_page(request: Request) -> Response:
    """Opening it changes nothing, since mail scanners open every link."""
    return await shell(request, "/decline/screen")


@router.get("/decline/screen")
def decline_screen(request: Request, db: Db) -> Response:
    with db.read() as session:
        try:
            visit = Visit.of(session, bearer_token(request) or "")
        except NoCredentialError:
            return invalid_link(request)
    study, expert = visit.study, visit.expert
    return html(request, "mail/decline.html", language=study.language, study=study, expert=expert)
