"""Every table, and bringing a database up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.resources import files
from pkgutil import iter_modules

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, exc

from panelwise.core import tables
from panelwise.core.database.connection import Database
from panelwise.core.database.types import Base
from panelwise_design import InputError


def metadata() -> MetaData:
    for module in iter_modules(tables.__path__, f"{tables.__name__}."):
        import_module(module.name)
    return Base.metadata


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection, "metadata": metadata()})
    config.set_main_option("script_location", "panelwise_migrations:.")
    return config


@cache
def revisions() -> list[str]:
    """Every revision of the tables, from the first to the present one."""
    scripts = ScriptDirectory(str(files("panelwise_migrations")))
    return [script.revision for script in scripts.walk_revisions()][::-1]


def upgrade(connection: Connection, revision: str = "head") -> None:
    command.upgrade(alembic_config(connection), revision)


def _is_current(connection: Connection) -> bool:
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in revisions():
        raise InputError(
            f"this database has format {current}, from a newer Panelwise. Upgrade Panelwise."
        )
    return current == revisions()[-1]


def open_database(url: str, *, create: bool = True) -> Database:
    """The database, up to date. Of servers that start together, one applies the revisions."""
    database = Database(url, create)
    with _opening(database), database.lock("migration"):
        with database.read() as session:
            current = _is_current(session.connection())
        if not current:
            with database.alter() as connection:
                upgrade(connection)
    return database


def require_current(database: Database) -> None:
    with _opening(database), database.read() as session:
        if not _is_current(session.connection()):
            raise InputError(
                f"the database {database.url} is empty, or from an earlier Panelwise. "
                "Check PANELWISE_DATABASE_URL, or use the version that runs on it."
            )


@contextmanager
def _opening(database: Database) -> Iterator[None]:
    try:
        yield
    except exc.DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise InputError(f"cannot open the database {database.url}: {cause}") from None
