"""An expert may say that they cannot judge a scenario. A model may be of a further question."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("showings", sa.Column("cannot_judge", sa.Text()))
    op.add_column("models", sa.Column("question", sa.Text()))
    op.add_column("models", sa.Column("together", sa.Text()))
    op.add_column("models", sa.Column("published_at", sa.DateTime()))
