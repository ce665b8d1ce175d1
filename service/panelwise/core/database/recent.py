"""A second's memory of what every assessment asks the database: the caller and the model."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from anyio import to_thread

T = TypeVar("T")

_SECONDS = 1.0
_EARLY = 0.25
"""One request renews an entry this long before its end, so that not all miss it at once."""
_MOST = 10_000


@dataclass(slots=True)
class _Entry:
    value: Any
    expires: float
    renewing: bool = False


class Recent:
    """A change shows at once in the process that made it, and within a second in the others."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}

    async def get(self, key: Hashable, load: Callable[[], T]) -> T:
        entries, moment = self._entries, time.monotonic()
        if (entry := entries.get(key)) and moment < entry.expires:
            if moment < entry.expires - _EARLY or entry.renewing:
                return cast(T, entry.value)
            entry.renewing = True
        try:
            value = await to_thread.run_sync(load)
        except Exception:
            entries.pop(key, None)
            raise
        if len(entries) >= _MOST:
            entries.clear()
        entries[key] = _Entry(value, moment + _SECONDS)
        return value

    def forget(self, key: Hashable) -> None:
        self._entries.pop(key, None)

    def clear(self) -> None:
        # A new dict, so that a load which began before the change is not kept.
        self._entries = {}
