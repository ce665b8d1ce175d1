"""Errors are shares of 1: 0.05 is five percentage points."""

from typing import Annotated

from fastapi import APIRouter, Query

from panelwise.features.designs.service import load_design
from panelwise.features.experts.answers import load_answers
from panelwise.features.models.service import load_model
from panelwise.features.studies.access import MayAnalyse
from panelwise.web.turns import IN_TURN
from panelwise_analysis.planning import sizes as planning
from panelwise_analysis.planning.forecast import Method
from panelwise_design import limits

router = APIRouter(prefix="/studies/{study}", tags=["Planning"])

Target = Annotated[
    float | None, Query(gt=0, lt=1, description="The error to reach, such as 0.05 for five points.")
]


@router.get("/plan", dependencies=[IN_TURN])
def plan(
    study: MayAnalyse,
    experts: Annotated[int, Query(ge=1, le=planning.MOST_EXPERTS)] = 15,
    scenarios: Annotated[
        int | None, Query(ge=1, le=limits.SCENARIOS, description="Per expert.")
    ] = None,
    method: Method = "adaptive",
    target: Target = None,
    model: Annotated[str | None, Query(description="This study's model, as from a pilot.")] = None,
) -> planning.Plan:
    """The error to expect on new cases, and how many experts or scenarios a target needs."""
    with study.read() as (session, row):
        prior = load_model(session, row, model) if model else None
    scenarios = scenarios or planning.usual_scenarios(row.study)
    return planning.plan(
        row.study, experts=experts, scenarios=scenarios, method=method, target=target, prior=prior
    )


@router.get("/precision", dependencies=[IN_TURN])
def precision(study: MayAnalyse, target: Target = None) -> planning.Precision:
    """The error that the answers so far leave, and what more answers would buy."""
    with study.read() as (session, row):
        answers = load_answers(session, row)
        design = load_design(session, row.id, row.design_id) if row.design_id else None
    adaptive = design is not None and design.settings.method == "adaptive"
    return planning.present_precision(
        row.study, answers, method="adaptive" if adaptive else "efficient", target=target
    )
