"""Whether a job's answers are still those that the same request would get."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy.orm import Session

from panelwise.core.database.types import Document
from panelwise.core.jobs.answers import kept_answers
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import grouped, load_answers
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError


@dataclass(frozen=True)
class Changes:
    """In numbers of experts, but for `answers`: how many the same request would get now."""

    answers: int
    new: int
    gone: int
    changed: int
    """They gave more or other answers, or are in another group."""


def changes_since(session: Session, row: StudyRow, job_id: str, asked: Document) -> Changes | None:
    """None if there are none. `asked` has the request's `exclude` and `group`."""
    answers = load_answers(session, row, exclude=asked.get("exclude", ()))
    if group := asked.get("group"):
        # If no expert has the attribute any more, none is in the group that they were in.
        with suppress(InputError):
            answers = grouped(session, row, answers, group, ungrouped=True)
    then, now = _by_expert(kept_answers(session, job_id, row.study)), _by_expert(answers)
    if then == now:
        return None
    changed = sum(then[expert] != now[expert] for expert in then.keys() & now.keys())
    return Changes(len(answers), len(now.keys() - then), len(then.keys() - now), changed)


def _by_expert(answers: Answers) -> dict[str, object]:
    """Stored answers come expert by expert."""
    bounds = answers.expert.searchsorted(range(answers.experts + 1))
    groups = answers.groups or (None,) * answers.experts
    return {
        expert: (answers.values[a:b].tobytes(), answers.choice[a:b].tobytes(), group)
        for expert, group, a, b in zip(answers.expert_ids, groups, bounds, bounds[1:], strict=False)
    }
