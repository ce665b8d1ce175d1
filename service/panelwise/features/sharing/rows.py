"""Which tables make up a study, and their rows as an archive holds them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, create_model
from sqlalchemy import JSON, Column, ColumnElement, ForeignKey, MetaData, Table, and_, or_, select
from sqlalchemy.schema import sort_tables

from panelwise.core.database.schema import metadata
from panelwise.core.database.types import Base, Document, Moment
from panelwise.core.tables.experts import ARRIVED
from panelwise.features.decisions.schemas import CandidateInputs

STAY_BEHIND = ("decisions", "decision_settings", "cds_outcomes", "keys", "members")
"""Tables about patients, and who has access. What refers only to these stays behind with them."""
JOBS_THAT_STAY = (CandidateInputs.kind,)
"""Kinds of job that work on real decisions."""

Rows = dict[str, list[Document]]
"""By the name of their table."""

_BOUNDED: dict[Any, Any] = {
    int: Annotated[int, Field(ge=-(2**31), lt=2**31)],
    datetime: Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC))],
}
_ID = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
_CONFIG = ConfigDict(
    extra="forbid", allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64"
)


def study_tables(tables: MetaData | None = None) -> dict[str, Table]:
    """`studies` and every table that foreign keys tie to it, each after those it refers to."""
    found: dict[str, Table] = {}
    everything = sorted((tables or metadata()).tables.values(), key=lambda table: table.name)
    for table in sort_tables(everything, skip_fn=lambda key: bool(key.deferrable)):
        tied = any(key.column.table.name in found for key in table.foreign_keys)
        if table.name == "studies" or (tied and table.name not in STAY_BEHIND):
            found[table.name] = table
    return found


def ties(table: Table) -> Iterator[ForeignKey]:
    """The foreign keys that make a row the study's: not those that point back, or elsewhere."""
    keys = sorted(table.foreign_keys, key=lambda key: key.parent.name)
    own = study_tables(table.metadata)
    return (key for key in keys if key.column.table.name in own and not key.deferrable)


def travels(table: Table, study_id: str) -> ColumnElement[bool]:
    """Whether a row is the study's, and goes into its archive."""
    if table.name == "studies":
        return table.c.id == study_id
    inside = {
        key.parent: key.parent.in_(select(key.column).where(travels(key.column.table, study_id)))
        for key in ties(table)
    }
    whole = [
        or_(column.is_(None), test) if column.nullable else test for column, test in inside.items()
    ]
    own = and_(*whole, or_(*inside.values())) if all(c.nullable for c in inside) else and_(*whole)
    if table.name == "showings":
        return own & ARRIVED
    if table.name == "letters":
        return own & (table.c.status != "waiting")
    if table.name == "jobs":
        return own & (table.c.status == "done") & table.c.kind.not_in(JOBS_THAT_STAY)
    return own


@lru_cache(maxsize=64)
def row_form(table: Table) -> type[BaseModel]:
    """Checks a row against the types that its table declares."""
    fields: dict[str, Any] = {}
    for name, kind in _column_types(table).items():
        for plain, bounded in _BOUNDED.items():
            kind = {plain: bounded, plain | None: bounded | None}.get(kind, kind)
        fields[name] = (_ID if name == "id" and kind is str else kind, ...)
    return create_model(table.name, __config__=_CONFIG, **fields)


def _column_types(table: Table) -> dict[str, Any]:
    """From the table's class. A table of an earlier revision has none, only its SQL types."""
    for mapper in Base.registry.mappers:
        if mapper.local_table is table:
            hints = get_type_hints(mapper.class_)
            return {column.name: get_args(hints[column.name])[0] for column in table.columns}
    return {column.name: _sql_type(column) for column in table.columns}


def _sql_type(column: Column[Any]) -> Any:
    if isinstance(column.type, JSON):
        return Any
    kind = datetime if isinstance(column.type, Moment) else column.type.python_type
    return kind | None if column.nullable else kind
