"""An expert's way through the survey."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now, pack, unpack
from panelwise.core.errors import ConflictError, NoCredentialError, NotFoundError
from panelwise.core.tables.experts import Consent, Expert
from panelwise.core.tables.showings import Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import load_design, survey_length
from panelwise.features.models.panel import shows_own_weights
from panelwise.features.studies.service import get_study
from panelwise.features.survey import schemas
from panelwise.features.survey.choosing import choose, least_used_block
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.cells import fold
from panelwise_design.errors import choices_hint

# Each step of each expert asks these, and building a query takes as long as running it.
_VISIT = select(Expert, StudyRow).join(StudyRow).where(Expert.token == bindparam("token"))
_LOCKED_VISIT = _VISIT.with_for_update(of=Expert)
_OWN = Showing.expert_id == bindparam("expert")
_SHOWINGS = select(Showing).where(_OWN).order_by(Showing.position)
_SHOWING_AT = select(Showing).where(_OWN, Showing.position == bindparam("position"))
_ANSWERED = select(func.count(Showing.choice)).where(_OWN)


def consent_version(study: Study) -> str | None:
    return digest(study.consent)[:8] if study.consent else None


def questionnaire(study: Study) -> schemas.Questionnaire:
    own = {
        "consent_version": consent_version(study),
        "option_names": study.option_names,
        "named_options": isinstance(study.options, tuple),
    }
    return schemas.Questionnaire.model_validate(dict(study) | own)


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

    def check_may_answer(self) -> None:
        if self.row.state != "open":
            state = "is closed" if self.row.state == "closed" else "has not opened yet"
            raise ConflictError(f"This survey {state}.", "state")
        if self.needs_consent:
            raise ConflictError("Accept the consent text first: PUT /survey/consent.", "consent")

    def showings(self) -> list[Showing]:
        return list(self.session.scalars(_SHOWINGS, {"expert": self.expert.id}))

    def tally(self) -> dict[str, int]:
        answered = self.session.execute(_ANSWERED, {"expert": self.expert.id}).scalar_one()
        return {"answered": answered, "total": survey_length(self.session, self.row) or 0}

    def view(self, showing: Showing) -> schemas.Scenario:
        scenario = scenario_view(self.study, showing.id, showing.position, unpack(showing.scenario))
        answer = None if showing.choice is None else self.study.choices[showing.choice]
        return scenario.model_copy(update={"answer": answer, "comment": showing.comment})


def describe(visit: Visit) -> schemas.SurveyView:
    expert, row = visit.expert, visit.row
    return schemas.SurveyView(
        study=questionnaire(visit.study),
        state=row.state,
        name=expert.name,
        partner=expert.partner,
        pilot=expert.pilot,
        needs_consent=visit.needs_consent,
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


def next_scenario(database: Database, token: str) -> schemas.Next:
    """The showing that awaits an answer. A new one is stored before it is shown."""
    with database.read() as session:
        visit = Visit.of(session, token)
        visit.check_may_answer()
        shown, tally = visit.showings(), visit.tally()
        waiting = next((showing for showing in shown if showing.choice is None), None)
        if waiting or len(shown) >= tally["total"]:
            return schemas.Next(scenario=waiting and visit.view(waiting), **tally)
        design = load_design(session, visit.row.id, visit.row.design_id or "")
        needs_block = design.settings.blocks > 1 and visit.expert.block is None
        # Choosing takes time, so it is done before the lock is taken.
        chosen = None if needs_block else choose(session, design, visit.row, visit.expert, shown)
    with database.write() as session:
        visit = Visit.of(session, token, lock=True)
        if chosen is None:
            if visit.expert.block is None:
                get_study(session, visit.row.id, lock=True)
                visit.expert.block = least_used_block(session, visit.row, design.settings.blocks)
        else:
            # A second click or tab may have stored this position meanwhile; then that one stands.
            place = {"expert": visit.expert.id, "position": len(shown)}
            showing = session.scalar(_SHOWING_AT, place)
            if showing is None:
                showing = Showing(
                    expert_id=visit.expert.id,
                    position=len(shown),
                    scenario=pack(chosen.values),
                    number=chosen.number,
                )
                session.add(showing)
                session.flush()
            if showing.choice is None:
                return schemas.Next(scenario=visit.view(showing), **tally)
    return next_scenario(database, token)


def record_answer(visit: Visit, showing_id: str, new: schemas.NewAnswer) -> schemas.Tally:
    visit.check_may_answer()
    showing = visit.session.get(Showing, showing_id)
    if showing is None or showing.expert_id != visit.expert.id:
        raise NotFoundError("This scenario was not shown to you.", "id")
    choices = [fold(choice) for choice in visit.study.choices]
    if fold(new.answer) not in choices:
        hint = choices_hint(new.answer, visit.study.choices)
        raise InputError(f"'{new.answer}' is not an answer here. {hint}", "answer")
    if showing.choice is None:
        # A later change keeps the time of the first answer, which is when the scenario was read.
        waited = (now() - showing.shown_at).total_seconds()
        showing.seconds = max(waited, 0.0) if new.seconds is None else new.seconds
    showing.choice, showing.answered_at = choices.index(fold(new.answer)), now()
    if new.comment is not None:
        showing.comment = new.comment
    return schemas.Tally(**visit.tally())
