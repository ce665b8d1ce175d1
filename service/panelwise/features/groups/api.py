from typing import Annotated

from fastapi import APIRouter, Query

from panelwise.features.groups import service
from panelwise.features.studies.service import get_study
from panelwise.web.access import Admin
from panelwise.web.context import Db
from panelwise.web.turns import IN_TURN
from panelwise_analysis.transfer.groups import GroupComparison
from panelwise_design.study import Name

router = APIRouter(prefix="/studies/{study}", tags=["Groups and transfer"])


@router.get("/groups", dependencies=[IN_TURN])
def compare_groups(
    study: str,
    group: Annotated[Name, Query(description="An attribute of the experts, such as specialty.")],
    db: Db,
    caller: Admin,
) -> GroupComparison:
    """Weights and importance by group, and whether they differ. No group under five is shown."""
    with db.read() as session:
        return service.comparison_of(session, get_study(session, study), group)


@router.get("/score", dependencies=[IN_TURN])
def score_model(
    study: str,
    db: Db,
    caller: Admin,
    source: Annotated[
        Name | None, Query(description="The model's study. Default: this one.")
    ] = None,
    model: Annotated[Name | None, Query(description="Default: the source's published one.")] = None,
) -> service.ScoreView:
    """How well a model predicts this study's answers. Import a `model.json` to score it."""
    with db.read() as session:
        return service.score_of(session, caller, get_study(session, study), source, model)
