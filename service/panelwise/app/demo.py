"""The NEC study, taken through all five steps with simulated experts."""

from collections.abc import Callable
from functools import partial

from sqlalchemy.orm import Session

from panelwise.app.work import KINDS
from panelwise.core.database.connection import Database
from panelwise.core.database.shelves import Shelf
from panelwise.core.jobs.runner import run_job
from panelwise.core.tables.studies import StudyRow
from panelwise.examples import FOLDER, example_studies
from panelwise.features.accounts import users
from panelwise.features.accounts.schemas import NewUser
from panelwise.features.designs.schemas import NewDesign
from panelwise.features.designs.service import load_design, request_design, require_fixed
from panelwise.features.experts.importing import import_answers
from panelwise.features.experts.schemas import NewExpert
from panelwise.features.experts.service import add_expert, survey_link
from panelwise.features.models.publishing import publish
from panelwise.features.models.schemas import NewModel
from panelwise.features.models.service import request_fit
from panelwise.features.studies.preparing import Finish, make_prepared
from panelwise.features.studies.service import create_study, get_study, open_survey
from panelwise.files.tables import read_table
from panelwise.files.weights import read_weights
from panelwise_analysis.simulation import simulate_panel

_STUDY, _USER = "nec", "demo"
# The sizes of the paper's study.
_EXPERTS, _SCENARIOS = 15, 35


def prepare_demo(database: Database, tell: Callable[[str], None]) -> None:
    """Does the steps that are still to do, so a first run that was stopped is finished."""
    with database.write(_USER) as session:
        row = session.get(StudyRow, _STUDY) or create_study(session, example_studies()[_STUDY])
    if row.design_id is None:
        tell("Choosing the scenarios…")
        _design_and_answer(database)
    if row.model_id is None:
        tell("Fitting the model…")
        job = make_prepared(database, _USER, _STUDY, partial(request_fit, new=NewModel()))
        run_job(database, KINDS, job.id)
        with database.write(_USER) as session:
            publish(session, get_study(session, _STUDY), job.id)


def _design_and_answer(database: Database) -> None:
    with database.write(_USER) as session:
        job = request_design(session, get_study(session, _STUDY), NewDesign(scenarios=_SCENARIOS))
    run_job(database, KINDS, job.id)

    def answer(session: Session, row: StudyRow, shelf: Shelf) -> Finish[None]:
        study, design = row.study, require_fixed(load_design(session, _STUDY, job.id))
        weights = read_weights(study, read_table((FOLDER / "nec-weights.csv").read_bytes()))
        # The published weights are the population's, and a typical expert's are larger.
        panel = simulate_panel(study, weights, _EXPERTS, scale=1.12)
        add = import_answers(session, row, shelf, panel.answer(study.values(design.levels)))

        def finish(session: Session, row: StudyRow) -> None:
            add(session, row)
            open_survey(session, row, job.id)

        return finish

    make_prepared(database, _USER, _STUDY, answer)


def demo_links(database: Database, base_url: str) -> tuple[str, str]:
    """A link that signs an admin in, and a new expert's link to the survey."""
    with database.write(_USER) as session:
        admin = users.find_user(session, _USER) or users.add_user(
            session, NewUser(username=_USER, role="admin")
        )
        visitor = add_expert(session, get_study(session, _STUDY), NewExpert(name="Demo visitor"))
        sign_in = users.issue_ticket(session, admin, base_url, sets_password=False)
    return sign_in, survey_link(base_url, visitor.token or "")
