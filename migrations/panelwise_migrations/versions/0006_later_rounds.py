"""A round has its own design and may give feedback. A job keeps how its answers were asked."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("showings", sa.Column("feedback", sa.JSON(none_as_null=True)))
    op.add_column("rounds", sa.Column("design_id", sa.Text()))
    marks = {"rounds": ["feedback"], "job_answers": ["adaptive", "feedback"]}
    for table, columns in marks.items():
        for column in columns:
            op.add_column(table, sa.Column(column, sa.Boolean()))
    op.execute(
        "UPDATE rounds SET feedback = false, "
        "design_id = (SELECT design_id FROM studies WHERE studies.id = rounds.study_id)"
    )
    op.execute(
        "UPDATE job_answers SET feedback = false, adaptive = EXISTS ("
        "SELECT 1 FROM showings JOIN answers ON answers.showing_id = showings.id "
        "WHERE showings.expert_id = job_answers.expert_id AND showings.adaptive)"
    )
    if op.get_bind().dialect.name == "postgresql":
        # It alters no table on which checks are waiting.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for table, columns in marks.items():
        with op.batch_alter_table(table) as batch:
            for column in columns:
                batch.alter_column(column, nullable=False, existing_type=sa.Boolean())
    with op.batch_alter_table("rounds") as batch:
        batch.create_foreign_key(
            "fk_rounds_design_id",
            "designs",
            ["design_id"],
            ["id"],
            deferrable=True,
            initially="DEFERRED",
        )
