"""Designs, models and rules move from `jobs` to tables of their own, under the same ids."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from itertools import chain
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Row = dict[str, Any]

_JSON = sa.JSON(none_as_null=True)
_AT_COMMIT: Row = {"deferrable": True, "initially": "DEFERRED"}
_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "study_id", "case_table_id", "kind")),
    *(sa.column(name, _JSON) for name in ("inputs", "result", "summary")),
    sa.column("created_at", sa.DateTime()),
)


def upgrade() -> None:
    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(sa.Column("case_table_id", sa.Text()))
        jobs.create_index("ix_jobs_case_table_id", ["case_table_id"])
        jobs.create_foreign_key(
            "fk_jobs_case_table_id", "case_tables", ["case_table_id"], ["id"], ondelete="CASCADE"
        )

    designs = _create(
        "designs",
        _reference("designs", "study_id", "studies", nullable=False),
        _reference("designs", "version_id", "study_versions", nullable=False, index=False),
        sa.Column("settings", _JSON, nullable=False),
        sa.Column("prior", _JSON),
        sa.Column("struck_out", sa.JSON(), nullable=False),
    )
    base = sa.ForeignKey("models.id", name="fk_models_base_id", **_AT_COMMIT)
    models = _create(
        "models",
        _reference("models", "study_id", "studies", nullable=False),
        _reference("models", "version_id", "study_versions", nullable=False, index=False),
        sa.Column("base_id", sa.Text(), base),
        sa.Column("update_digest", sa.Text()),
    )
    rules = _create(
        "rules",
        _reference("rules", "study_id", "studies"),
        _reference("rules", "model_id", "models"),
        _reference("rules", "case_table_id", "case_tables"),
        sa.Column("published", sa.Boolean(), nullable=False),
    )
    versions = _Versions()
    for job in _jobs_of("design"):
        _move_design(designs, versions, job)
    for job in _jobs_of("model"):
        _move_model(models, versions, job)
    for job in _jobs_of("rule"):
        _move_rule(rules, job)
    for job in _jobs_of("rule comparison"):
        _change(job, case_table_id=job["inputs"].pop("table"), inputs=job["inputs"])

    for table, column, target in (
        ("studies", "design_id", "designs"),
        ("studies", "model_id", "models"),
        ("decisions", "model_id", "models"),
    ):
        _check_now()
        with op.batch_alter_table(table) as batch:
            batch.create_foreign_key(f"fk_{table}_{column}", target, [column], ["id"], **_AT_COMMIT)


def _check_now() -> None:
    """PostgreSQL alters no table on which checks are waiting."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
        op.execute("SET CONSTRAINTS ALL DEFERRED")


def _reference(
    table: str, column: str, target: str, index: bool = True, **more: Any
) -> sa.Column[str]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Text(), key, index=index, **more)


def _create(name: str, *own: sa.Column[Any]) -> sa.Table:
    job = sa.ForeignKey("jobs.id", name=f"fk_{name}_job_id", ondelete="CASCADE")
    return op.create_table(
        name,
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), job),
        sa.Column("result", _JSON),
        sa.Column("summary", _JSON, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        *own,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sa.UniqueConstraint("job_id", name=f"uq_{name}_job_id"),
    )


def _jobs_of(kind: str) -> Iterator[Row]:
    """One at a time, since a model can take megabytes."""
    run = op.get_bind().execute
    own = sa.select(_jobs.c.id).where(_jobs.c.kind == kind).order_by(_jobs.c.created_at)
    for job_id in run(own).scalars().all():
        yield dict(run(_jobs.select().where(_jobs.c.id == job_id)).mappings().one())


def _change(job: Row, **values: Any) -> None:
    op.execute(_jobs.update().where(_jobs.c.id == job["id"]).values(values))


