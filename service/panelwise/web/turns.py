"""Requests that could crowd out the others wait their turn, and hold no thread while they do."""

from collections.abc import AsyncIterator

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import Depends

AT_ONCE = 2


class Turns:
    def __init__(self, at_once: int):
        self._at_once, self._semaphores = at_once, RunVar[Semaphore]("turns")
        self.taken = Depends(self._take, scope="function")
        """For a route's `dependencies`. It ends before the reply is sent to a slow reader."""

    def __call__(self) -> Semaphore:
        """This event loop's."""
        try:
            return self._semaphores.get()
        except LookupError:
            self._semaphores.set(Semaphore(self._at_once))
            return self._semaphores.get()

    async def _take(self) -> AsyncIterator[None]:
        async with self():
            yield


turns = Turns(AT_ONCE)
"""Of requests that take much time or memory."""
IN_TURN = turns.taken
