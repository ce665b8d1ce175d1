"""The database, for commands that work on an installation."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy.orm import Session


@contextmanager
def transaction(*, create: bool = False) -> Iterator["Session"]:
    """Only a command that sets up an installation may `create` its database."""
    from panelwise.core.database.schema import open_database
    from panelwise.core.settings import load_settings

    database = open_database(load_settings().database_url, create=create)
    with closing(database), database.write() as session:
        yield session
