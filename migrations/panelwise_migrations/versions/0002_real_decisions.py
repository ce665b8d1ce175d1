"""Real decisions, and how they count."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "decisions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("factors", sa.JSON(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("saw_assessment", sa.Boolean(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("shares", sa.JSON(), nullable=False),
        _of_study("decisions"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_decisions")),
        sa.UniqueConstraint("study_id", "number", name=op.f("uq_decisions_study_id_number")),
    )
    op.create_index(op.f("ix_decisions_study_id"), "decisions", ["study_id"])
    op.create_table(
        "decision_settings",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("include_seen", sa.Boolean(), nullable=False),
        _of_study("decision_settings"),
        sa.PrimaryKeyConstraint("study_id", name=op.f("pk_decision_settings")),
    )


def _of_study(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_study_id")
    return sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name=name, ondelete="CASCADE")
