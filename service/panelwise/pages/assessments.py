"""The assessment page. A case comes in a request's body, and is neither stored nor logged."""

from typing import Any

from fastapi import Request, Response

from panelwise.core.access.tokens import digest
from panelwise.features.assessments.published import load_published
from panelwise.features.studies.access import MayAssess
from panelwise.features.studies.service import summary_of
from panelwise.presentation.assessments.cases import fragment_of
from panelwise.presentation.assessments.shapes import is_settled
from panelwise.presentation.charts.assessment import contribution_bar, reach_of
from panelwise.presentation.reports.examples import example_case
from panelwise.web.access import COOKIE
from panelwise.web.batches import GroupCase
from panelwise.web.pages import html, page_router

router = page_router()


def _sign_in(request: Request) -> str:
    """Tells one sign-in from the next, and says nothing of its cookie."""
    return digest(f"assess {request.cookies.get(COOKIE)}")[:16]


@router.get("/studies/{study}/assess")
def assessment_page(study: MayAssess, request: Request) -> Response:
    row = study.row()
    shared: dict[str, Any] = {"study": summary_of(row), "language": row.study.language}
    if row.model_id is None:
        return html(request, "assessments/unpublished.html", **shared)
    published = load_published(study.db, study.id)
    return html(
        request,
        "assessments/assess.html",
        published=published,
        own_group=published.by_default(study.group),
        records_decisions=row.record_decisions,
        example=fragment_of(example_case(published.recorder), published.id),
        sign_in=_sign_in(request),
        **shared,
    )


@router.post("/studies/{study}/assess")
def assessment_result(study: MayAssess, body: GroupCase, request: Request) -> Response:
    """The parts of the page that follow the case."""
    published = load_published(study.db, study.id).for_group(body.group)
    record, language = published.recorder.assess(body.case), published.model.study.language
    shared: dict[str, Any] = {"language": language, "published": published, "record": record}
    if is_settled(record):
        return html(request, "assessments/settled.html", **shared)
    display = published.recorder.display
    explained = display.explained(record)
    reach = reach_of(display.bar(own).size for _, one in explained for own in one["factors"])
    return html(
        request,
        "assessments/result.html",
        study_id=study.id,
        # For each profile on the page, the figures that are explained beside its fields.
        profiles=[[one] for one in explained] if display.option_labels else [explained],
        bar=lambda own: contribution_bar(display.bar(own), reach),
        **shared,
    )
