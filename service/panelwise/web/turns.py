"""Requests that take much time or memory wait their turn, and hold no thread while they do."""

from collections.abc import AsyncIterator

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import Depends

AT_ONCE = 2

_TURNS = RunVar[Semaphore]("turns")


def turns() -> Semaphore:
    """This event loop's."""
    try:
        return _TURNS.get()
    except LookupError:
        _TURNS.set(Semaphore(AT_ONCE))
        return _TURNS.get()


async def _take_turn() -> AsyncIterator[None]:
    async with turns():
        yield


IN_TURN = Depends(_take_turn, scope="function")
"""For a route's `dependencies`. The turn ends before the reply is sent, however slow its reader."""
