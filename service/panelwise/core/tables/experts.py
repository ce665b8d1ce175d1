"""Experts, what they were shown, and what they answered."""

from datetime import datetime

from sqlalchemy import JSON, ColumnElement, Text, UniqueConstraint, select
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Document, Id, OfStudy, belongs_to, now
from panelwise.core.tables.studies import OfVersion, StudyRow
from panelwise_design.reasons import Reason
from panelwise_design.study import MAIN_QUESTION


class Expert(Base):
    """One respondent: a person, or a pair who answer together."""

    __tablename__ = "experts"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[Id]
    study_id: Mapped[OfStudy]
    number: Mapped[int]
    name: Mapped[str]
    partner: Mapped[str] = mapped_column(default="")
    attributes: Mapped[Document] = mapped_column(default=dict)
    self_described: Mapped[list[str]] = mapped_column(JSON, default=list, server_default="[]")
    """The attributes that they gave or withheld themselves, and may change, by `attribute_key`."""
    reference: Mapped[str | None]
    """What an imported table of answers calls this expert."""
    described: Mapped[Document] = mapped_column(default=dict)
    """What such tables said of them, such as their centre. Saying it again changes nothing."""
    token: Mapped[str | None] = mapped_column(unique=True)
    """Kept readable, so that the links can be downloaded again. None when revoked."""
    device_digest: Mapped[str | None]
    """Of the key that their browser sent to the open link."""
    pilot: Mapped[bool] = mapped_column(default=False)
    simulated: Mapped[bool] = mapped_column(default=False)
    self_enrolled: Mapped[bool] = mapped_column(default=False)
    excluded: Mapped[bool] = mapped_column(default=False)
    exclusion_reason: Mapped[str] = mapped_column(default="")
    declined_at: Mapped[datetime | None]
    """When they said that they will not take part. They then get no mail."""
    block: Mapped[int | None]
    """In the present round's design."""
    created_at: Mapped[Created]
    active_at: Mapped[datetime | None]
    """When a showing or an answer of theirs was last stored."""
    changed_at: Mapped[datetime | None] = mapped_column(onupdate=now)
    """Of this row. It tells a long import that the expert is no longer as it read them."""


class Consent(Base):
    """An expert accepted this text. A changed text is accepted anew."""

    __tablename__ = "consents"

    expert_id: Mapped[str] = belongs_to("experts", primary_key=True)
    version: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    accepted_at: Mapped[datetime]


class Showing(Base):
    """A scenario that was put to an expert."""

    __tablename__ = "showings"
    __table_args__ = (UniqueConstraint("expert_id", "round_id", "position", "shelf"),)

    id: Mapped[Id]
    expert_id: Mapped[str] = belongs_to("experts")
    round_id: Mapped[str] = belongs_to("rounds")
    version_id: Mapped[OfVersion]
    position: Mapped[int]
    """From 0 in each round. −1, −2, … for those that another has taken the place of."""
    scenario: Mapped[str]
    """As `Legend` writes it."""
    number: Mapped[int | None]
    """The scenario's number in a fixed design, from 1."""
    adaptive: Mapped[bool]
    """Whether an adaptive survey chose it, here or wherever it was imported from."""
    shown_at: Mapped[Created]
    seconds: Mapped[float | None]
    comment: Mapped[str] = mapped_column(default="")
    cannot_judge: Mapped[Reason | None] = mapped_column(Text)
    """If given, the showing has no answers."""
    feedback: Mapped[Document | None]
    """The earlier answers that stood beside it: the expert's own, and the panel's in all."""
    shelf: Mapped[str] = mapped_column(default="", server_default="")
    """The one that it came in by, if any. Until that is gone, nothing may read the showing."""


class Answer(Base):
    """What an expert said to one question about one scenario."""

    __tablename__ = "answers"
    __table_args__ = ({"sqlite_with_rowid": False},)

    showing_id: Mapped[str] = belongs_to("showings", primary_key=True)
    question: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]
    """A position among the question's choices in the showing's version, or a number as such."""
    answered_at: Mapped[datetime | None]
    """None if it was imported."""


def answer_to(question: str) -> ColumnElement[bool]:
    """Joins a showing to its answer to this question."""
    return (Answer.showing_id == Showing.id) & (Answer.question == question)


FROM_FILE = Expert.reference.is_not(None) & Expert.token.is_(None)
"""Without a link, an expert's answers from a file are all that there will be."""
MAIN_ANSWER = answer_to(MAIN_QUESTION)
ARRIVED = Showing.shelf.not_in(select(StudyRow.__table__.alias("shelves").c.id))
"""Every query of showings has this condition."""
IN_PLACE = Showing.position >= 0
PASSED_OVER = IN_PLACE & Showing.cannot_judge.is_not(None)
"""The expert could not judge it, and got no other for it. It counts as done."""
