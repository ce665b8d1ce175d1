"""The assessment page. A case comes in a request's body, and is neither stored nor logged."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response

from panelwise.features.assessments.api import OneCase
from panelwise.features.assessments.published import load_published
from panelwise.features.studies.service import get_study, summary_of
from panelwise.presentation.assessments.cases import Case
from panelwise.presentation.charts.assessment import contribution_bar, icon_array, reach_of
from panelwise.presentation.reports.examples import example_case
from panelwise.web.access import Clinician
from panelwise.web.context import Db
from panelwise.web.pages import html, page_router

router = page_router()


def _fragment(case: Case) -> str:
    """`factor=value&…`, or `2.factor=value&…` for the second option of a pick-one case."""
    if isinstance(case, dict):
        return urlencode(case)
    return urlencode({f"{j}.{k}": v for j, one in enumerate(case, 1) for k, v in one.items()})


@router.get("/studies/{study}/assess")
def assessment_page(study: str, request: Request, db: Db, caller: Clinician) -> Response:
    with db.read() as session:
        row = get_study(session, study)
    shared: dict[str, Any] = {"study": summary_of(row), "language": row.study.language}
    if row.model_id is None:
        return html(request, "assessments/unpublished.html", **shared)
    published = load_published(db, study)
    return html(
        request,
        "assessments/assess.html",
        published=published,
        records_decisions=row.record_decisions,
        example=_fragment(example_case(published.recorder)),
        **shared,
    )


@router.post("/studies/{study}/assess")
def assessment_result(
    study: str, body: OneCase, request: Request, db: Db, caller: Clinician
) -> Response:
    """The parts of the page that follow the case."""
    published = load_published(db, study)
    record, language = published.recorder.assess(body.case), published.model.study.language
    profiles = record.get("options") or [record]
    reach = reach_of(factor["contribution"] for one in profiles for factor in one["factors"])
    return html(
        request,
        "assessments/result.html",
        language=language,
        published=published,
        record=record,
        profiles=profiles,
        icons=icon_array(record["probability"]),
        bar=lambda factor: contribution_bar(
            factor["contribution"], factor["colour"], reach, language
        ),
    )
