"""What a process has learnt from a large panel, so that a step need not read all its answers."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from panelwise.core.database.types import now
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow, StudyVersion
from panelwise.features.experts.answers import COUNTED
from panelwise.features.survey.history import first_experts, history_of, panel_history
from panelwise_analysis.adaptive import Belief, History

_PANEL = select(
    func.sum(Expert.number).filter(Expert.number <= bindparam("last")),
    func.count().filter(Expert.active_at > bindparam("since")),
).where(Expert.study_id == bindparam("study"), COUNTED)
"""A mark of who counts, and how many of them were active lately."""
_STAND_IN = 2_000
"""Showings. So many are read and learnt from in a few hundredths of a second."""


@dataclass
class _Lesson:
    belief: Belief
    lasts: int
    since: datetime
    last_expert: int
    mark: int
    steps: int = 1
    """That it has served in this process. Other processes' steps show as active experts."""


class Learner:
    """Of one survey. A step renews a belief that is spent, while the others go on with it.

    None goes on with it once an expert was excluded, included or erased. Then, and after a
    restart, the start of a long history stands in, so that a room need not wait for all of it.
    """

    def __init__(self) -> None:
        self._lesson: _Lesson | None = None
        self._starting, self._renewing = threading.Lock(), threading.Lock()

    def known(
        self,
        session: Session,
        row: StudyRow,
        version: StudyVersion,
        expert: int,
        learn: Callable[[History], Belief],
    ) -> tuple[History, Belief | None]:
        """A short history whole. Of a long one, the expert's own part and a recent belief."""
        lesson = self._lesson
        mark, active = _panel(session, row, lesson.last_expert, lesson.since) if lesson else (0, 0)
        if lesson is None or mark != lesson.mark:
            with self._starting:
                if self._lesson is lesson:
                    first = first_experts(session, row, _STAND_IN)
                    return self._renew(session, row, version, expert, learn, first)
            return self.known(session, row, version, expert, learn)
        if max(lesson.steps, active) >= lesson.lasts and self._renewing.acquire(blocking=False):
            try:
                if self._lesson is lesson:
                    return self._renew(session, row, version, expert, learn)
            finally:
                self._renewing.release()
        lesson.steps += 1
        return history_of(session, row, version, [expert]), lesson.belief

    def _renew(
        self,
        session: Session,
        row: StudyRow,
        version: StudyVersion,
        expert: int,
        learn: Callable[[History], Belief],
        only: list[int] | None = None,
    ) -> tuple[History, Belief | None]:
        """What is learnt from `only` some experts is spent at once."""
        since = now()
        mark, _ = _panel(session, row, row.last_expert, since)
        if only:
            history, lasts = history_of(session, row, version, only), 0
        else:
            history = panel_history(session, row, version)
            if not (lasts := history.lasts):
                self._lesson = None
                return history, None
        self._lesson = lesson = _Lesson(learn(history), lasts, since, row.last_expert, mark)
        return history_of(session, row, version, [expert]), lesson.belief


@lru_cache(maxsize=8)
def learner_of(version_id: str, design_id: str | None) -> Learner:
    return Learner()


def _panel(session: Session, row: StudyRow, last: int, since: datetime) -> tuple[int, int]:
    asked = {"study": row.id, "last": last, "since": since}
    mark, active = session.connection().execute(_PANEL, asked).one()
    return mark, active
