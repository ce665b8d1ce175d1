"""A study's team, and its lines of the audit trail."""

from fastapi import Request, Response

from panelwise.core.access.audit import list_events
from panelwise.features.accounts.members import list_members
from panelwise.features.accounts.users import count_clinicians
from panelwise.features.experts.centres import centres
from panelwise.features.studies.access import MayManage
from panelwise.features.studies.service import summary_of
from panelwise.files.labels import label_key
from panelwise.web.context import Paged
from panelwise.web.pages import html, page_router

router = page_router()


@router.get("/studies/{study}/team")
def team_page(study: MayManage, request: Request) -> Response:
    with study.read() as (session, row):
        members, known = list_members(session, row.id).items, centres(session, row.id)
        clinicians = count_clinicians(session)
    keys = set(map(label_key, known))
    return html(
        request,
        "team/members.html",
        study=summary_of(row),
        members=members,
        centres=known,
        clinicians=clinicians,
        without_experts=[m.user for m in members if m.group and label_key(m.group) not in keys],
    )


@router.get("/studies/{study}/team/events")
def events_page(study: MayManage, request: Request, window: Paged, search: str = "") -> Response:
    with study.read() as (session, row):
        events = list_events(session, window, search, row.id)
    return html(request, "team/events.html", study=summary_of(row), events=events, search=search)
