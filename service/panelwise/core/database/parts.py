"""Long writes as many short transactions, so that an expert's answer can commit in between."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import TypeVar

from sqlalchemy.orm import Session

T = TypeVar("T")
Step = Callable[[Session], object]

PART_SECONDS = 0.15
"""A transaction takes no further step after this long."""
_PAUSE_SECONDS = 0.06
"""A writer in another process polls for SQLite's lock, at first at least every 50 ms."""
_STEP_SECONDS = 0.03
_LARGEST_STEP = 2000


def steps(write: Callable[[Session, list[T]], object], items: Iterable[T]) -> Iterator[Step]:
    """Each writes as many items as fit a short time: a row may be an answer or a whole model."""
    remaining, size = iter(items), 1

    def step(some: list[T], session: Session) -> None:
        nonlocal size
        started = time.monotonic()
        write(session, some)
        quick = time.monotonic() - started < _STEP_SECONDS
        size = min(size * 2, _LARGEST_STEP) if quick else max(size // 2, 1)

    while some := list(islice(remaining, size)):
        yield partial(step, some)


def in_parts(
    transaction: Callable[[], AbstractContextManager[Session]],
    work: Iterable[Step],
    finish: Callable[[Session], T],
) -> T:
    """`finish` ends the last transaction, which for little work is the only one."""
    remaining = iter(work)
    while True:
        with transaction() as session:
            ends = time.monotonic() + PART_SECONDS
            for step in remaining:
                step(session)
                if time.monotonic() >= ends:
                    break
            else:
                return finish(session)
        pause()


def pause() -> None:
    time.sleep(_PAUSE_SECONDS)
