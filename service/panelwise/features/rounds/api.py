from functools import partial

from fastapi import APIRouter

from panelwise.core.jobs.service import JobView
from panelwise.features.designs.schemas import NewDesign
from panelwise.features.rounds import service
from panelwise.features.rounds.flow import round_views
from panelwise.features.rounds.schemas import Amendment, Forbidden, NewRound
from panelwise.features.studies.access import MayAnalyse, MayManage
from panelwise.features.studies.schemas import Opening, StudySummary, StudyView
from panelwise.features.studies.service import summary_of
from panelwise.presentation.reports.fieldwork import RoundView
from panelwise.web.context import BaseUrl
from panelwise.web.job_replies import Accept

router = APIRouter(prefix="/studies/{study}")


@router.get("/rounds", tags=["Rounds"])
def list_rounds(study: MayAnalyse) -> list[RoundView]:
    """Each with its amendments, its response and, after feedback, how agreement moved."""
    with study.read() as (session, row):
        return round_views(session, row)


@router.post("/rounds/preview", tags=["Rounds"])
def preview_round(study: MayManage, body: NewRound | None = None) -> Amendment:
    """What the next round would change, and which answers would still count. Nothing is stored."""
    with study.read() as (session, row):
        return service.preview(session, row, body or NewRound())


@router.post("/rounds", status_code=201, tags=["Rounds"])
def draft_round(study: MayManage, base_url: BaseUrl, body: NewRound | None = None) -> StudyView:
    """End this round and draft the next. Make a design and open it, as in the first.

    Experts keep their links. If the present round is still a draft, it is drafted again.
    """
    study.prepared(partial(service.draft_round, new=body or NewRound()))
    return study.view(base_url)


@router.post("/forbidden", tags=["Rounds"])
def forbid(study: MayManage, base_url: BaseUrl, body: Forbidden) -> StudyView:
    """Add a rule to `forbid`. A round that has opened ends, and the next is drafted."""
    study.prepared(partial(service.forbid, when=body.when))
    return study.view(base_url)


@router.post("/designs", status_code=202, tags=["Designs"])
def create_design(study: MayManage, body: NewDesign, accept: Accept) -> JobView:
    """For the present round. In a feedback round, `scenarios` is the most that an expert gets."""
    if body.start_from:
        study.caller.require("analyse", body.start_from.study)
    return accept(study.prepared(partial(service.design_round, new=body)))


@router.post("/open", tags=["Studies"])
def open_survey(study: MayManage, body: Opening | None = None) -> StudySummary:
    """Open or reopen the present round. Its study and its design are then frozen."""
    study.prepared(partial(service.open_round, design_id=body.design if body else None))
    return summary_of(study.row())
