"""Gather a model's fieldwork from the database."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import select, true
from sqlalchemy.orm import Session

from panelwise.core.jobs.answers import kept_answers
from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.decisions.service import settings_of
from panelwise.features.decisions.validation import validation_of
from panelwise.features.designs.service import load_design
from panelwise.features.experts.answers import answer_counts, chosen_answers
from panelwise.features.experts.attributes import groupings
from panelwise.features.experts.nameless import is_personal, name_remover
from panelwise.features.experts.schemas import ExpertView
from panelwise.features.experts.service import list_experts
from panelwise.features.experts.unjudged import reason_counts
from panelwise.features.models.schemas import AnswerChoice
from panelwise.features.models.service import fitted_experts, get_model, load_model
from panelwise.features.rounds.flow import finishers, given_by, round_views
from panelwise.features.studies.versions import all_rounds
from panelwise.features.studies.wording import in_wording
from panelwise.files.attributes import group_order
from panelwise.presentation.reports.fieldwork import DesignUsed, Fieldwork, RealCases, Response
from panelwise_analysis.adaptive.chooser import common_count
from panelwise_analysis.data.answers import FEWEST_EXPERTS
from panelwise_analysis.data.cases import profiles_of
from panelwise_analysis.models.model import Model
from panelwise_analysis.panel.report import Agreement
from panelwise_design import Study


def reported(session: Session, row: StudyRow, model_id: str) -> tuple[Model, Fieldwork]:
    """A model with its fieldwork."""
    kept = get_model(session, row.id, model_id)
    model = load_model(session, row, kept.id)
    used = fitted_experts(session, kept)
    experts = list_experts(session, row, base_url="").items if used else []
    from_files = (Expert.study_id == row.id) & Expert.reference.is_not(None)
    imported = set(session.scalars(select(Expert.id).where(from_files)))
    panel = kept.job and kept.job.about_experts
    fit = kept.base or kept
    analysed = {
        own["round"]: (own["experts"], own["answers"]) for own in fit.summary.get("by_round", ())
    }
    # A model that was fitted before studies had rounds is of the first.
    rounds = [round for round in all_rounds(session, row) if round.number in (analysed or [1])]
    flow = (
        [view for view in round_views(session, row, fit.created_at) if view.answers] if used else []
    )
    return model, Fieldwork(
        rounds=flow if len(flow) > 1 else (),
        analysed=analysed,
        model_id=kept.id,
        made=kept.created_at.date(),
        published=kept.id == row.model_id or kept.published_at is not None,
        design=_design(session, row, kept, model, rounds, bool(used - imported)) if used else None,
        response=_response(session, row, kept, model, experts, imported, rounds, len(flow) > 1)
        if used
        else None,
        groups=list(_groups(row.study, [expert for expert in experts if expert.id in used])),
        grouped_by=kept.summary.get("group"),
        agreement=Agreement.model_validate(panel["agreement"]) if panel else None,
        real_cases=_real_cases(session, row, kept.id),
    )


def _design(
    session: Session,
    row: StudyRow,
    kept: ModelRow,
    model: Model,
    rounds: Sequence[Round],
    served: bool,
) -> DesignUsed | None:
    """Of the last ordinary round. None where the model's answers did not come from a design."""
    round = next((r for r in rounds[::-1] if r.design_id and not r.feedback), None)
    if round is None:
        return None
    stored = load_design(session, row.id, round.design_id or "")
    question, settings, shown = model.study.question_id, stored.settings, []
    asked = question in stored.study.question_ids
    study = in_wording(stored.study.asking(question), model.study) if asked else None
    if study is None:
        # Its scenarios are not in the terms of the amended study that the report describes.
        return None
    summary, report = stored.summary, stored.report
    common = common_count(settings.scenarios) if settings.common is None else settings.common
    if fixed := stored.fixed:
        common = fixed.core
        pairs = zip(fixed.block.tolist(), study.values(fixed.levels), strict=True)
        shown = [(block + 1, profiles_of(study, values)) for block, values in pairs]
    if not served:
        designed = {values.tobytes() for values in study.values(fixed.levels)} if fixed else set()
        answered = kept_answers(session, kept.base_id or kept.id, study).values
        if not designed.issuperset(values.tobytes() for values in answered):
            return None
    return DesignUsed(
        served=served,
        round=round.number,
        method=stored.method,
        scenarios=settings.scenarios,
        blocks=settings.blocks,
        repeats=settings.repeats,
        common=common,
        different=len(set(fixed.first_rows().tolist())) if fixed else None,
        seed=settings.seed,
        struck_out=summary.get("struck_out", 0),
        prior=report.prior if report else None,
        d_error=report.d_error if report else None,
        shown=shown,
        borrowed="start_from" in summary,
    )


