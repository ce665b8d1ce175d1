"""Requests that could crowd out the others wait their turn, and hold no thread while they do."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from anyio import Semaphore, to_thread
from anyio.lowlevel import RunVar
from fastapi import Depends

T = TypeVar("T")

AT_ONCE = 2
_SHORT_SECONDS = 0.03


class Turns:
    def __init__(self, at_once: int):
        self._at_once, self._semaphores = at_once, RunVar[Semaphore]("turns")

    async def run(self, work: Callable[[], T]) -> T:
        """In a thread, once it is its turn."""
        async with self.semaphore():
            return await to_thread.run_sync(work)

    async def take(self) -> AsyncIterator[None]:
        async with self.semaphore():
            yield

    def semaphore(self) -> Semaphore:
        """This event loop's."""
        try:
            return self._semaphores.get()
        except LookupError:
            self._semaphores.set(Semaphore(self._at_once))
            return self._semaphores.get()


class ShortTurns:
    """One at a time, since threads that compute side by side take twice the processor time.

    The next starts beside one that takes unusually long, up to `at_once` in all.
    """

    def __init__(self, at_once: int):
        self._running, self._starting = Turns(at_once), Turns(1)

    async def run(self, work: Callable[[], T]) -> T:
        async with self._running.semaphore():
            async with self._starting.semaphore():
                done = asyncio.ensure_future(to_thread.run_sync(work))
                await asyncio.wait([done], timeout=_SHORT_SECONDS)
            return await done


HEAVY = Turns(AT_ONCE)
"""Of requests that take much time or memory."""
IN_TURN = Depends(HEAVY.take, scope="function")
"""For a route's `dependencies`. The turn ends before the reply is sent, however slow its reader."""
