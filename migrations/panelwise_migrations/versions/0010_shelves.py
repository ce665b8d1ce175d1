"""A showing may wait on a shelf. An expert's row says when it last changed."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # It alters no table on which checks are waiting.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    op.add_column("experts", sa.Column("changed_at", sa.DateTime()))
    place = ["expert_id", "round_id", "position"]
    name = "_".join(["uq_showings", *place])
    with op.batch_alter_table("showings") as batch:
        batch.add_column(sa.Column("shelf", sa.Text(), nullable=False, server_default=""))
        batch.drop_constraint(name, type_="unique")
        batch.create_unique_constraint(f"{name}_shelf", [*place, "shelf"])
