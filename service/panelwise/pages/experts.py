"""The Field step: experts, their links, and their answers."""

from typing import Any, Literal
from urllib.parse import urlsplit

from fastapi import Request, Response
from sqlalchemy.orm import Session

from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import fixed_designs
from panelwise.features.experts import answers, service
from panelwise.features.experts.attributes import IMPERSONAL, attribute_names
from panelwise.features.experts.nameless import is_personal, open_attributes
from panelwise.features.experts.progress import Status, panel_progress
from panelwise.features.experts.unjudged import unjudged_in
from panelwise.features.studies.access import MayAnalyse, MayInvite, MayManage, StudyAccess
from panelwise.features.studies.service import view_of
from panelwise.features.survey.about import on_open_link
from panelwise.files.attributes import attribute_key, question_about
from panelwise.presentation.reports import words
from panelwise.web.context import BaseUrl, Paged, settings_of
from panelwise.web.pages import html, page_router
from panelwise.web.turns import IN_TURN

router = page_router()


def field_frame(
    session: Session, row: StudyRow, study: StudyAccess, base_url: str
) -> dict[str, Any]:
    return {
        "study": view_of(session, row, base_url),
        "progress": panel_progress(session, row, study.centre),
        "centre": study.centre,
        "local": urlsplit(base_url).hostname in ("localhost", "127.0.0.1", "::1"),
    }


def _attributes(request: Request, session: Session, row: StudyRow) -> list[str]:
    """What is known of the other experts, and what the study asks them."""
    known = attribute_names(session, row.id) or [asked.id for asked in on_open_link(row)]
    asked = [own.id for own in row.study.about_experts]
    names = known + [name for name in asked if attribute_key(name) not in map(attribute_key, known)]
    lacks_email = settings_of(request).smtp_url and "email" not in map(attribute_key, names)
    return ["email", *names] if lacks_email else names


def _usual(row: StudyRow, attribute: str) -> bool:
    """Whether a download has it unless it is left out. Free text could hold anything."""
    asked = question_about(row.study, attribute)
    return attribute_key(attribute) in IMPERSONAL or bool(asked and asked.kind != "text")


@router.get("/studies/{study}/field")
def experts_page(
    study: MayInvite,
    request: Request,
    base_url: BaseUrl,
    window: Paged,
    search: str = "",
    status: Status | Literal[""] = "",
) -> Response:
    with study.read() as (session, row):
        return html(
            request,
            "experts/list.html",
            **field_frame(session, row, study, base_url),
            experts=service.list_experts(
                session,
                row,
                base_url,
                window,
                search=search,
                status=status or None,
                centre=study.centre,
            ),
            attributes=_attributes(request, session, row),
            query={"search": search, "status": status},
        )


@router.get("/studies/{study}/field/invite")
def invite_page(study: MayInvite, request: Request, base_url: BaseUrl) -> Response:
    with study.read() as (session, row):
        frame = field_frame(session, row, study, base_url)
    return html(request, "experts/invite.html", **frame)


@router.get("/studies/{study}/field/comments")
def comments_page(study: MayManage, request: Request, base_url: BaseUrl, window: Paged) -> Response:
    with study.read() as (session, row):
        comments = answers.list_comments(session, row, window)
        frame = field_frame(session, row, study, base_url)
    return html(request, "experts/comments.html", **frame, comments=comments)


@router.get("/studies/{study}/field/unjudged", dependencies=[IN_TURN])
def unjudged_page(study: MayAnalyse, request: Request, base_url: BaseUrl) -> Response:
    with study.read() as (session, row):
        found = unjudged_in(session, row, nameless=not study.may("manage"))
        frame = field_frame(session, row, study, base_url)
    return html(request, "experts/unjudged.html", **frame, found=found, words=words)


@router.get("/studies/{study}/field/answers")
def answers_page(study: MayAnalyse, request: Request, base_url: BaseUrl) -> Response:
    with study.read() as (session, row):
        frame, designs = field_frame(session, row, study, base_url), fixed_designs(session, row)
        lead = study.may("manage")
        offered = attribute_names(session, row.id) if lead else open_attributes(session, row)
        attributes = {name: _usual(row, name) for name in offered if not is_personal(name, "")}
    return html(request, "experts/answers.html", **frame, designs=designs, attributes=attributes)


@router.get("/studies/{study}/field/experts/{expert}")
def expert_page(study: MayInvite, expert: str, request: Request, base_url: BaseUrl) -> Response:
    with study.read() as (session, row):
        found = service.get_expert(session, study.id, expert, study.centre)
        return html(
            request,
            "experts/expert.html",
            study=view_of(session, row, base_url),
            expert=service.view_of(session, row, found, base_url),
            imported=found.reference is not None and found.token is None,
            attributes=_attributes(request, session, row),
        )
