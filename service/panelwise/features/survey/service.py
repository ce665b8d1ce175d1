"""An expert's way through the survey."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError, NoCredentialError, NotFoundError
from panelwise.core.tables.experts import (
    MAIN_ANSWER,
    PASSED_OVER,
    Answer,
    Consent,
    Expert,
    Showing,
)
from panelwise.core.tables.locking import LOCK
from panelwise.core.tables.studies import PRESENT, Round, StudyRow
from panelwise.features.designs.service import load_design, survey_length
from panelwise.features.experts.attributes import spell_alike
from panelwise.features.models.panel import shows_own_weights
from panelwise.features.rounds.schemas import Feedback
from panelwise.features.survey import about, schemas
from panelwise.features.survey.asking import asked
from panelwise.features.survey.choosing import Chooser, least_used_block
from panelwise.features.survey.setting_aside import set_aside
from panelwise.files.kinds import layout_of
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.study import MAIN_QUESTION
from panelwise_design.vignette import passages

# Each step of each expert asks these, and building a query takes as long as running it.
_VISIT = (
    select(Expert, StudyRow, Round)
    .select_from(Expert)
    .join(StudyRow)
    .outerjoin(Round, (Round.study_id == StudyRow.id) & PRESENT)
    .where(Expert.token == bindparam("token"))
)
_LOCKED_VISIT = _VISIT.with_for_update(of=Expert, **LOCK)
_OWN = (Showing.expert_id == bindparam("expert")) & (Showing.round_id == bindparam("round"))
_STEPS = select(Showing, Answer).select_from(Showing).outerjoin(Answer, MAIN_ANSWER).where(_OWN)
_ALL_STEPS = _STEPS.order_by(Showing.position)
_STEP_AT = _STEPS.where(Showing.position == bindparam("position"))
_STEP_OF = _STEPS.where(Showing.id == bindparam("showing"))
_ANSWERED = _STEPS.with_only_columns(func.count()).where(Answer.value.is_not(None) | PASSED_OVER)
_FURTHER = select(Answer.question, Answer.value).where(Answer.showing_id == bindparam("showing"))
_DEALT = select(func.count()).select_from(Showing).where(_OWN)

Step = tuple[Showing, Answer | None]


def consent_version(study: Study) -> str | None:
    return digest(study.consent)[:8] if study.consent else None


def questionnaire(study: Study) -> schemas.Questionnaire:
    own = {
        "consent_version": consent_version(study),
        "vignette": passages(study),
        "also": [{"id": q, **dict(asked(study.asking(q)))} for q in study.question_ids[1:]],
        "option_names": study.option_names,
        "named_options": study.kind.ordered,
    }
    return schemas.Questionnaire.model_validate(dict(study) | dict(asked(study)) | own)


def scenario_view(study: Study, id: str, position: int, values: Floats) -> schemas.Scenario:
    profiles = profiles_of(study, values)
    options = [
        schemas.OptionView(option=name, factors=profile)
        for name, profile in zip(study.option_names, profiles, strict=False)
    ]
    factors = None if options else profiles[0]
    return schemas.Scenario(id=id, position=position + 1, factors=factors, options=options or None)


@dataclass
class Visit:
    """The expert whom a link stands for, within one transaction."""

    session: Session
    expert: Expert
    row: StudyRow
    round: Round | None

    @classmethod
    def of(cls, session: Session, token: str, lock: bool = False) -> "Visit":
        found = session.execute(_LOCKED_VISIT if lock else _VISIT, {"token": token}).first()
        if found is None:
            raise NoCredentialError("This link is not valid any more. Ask the study's organiser.")
        return cls(session, *found)

    @cached_property
    def study(self) -> Study:
        return self.row.study

    @property
    def needs_consent(self) -> bool:
        version = consent_version(self.study)
        return bool(version) and not self.session.get(Consent, (self.expert.id, version))

    def open_round(self, describing: bool = False) -> Round:
        """The round that this expert may answer in now."""
        if self.row.state != "open" or self.round is None:
            state = "is closed" if self.row.state == "closed" else "has not opened yet"
            raise ConflictError(f"This survey {state}.", "state")
        if self.needs_consent:
            raise ConflictError("Accept the consent text first: PUT /survey/consent.", "consent")
        if not describing and about.lacks_required(about.questions_for(self.study, self.expert)):
            raise ConflictError("Answer the questions about you first: PUT /survey/about.", "about")
        return self.round

    @property
    def _own(self) -> dict[str, str | None]:
        return {"expert": self.expert.id, "round": self.round.id if self.round else None}

    def steps(self) -> list[Step]:
        """What this expert was shown in the present round, in order, and what they answered."""
        return list(self.session.execute(_ALL_STEPS, self._own))

    def step_at(self, position: int) -> Step | None:
        return self.session.execute(_STEP_AT, self._own | {"position": position}).first()

    def step_of(self, showing_id: str) -> Step:
        step = self.session.execute(_STEP_OF, self._own | {"showing": showing_id}).first()
        if step is None:
            raise NotFoundError("This scenario was not shown to you.", "id")
        return step

    def broken_off(self) -> schemas.Scenario | None:
        """The last scenario that was answered, if the expert left before its last question."""
        steps = self.steps() if self.study.also else []
        given = [
            (answer.answered_at, own, answer)
            for own, answer in steps
            if answer and answer.answered_at
        ]
        if not given:
            return None
        at, showing, answer = max(given, key=lambda step: step[0])
        went_on = any(own.shown_at > at for own, _ in steps)
        view = self.view(showing, answer)
        return None if went_on or self.study.question_ids[-1] in view.also else view

    def tally(self) -> dict[str, int]:
        answered = self.session.execute(_ANSWERED, self._own).scalar_one()
        if self.round and self.round.feedback:
            total = self.session.execute(_DEALT, self._own).scalar_one()
        else:
            total = survey_length(self.session, self.row) or 0
        return {"answered": answered, "total": total}

    def view(self, showing: Showing, answer: Answer | None) -> schemas.Scenario:
        assert self.round
        values = self.round.version.legend.read([showing.scenario])[0]
        scenario = scenario_view(self.study, showing.id, showing.position, values)
        choice = answer and layout_of(self.study).answer(answer.value)
        earlier = showing.feedback and Feedback(**showing.feedback).view(self.study)
        own = {"answer": choice, "comment": showing.comment, "feedback": earlier}
        said = {"also": self._also(showing) if answer else {}, "cannot_judge": showing.cannot_judge}
        return scenario.model_copy(update=own | said)

    def _also(self, showing: Showing) -> dict[str, str]:
        if not (further := self.study.question_ids[1:]):
            return {}
        given = dict(self.session.execute(_FURTHER, {"showing": showing.id}).all())
        return {q: layout_of(self.study.asking(q)).answer(given[q]) for q in further if q in given}


def describe(visit: Visit) -> schemas.SurveyView:
    expert, row = visit.expert, visit.row
    return schemas.SurveyView(
        study=questionnaire(visit.study),
        state=row.state,
        round=visit.round.number if visit.round else 1,
        feedback=bool(visit.round and visit.round.feedback),
        name=expert.name,
        partner=expert.partner,
        pilot=expert.pilot,
        needs_consent=visit.needs_consent,
        about=about.questions_for(visit.study, expert),
        own_weights=shows_own_weights(row),
        **visit.tally(),
    )


def give_consent(visit: Visit, version: str) -> None:
    if version != consent_version(visit.study):
        raise ConflictError("The consent text has changed. Read it again.", "version")
    if visit.needs_consent:
        text = visit.study.consent
        visit.session.add(
            Consent(expert_id=visit.expert.id, version=version, text=text, accepted_at=now())
        )


def tell_about(visit: Visit, answers: dict[str, str]) -> None:
    visit.open_round(describing=True)
    about.describe_self(visit.study, visit.expert, answers)
    spell_alike(visit.session, visit.row.id, [visit.expert])


def next_scenario(database: Database, token: str) -> schemas.Next:
    """The showing that awaits an answer. A new one is stored before it is shown."""
    with database.read() as session:
        visit = Visit.of(session, token)
        round, steps, tally = visit.open_round(), visit.steps(), visit.tally()
        waiting = next((own for own, answer in steps if not (answer or own.cannot_judge)), None)
        position = sum(showing.position >= 0 for showing, _ in steps)
        if waiting or position >= tally["total"]:
            return schemas.Next(scenario=waiting and visit.view(waiting, None), **tally)
        round_id, design_id = round.id, visit.row.design_id or ""
        design, chosen = load_design(session, visit.row.id, design_id), None
        if design.settings.blocks == 1 or visit.expert.block is not None:
            # Choosing takes time, so it is done before the lock is taken.
            shown = [showing for showing, _ in steps]
            chosen = Chooser(
                session, design, visit.row, round.version, visit.expert, shown
            ).following()
    with database.write() as session:
        if chosen is None:
            # Blocks are dealt to one expert at a time.
            session.get(StudyRow, visit.row.id, with_for_update=LOCK)
        visit = Visit.of(session, token, lock=True)
        round = visit.open_round()
        if chosen is None:
            if visit.expert.block is None and visit.row.design_id == design_id:
                visit.expert.block = least_used_block(session, visit.row, design.settings.blocks)
        # A second click or tab may have stored this position meanwhile; then that one stands.
        elif round.id == round_id and visit.step_at(position) is None:
            showing = Showing(
                expert_id=visit.expert.id,
                round_id=round.id,
                version_id=round.version_id,
                position=position,
                adaptive=design.settings.method == "adaptive",
                **vars(chosen),
            )
            session.add(showing)
            visit.expert.active_at = now()
            session.flush()
            return schemas.Next(scenario=visit.view(showing, None), **tally)
    return next_scenario(database, token)


def record_answer(visit: Visit, showing_id: str, new: schemas.NewAnswer) -> schemas.Tally:
    round = visit.open_round()
    showing, answer = visit.step_of(showing_id)
    study, is_first = visit.study.asking(new.question), not (answer or showing.cannot_judge)
    if study.question_id != MAIN_QUESTION:
        if answer is None:
            raise ConflictError("Answer the main question first.", "question")
        answer = visit.session.get(Answer, (showing.id, study.question_id))
    stored = None if answer is None else answer.value
    choice = _choice(study, new.answer)
    if new.cannot_judge and (choice is not None or study.question_id != MAIN_QUESTION):
        raise InputError("this is about the whole scenario. Send it alone.", "cannot_judge")
    if choice is not None and showing.position < 0:
        raise ConflictError("Another scenario has taken the place of this one.", "seen")
    if new.seen:
        seen = _choice(study, new.seen.answer)
        _check_not_stale(choice if stored is None else new.cannot_judge or choice, seen, stored)
        _check_not_stale(*map(_words, (new.comment, new.seen.comment, showing.comment)))
    if is_first:
        if choice is None and not new.cannot_judge:
            raise InputError("give an answer first. A comment is saved with it.", "answer")
        # A later change keeps the time of the first answer, which is when the scenario was read.
        waited = (now() - showing.shown_at).total_seconds()
        # A feedback round's scenarios were stored when it opened, and not when they were read.
        measured = None if showing.feedback else max(waited, 0.0)
        showing.seconds = measured if new.seconds is None else new.seconds
    if new.cannot_judge:
        steps = [own for own, _ in visit.steps()]
        set_aside(visit.session, visit.row, round, visit.expert, steps, showing, new.cannot_judge)
    elif choice is not None:
        if answer is None:
            visit.session.add(answer := Answer(showing_id=showing.id, question=study.question_id))
        answer.value, showing.cannot_judge = choice, None
        answer.answered_at = visit.expert.active_at = now()
    if new.comment is not None:
        showing.comment = new.comment
    return schemas.Tally(**visit.tally())


def _choice(study: Study, answer: str | None) -> float | None:
    return None if answer is None else layout_of(study).stored(answer)


def _words(comment: str | None) -> list[str] | None:
    """A browser rewrites a comment's line ends."""
    return None if comment is None else comment.split()


def _check_not_stale(given: object, seen: object, stored: object) -> None:
    """Nothing is replaced that the sender has not seen. Sending the same again is no change."""
    if given is not None and stored not in (seen, given):
        raise ConflictError("This was answered or commented on elsewhere. Read it again.", "seen")
