"""Roles in one study, owners of tables of cases, and accounts tied to a sign-on provider."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_FLAGS = ("unclaimed", "role_from_claim")


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("centre", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_members_study_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_members_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "user_id", name=op.f("pk_members")),
    )
    op.create_index(op.f("ix_members_user_id"), "members", ["user_id"])

    with op.batch_alter_table("case_tables") as tables:
        tables.add_column(sa.Column("owner_id", sa.Text(), nullable=True))
        tables.create_foreign_key(
            op.f("fk_case_tables_owner_id"), "users", ["owner_id"], ["id"], ondelete="SET NULL"
        )

    # No account that exists can be claimed by its name: its user connects it.
    with op.batch_alter_table("users") as users:
        users.add_column(sa.Column("issuer", sa.Text(), nullable=True))
        users.add_column(sa.Column("subject", sa.Text(), nullable=True))
        for flag in _FLAGS:
            users.add_column(
                sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
            )
        users.create_unique_constraint(op.f("uq_users_issuer_subject"), ["issuer", "subject"])
    with op.batch_alter_table("users") as users:
        for flag in _FLAGS:
            users.alter_column(flag, server_default=None)
