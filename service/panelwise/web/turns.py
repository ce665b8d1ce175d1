"""Requests that could crowd out the others wait their turn, and hold no thread while they do."""

from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from anyio import Semaphore, to_thread
from anyio.lowlevel import RunVar
from fastapi import Depends

T = TypeVar("T")

AT_ONCE = 2


class Turns:
    def __init__(self, at_once: int):
        self._at_once, self._semaphores = at_once, RunVar[Semaphore]("turns")

    async def run(self, work: Callable[[], T]) -> T:
        """In a thread, once it is its turn."""
        async with self._semaphore():
            return await to_thread.run_sync(work)

    async def take(self) -> AsyncIterator[None]:
        async with self._semaphore():
            yield

    def _semaphore(self) -> Semaphore:
        """This event loop's."""
        try:
            return self._semaphores.get()
        except LookupError:
            self._semaphores.set(Semaphore(self._at_once))
            return self._semaphores.get()


HEAVY = Turns(AT_ONCE)
"""Of requests that take much time or memory."""
IN_TURN = Depends(HEAVY.take, scope="function")
"""For a route's `dependencies`. The turn ends before the reply is sent, however slow its reader."""
