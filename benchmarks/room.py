"""A congress room on one server with SQLite: `python -m benchmarks.room [SECONDS [KIND…]]`.

Experts answer an adaptive survey on their phones and think between scenarios, while a clinician
assesses cases. Each kind of answer is run after as many answers as the room's common scenarios
give, and after 35,000. The kind `entry` is the room as it scans the code and enrols.
"""

import asyncio
import random
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.accuracy_choice import ChoiceTrial
from benchmarks.accuracy_graded import RESPONSES, GradedTrial
from benchmarks.phones import Browser, Phone
from benchmarks.processes import cpu_seconds
from benchmarks.structure_trials import Trial
from benchmarks.tables import print_table
from panelwise.features.survey.service import consent_version
from panelwise.files.kinds import layout_of
from panelwise.presentation.assessments.cases import case_of
from panelwise_analysis.data.cases import random_cases
from tests.installation import Server, nec_weights, simulated_table
from tests.support import load_study, study_document

EXPERTS, THINKING, ASSESSMENTS_APART = 500, (5, 10), 0.1
SCANNING, ENTRY = 15, 40
"""Seconds within which everyone scans the code, and for which the entry is followed."""
EARLIER = (43, 1000)
"""Experts whose 35 answers are there already."""
KINDS = {
    "yes/no": Trial("add up", 0),
    **{kind: GradedTrial("add up", 0, kind=kind) for kind in RESPONSES},
    "choice": ChoiceTrial("add up", 0),
    "pick one": Trial("add up", 0, options=2),
}
"""Each is the NEC study."""
REQUESTS = {
    "page": "A page, with its files and first screen",
    "enrol": "Enrolling",
    "consent": "Consent",
    "next": "Next scenario",
    "save": "Saving",
    "assess": "Assessment",
}


class Room:
    """An open survey with an open link, and what its requests took."""

    def __init__(self, server, api, kind, earlier=0, **design):
        study, weights = KINDS[kind]._setting
        own = {"id": f"room-{list(KINDS).index(kind)}-{earlier}", "consent": "I take part freely."}
        self.study = study.model_copy(update=own)
        document, path = self.study.document(), f"/studies/{own['id']}"
        api.open_study(document, scenarios=35, method="adaptive", **design)
        if earlier:
            api.post(f"{path}/answers", content=simulated_table(document, weights, earlier, 35))
        link = api.patch(f"{path}/settings", {"enrolment": True})["enrolment_link"]
        stored = [0.0, 50.0, 100.0] if kind == "number" else range(len(study.choices))
        self.answers = [layout_of(study).answer(value) for value in stored]
        self.times, self.pid = defaultdict(list), server.process.pid
        token = link.partition("#")[2]
        self.phones = [Phone(server.port, token, self.times) for _ in range(EXPERTS)]
        self.clinician = Browser(server.port, api.key, self.times)

    async def enter(self):
        """Everyone scans the code, types a name, reads the consent text, and goes on to answer."""

        async def expert(n, phone, rng):
            await asyncio.sleep(rng.uniform(0, SCANNING))
            await phone.load("/join")
            await asyncio.sleep(rng.uniform(*THINKING))
            await phone.enrol(f"Simulated {n}")
            await phone.load("/survey")
            await asyncio.sleep(rng.uniform(*THINKING))
            await phone.consent(consent_version(self.study))
            self.times["inside"].append(time.monotonic() - self.start)
            await phone.move_on()
            await self._answer(phone, rng, rng.uniform(*THINKING))

        await self._run(expert, ENTRY)

    async def answer(self, seconds):
        """Everyone has enrolled, and is somewhere in their thoughts about the first scenario."""

        async def expert(n, phone, rng):
            await self._answer(phone, rng, rng.uniform(0, sum(THINKING) / 2))

        for n, phone in enumerate(self.phones):
            await phone.enrol(f"Simulated {n}")
            await phone.consent(consent_version(self.study))
            await phone.move_on()
        self.times.clear()
        await self._run(expert, seconds)

    def waits(self, name):
        figures = 1e3 * np.percentile(self.times[name], [50, 95, 100])
        return "{:,.0f} / {:,.0f} / {:,.0f}".format(*figures)

    async def _run(self, expert, seconds):
        self.start, before = time.monotonic(), cpu_seconds(self.pid)
        self.end = self.start + seconds
        experts = (expert(n, phone, random.Random(n)) for n, phone in enumerate(self.phones))
        await asyncio.gather(self._assess(), *experts)
        self.cpu = cpu_seconds(self.pid) - before
        for browser in (self.clinician, *self.phones):
            browser.close()

    async def _answer(self, phone, rng, thought):
        while await self._goes_on(thought):
            await phone.answer(rng.choice(self.answers), thought)
            await phone.move_on()
            thought = rng.uniform(*THINKING)

    async def _assess(self):
        study = load_study("nec")
        for row in cycle(random_cases(study, 1000)):
            body = {"case": case_of(study, row)}
            await self.clinician.call("assess", "POST", "/api/v1/studies/nec/assessments", body)
            if not await self._goes_on(ASSESSMENTS_APART):
                return

    async def _goes_on(self, pause):
        if in_time := time.monotonic() + pause < self.end:
            await asyncio.sleep(pause)
        return in_time


def print_entry(server, api):
    asyncio.run((room := Room(server, api, "yes/no")).enter())
    rows = [
        [words, f"{len(room.times[name]):,}", room.waits(name)] for name, words in REQUESTS.items()
    ]
    print_table(["Request", "How many", "Time"], rows)
    print(f"The last of {EXPERTS} had consented after {max(room.times['inside']):.0f} s.")
    print(f"{len(room.times['file']):,} files, and {room.cpu:.0f} s of CPU in all.")


def row_of(server, api, kind, earlier, seconds):
    # After one common scenario every step is chosen. The first finds no belief, as after a restart.
    asyncio.run((room := Room(server, api, kind, earlier, common=1)).answer(seconds))
    steps, waits = len(room.times["next"]), map(room.waits, ("next", "save", "assess"))
    return [kind, f"{35 * earlier:,}", f"{steps:,}", *waits, f"{1e3 * room.cpu / steps:.1f}"]


if __name__ == "__main__":
    seconds, kinds = float(sys.argv[1]) if sys.argv[1:] else 15, sys.argv[2:] or ["entry", *KINDS]
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(f"sqlite:///{scratch}/panelwise.sqlite3", Path(scratch, "log")) as server,
    ):
        api = server.api()
        api.fitted_study(study_document("nec"), weights=nec_weights(), experts=15, scenarios=35)
        if "entry" in kinds:
            kinds.remove("entry")
            print_entry(server, api)
        header = ["Answer", "Earlier answers", "Steps", "Next scenario", "Saving", "Assessment"]
        rows = (row_of(server, api, own, n, seconds) for own in kinds for n in EARLIER)
        if kinds:
            print_table([*header, "CPU for a step"], rows)
