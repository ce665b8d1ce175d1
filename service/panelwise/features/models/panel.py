"""What a model says of single experts: for admins, and for each expert about themselves."""

from sqlalchemy.orm import Session

from panelwise.core.errors import ConflictError, NotAllowedError
from panelwise.core.jobs.answers import kept_answers
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import load_answers
from panelwise.features.models.adaptive import overlooked_adaptivity
from panelwise.features.models.service import get_model, legend_of, load_model
from panelwise.features.studies.service import published_id
from panelwise_analysis.models.model import Model
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.panel.report import OwnWeights, PanelReport


def panel_report(session: Session, row: StudyRow, model_id: str) -> PanelReport:
    """Made with the fit, and worked out afresh once one of its experts has been erased."""
    stored = get_model(session, row.id, model_id)
    made = stored.job.about_experts if stored.job else None
    if made is not None and not overlooked_adaptivity(session, stored):
        return PanelReport.model_validate(made)
    model = _of_the_panel(session, row, model_id)
    if not (stored.fit and len(answers := kept_answers(session, stored.fit.id, model.study))):
        raise ConflictError("This model has no answers here, so it has no panel.", "model")
    return diagnose_panel(model.study, answers, model)


def _of_the_panel(session: Session, row: StudyRow, model_id: str) -> Model:
    """The model as it was before any update with real decisions."""
    return load_model(session, row, get_model(session, row.id, model_id).base_id or model_id)


def shows_own_weights(row: StudyRow) -> bool:
    return row.state == "closed" and row.show_own_weights and row.model_id is not None


def weights_beside_panel(session: Session, row: StudyRow, expert: Expert) -> OwnWeights:
    if not shows_own_weights(row):
        raise NotAllowedError("The organiser has not shared the results of this survey.")
    legend = legend_of(session, row, get_model(session, row.id, published_id(row)))
    answers = load_answers(session, row, whose=Expert.id == expert.id, legend=legend)
    if not len(answers):
        raise ConflictError("You gave no answers, so there is nothing to compare.")
    model = _of_the_panel(session, row, published_id(row))
    return own_weights(model.study, answers, model, expert.id)
