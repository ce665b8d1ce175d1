from typing import Literal

from fastapi import APIRouter, Response

from panelwise.features.models.publishing import in_use_for
from panelwise.features.reports.service import reported
from panelwise.features.studies.access import MayAnalyse, MayAssess
from panelwise.features.studies.schemas import Asking
from panelwise.presentation.reports.card import model_card
from panelwise.presentation.reports.formats import report_file
from panelwise.presentation.reports.journal import journal_report
from panelwise.web.transfers import download, gives
from panelwise.web.turns import IN_TURN
from panelwise_design.study import MAIN_QUESTION

router = APIRouter(
    prefix="/studies/{study}",
    tags=["Reports"],
    default_response_class=Response,
    responses=gives("html", "docx"),
)

Format = Literal["html", "docx"]


@router.get("/models/{model}/report", dependencies=[IN_TURN])
def get_report(study: MayAnalyse, model: str, format: Format = "html") -> Response:
    """The report for a journal. It names no expert and no group of fewer than five."""
    with study.read() as (session, row):
        found = reported(session, row, model)
    return download(report_file(journal_report(*found), format), f"{study.id}-report.{format}")


@router.get("/card")
def get_card(
    study: MayAssess, format: Format = "html", question: Asking = MAIN_QUESTION
) -> Response:
    """The published model's card: its panel, scope, fit, checks and limits, on one page."""
    with study.read() as (session, row):
        found = reported(session, row, in_use_for(session, row, question))
    return download(report_file(model_card(*found), format), f"{study.id}-card.{format}")
