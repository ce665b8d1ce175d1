"""Compare groups of a study's experts, and score a model from elsewhere on their answers."""

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.permissions import Caller
from panelwise.core.database.paging import EVERYTHING
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import COUNTED, answer_counts, grouped, load_answers
from panelwise.features.experts.attributes import groupings
from panelwise.features.experts.nameless import is_personal
from panelwise.features.models.service import fitted_experts, get_model, load_model
from panelwise.features.studies.service import get_study, list_studies, published_id
from panelwise.features.studies.versions import present_legend
from panelwise_analysis.data.answers import FEWEST_EXPERTS
from panelwise_analysis.transfer.groups import GroupComparison, compare_groups
from panelwise_analysis.transfer.other_panel import PanelScore, score_model
from panelwise_design.study import MAIN_QUESTION


class ScoreView(PanelScore):
    source: str
    model: str
    in_sample: bool = Field(
        description="The model was fitted on these experts: the scores flatter."
    )


def attributes_of(session: Session, row: StudyRow) -> list[str]:
    """What the experts can be grouped by, those that give the most groups to compare first."""
    query = select(Expert.id, Expert.attributes).where(Expert.study_id == row.id, COUNTED)
    everyone, answered = session.execute(query).all(), answer_counts(session, row, COUNTED)
    sizes = groupings(row.study, [own for expert, own in everyone if expert in answered])
    large = {
        name: sum(size >= FEWEST_EXPERTS for size in sizes.get(name, {}).values())
        for name, groups in groupings(row.study, [own for _, own in everyone]).items()
        if any(not is_personal(name, group) for group in groups)
    }
    return sorted(large, key=lambda name: -large[name])


def comparison_of(
    session: Session, row: StudyRow, attribute: str, question: str = MAIN_QUESTION
) -> GroupComparison:
    legend = present_legend(session, row).asking(question)
    answers = load_answers(session, row, legend=legend)
    return compare_groups(legend.study, grouped(session, row, answers, attribute, ungrouped=True))


def score_of(
    session: Session, caller: Caller, row: StudyRow, source_id: str | None, model_id: str | None
) -> ScoreView:
    """By default the source is the study itself, and the model is the source's published one."""
    caller.require("analyse", source_id or row.id)
    source = get_study(session, source_id or row.id)
    model = get_model(session, source.id, model_id or published_id(source))
    legend = present_legend(session, row).asking(model.question_id)
    answers = load_answers(session, row, legend=legend)
    in_sample = not fitted_experts(session, model).isdisjoint(answers.expert_ids)
    found = score_model(load_model(session, source, model.id), answers, legend.study)
    return ScoreView(**dict(found), source=source.id, model=model.id, in_sample=in_sample)


def models_from_elsewhere(session: Session, caller: Caller, row: StudyRow) -> list[tuple[str, str]]:
    """`study/model` and a label: other studies' published models, and those imported here."""
    published = [
        (f"{study.id}/{study.model}", f"{study.title} ({study.id})")
        for study in list_studies(session, caller, EVERYTHING, "analyse").items
        if study.model and study.id != row.id
    ]
    own = select(ModelRow).where(ModelRow.study_id == row.id).order_by(ModelRow.created_at.desc())
    imported = [
        (f"{row.id}/{model.id}", f"Imported here on {model.created_at:%Y-%m-%d at %H:%M} UTC")
        for model in session.scalars(own)
        if model.origin == "imported" and not model.question
    ]
    return published + imported
