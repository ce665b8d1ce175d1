"""Cases that reach the server at the same moment are assessed as one array."""

import asyncio

import numpy as np

from panelwise.presentation.assessments.records import Record, Recorder
from panelwise_design.arrays import Floats


class Together:
    """Most of one case's cost is NumPy's overhead, which a whole array pays only once.

    Nobody waits for company: the work is done on the event loop's very next turn.
    """

    def __init__(self, recorder: Recorder):
        self._recorder = recorder
        self._waiting: dict[asyncio.AbstractEventLoop, list[tuple[Floats, asyncio.Future[Record]]]]
        self._waiting = {}

    def assess(self, values: Floats) -> asyncio.Future[Record]:
        """For (1, F) values that are all known."""
        loop = asyncio.get_running_loop()
        if loop not in self._waiting:
            self._waiting[loop] = []
            loop.call_soon(self._work, loop)
        self._waiting[loop].append((values, record := loop.create_future()))
        return record

    def _work(self, loop: asyncio.AbstractEventLoop) -> None:
        cases, futures = zip(*self._waiting.pop(loop), strict=True)
        try:
            records = self._recorder.records(self._recorder.assessor.assess(np.concatenate(cases)))
            for future, record in zip(futures, records, strict=True):
                if not future.cancelled():
                    future.set_result(record)
        except Exception as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
