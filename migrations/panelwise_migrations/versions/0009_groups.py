"""A key or a record system may have a default group. A job keeps each expert's centre."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("keys", sa.Column("group", sa.Text()))
    op.add_column("cds_issuers", sa.Column("group", sa.Text()))
    op.add_column("job_answers", sa.Column("centre", sa.Text()))
