"""Versions and rounds of a study. A showing holds ids of levels, and an answer is its own row."""

import re
import secrets
import struct
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_BATCH = 5000
_DESCRIBED = ("centre", "center", "hospital", "specialty", "speciality", "group")


def upgrade() -> None:
    op.execute("CREATE TABLE packed_showings AS SELECT * FROM showings")
    op.drop_table("showings")
    _make_tables()
    tables = sa.MetaData()
    tables.reflect(op.get_bind())
    for study in op.get_bind().execute(tables.tables["studies"].select()).all():
        _carry_experts(tables, study)
        _carry_showings(tables, study)
    op.drop_table("packed_showings")


def _refers(table: str, column: str, to: str) -> sa.Column[str]:
    key = sa.ForeignKey(f"{to}.id", name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE")
    return sa.Column(column, sa.Text(), key, nullable=False)


def _make_tables() -> None:
    op.add_column(
        "studies", sa.Column("last_expert", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("experts", sa.Column("described", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("experts", sa.Column("device_digest", sa.Text()))
    op.add_column("experts", sa.Column("active_at", sa.DateTime()))
    op.create_table(
        "study_versions",
        sa.Column("id", sa.Text(), nullable=False),
        _refers("study_versions", "study_id", "studies"),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("document", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("factor_ids", sa.JSON(), nullable=False),
        sa.Column("level_ids", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_study_versions")),
        sa.UniqueConstraint("study_id", "number", name=op.f("uq_study_versions_study_id_number")),
    )
    op.create_index(op.f("ix_study_versions_study_id"), "study_versions", ["study_id"])
    op.create_table(
        "rounds",
        sa.Column("id", sa.Text(), nullable=False),
        _refers("rounds", "study_id", "studies"),
        sa.Column("number", sa.Integer(), nullable=False),
        _refers("rounds", "version_id", "study_versions"),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rounds")),
        sa.UniqueConstraint("study_id", "number", name=op.f("uq_rounds_study_id_number")),
    )
    op.create_index(op.f("ix_rounds_study_id"), "rounds", ["study_id"])
    op.create_table(
        "showings",
        sa.Column("id", sa.Text(), nullable=False),
        _refers("showings", "expert_id", "experts"),
        _refers("showings", "round_id", "rounds"),
        _refers("showings", "version_id", "study_versions"),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("scenario", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer()),
        sa.Column("adaptive", sa.Boolean(), nullable=False),
        sa.Column("shown_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_showings")),
        sa.UniqueConstraint(
            "expert_id",
            "round_id",
            "position",
            name=op.f("uq_showings_expert_id_round_id_position"),
        ),
    )
    op.create_table(
        "answers",
        _refers("answers", "showing_id", "showings"),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("answered_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("showing_id", "question", name=op.f("pk_answers")),
        sqlite_with_rowid=False,
    )


def _carry_experts(tables: sa.MetaData, study: Any) -> None:
    """The trail is the only record of who was erased, and of who was included again."""
    run = op.get_bind().execute
    studies, experts, events = (tables.tables[name] for name in ("studies", "experts", "events"))
    since = (events.c.study_id == study.id) & (events.c.at >= study.created_at)
    trail = "\n".join(run(sa.select(events.c.action).where(since)).scalars())
    erased, included = (
        set(map(int, re.findall(rf"^{verb} expert (\d+)$", trail, re.MULTILINE)))
        for verb in ("erased", "included")
    )
    panel = run(experts.select().where(experts.c.study_id == study.id).order_by("number")).all()
    last = max({0, *erased, *(expert.number for expert in panel)})
    run(studies.update().where(studies.c.id == study.id).values(last_expert=last))
    spellings: dict[str, str] = {}
    for expert in panel:
        attributes: dict[str, str] = {}
        for name, value in expert.attributes.items():
            usual = spellings.setdefault(name.casefold(), name)
            # One expert with two values under two spellings keeps both.
            attributes[usual if expert.attributes.get(usual, value) == value else name] = value
        described: dict[str, Any] = {}
        if expert.reference is not None:
            described = {k: v for k, v in expert.attributes.items() if k in _DESCRIBED}
            described["pilot"] = expert.pilot
            described["excluded"] = expert.excluded or expert.number in included
        if described or attributes != expert.attributes:
            own = experts.update().where(experts.c.id == expert.id)
            run(own.values(attributes=attributes, described=described))


def _carry_showings(tables: sa.MetaData, study: Any) -> None:
    run, table = op.get_bind().execute, tables.tables
    packed = sa.table(
        "packed_showings",
        *map(sa.column, ("id", "expert_id", "position", "scenario", "number", "choice")),
        *map(sa.column, ("seconds", "comment")),
        *(sa.column(name, sa.DateTime()) for name in ("shown_at", "answered_at")),
    )
    experts = table["experts"]
    own = sa.select(packed, experts.c.reference).join(experts, experts.c.id == packed.c.expert_id)
    own = own.where(experts.c.study_id == study.id)
    if study.state == "draft" and run(own.limit(1)).first() is None:
        return
    factors, ids = study.document["factors"], count(1)
    factor_ids = [next(ids) for _ in factors]
    level_ids = [[next(ids) for _ in factor["levels"]] for factor in factors]
    first = {"study_id": study.id, "number": 1, "created_at": study.created_at}
    version, round = (f"v{secrets.token_hex(8)}" for _ in range(2))
    legend = {"document": study.document, "factor_ids": factor_ids, "level_ids": level_ids}
    run(table["study_versions"].insert(), first | legend | {"id": version})
    run(table["rounds"].insert(), first | {"id": round, "version_id": version})
    jobs = table["jobs"]
    design = run(sa.select(jobs.c.summary).where(jobs.c.id == study.design_id)).scalar()
    adaptive = design is not None and design["method"] == "adaptive"
    by_ids = _writer(factors, factor_ids, level_ids)
    kept = ("id", "expert_id", "position", "number", "shown_at", "seconds", "comment")
    for batch in run(own).mappings().partitions(_BATCH):
        showings = [
            {name: old[name] for name in kept}
            | {"round_id": round, "version_id": version, "scenario": by_ids(old["scenario"])}
            | {"adaptive": adaptive and old["reference"] is None}
            for old in batch
        ]
        answers = [
            {"showing_id": old["id"], "value": old["choice"], "answered_at": old["answered_at"]}
            for old in batch
            if old["choice"] is not None
        ]
        run(table["showings"].insert(), showings)
        if answers:
            run(table["answers"].insert().values(question="answer"), answers)


def _writer(
    factors: list[dict[str, Any]], factor_ids: list[int], level_ids: list[list[int]]
) -> Callable[[bytes], str]:
    """Packed floats were a numeric factor's number, and a text factor's position."""
    cells = [
        {n if isinstance(level, str) else level: str(ids[n]) for n, level in enumerate(f["levels"])}
        for f, ids in zip(factors, level_ids, strict=True)
    ]

    def profile(values: tuple[float, ...]) -> str:
        return " ".join(cells[f].get(v) or f"{factor_ids[f]}={v!r}" for f, v in enumerate(values))

    @lru_cache(maxsize=_BATCH)
    def scenario(packed: bytes) -> str:
        if len(packed) % (8 * len(factors)):
            raise ValueError("a stored scenario is not whole")
        return "|".join(map(profile, struct.iter_unpack(f"<{len(factors)}d", packed)))

    return scenario
