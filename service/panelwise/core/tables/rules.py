from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Document, Id


class CaseTableRow(Base):
    """Patients' cues and outcomes. The uploaded file and its other columns are not kept."""

    __tablename__ = "case_tables"

    id: Mapped[Id]
    title: Mapped[str]
    description: Mapped[Document]
    """The outcome's name, the classes and their counts, the cues, and the notes."""
    cases: Mapped[bytes] = mapped_column(deferred=True)
    """Packed rows of the class, 1 if held out, and the `values`."""
    created_at: Mapped[Created]
    owner_id: Mapped[str | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    """Who uploaded it. None for a key."""
