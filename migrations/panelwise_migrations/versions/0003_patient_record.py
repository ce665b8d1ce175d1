"""The patient record's issuers, used tokens and card outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "cds_issuers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("iss", sa.Text(), nullable=False),
        sa.Column("keys", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cds_issuers")),
        sa.UniqueConstraint("iss", name=op.f("uq_cds_issuers_iss")),
    )
    op.create_table(
        "cds_used_tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_cds_used_tokens")),
    )
    op.create_index(op.f("ix_cds_used_tokens_expires_at"), "cds_used_tokens", ["expires_at"])
    op.create_table(
        "cds_outcomes",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("card", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_cds_outcomes_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "card", "outcome", name=op.f("pk_cds_outcomes")),
    )
