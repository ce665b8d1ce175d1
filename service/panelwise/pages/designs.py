"""The Design step."""

import secrets
from typing import Annotated, Any

from fastapi import Query, Request, Response
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window
from panelwise.core.jobs.service import JobView, list_products
from panelwise.core.tables.products import DesignRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import fixed_designs, get_design, load_design, successor
from panelwise.features.designs.stored import StoredDesign
from panelwise.features.exchange.service import efficiency, made_for_comparison
from panelwise.features.groups.service import models_from_elsewhere
from panelwise.features.studies.access import MayAnalyse, MayManage
from panelwise.features.studies.service import may_open_with, summary_of, view_of
from panelwise.features.studies.versions import present_round
from panelwise.features.studies.wording import reworded, structural_changes
from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports.design import (
    level_rows,
    listed_rows,
    precision_rows,
    scenario_rows,
)
from panelwise.web.context import BaseUrl
from panelwise.web.pages import html, page_router
from panelwise_analysis.adaptive.space import design_space
from panelwise_design import Coding, InputError, Study, limits
from panelwise_design.designs import forbidden_scenarios
from panelwise_design.efficiency import Efficiency
from panelwise_design.feasibility import fewest_scenarios, most_scenarios

router = page_router()

Experts = Annotated[int, Query(ge=1, le=10_000)]
# The size of the panel in the BAIT paper.
USUAL_PANEL = 15
_ON_A_PAGE = 12
_METHODS = {
    "adaptive": "Adaptive",
    "efficient": "Fixed",
    "orthogonal": "Orthogonal",
    "balanced": "Balanced, not orthogonal",
    "imported": "Imported",
    "feedback": "Feedback",
}


@router.get("/studies/{study}/design/new")
def new_design_page(
    study: MayManage, request: Request, base_url: BaseUrl, experts: Experts = USUAL_PANEL
) -> Response:
    with study.read() as (session, row):
        view = view_of(session, row, base_url)
        made = list_products(session, DesignRow, row.id, Window(1)).total
        elsewhere = models_from_elsewhere(session, study.caller, row)
    return html(
        request,
        "designs/feedback.html" if view.feedback else "designs/new.html",
        study=view,
        made=made,
        elsewhere=elsewhere,
        experts=experts,
        **_lengths(view.study),
        seed=secrets.randbelow(2**31),
    )


def _lengths(study: Study) -> dict[str, Any]:
    """The `scenarios` to start from are a few more than any method needs, if there are so many."""
    fewest, most, fault = fewest_scenarios(Coding(study)), limits.SCENARIOS, ""
    try:
        most = most_scenarios(study)
        design_space(study).check(1)
    except InputError as error:
        fault = str(error)
    usual = min(max(fewest + 4, 12), most)
    return {"fewest": fewest, "most": most, "scenarios": usual, "fault": fault}


@router.get("/studies/{study}/design")
def design_page(
    study: MayAnalyse,
    request: Request,
    base_url: BaseUrl,
    offset: Annotated[int, Query(ge=0)] = 0,
    design: str | None = None,
    experts: Experts = USUAL_PANEL,
) -> Response:
    with study.read() as (session, row):
        designs = list_products(session, DesignRow, row.id).items
        round = present_round(session, row)
        since = [
            d for d in designs if not round or round.number == 1 or d.created_at > round.created_at
        ]
        if designs and (since or design or row.design_id):
            comparisons = made_for_comparison(designs)
            own = (d for d in since if d.id not in comparisons and not _failed_strike(d))
            job = get_design(session, row.id, design or row.design_id or next(own, designs[0]).id)
            stored, view = StoredDesign(job), JobView.model_validate(job)
            return html(
                request,
                "designs/design.html",
                study=view_of(session, row, base_url),
                designs=designs,
                methods={made.id: _method(session, row, made) for made in designs},
                comparisons=comparisons,
                design=view,
                newer=successor(designs, view.id),
                settings=stored.settings,
                outdated=not may_open_with(session, row, job),
                experts=experts,
                fixed=_inspection(row, stored, experts, Window(_ON_A_PAGE, offset)),
                beside_ours=_beside_ours(session, row, view, stored),
            )
    if not study.may("manage"):
        return html(request, "designs/none.html", study=summary_of(row))
    return new_design_page(study, request, base_url, experts)


def _failed_strike(design: JobView) -> bool:
    return design.status == "failed" and "struck_out" in design.summary


def _method(session: Session, row: StudyRow, design: JobView) -> str:
    method = design.summary["method"]
    if method == "orthogonal":
        method = StoredDesign(get_design(session, row.id, design.id)).method
    return _METHODS[method]


def _inspection(
    row: StudyRow, stored: StoredDesign, experts: int, window: Window
) -> dict[str, Any] | None:
    if not (stored.fixed and (report := stored.report)):
        return None
    study = reworded(stored.study, row.study)
    rows = listed_rows(stored.fixed)
    shown = scenario_rows(study, stored.fixed, rows[window.offset :][: window.limit])
    return {
        "study": study,
        "options": display_of(study).option_labels,
        "report": report,
        "core": stored.fixed.core,
        "different": len(set(stored.fixed.first_rows().tolist())),
        "forbidden": [n + 1 for n in forbidden_scenarios(stored.study, stored.fixed.levels)],
        "levels": level_rows(study, report),
        "precision": precision_rows(study, report, experts),
        "scenarios": Page(items=shown, total=len(rows), **vars(window)),
    }


def _beside_ours(
    session: Session, row: StudyRow, job: JobView, stored: StoredDesign
) -> Efficiency | None:
    """An imported design, against the newest of ours that has its size."""
    if job.summary["method"] != "imported":
        return None
    for _, other in fixed_designs(session, row):
        alike = all(other.summary[key] == job.summary[key] for key in ("scenarios", "blocks"))
        if alike and other.summary["method"] == "efficient":
            ours = load_design(session, row.id, other.id)
            if not structural_changes(stored.study, ours.study):
                return efficiency(stored, ours)
    return None
