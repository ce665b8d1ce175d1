"""End a round, draft the next, and open it."""

from collections import Counter
from functools import partial

import numpy as np
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.shelves import OvertakenError, Shelf
from panelwise.core.errors import ConflictError
from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.products import DesignRow
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.designs.schemas import NewDesign
from panelwise.features.designs.service import request_design
from panelwise.features.experts.answers import answered, answers_with, columns_of, load_answers
from panelwise.features.rounds import feedback
from panelwise.features.rounds.changes import corrections, describe_changes
from panelwise.features.rounds.schemas import Amendment, EarlierAnswers, Lost, NewRound
from panelwise.features.studies import service as studies
from panelwise.features.studies.counting import Fate, Reading
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.versions import (
    all_rounds,
    all_versions,
    begun_round,
    keep_version,
    next_round,
    present_round,
)
from panelwise.features.studies.wording import structural_changes
from panelwise_analysis.adaptive.design_prior import learnt_weights
from panelwise_analysis.adaptive.space import design_space
from panelwise_analysis.panel.feedback import check_panel
from panelwise_design import InputError, Problem, Study, Weights, parse_study
from panelwise_design.protocol import Protocol
from panelwise_design.renaming import with_former_names
from panelwise_design.strictness import check_rules

_REASONS = {
    Fate.OTHER_QUESTION: "the question has other answers now",
    Fate.LEVEL_GONE: "their scenario has a level that was removed",
    Fate.FACTOR_MISSING: "their scenario lacks a factor that was added",
    Fate.FORBIDDEN: "a rule now forbids their scenario",
    Fate.SETTLED: "a knockout now settles their scenario",
    Fate.REPLACED: "an answer after feedback has replaced them",
}


def _amended(session: Session, row: StudyRow, new: NewRound) -> tuple[Study, Legend]:
    """The study that the next round would ask, once all that can refuse it has been tried."""
    if not studies.has_begun(session, row):
        raise ConflictError(
            "The first round has not opened, so there is none to end. The study can still be "
            "changed freely.",
            "round",
        )
    study = row.study
    if new.study is not None:
        try:
            study = with_former_names(study, parse_study(new.study), by_place=False)
            if structural_changes(row.study, study):
                check_rules(study)
        except InputError as error:
            within = [Problem(f"study.{p.field}".rstrip("."), p.message) for p in error.problems]
            raise InputError(problems=within) from None
    studies.check_successor(row, study, new.revision)
    legend = Legend.following([version.legend for version in all_versions(session, row)], study)
    if new.feedback:
        check_panel(load_answers(session, row, legend=legend))
    return study, legend


def preview(session: Session, row: StudyRow, new: NewRound) -> Amendment:
    legend, rounds = _amended(session, row, new)[1], all_rounds(session, row)
    ends = studies.is_frozen(session, row)
    last = rounds[-1 if ends else -2]
    query = answered(row, Showing.version_id, Showing.scenario, Round.number, Expert.pilot)
    versions, scenarios, numbers, pilots = columns_of(session, query.where(~Expert.excluded))
    fate = Reading.of(session, row, legend).read(versions, scenarios)[1]
    valid = answers_with(session, row, ~Expert.excluded, legend=legend)
    replaced = valid.answers.replaced(valid.round, valid.feedback)
    fate[np.flatnonzero(fate == Fate.COUNTS)[replaced]] = Fate.REPLACED
    found = Counter(zip(numbers, fate.tolist(), strict=True))
    of_pilots = Counter(zip(numbers, fate.tolist(), pilots, strict=True))
    return Amendment(
        round=last.number + 1,
        ends=last.number if ends else None,
        changes=describe_changes(last.version.legend, legend),
        corrections=list(corrections(rounds[-1].version.legend, legend)),
        earlier=[
            EarlierAnswers(
                round=n,
                answers=answers,
                counting=found[n, Fate.COUNTS],
                pilot=of_pilots[n, Fate.COUNTS, True],
                lost=[
                    Lost(reason=reason, answers=found[n, why])
                    for why, reason in _REASONS.items()
                    if found[n, why]
                ],
            )
            for n, answers in sorted(Counter(numbers).items())
        ],
    )


def draft_round(session: Session, row: StudyRow, shelf: Shelf, new: NewRound) -> Finish[None]:
    return partial(_draft, study=_amended(session, row, new)[0], feedback=new.feedback)


def _draft(session: Session, row: StudyRow, study: Study, feedback: bool) -> None:
    """A round that is still a draft is drafted again, so a second click leaves no empty one."""
    if studies.is_frozen(session, row):
        audit(session, f"ended round {next_round(session, row).number - 1}", row.id)
    row.document = study.document()
    keep_version(session, row)
    round = begun_round(session, row)
    round.feedback = feedback
    audit(session, f"drafted {'feedback ' * feedback}round {round.number}", row.id)


def forbid(session: Session, row: StudyRow, shelf: Shelf, when: str) -> Finish[None]:
    """The amendment that adds one rule. A second click changes nothing."""
    if when in row.study.forbid:
        return lambda session, row: None
    document = row.study.document() | {"forbid": [*row.study.forbid, when]}
    try:
        study = parse_study(document)
        check_rules(study)
        # The round must not end for a rule that leaves no design.
        design_space(study).check(1)
    except InputError as error:
        raise InputError(error.problems[0].message, "when") from None
    if not studies.has_begun(session, row):
        return partial(studies.change_study, study=study)
    feedback = begun_round(session, row).feedback and not studies.is_frozen(session, row)
    return draft_round(session, row, shelf, NewRound(study=document, feedback=feedback))


def design_round(
    session: Session, row: StudyRow, shelf: Shelf, new: NewDesign
) -> Finish[DesignRow]:
    """Unless it is given another start, a design starts from what earlier rounds taught."""
    round = present_round(session, row)
    if round and round.feedback:
        return feedback.request_design(session, row, shelf, new)
    if new.method == "feedback":
        raise InputError("this is not a feedback round. Draft one first.", "method")
    if new.prior is not None or new.start_from or new.method == "orthogonal":
        return partial(request_design, new=new)
    # A pilot is there to teach, and a design biases no fit. Answers after feedback are not an
    # expert's own judgement.
    whose = ~Expert.excluded & ~Round.feedback & Round.ended_at.is_not(None)
    earlier = answers_with(session, row, whose, fates=(Fate.COUNTS, Fate.FACTOR_MISSING)).answers
    if len(earlier):
        earlier = earlier.subset(np.flatnonzero(~Protocol(row.study).settles(earlier.values)))
    if not len(earlier):
        return partial(request_design, new=new)
    learnt = learnt_weights(row.study, earlier)
    # A fixed design draws each weight on its own, and the errors of these are far from that.
    prior = learnt if new.method == "adaptive" else Weights(learnt.estimate)

    def finish(session: Session, row: StudyRow) -> DesignRow:
        design = request_design(session, row, new, prior)
        design.summary = design.summary | {"learnt_from": len(earlier)}
        return design

    return finish


def open_round(
    session: Session, row: StudyRow, shelf: Shelf, design_id: str | None
) -> Finish[None]:
    design_id, round = studies.opening_design(session, row, design_id), present_round(session, row)
    if not (row.design_id is None and round and round.feedback):
        return partial(studies.open_survey, design_id=design_id)
    feedback.deal_scenarios(session, row, shelf, round, design_id)
    was_frozen = studies.is_frozen(session, row)

    def finish(session: Session, row: StudyRow) -> None:
        if studies.is_frozen(session, row) != was_frozen:
            raise OvertakenError
        studies.open_survey(session, row, design_id)

    return finish
