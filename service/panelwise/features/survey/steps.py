"""An expert's showings, as plain rows: each step reads them all, and objects would cost more."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update
from sqlalchemy.orm import Session

from panelwise.core.database.types import Document, new_id, now
from panelwise.core.tables.experts import ARRIVED, MAIN_ANSWER, Answer, Expert, Showing
from panelwise.core.tables.studies import Round
from panelwise_design.reasons import Reason
from panelwise_design.study import MAIN_QUESTION


class Step(NamedTuple):
    """A `Showing`, and the `Answer` to its main question if it has one."""

    id: str
    position: int
    scenario: str
    number: int | None
    shown_at: datetime
    comment: str = ""
    cannot_judge: Reason | None = None
    feedback: Document | None = None
    value: float | None = None
    answered_at: datetime | None = None

    @property
    def waits(self) -> bool:
        return self.value is None and not self.cannot_judge

    @property
    def done(self) -> bool:
        """It is answered, or could not be judged and has no other in its place."""
        return not self.waits and self.position >= 0


class Chosen(NamedTuple):
    scenario: str
    number: int | None = None


# Each step of each expert needs these, and building a statement takes as long as running it.
_STEPS = (
    select(*(getattr(Showing, name, None) or getattr(Answer, name) for name in Step._fields))
    .outerjoin_from(Showing, Answer, MAIN_ANSWER)
    .where(Showing.expert_id == bindparam("expert"), Showing.round_id == bindparam("round"))
    .where(ARRIVED)
    .order_by(Showing.position)
)
_ITS_ANSWERS = Answer.showing_id == bindparam("showing")
_ANSWERS = select(Answer.question, Answer.value).where(_ITS_ANSWERS)
_NEW_SHOWING, _NEW_ANSWER = insert(Showing), insert(Answer)
_CHANGED_SHOWING = update(Showing).where(Showing.id == bindparam("showing"))
_CHANGED_ANSWER = update(Answer).where(_ITS_ANSWERS, Answer.question == bindparam("asked"))
_ACTIVE = update(Expert).where(Expert.id == bindparam("expert"))


class Steps:
    """One expert's in one round, within one transaction. Lock the expert to change them."""

    def __init__(self, session: Session, expert: Expert, round: Round | None):
        self._execute, self._expert, self._round = session.connection().execute, expert, round
        found = self._execute(_STEPS, {"expert": expert.id, "round": round and round.id})
        self.all = list(map(Step._make, found.all()))
        """By position, so those that were replaced come first."""

    def at(self, position: int) -> Step | None:
        return next((step for step in self.all if step.position == position), None)

    def answers(self, step: Step) -> dict[str, float]:
        """By the question's id."""
        return dict(self._execute(_ANSWERS, {"showing": step.id}).all())

    def add(self, position: int, chosen: Chosen, adaptive: bool) -> Step:
        assert self._round
        step = Step(new_id(), position, *chosen, now())
        own = {"id": step.id, "position": position, "shown_at": step.shown_at, "adaptive": adaptive}
        own |= {"expert_id": self._expert.id, "round_id": self._round.id}
        self._execute(_NEW_SHOWING, own | chosen._asdict() | {"version_id": self._round.version_id})
        self._note_active()
        return self._keep(step)

    def change(self, step: Step, **columns: Any) -> Step:
        if columns:
            self._execute(_CHANGED_SHOWING, columns | {"showing": step.id})
        return self._keep(step._replace(**{k: v for k, v in columns.items() if k in Step._fields}))

    def answer(self, step: Step, question: str, value: float, again: bool) -> Step:
        given: dict[str, Any] = {"value": value, "answered_at": now()}
        if again:
            self._execute(_CHANGED_ANSWER, given | {"showing": step.id, "asked": question})
        else:
            self._execute(_NEW_ANSWER, given | {"showing_id": step.id, "question": question})
        self._note_active()
        return self._keep(step._replace(**given)) if question == MAIN_QUESTION else step

    def withdraw_answers(self, step: Step) -> Step:
        self._execute(delete(Answer).where(_ITS_ANSWERS), {"showing": step.id})
        self._note_active()
        return self._keep(step._replace(value=None, answered_at=None))

    def _note_active(self) -> None:
        self._execute(_ACTIVE, {"expert": self._expert.id, "active_at": now()})

    def _keep(self, step: Step) -> Step:
        others = (own for own in self.all if own.id != step.id)
        self.all = sorted([*others, step], key=lambda own: own.position)
        return step
