"""A second's memory of what every assessment asks the database: the caller and the model."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from anyio import to_thread

T = TypeVar("T")

_SECONDS = 1.0
_MOST = 10_000


class Recent:
    """A change shows at once in the process that made it, and within a second in the others."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[float, Any]] = {}

    async def get(self, key: Hashable, load: Callable[[], T]) -> T:
        entries, moment = self._entries, time.monotonic()
        if (entry := entries.get(key)) and moment < entry[0]:
            return cast(T, entry[1])
        value = await to_thread.run_sync(load)
        if len(entries) >= _MOST:
            entries.clear()
        entries[key] = (moment + _SECONDS, value)
        return value

    def clear(self) -> None:
        # A new dict, so that a load which began before the change is not kept.
        self._entries = {}
