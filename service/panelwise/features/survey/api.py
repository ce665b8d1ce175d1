from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter

from panelwise.core.database.connection import Database
from panelwise.features.designs.service import load_design
from panelwise.features.models.panel import weights_beside_panel
from panelwise.features.rounds.feedback import told_of
from panelwise.features.studies.access import MayAnalyse
from panelwise.features.studies.wording import reworded
from panelwise.features.survey import about, enrolment, schemas, service
from panelwise.features.survey.choosing import preview_values
from panelwise.features.survey.service import Visit
from panelwise.web.access import LinkToken
from panelwise.web.context import Address, BaseUrl, Db
from panelwise.web.turns import IN_TURN, ShortTurns
from panelwise_analysis.panel.report import OwnWeights

T = TypeVar("T")

router = APIRouter(tags=["Survey"])
# A full room would otherwise take every thread.
CHOOSING, _SAVING = ShortTurns(3), ShortTurns(2)


async def _saving(db: Database, token: str, change: Callable[[Visit], T]) -> T:
    def save() -> T:
        with db.write() as session:
            return change(Visit.of(session, token, lock=True))

    return await _SAVING.run(save)


@router.get("/survey/next")
async def next_scenario(db: Db, token: LinkToken) -> schemas.Next:
    """The same scenario until it is answered."""
    return await CHOOSING.run(lambda: service.next_scenario(db, token))


@router.put("/survey/answers/{id}")
async def put_answer(id: str, body: schemas.NewAnswer, db: Db, token: LinkToken) -> schemas.Tally:
    """Give or change an answer. It is committed before the reply, and safe to repeat."""
    return await _saving(db, token, lambda visit: service.record_answer(visit, id, body))


@router.get("/survey")
def describe_survey(db: Db, token: LinkToken) -> schemas.SurveyView:
    with db.read() as session:
        return service.describe(Visit.of(session, token))


@router.put("/survey/consent", status_code=204)
async def give_consent(body: schemas.ConsentGiven, db: Db, token: LinkToken) -> None:
    await _saving(db, token, lambda visit: service.give_consent(visit, body.version))


@router.put("/survey/about", status_code=204)
async def tell_about(body: schemas.AboutAnswers, db: Db, token: LinkToken) -> None:
    """Give or change answers to the questions in `about`. Consent comes first."""
    await _saving(db, token, lambda visit: service.tell_about(visit, body.attributes))


@router.get("/survey/answers")
def own_answers(db: Db, token: LinkToken) -> list[schemas.Scenario]:
    """What this expert has answered, in order."""
    with db.read() as session:
        visit = Visit.of(session, token)
        return [visit.view(step) for step in visit.steps.all if step.value is not None]


@router.get("/survey/weights")
def own_weights(db: Db, token: LinkToken) -> OwnWeights:
    """This expert's weights beside the published model's, if the closed survey shares them."""
    with db.read() as session:
        visit = Visit.of(session, token)
        return weights_beside_panel(session, visit.row, visit.expert)


@router.get("/enrolment")
def describe_enrolment(db: Db, token: LinkToken) -> schemas.Invitation:
    """The token is the open link's."""
    with db.read() as session:
        return enrolment.describe(session, token)


@router.post("/enrolment", status_code=201)
async def enrol(
    body: schemas.SelfEnrolment, db: Db, token: LinkToken, address: Address, base_url: BaseUrl
) -> schemas.Enrolled:
    return await _SAVING.run(lambda: enrolment.enrol(db, token, body, address, base_url))


@router.get("/studies/{study}/designs/{design}/preview", dependencies=[IN_TURN])
def preview_survey(study: MayAnalyse, design: str) -> schemas.Preview:
    """The survey as a first expert would get it. Nothing is stored."""
    with study.read() as (session, row):
        stored = load_design(session, study.id, design)
        shown = reworded(stored.study, row.study)
    scenarios = [
        service.scenario_view(shown, f"preview-{n}", n, values)
        for n, values in enumerate(preview_values(stored))
    ]
    if stored.feedback:
        told = (one.view(shown) for one in told_of(stored.feedback))
        scenarios = [s.model_copy(update={"feedback": next(told)}) for s in scenarios]
    asked = [about.view_of(own, shown.language) for own in shown.about_experts]
    return schemas.Preview(about=asked, study=service.questionnaire(shown), scenarios=scenarios)