def _move(table: sa.Table, job: Row, ran: bool, **own: Any) -> None:
    """What no worker made keeps no job."""
    shared = {key: job[key] for key in ("id", "study_id", "result", "summary", "created_at")}
    op.execute(table.insert().values(job_id=job["id"] if ran else None, **shared, **own))
    if ran:
        _change(job, inputs=job["inputs"], result=None, summary={})
    else:
        op.execute(sa.text("DELETE FROM job_answers WHERE job_id = :id").bindparams(id=job["id"]))
        op.execute(_jobs.delete().where(_jobs.c.id == job["id"]))


class _Versions:
    """The version of its study that each design or model is of."""

    def __init__(self) -> None:
        self._run = op.get_bind().execute
        self._table = sa.Table("study_versions", sa.MetaData(), autoload_with=op.get_bind())
        studies = sa.table("studies", sa.column("id"), sa.column("document", _JSON))
        self._present = {row.id: row.document for row in self._run(studies.select())}

    def of_model(self, job: Row, study: Row) -> str:
        """A model's own study has the codings of its fit, so only the levels tell."""
        present = self._present[job["study_id"]]
        return self.of(job, present if list(_names(study)) == list(_names(present)) else study)

    def of(self, job: Row, document: Row) -> str:
        table = self._table
        own = table.select().where(table.c.study_id == job["study_id"]).order_by(table.c.number)
        known = self._run(own).all()
        if same := [version.id for version in known if version.document == document]:
            return str(same[0])
        ids: dict[tuple[Any, ...], int] = {}
        for old in known:
            numbers = chain(old.factor_ids, *old.level_ids)
            ids.update(zip(_names(old.document), numbers, strict=True))
        for name in _names(document):
            ids.setdefault(name, max(ids.values(), default=0) + 1)
        # The study as it is now stays the last.
        number = len(known) + 1
        if known and known[-1].document == self._present[job["study_id"]]:
            self._run(table.update().where(table.c.id == known[-1].id).values(number=number))
            number -= 1
        factors, version = document["factors"], f"v{secrets.token_hex(8)}"
        new = {"id": version, "number": number, "document": document}
        new["factor_ids"] = [ids[f["id"],] for f in factors]
        new["level_ids"] = [[ids[f["id"], level] for level in f["levels"]] for f in factors]
        self._run(table.insert(), new | {key: job[key] for key in ("study_id", "created_at")})
        return version


def _names(study: Row) -> Iterator[tuple[Any, ...]]:
    """Of its factors, and then of their levels."""
    yield from ((factor["id"],) for factor in study["factors"])
    yield from ((factor["id"], level) for factor in study["factors"] for level in factor["levels"])


def _move_design(designs: sa.Table, versions: _Versions, job: Row) -> None:
    inputs = job["inputs"]
    _move(
        designs,
        job,
        ran=job["summary"]["method"] != "imported" or "replacing" in inputs,
        version_id=versions.of(job, inputs.pop("study")),
        settings=inputs.pop("settings"),
        prior=inputs.pop("prior"),
        struck_out=inputs.pop("struck_out", []),
    )


def _move_model(models: sa.Table, versions: _Versions, job: Row) -> None:
    inputs, update = job["inputs"], {}
    if "base" in inputs:
        learnt = json.dumps([float(inputs["weight"]), inputs["decisions"]]).encode()
        update = {"base_id": inputs["base"], "update_digest": hashlib.sha256(learnt).hexdigest()}
    version = versions.of_model(job, inputs.get("study") or job["result"]["study"])
    _move(models, job, ran="study" in inputs, version_id=version, **update)


def _move_rule(rules: sa.Table, job: Row) -> None:
    inputs, summary = job["inputs"], job["summary"]
    published = summary.get("published", False)
    job["summary"] = {k: v for k, v in summary.items() if k not in ("model", "table", "published")}
    table, model = inputs.pop("table", None), inputs.pop("model", None)
    _change(job, case_table_id=table)
    ran = "options" in inputs
    _move(rules, job, ran, model_id=model, case_table_id=table, published=published)
