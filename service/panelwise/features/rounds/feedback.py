"""A feedback round: its design, each expert's scenarios, and how agreement moved."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.shelves import Shelf
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.answers import keep_answers, kept_answers
from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.core.jobs.service import submit
from panelwise.core.tables.experts import Answer, Showing
from panelwise.core.tables.products import DesignRow
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.designs.schemas import DesignSettings
from panelwise.features.designs.service import load_design
from panelwise.features.designs.stored import FeedbackDesign, new_design
from panelwise.features.experts.answers import COUNTED, answers_with, load_answers
from panelwise.features.rounds.schemas import Feedback, FeedbackInputs
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.service import is_frozen
from panelwise.features.studies.versions import begun_round
from panelwise_analysis.panel import feedback
from panelwise_analysis.panel.feedback import Movement


def request_design(
    session: Session, row: StudyRow, shelf: Shelf, asked: DesignSettings
) -> Finish[DesignRow]:
    """`scenarios` is the most that an expert gets."""
    if is_frozen(session, row):
        raise ConflictError("This feedback round has begun, and takes no other design.", "round")
    answers = load_answers(session, row).unsettled(row.study)
    feedback.check_panel(answers)
    settings = DesignSettings(scenarios=asked.scenarios, method="feedback", seed=asked.seed)
    inputs = FeedbackInputs(study=row.study, scenarios=asked.scenarios, seed=asked.seed)
    job = keep_answers(shelf, answers)

    def finish(session: Session, row: StudyRow) -> DesignRow:
        round = begun_round(session, row)
        design = new_design(round.version, settings, feedback_in=round.number)
        submit(session, inputs, design, job(session, row))
        audit(session, f"made design {design.id}", row.id)
        return design

    return finish


def make_design(task: Task[FeedbackInputs]) -> Outcome:
    asked = task.inputs
    with task.database.read() as session:
        answers = kept_answers(session, task.job.id, asked.study)
    found = feedback.contested(asked.study, answers, asked.scenarios, asked.seed, task.progress)
    sizes = list(map(len, feedback.deal(answers, found.values, asked.scenarios)))
    summary = {
        "counted": int(np.count_nonzero(found.experts)),
        "estimated": int((found.experts == 0).sum()),
        "experts": int(np.count_nonzero(sizes)),
        "fewest": min(filter(None, sizes)),
        "most": max(sizes),
    }
    return Outcome(FeedbackDesign(**{k: v.tolist() for k, v in vars(found).items()}), summary)


def told_of(design: FeedbackDesign) -> Iterator[Feedback]:
    """What everyone is told of each scenario. Figures that differed could be subtracted."""
    for shares, experts in zip(design.shares, design.experts, strict=True):
        yield Feedback(shares=shares, experts=experts or None)


def deal_scenarios(
    session: Session, row: StudyRow, shelf: Shelf, round: Round, design_id: str
) -> None:
    """Each expert gets only scenarios that they answered, in an order of their own."""
    stored = load_design(session, row.id, design_id)
    assert stored.feedback
    values, told = np.array(stored.feedback.values, float), list(told_of(stored.feedback))
    earlier = answers_with(session, row, COUNTED, Answer.value, Showing.adaptive)
    if earlier.round.max(initial=0) == round.number:
        raise ConflictError("This feedback round holds imported answers. Begin another.", "round")
    answers, (given, adaptive) = earlier.answers, earlier.more
    place, scenarios = feedback.places(answers.values, values), round.version.legend.write(values)
    showings: list[Document] = []
    dealt = feedback.deal(answers, values, stored.settings.scenarios)
    for expert_id, own in zip(answers.expert_ids, dealt, strict=True):
        rng = np.random.default_rng([stored.settings.seed, *expert_id.encode()])
        showings += (
            {
                "expert_id": expert_id,
                "position": position,
                "scenario": scenarios[place[n]],
                "adaptive": adaptive[n],
                "feedback": told[place[n]].model_dump() | {"own": given[n]},
            }
            for position, n in enumerate(rng.permutation(own).tolist())
        )
    if not showings:
        raise ConflictError("The answers behind this design are gone. Make a new one.", "design")
    shelf.put(Showing, showings, round_id=round.id, version_id=round.version_id, shelf=shelf.id)


def movement_in(
    session: Session, row: StudyRow, round: Round, whose: ColumnElement[bool]
) -> Movement | None:
    legend = round.version.legend
    until_then = whose & (Round.number <= round.number)
    stored = answers_with(session, row, until_then, Showing.feedback, legend=legend)
    if not (again := stored.round == round.number).any():
        return None
    told = np.full((len(again), len(legend.study.choices)), np.nan)
    for n in np.flatnonzero(again).tolist():
        if shown := stored.more[0][n]:
            told[n] = shown["shares"]
    return feedback.movement(legend.study, stored.answers, again, told)
