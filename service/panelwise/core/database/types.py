"""The declarative base, and column types that behave alike on SQLite and PostgreSQL."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

import numpy as np
from sqlalchemy import JSON, DateTime, Dialect, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, MappedColumn, mapped_column

from panelwise_design.arrays import Floats

Document = dict[str, Any]


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    return secrets.choice("ghjkmnpqrstuvwxyz") + secrets.token_hex(8)


def pack(numbers: Floats) -> bytes:
    """Numbers as a column holds them. Packed rows can be joined and unpacked at once."""
    return numbers.astype("<f8").tobytes()


def unpack(packed: bytes) -> Floats:
    return np.frombuffer(packed, dtype="<f8")


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone, so neither database is given one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        datetime: Moment,
        Document: JSON(none_as_null=True),
    }


def belongs_to(table: str, **options: Any) -> MappedColumn[Any]:
    """A column with the id of a row in that table. This row is deleted with that one."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def checked_at_commit(column: str) -> ForeignKey:
    """A foreign key that leaves the order of the tables alone, so it may point back."""
    return ForeignKey(column, deferrable=True, initially="DEFERRED", use_alter=True)


Id = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Created = Annotated[datetime, mapped_column(default=now)]
OfStudy = Annotated[str, belongs_to("studies", index=True)]
