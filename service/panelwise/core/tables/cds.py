from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Document, Id, belongs_to


class Issuer(Base):
    """A patient record system that may call the services."""

    __tablename__ = "cds_issuers"

    id: Mapped[Id]
    iss: Mapped[str] = mapped_column(unique=True)
    keys: Mapped[Document]
    """Public JWKs, by their `kid`."""
    group: Mapped[str | None]
    """The centre or specialty whose figures its cards give."""
    created_at: Mapped[Created]

    @property
    def key_ids(self) -> list[str]:
        return list(self.keys)


class UsedToken(Base):
    """In the database, so that a token used at one process is refused at every other."""

    __tablename__ = "cds_used_tokens"

    digest: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class CardOutcome(Base):
    """What became of a card. It holds nothing about the patient or the clinician."""

    __tablename__ = "cds_outcomes"

    study_id: Mapped[str] = belongs_to("studies", primary_key=True)
    card: Mapped[str] = mapped_column(primary_key=True)
    outcome: Mapped[str] = mapped_column(primary_key=True)
