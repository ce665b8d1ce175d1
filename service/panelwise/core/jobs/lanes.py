"""How many jobs a worker runs at once, and how long jobs make way for quick ones."""

import threading
import time
from queue import LifoQueue

from sqlalchemy import select

from panelwise.core.database.connection import Database
from panelwise.core.jobs.kinds import Kinds, Lane
from panelwise.core.jobs.places import Place
from panelwise.core.jobs.runner import carry_out, is_mine, put_back, start
from panelwise.core.tables.jobs import Job

AT_ONCE: dict[Lane, int] = {"quick": 3, "long": 1, "mail": 3}
QUICK_SECONDS = 10.0
"""A job that has run for longer has shown itself to be long."""


class Lanes:
    """Make it before the process has threads or a database connection."""

    def __init__(self, url: str, kinds: Kinds):
        self._kinds = kinds
        # The place that was used last has imported most.
        self._free = LifoQueue[Place]()
        for _ in range(AT_ONCE["quick"] + AT_ONCE["long"]):
            self._free.put(Place(url, kinds))
        self._quick_since: dict[str, float] = {}
        self._changing = threading.Lock()

    def lane_of(self, job: Job) -> Lane:
        if job.status == "queued" and job.attempts:
            return "long"
        return self._kinds[job.kind].lane if job.kind in self._kinds else "quick"

    def run(self, database: Database, job_id: str, lane: Lane) -> None:
        if lane == "mail":
            # It stops between letters. A letter that was cut off might have left, or not.
            if job := start(database, job_id):
                carry_out(database, self._kinds, job)
            return
        place = self._free.get()
        if job := start(database, job_id):
            with self._changing:
                self._quick_since |= {job_id: time.monotonic()} if lane == "quick" else {}
            place.run(job, lambda: self._wanted(database, job))
            with self._changing:
                self._quick_since.pop(job_id, None)
        self._free.put(place)

    def _wanted(self, database: Database, job: Job) -> bool:
        with database.read() as session:
            if not is_mine(session, job):
                return False
            waiting = session.scalars(select(Job).where(Job.status == "queued"))
            in_the_way = self._fills_the_lane(job) and "quick" in map(self.lane_of, waiting)
        if in_the_way:
            put_back(database, job)
        return not in_the_way

    def _fills_the_lane(self, job: Job) -> bool:
        """Whether long jobs hold the whole quick lane, and this one has the least to lose."""
        with self._changing:
            since = dict(self._quick_since)
        if len(since) < AT_ONCE["quick"] or since.get(job.id) != max(since.values()):
            return False
        return time.monotonic() - since[job.id] > QUICK_SECONDS
