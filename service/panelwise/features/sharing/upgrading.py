"""An archive's rows go through the same revisions as a database, in one that lives in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import JSON, Connection, DateTime, MetaData, NullPool, create_engine, event, exc

from panelwise.core.database.schema import upgrade
from panelwise.core.database.types import Document, Moment, new_id
from panelwise.core.schemas import validated
from panelwise.features.sharing.rows import Rows, row_form, study_tables
from panelwise.features.sharing.soundness import MISSHAPEN, damaged


class Scratch:
    def __init__(self, connection: Connection, revision: str):
        self._connection = connection
        upgrade(connection, revision)
        self.tables = MetaData()
        """As they were at that revision."""
        event.listen(self.tables, "column_reflect", _own_type)
        self.tables.reflect(connection)

    def upgraded(self, rows: Rows) -> Rows:
        run = self._connection.execute
        try:
            for name, own in rows.items():
                if own:
                    run(self.tables.tables[name].insert(), [_with_tokens(row) for row in own])
            upgrade(self._connection)
            found = {n: run(table.select()).mappings().all() for n, table in study_tables().items()}
        except exc.IntegrityError:
            raise damaged("it holds something twice, or lacks a value") from None
        except (exc.StatementError, *MISSHAPEN):
            raise damaged("its rows cannot be read") from None
        return {
            name: [dict(validated(row_form(table), dict(row), name)) for row in found[name]]
            for name, table in study_tables().items()
        }


@contextmanager
def scratch_database(revision: str) -> Iterator[Scratch]:
    with create_engine("sqlite://", poolclass=NullPool, hide_parameters=True).begin() as connection:
        yield Scratch(connection, revision)


def _own_type(inspector: Any, table: Any, column: Document) -> None:
    if isinstance(column["type"], DateTime):
        column["type"] = Moment()
    elif isinstance(column["type"], JSON):
        column["type"] = JSON(none_as_null=True)


def _with_tokens(row: Document) -> Document:
    """An archive's tokens are all empty, and a table wants each to be unlike the others."""
    return row | {name: new_id() for name in row if name.endswith("token") and row[name] == ""}
