from typing import Annotated

from fastapi import APIRouter, Query

from panelwise.features.groups import service
from panelwise.features.studies.access import MayAnalyse
from panelwise.features.studies.schemas import Asking
from panelwise.web.turns import IN_TURN
from panelwise_analysis.transfer.groups import GroupComparison
from panelwise_design.parts import Name
from panelwise_design.study import MAIN_QUESTION

router = APIRouter(prefix="/studies/{study}", tags=["Groups and transfer"])


@router.get("/groups", dependencies=[IN_TURN])
def compare_groups(
    study: MayAnalyse,
    group: Annotated[Name, Query(description="An attribute of the experts, such as specialty.")],
    question: Asking = MAIN_QUESTION,
) -> GroupComparison:
    """Weights and importance by group, and whether they differ. No group under five is shown."""
    with study.read() as (session, row):
        return service.comparison_of(session, row, group, question)


@router.get("/score", dependencies=[IN_TURN])
def score_model(
    study: MayAnalyse,
    source: Annotated[
        Name | None, Query(description="The model's study. Default: this one.")
    ] = None,
    model: Annotated[Name | None, Query(description="Default: the source's published one.")] = None,
) -> service.ScoreView:
    """How well a model predicts this study's answers. Import a `model.json` to score it."""
    with study.read() as (session, row):
        return service.score_of(session, study.caller, row, source, model)
