"""What a route can ask for beside its caller."""

from typing import Annotated, cast

from fastapi import Depends, Query, Request

from panelwise.core.database.connection import Database
from panelwise.core.database.paging import Window
from panelwise.core.settings import Settings

# Dependencies are async because FastAPI would send each plain one to a thread.


def settings_of(request: Request) -> Settings:
    return cast(Settings, request.app.state.settings)


def database_of(request: Request) -> Database:
    return cast(Database, request.app.state.database)


async def _database(request: Request) -> Database:
    return database_of(request)


async def _base_url(request: Request) -> str:
    return settings_of(request).public_url or str(request.base_url).rstrip("/")


async def _address(request: Request) -> str:
    return request.client.host if request.client else ""


async def _window(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Window:
    return Window(limit, offset)


Db = Annotated[Database, Depends(_database)]
BaseUrl = Annotated[str, Depends(_base_url)]
"""What links start with; it has no slash at its end."""
Address = Annotated[str, Depends(_address)]
Paged = Annotated[Window, Depends(_window)]
