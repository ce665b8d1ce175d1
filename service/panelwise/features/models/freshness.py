"""Whether a job's answers are still those that the same request would get."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy.orm import Session

from panelwise.core.database.types import Document
from panelwise.core.jobs.answers import kept_answers
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.studies import StudyRow, stored_study
from panelwise.features.experts.answers import centred, chosen_answers, grouped, load_answers
from panelwise.features.models.schemas import AnswerChoice
from panelwise.features.models.service import chosen_legend, last_round
from panelwise.features.studies.wording import in_wording
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError


@dataclass(frozen=True)
class Changes:
    """In numbers of experts, but for `answers`: how many the same request would get now."""

    answers: int
    new: int = 0
    gone: int = 0
    changed: int = 0
    """They gave more or other answers, or are in another group."""
    amended: bool = False
    """The job was about other factors, levels, rules or answers, so nothing is compared."""


def changes_since(session: Session, row: StudyRow, job: Job, asked: Document) -> Changes | None:
    """None if there are none. `asked` has the request's `AnswerChoice`."""
    choice = AnswerChoice.of(asked)
    round = last_round(session, row, choice)
    asked_study = round.version.legend.study if round else row.study
    if choice.question not in (None, *asked_study.question_ids):
        return Changes(0, amended=True)
    legend, study = chosen_legend(session, row, choice), stored_study(job.inputs["study"])
    whose = chosen_answers(choice.rounds, choice.pilot, choice.exclude)
    answers = load_answers(session, row, whose=whose, legend=legend)
    if in_wording(study, legend.study) is None:
        return Changes(len(answers), amended=True)
    if choice.group:
        # If no expert has the attribute any more, none is in the group that they were in.
        with suppress(InputError):
            answers = grouped(session, row, answers, choice.group, ungrouped=True)
    kept = kept_answers(session, job.id, study)
    if kept.centres:
        answers = centred(session, row, answers)
    then, now = _by_expert(kept), _by_expert(answers)
    if then == now:
        return None
    changed = sum(then[expert] != now[expert] for expert in then.keys() & now.keys())
    return Changes(len(answers), len(now.keys() - then), len(then.keys() - now), changed)


def _by_expert(answers: Answers) -> dict[str, object]:
    """Stored answers come expert by expert."""
    bounds = answers.expert.searchsorted(range(answers.experts + 1))
    groups, given = answers.groups or answers.centres or (None,) * answers.experts, answers.given
    return {
        expert: (answers.values[a:b].tobytes(), given[a:b].tobytes(), group)
        for expert, group, a, b in zip(answers.expert_ids, groups, bounds, bounds[1:], strict=False)
    }
