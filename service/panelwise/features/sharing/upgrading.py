"""An archive's rows go through the same revisions as a database, in one that lives in memory."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import JSON, DateTime, MetaData, NullPool, Table, create_engine, event, exc

from panelwise.core.database.schema import upgrade
from panelwise.core.database.types import Document, Moment, new_id
from panelwise.core.schemas import validated
from panelwise.features.sharing.rows import Rows, row_form, study_tables
from panelwise.features.sharing.soundness import MISSHAPEN, damaged


def upgraded(revision: str, read: Callable[[dict[str, Table]], Rows]) -> Rows:
    """`read` gets the study's tables as they were at that revision, and gives their rows."""
    with create_engine("sqlite://", poolclass=NullPool, hide_parameters=True).begin() as connection:
        upgrade(connection, revision)
        event.listen(earlier := MetaData(), "column_reflect", _own_type)
        earlier.reflect(connection)
        rows, run = read(study_tables(earlier)), connection.execute
        try:
            for name, own in rows.items():
                if own:
                    run(earlier.tables[name].insert(), [_with_tokens(row) for row in own])
            upgrade(connection)
            found = {n: run(table.select()).mappings().all() for n, table in study_tables().items()}
        except exc.IntegrityError:
            raise damaged("it holds something twice, or lacks a value") from None
        except (exc.StatementError, *MISSHAPEN):
            raise damaged("its rows cannot be read") from None
    return {
        name: [dict(validated(row_form(table), dict(row), name)) for row in found[name]]
        for name, table in study_tables().items()
    }


def _own_type(inspector: Any, table: Any, column: Document) -> None:
    if isinstance(column["type"], DateTime):
        column["type"] = Moment()
    elif isinstance(column["type"], JSON):
        column["type"] = JSON(none_as_null=True)


def _with_tokens(row: Document) -> Document:
    """An archive's tokens are all empty, and a table wants each to be unlike the others."""
    return row | {name: new_id() for name in row if name.endswith("token") and row[name] == ""}