def _response(
    session: Session,
    row: StudyRow,
    kept: ModelRow,
    model: Model,
    experts: Sequence[ExpertView],
    imported: set[str],
    rounds: Sequence[Round],
    several_rounds: bool,
) -> Response:
    fit = kept.base or kept
    answers = kept_answers(session, fit.id, model.study)
    used = dict(zip(answers.expert_ids, np.bincount(answers.expert).tolist(), strict=True))
    given = answer_counts(session, row, given_by(fit.created_at)) | used
    # Whoever is in the model was no pilot when it was fitted.
    counted = [e for e in experts if not e.pilot or e.id in used]
    answered = [e for e in counted if e.id in given]
    by_then = (Expert.study_id == fit.study_id) & (Expert.created_at <= fit.created_at)
    earlier = set(session.scalars(select(Expert.id).where(by_then)))
    there = [e for e in counted if e.id in earlier or e.id in given]
    invited = [e for e in there if not e.self_enrolled and e.id not in imported]
    declined = [e for e in invited if e.declined_at and e.declined_at <= fit.created_at]
    ends = [finishers(session, row, round, fit.created_at) for round in rounds]
    finished = {e for own in ends for e in own if all(other.get(e, True) for other in ends)}
    ever = answer_counts(session, row, true())
    choice = AnswerChoice.of(kept.summary)
    whose = chosen_answers(choice.rounds, choice.pilot, choice.exclude)

    nameless = name_remover(experts)

    def reason(expert: ExpertView) -> str:
        if expert.excluded:
            given = nameless(expert.exclusion_reason or "", expert)
            return given or "Excluded, with no reason on record"
        left_out = expert.id in kept.summary.get("exclude", ())
        if several_rounds and not left_out:
            return "Their answers were in a round that was left out, or outdated by an amendment"
        return "Left out of this fit" if left_out else "Not counted when the model was fitted"

    return Response(
        invited=len(invited),
        began=sum(e.id in given for e in invited),
        finished=sum(e.id in finished for e in invited),
        declined=sum(e.id not in given for e in declined),
        stopped=sum(e.id in given for e in declined),
        self_enrolled=sum(e.self_enrolled and e.id not in imported for e in answered),
        imported=sum(e.id in imported for e in answered),
        pilots=sum(e.pilot and e.id in given and e.id not in used for e in experts),
        pairs=sum(bool(e.partner) for e in answered),
        exclusions=Counter(reason(e) for e in answered if e.id not in used).most_common(),
        unjudged=reason_counts(session, row, whose & (Showing.shown_at <= fit.created_at)),
        erased=kept.erased_experts,
        pilots_analysed=sum(e.pilot for e in answered) if fit.summary.get("pilot") else 0,
        several_rounds=several_rounds,
        unfinished=len(used.keys() - imported - finished),
        later=sum(e.id in ever and e.id not in given for e in counted),
    )


def _groups(study: Study, experts: Sequence[ExpertView]) -> Iterator[tuple[str, str, int]]:
    for name, sizes in groupings(study, [expert.attributes for expert in experts]).items():
        for group in sorted(sizes, key=group_order):
            if sizes[group] >= FEWEST_EXPERTS and not is_personal(name, group):
                yield name, group, sizes[group]


def _real_cases(session: Session, row: StudyRow, model_id: str) -> RealCases | None:
    """None for a model that has scored no decision: another model's record is not its own."""
    found = validation_of(session, row)
    if (own := next((check for check in found.models if check.model == model_id), None)) is None:
        return None
    return RealCases(
        scores=own.scores,
        seen_included=settings_of(session, row).include_seen,
        drifting=model_id == row.model_id and bool(found.drift and found.drift.signal),
    )
