"""What follows from answers being adaptive: for a new fit, and for one by the first release."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from panelwise.core.jobs.answers import kept_answers
from panelwise.core.tables.products import ModelRow
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.fitting.entry import choose_estimator
from panelwise_analysis.models.options import FitOptions
from panelwise_design import Coding, Study


def are_adaptive(study: Study, answers: Answers) -> bool:
    """As a fit would find."""
    return len(answers) > 0 and is_adaptive(Choices.of(Coding(study), answers))


def check_unbiased(study: Study, answers: Answers, fits: Sequence[FitOptions]) -> None:
    """Refuse at once what a job would refuse because the answers are adaptive."""
    others = [fit for fit in fits if fit.model != "logit" or fit.estimator in ("ml", "firth")]
    if others and are_adaptive(study, answers):
        choose_estimator(others[0], adaptive=True)


def overlooked_adaptivity(session: Session, model: ModelRow) -> bool:
    """Whether the first release fitted it on adaptive answers. It gave no `rho2_random`."""
    if not (model.fit and model.status == "done") or model.summary.get("rho2_random") is not None:
        return False
    study = model.version.legend.study
    return are_adaptive(study, kept_answers(session, model.fit.id, study))
