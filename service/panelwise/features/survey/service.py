"""An expert's way through the survey."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import orjson
from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError, NoCredentialError, NotFoundError
from panelwise.core.tables.experts import Consent, Expert
from panelwise.core.tables.locking import LOCK
from panelwise.core.tables.studies import PRESENT, Round, StudyRow, stored_study
from panelwise.features.designs.schemas import DesignSettings
from panelwise.features.experts.attributes import spell_alike
from panelwise.features.models.panel import shows_own_weights
from panelwise.features.rounds.schemas import Feedback
from panelwise.features.survey import about, schemas
from panelwise.features.survey.choosing import Chooser, least_used_block, opened_design, set_aside
from panelwise.features.survey.steps import Chosen, Step, Steps
from panelwise.files.kinds import layout_of
from panelwise.presentation.kinds import display_of
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.phrases import Phrase
from panelwise_design.study import MAIN_QUESTION
from panelwise_design.vignette import passages

_ACCEPTED = select(func.aggregate_strings(Consent.version, " ")).where(
    Consent.expert_id == Expert.id
)
_VISIT = (
    select(Expert, StudyRow, Round, _ACCEPTED.scalar_subquery())
    .select_from(Expert)
    .join(StudyRow)
    .outerjoin(Round, (Round.study_id == StudyRow.id) & PRESENT)
    .where(Expert.token == bindparam("token"))
)
_LOCKED_VISIT = _VISIT.with_for_update(of=Expert, **LOCK)
_STILL_ASKED = _LOCKED_VISIT.with_only_columns(Expert.id).where(
    StudyRow.state == "open",
    Round.id == bindparam("round"),
    Round.version_id == bindparam("version"),
)


def consent_version(study: Study) -> str | None:
    return digest(study.consent)[:8] if study.consent else None


def asked(study: Study) -> schemas.Asked:
    """How one question is put to an expert. For a further one, give `study.asking(id)`."""
    display = display_of(study, study.language)
    limits = display.limits
    return schemas.Asked(
        question=study.question,
        answers=[schemas.OfferedAnswer.model_validate(one._asdict()) for one in display.offered],
        in_order=display.in_order,
        ends=display.ends,
        number=limits and schemas.NumberAsked(**limits._asdict(), words=display.answers_offered),
    )


def questionnaire(study: Study) -> schemas.Questionnaire:
    own = {
        "consent_version": consent_version(study),
        "vignette": passages(study),
        "also": [{"id": q, **dict(asked(study.asking(q)))} for q in study.question_ids[1:]],
        "option_names": study.option_names,
        "named_options": study.kind.ordered,
    }
    return schemas.Questionnaire.model_validate(dict(study) | dict(asked(study)) | own)


@lru_cache(maxsize=64)
def _questionnaire(document: bytes) -> schemas.Questionnaire:
    """Every screen needs it."""
    return questionnaire(stored_study(orjson.loads(document)))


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
    accepted: str | None
    """The versions of the consent text, parted by spaces."""

    @classmethod
    def of(cls, session: Session, token: str, lock: bool = False) -> "Visit":
        found = session.execute(_LOCKED_VISIT if lock else _VISIT, {"token": token}).first()
        if found is None:
            raise NoCredentialError(
                Phrase("This link is not valid any more. Ask the study's organiser.")
            )
        return cls(session, *found)

    @cached_property
    def study(self) -> Study:
        return self.row.study

    @property
    def needs_consent(self) -> bool:
        version = consent_version(self.study)
        return bool(version) and version not in (self.accepted or "").split()

    def open_round(self, describing: bool = False) -> Round:
        """The round that this expert may answer in now."""
        if self.row.state != "open" or self.round is None:
            if self.row.state == "closed":
                raise ConflictError(Phrase("This survey is closed."), "state")
            raise ConflictError(Phrase("This survey has not opened yet."), "state")
        if self.needs_consent:
            raise ConflictError("Accept the consent text first (`PUT /survey/consent`).", "consent")
        if not describing and about.lacks_required(about.questions_for(self.study, self.expert)):
            raise ConflictError(
                "Answer the questions about you first (`PUT /survey/about`).", "about"
            )
        return self.round

    @cached_property
    def steps(self) -> Steps:
        """What this expert was shown in the present round, and what they answered."""
        return Steps(self.session, self.expert, self.round)

    def chooser(self) -> Chooser:
        assert self.round
        design, version = opened_design(self.session, self.row), self.round.version
        return Chooser(self.session, design, self.row, version, self.expert, self.steps.all)

    def broken_off(self) -> schemas.Scenario | None:
        """The last scenario that was answered, if the expert left before its last question."""
        given = [(step.answered_at, step) for step in self.steps.all if step.answered_at]
        if not (self.study.also and given):
            return None
        at, last = max(given, key=lambda own: own[0])
        went_on = any(step.shown_at > at for step in self.steps.all)
        view = self.view(last)
        return None if went_on or self.study.question_ids[-1] in view.also else view

    def tally(self) -> dict[str, int]:
        if self.round and self.round.feedback:
            total = len(self.steps.all)
        else:
            total = opened_design(self.session, self.row).length if self.row.design_id else 0
        return {"answered": sum(step.done for step in self.steps.all), "total": total}

    def view(self, step: Step) -> schemas.Scenario:
        assert self.round
        values = self.round.version.legend.read([step.scenario])[0]
        scenario = scenario_view(self.study, step.id, step.position, values)
        earlier = step.feedback and Feedback(**step.feedback).view(self.study)
        own: dict[str, object] = {"feedback": earlier}
        own |= {"comment": step.comment, "cannot_judge": step.cannot_judge}
        if step.value is not None:
            own |= {"answer": layout_of(self.study).answer(step.value), "also": self._also(step)}
        return scenario.model_copy(update=own)

    def _also(self, step: Step) -> dict[str, str]:
        if not (further := self.study.question_ids[1:]):
            return {}
        given = self.steps.answers(step)
        return {q: layout_of(self.study.asking(q)).answer(given[q]) for q in further if q in given}


def describe(visit: Visit) -> schemas.SurveyView:
    expert, row = visit.expert, visit.row
    return schemas.SurveyView(
        study=_questionnaire(orjson.dumps(row.document)),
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
    # A second click may have stored it while this one waited for the lock.
    if not visit.session.get(Consent, (visit.expert.id, version)):
        text = visit.study.consent
        visit.session.add(
            Consent(expert_id=visit.expert.id, version=version, text=text, accepted_at=now())
        )


def tell_about(visit: Visit, answers: dict[str, str]) -> None:
    visit.open_round(describing=True)
    about.describe_self(visit.study, visit.expert, answers)
    spell_alike(visit.session, visit.row.id, [visit.expert])


@dataclass(frozen=True)
class Upcoming:
    """A scenario that has yet to be stored. Choosing takes time, so it is done under no lock."""

    visit: Visit
    """Whose transaction has ended."""
    tally: dict[str, int]
    settings: DesignSettings
    position: int
    chosen: Chosen | None
    """None if the expert must first be dealt a block."""


def next_scenario(database: Database, token: str) -> schemas.Next:
    """The showing that awaits an answer. A new one is stored before it is shown."""
    with database.read() as session:
        found = upcoming(Visit.of(session, token))
    return stored(database, token, found)


def upcoming(visit: Visit) -> schemas.Next | Upcoming:
    visit.open_round()
    steps, tally = visit.steps.all, visit.tally()
    waiting = next((step for step in steps if step.waits), None)
    position = sum(step.position >= 0 for step in steps)
    if waiting or position >= tally["total"]:
        return schemas.Next(scenario=waiting and visit.view(waiting), **tally)
    design, chosen = opened_design(visit.session, visit.row), None
    if design.settings.blocks == 1 or visit.expert.block is not None:
        chosen = visit.chooser().following()
    return Upcoming(visit, tally, design.settings, position, chosen)


def stored(database: Database, token: str, new: schemas.Next | Upcoming) -> schemas.Next:
    """If anything has changed since the scenario was chosen, the step starts again."""
    if isinstance(new, schemas.Next):
        return new
    visit, step = new.visit, None
    round = visit.open_round()
    unchanged = {"token": token, "round": round.id, "version": round.version_id}
    with database.write() as session:
        if new.chosen is None:
            # Blocks are dealt to one expert at a time.
            session.get(StudyRow, visit.row.id, with_for_update=LOCK)
        if session.connection().execute(_STILL_ASKED, unchanged).first():
            if new.chosen is None:
                expert = session.get_one(Expert, visit.expert.id)
                if expert.block is None:
                    expert.block = least_used_block(session, visit.row, new.settings.blocks)
            # A second click or tab may have stored this position meanwhile; then that one stands.
            elif (steps := Steps(session, visit.expert, round)).at(new.position) is None:
                step = steps.add(new.position, new.chosen, new.settings.method == "adaptive")
    if step is None:
        return next_scenario(database, token)
    return schemas.Next(scenario=visit.view(step), **new.tally)


def record_answer(visit: Visit, showing_id: str, new: schemas.NewAnswer) -> schemas.Tally:
    round, steps = visit.open_round(), visit.steps
    step = next((own for own in steps.all if own.id == showing_id), None)
    if step is None:
        raise NotFoundError("This scenario was not shown to you.", "id")
    study, given = visit.study.asking(new.question), step.value
    if study.question_id != MAIN_QUESTION:
        if given is None:
            raise ConflictError("Answer the main question first.", "question")
        given = steps.answers(step).get(study.question_id)
    choice = _choice(study, new.answer)
    if new.cannot_judge and (choice is not None or study.question_id != MAIN_QUESTION):
        raise InputError("this is about the whole scenario. Send it alone.", "cannot_judge")
    if choice is not None and step.position < 0:
        raise ConflictError("Another scenario has taken the place of this one.", "seen")
    if new.seen:
        seen = _choice(study, new.seen.answer)
        _check_not_stale(choice if given is None else new.cannot_judge or choice, seen, given)
        _check_not_stale(*map(_words, (new.comment, new.seen.comment, step.comment)))
    changes: dict[str, object] = {} if new.comment is None else {"comment": new.comment}
    if step.waits:
        if choice is None and not new.cannot_judge:
            raise InputError("give an answer first. A comment is saved with it.", "answer")
        # A later change keeps the time of the first answer, which is when the scenario was read.
        waited = (now() - step.shown_at).total_seconds()
        # A feedback round's scenarios were stored when it opened, and not when they were read.
        measured = None if step.feedback else max(waited, 0.0)
        changes["seconds"] = measured if new.seconds is None else new.seconds
    if choice is not None:
        step = steps.answer(step, study.question_id, choice, again=given is not None)
        changes["cannot_judge"] = None
    step = steps.change(step, **changes)
    if new.cannot_judge:
        set_aside(steps, step, new.cannot_judge, None if round.feedback else visit.chooser)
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
