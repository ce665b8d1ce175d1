"""Lists, a page at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

T = TypeVar("T")


@dataclass(frozen=True)
class Window:
    limit: int
    offset: int = 0


EVERYTHING = Window(limit=10**9)


class Page(BaseModel, Generic[T]):
    items: list[T]
    total: int
    limit: int
    offset: int


def page(
    session: Session, query: Select[*tuple[Any, ...]], window: Window, view: Callable[..., T]
) -> Page[T]:
    """One window on an ordered query. `view` gets each row's columns."""
    total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    rows = session.execute(query.limit(window.limit).offset(window.offset))
    items = [view(*row) for row in rows]
    return Page(items=items, total=total or 0, limit=window.limit, offset=window.offset)
