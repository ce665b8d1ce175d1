"""Letters, each study's templates and schedule, and what experts say of themselves."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _belongs(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=name, ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("users", sa.Column("email", sa.Text(), nullable=True))
    op.add_column("experts", sa.Column("declined_at", sa.DateTime(), nullable=True))
    op.add_column(
        "experts", sa.Column("self_described", sa.JSON(), nullable=False, server_default="[]")
    )
    op.create_table(
        "letters",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Text(), nullable=True),
        sa.Column("round_id", sa.Text(), nullable=True),
        sa.Column("expert_id", sa.Text(), nullable=True),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("job_id", sa.Text(), nullable=True),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.Column("request", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        _belongs("letters", "study_id", "studies"),
        _belongs("letters", "round_id", "rounds"),
        _belongs("letters", "expert_id", "experts"),
        _belongs("letters", "user_id", "users"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_letters")),
    )
    for column in ("study_id", "expert_id", "status", "job_id"):
        op.create_index(op.f(f"ix_letters_{column}"), "letters", [column], unique=False)
    op.create_table(
        "mail_settings",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("invitation_subject", sa.Text(), nullable=True),
        sa.Column("invitation_text", sa.Text(), nullable=True),
        sa.Column("reminder_subject", sa.Text(), nullable=True),
        sa.Column("reminder_text", sa.Text(), nullable=True),
        sa.Column("reply_to", sa.Text(), nullable=False),
        sa.Column("remind_after_days", sa.Integer(), nullable=False),
        sa.Column("reminders", sa.Integer(), nullable=False),
        _belongs("mail_settings", "study_id", "studies"),
        sa.PrimaryKeyConstraint("study_id", name=op.f("pk_mail_settings")),
    )
