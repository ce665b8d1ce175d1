"""The expert's pages. A link's token is in its fragment, so an empty page loads first, and its
script asks for each screen with the token."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response

from panelwise.core.access.languages import common_language
from panelwise.core.database.connection import Database
from panelwise.core.errors import ConflictError, NoCredentialError
from panelwise.core.tables.studies import StudyRow
from panelwise.features.models.panel import weights_beside_panel
from panelwise.features.models.service import assessed_study
from panelwise.features.studies.access import MayAnalyse
from panelwise.features.survey import about, enrolment, service
from panelwise.features.survey.api import CHOOSING, preview_survey
from panelwise.features.survey.service import Visit
from panelwise.presentation.charts.intervals import paired_chart
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise.web.access import bearer_token
from panelwise.web.context import Db, database_of
from panelwise.web.language import browser_language, link_language
from panelwise.web.pages import html, page_router
from panelwise.web.turns import IN_TURN

router = page_router()

_NOTABLE = 0.3
"""An expert's leniency, in log-odds, from which it is said to differ from the panel's."""


def invalid_link(request: Request) -> Response:
    return html(request, "survey/invalid.html", language=link_language(request), closed=False)


async def shell(request: Request, source: str) -> Response:
    key = link_language, browser_language(request)
    language = await database_of(request).recent.get(key, partial(link_language, request))
    return html(request, "survey/shell.html", language=language, source=source)


@router.get("/survey")
async def survey_page(request: Request) -> Response:
    return await shell(request, "/survey/screen")


@router.get("/survey/screen")
async def survey_screen(
    request: Request, db: Db, position: Annotated[int | None, Query(ge=0, lt=2**31)] = None
) -> Response:
    """Position 0 is the welcome. With none, or one not reached yet: where the expert left off."""
    return await CHOOSING.run(partial(_screen, request, db, position))


def _screen(request: Request, db: Database, position: int | None) -> Response:
    token = bearer_token(request) or ""
    screen: dict[str, Any] = {"own": None, "scenario": None}
    with db.read() as session:
        try:
            visit = Visit.of(session, token)
        except NoCredentialError:
            return invalid_link(request)
        view = service.describe(visit)
        starting = position == 0 or (position is None and not view.answered)
        screen |= {"welcome": starting or view.needs_consent or about.has_unseen(view.about)}
        screen |= {"self_enrolled": visit.expert.self_enrolled}
        if view.own_weights and view.answered:
            screen |= _beside_panel(visit)
        elif position and (step := visit.steps.at(position - 1)):
            screen["scenario"] = visit.view(step)
        elif position is None:
            screen["scenario"] = visit.broken_off()
        goes_on = view.state == "open" and not screen["welcome"] and not screen["scenario"]
        upcoming = service.upcoming(visit) if goes_on else None
    if upcoming:
        screen["scenario"] = service.stored(db, token, upcoming).scenario
    return html(request, "survey/screen.html", language=view.study.language, view=view, **screen)


def _beside_panel(visit: Visit) -> dict[str, Any]:
    own = weights_beside_panel(visit.session, visit.row, visit.expert)
    study, words = assessed_study(visit.session, visit.row), translator(visit.study.language)
    rows = [
        (factor.name, found.own_importance, found.panel_importance)
        for factor, found in zip(study.factors, own.factors, strict=True)
    ]
    rows.sort(key=lambda row: -row[2])
    names = words.gettext("You"), words.gettext("The panel")
    leniency = ""
    if own.leniency is not None:
        side = (own.leniency >= _NOTABLE) - (own.leniency <= -_NOTABLE)
        leniency = display_of(study, words.language).own_leniency(side)
    return {
        "own": own,
        "leniency": leniency,
        "weighed": study,
        "own_chart": partial(paired_chart, rows, names, visit.study.language),
    }


@router.get("/join")
async def enrolment_page(request: Request) -> Response:
    return await shell(request, "/join/screen")


@router.get("/join/screen")
async def enrolment_screen(request: Request, db: Db) -> Response:
    return await CHOOSING.run(partial(_enrolment_screen, request, db))


def _enrolment_screen(request: Request, db: Database) -> Response:
    token = bearer_token(request) or ""
    try:
        with db.read() as session:
            invitation = enrolment.describe(session, token)
    except NoCredentialError:
        return invalid_link(request)
    except ConflictError:
        with db.read() as session:
            language = common_language(session, StudyRow.enrolment_token == token) or "en"
        return html(request, "survey/invalid.html", language=language, closed=True)
    return html(request, "survey/join.html", language=invitation.language, study=invitation)


@router.get("/studies/{study}/designs/{design}/preview", dependencies=[IN_TURN])
def preview_page(study: MayAnalyse, design: str, request: Request) -> Response:
    preview = preview_survey(study, design)
    language = preview.study.language
    return html(
        request, "survey/preview.html", language=language, study_id=study.id, **dict(preview)
    )
