"""Every table, and bringing a database up to date."""

from importlib import import_module

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, exc

from panelwise.database.connection import Database
from panelwise.database.types import Base
from panelwise_design import InputError

_FEATURES_WITH_TABLES = (
    "accounts",
    "experts",
    "jobs",
    "studies",
    "survey",
)


def metadata() -> MetaData:
    for feature in _FEATURES_WITH_TABLES:
        import_module(f"panelwise.{feature}.tables")
    return Base.metadata


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection, "metadata": metadata()})
    config.set_main_option("script_location", "panelwise_migrations:.")
    return config


def migrate(database: Database) -> None:
    """Apply the revisions that are missing. Of servers that start together, one does it."""
    with database.lock("migration"), database.write() as session:
        connection = session.connection()
        config = alembic_config(connection)
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        current = MigrationContext.configure(connection).get_current_revision()
        if current is not None and current not in known:
            raise InputError(
                f"this database has format {current}, from a newer Panelwise. Upgrade Panelwise."
            )
        if current != known[0]:
            command.upgrade(config, "head")


def open_database(url: str) -> Database:
    """The database, ready for use, or an error of one line."""
    database = Database(url)
    try:
        migrate(database)
    except exc.DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise InputError(f"cannot open the database {database.url}: {cause}") from None
    return database
