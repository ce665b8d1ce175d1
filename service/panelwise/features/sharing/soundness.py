"""Whether a study from an archive is one that this installation could have made."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.jobs.answers import kept_answers
from panelwise.core.jobs.service import JobView, job_document
from panelwise.core.tables.experts import IN_PLACE, Answer, Expert, Showing
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import DesignRow, ModelRow, RuleRow
from panelwise.core.tables.studies import StudyRow, StudyVersion
from panelwise.features.designs.service import load_design
from panelwise.features.designs.stored import StoredDesign
from panelwise.features.experts.answers import columns_of, shown
from panelwise.features.experts.schemas import ExpertChanges
from panelwise.features.models.schemas import (
    ComparisonInputs,
    ComparisonView,
    SuggestionInputs,
    SuggestionsView,
)
from panelwise.features.models.service import model_outcome
from panelwise.features.rounds.feedback import told_of
from panelwise.features.rounds.schemas import Feedback
from panelwise.features.rules.service import rule_outcome
from panelwise.features.studies.service import is_frozen
from panelwise.features.studies.versions import all_rounds, present_round
from panelwise.features.studies.wording import structural_changes
from panelwise.presentation.language import translator
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.panel.report import PanelReport
from panelwise_analysis.rules.documents import parse_rule
from panelwise_design import InputError, Study, parse_study
from panelwise_design.arrays import Floats
from panelwise_design.designs import scenario_levels

MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
"""Stored documents are read with trust, so one of another shape fails in these ways."""

_NO_ANSWER = "an answer is not one of the study's"
_Made = TypeVar("_Made", DesignRow, ModelRow, RuleRow)
_VIEWS: dict[str, type[JobView]] = {
    ComparisonInputs.kind: ComparisonView,
    SuggestionInputs.kind: SuggestionsView,
}


def damaged(fault: str) -> InputError:
    return InputError(f"This archive is damaged: {fault.rstrip('.')}. Download it again.")


def check_sound(session: Session, row: StudyRow) -> None:
    for part, check in (("study", _study), ("experts", _experts), ("designs or models", _results)):
        try:
            check(session, row)
        except InputError as error:
            raise damaged(f"in its {part}, {error.problems[0]}") from None
        except MISSHAPEN:
            raise damaged(f"its {part} cannot be read") from None


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise InputError(fault)


def _study(session: Session, row: StudyRow) -> None:
    study = parse_study(row.document)
    translator(row.study.language)
    _require((row.state == "draft") == (row.design_id is None), "the state and the design disagree")
    if row.design_id is not None:
        opened = load_design(session, row.id, row.design_id)
        _require(not structural_changes(opened.study, study), "the design is of another study")


def _experts(session: Session, row: StudyRow) -> None:
    blocks = load_design(session, row.id, row.design_id).settings.blocks if row.design_id else 1
    for expert in session.scalars(select(Expert).where(Expert.study_id == row.id)):
        ExpertChanges.model_validate(expert, from_attributes=True)
        _require(1 <= expert.number <= row.last_expert, "a number is out of range")
        _require(0 <= (expert.block or 0) < blocks, "a block is not in the design")
    ends = select(func.min(Showing.position), func.max(Showing.position) + 1 - func.count())
    ends = ends.join(Expert).where(Expert.study_id == row.id, IN_PLACE)
    gaps = session.execute(ends.group_by(Showing.expert_id, Showing.round_id))
    _require(not any(map(any, gaps)), "an expert's scenarios have a gap")
    for version in session.scalars(select(StudyVersion).where(StudyVersion.study_id == row.id)):
        _showings(session, row, version)
    rounds, present = all_rounds(session, row), present_round(session, row)
    _require(present or not is_frozen(session, row), "no round is under way")
    in_order = [(n, n < len(rounds)) for n in range(1, len(rounds) + 1)]
    _require([(r.number, bool(r.ended_at)) for r in rounds] == in_order, "a round is missing")
    _require(not present or present.design_id == row.design_id, "the round has another design")
    asked = present.version.legend.study if present else row.study
    _require(not structural_changes(asked, row.study), "the round asks another study")


def _showings(session: Session, row: StudyRow, version: StudyVersion) -> None:
    study, ids = parse_study(version.document), [id for _, id in version.legend.named()]
    _require(min(ids) > 0 and len(set(ids)) == len(ids), "two levels have the same id")
    own = shown(row, Showing.scenario, Showing.seconds, Answer.value)
    scenarios, seconds, stored = columns_of(session, own.where(Showing.version_id == version.id))
    profiles = {scenario.count("|") + 1 if scenario else 0 for scenario in scenarios}
    _require(profiles <= {study.kind.options}, "a scenario is not whole")
    _require(all((taken or 0) >= 0 for taken in seconds), "a time is negative")
    given = np.array([value for value in stored if value is not None], dtype=float)
    _answers(study, version.legend.read(scenarios), given)
    told = select(Showing.feedback).filter_by(version_id=version.id)
    for own_feedback in filter(None, session.scalars(told.where(Showing.feedback.is_not(None)))):
        Feedback(**own_feedback).view(study)
    further = select(Answer.question, Answer.value, Showing.cannot_judge).join(Showing).distinct()
    for question, value, reason in session.execute(further.filter_by(version_id=version.id)):
        _require(reason is None, "a scenario that was not judged has an answer")
        _require(study.asking(question).kind.admits(np.array(value)), _NO_ANSWER)


def _answers(study: Study, values: Floats, given: Floats) -> None:
    _require(study.kind.admits(given).all(), _NO_ANSWER)
    for f, factor in enumerate(study.factors):
        own, levels = values[..., f], factor.level_values
        between = (levels.min() <= own) & (own <= levels.max())
        allowed = between if factor.continuous else np.isin(own, levels)
        _require(allowed.all(), f"a scenario has no level of {factor.id}")


def _results(session: Session, row: StudyRow) -> None:
    for design in _made(session, DesignRow, row):
        _design(design)
    for stored in _made(session, ModelRow, row):
        model = parse_model(stored.result)
        stored.summary = stored.summary | model_outcome(model).summary
        asks = model.study.question_id == stored.question_id and not model.also
        _require(asks, "a model is of another question")
        _require(not (stored.question and stored.id == row.model_id), "the wrong model is in use")
        _require(not (stored.base and stored.base.base_id), "a model is an update of an update")
        kept = kept_answers(session, stored.base_id or stored.id, model.study)
        _answers(model.study, kept.values, kept.given)
    for rule in _made(session, RuleRow, row):
        _require(rule.model_id, "a rule has no model")
        rule.summary = rule.summary | rule_outcome(parse_rule(rule.result)).summary
    for job in session.scalars(select(Job).where(Job.study_id == row.id)):
        if "study" in job.inputs:
            parse_study(job.inputs["study"])
        if job.about_experts is not None:
            PanelReport.model_validate(job.about_experts)
        if job.kind in _VIEWS:
            _require(job.result, "a result is missing")
            _VIEWS[job.kind].model_validate(job_document(job))


def _made(session: Session, table: type[_Made], row: StudyRow) -> Iterator[_Made]:
    for own in session.scalars(select(table).where(table.study_id == row.id)):
        _require(own.result is not None, "a result is missing")
        _require(own.job_id in (None, own.id), f"a {own.kind} has another's job")
        yield own


def _design(design: DesignRow) -> None:
    stored = StoredDesign(design)
    settings = stored.settings
    methods = (settings.method, "imported")
    _require(design.summary["method"] in methods, "a design's method is not known")
    # The survey's length is read from the summary.
    design.summary = design.summary | settings.model_dump(exclude={"method", "common"})
    if stored.feedback:
        values = np.array(stored.feedback.values, float)
        _require(
            values.shape == (len(stored.feedback.shares), *stored.study.scenario_shape),
            "a scenario is not whole",
        )
        _answers(stored.study, values, np.zeros(0))
        for told in told_of(stored.feedback):
            told.view(stored.study)
    if stored.fixed and stored.report:
        scenario_levels(stored.study, stored.fixed)
        sizes = [int((stored.fixed.block == b).sum()) for b in range(settings.blocks)]
        _require(set(sizes) == {settings.scenarios}, "a design's blocks have the wrong size")
        design.summary = design.summary | {"d_error": stored.report.d_error}
