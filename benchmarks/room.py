"""A congress room on one server with SQLite: `python -m benchmarks.room [SECONDS [KIND…]]`.

Experts answer an adaptive survey and think between scenarios, while a clinician assesses cases.
Each kind of answer is run after as many answers as the room's common scenarios give, and after
35,000.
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
import orjson

from benchmarks.accuracy_choice import ChoiceTrial
from benchmarks.accuracy_graded import RESPONSES, GradedTrial
from benchmarks.processes import cpu_seconds
from benchmarks.structure_trials import Trial
from benchmarks.tables import print_table
from panelwise.files.kinds import layout_of
from panelwise.presentation.assessments.cases import case_of
from panelwise_analysis.data.cases import random_cases
from tests.installation import Server, nec_weights, simulated_table
from tests.support import load_study, study_document

EXPERTS, THINKING, ASSESSMENTS_APART = 500, (5, 10), 0.1
EARLIER = (43, 1000)
"""Experts whose 35 answers are there already."""
KINDS = {
    "yes/no": Trial("add up", 0),
    **{kind: GradedTrial("add up", 0, kind=kind) for kind in RESPONSES},
    "choice": ChoiceTrial("add up", 0),
    "pick one": Trial("add up", 0, options=2),
}
"""Each is the NEC study."""


class Browser:
    """One connection. It takes far less of the server's cores than a client library would."""

    def __init__(self, port, token, times):
        self._port, self._token, self._times, self._streams = port, token, times, None

    async def call(self, method, path, body=None):
        start, data = time.perf_counter(), orjson.dumps(body) if body else b""
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        writer.write(
            f"{method} /api/v1{path} HTTP/1.1\r\nHost: room\r\n"
            f"Authorization: Bearer {self._token}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(data)}\r\n\r\n".encode()
            + data
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        assert head.split()[1] == b"200", reply
        self._times[method].append(time.perf_counter() - start)
        return orjson.loads(reply)


async def goes_on(pause, end):
    if in_time := time.monotonic() + pause < end:
        await asyncio.sleep(pause)
    return in_time


async def expert(browser, answers, rng, end):
    await asyncio.sleep(rng.uniform(0, np.mean(THINKING)))
    while scenario := (await browser.call("GET", "/survey/next"))["scenario"]:
        if not await goes_on(rng.uniform(*THINKING), end):
            return
        answer = {"answer": rng.choice(answers)}
        await browser.call("PUT", f"/survey/answers/{scenario['id']}", answer)


async def clinician(browser, end):
    study = load_study("nec")
    for row in cycle(random_cases(study, 1000)):
        await browser.call("POST", "/studies/nec/assessments", {"case": case_of(study, row)})
        if not await goes_on(ASSESSMENTS_APART, end):
            return


async def fill_room(server, key, tokens, answers, seconds):
    """The seconds that each request took, by its method."""
    times, end = defaultdict(list), time.monotonic() + seconds
    people = [clinician(Browser(server.port, key, times), end)]
    for n, token in enumerate(tokens):
        people.append(expert(Browser(server.port, token, times), answers, random.Random(n), end))
    await asyncio.gather(*people)
    return times


def room(server, api, kind, earlier, seconds):
    study, weights = KINDS[kind]._setting
    document = study.document() | {"id": f"room-{list(KINDS).index(kind)}-{earlier}"}
    path = f"/studies/{document['id']}"
    # Without common scenarios every step is chosen, however short the run.
    api.open_study(document, scenarios=35, method="adaptive", common=0)
    api.post(f"{path}/experts/import", content="\n".join(["name", *map(str, range(EXPERTS))]))
    tokens = [own["token"] for own in api.get(f"{path}/experts?limit={EXPERTS}")["items"]]
    if earlier:
        api.post(f"{path}/answers", content=simulated_table(document, weights, earlier, 35))
    stored = [0.0, 50.0, 100.0] if kind == "number" else range(len(study.choices))
    answers = [layout_of(study).answer(value) for value in stored]
    before = cpu_seconds(server.process.pid)
    times = asyncio.run(fill_room(server, api.key, tokens, answers, seconds))
    cpu = (cpu_seconds(server.process.pid) - before) / len(times["GET"])
    waits = (np.percentile(times[method], [50, 95, 100]) for method in ("GET", "PUT", "POST"))
    cells = ("{:,.0f} / {:,.0f} / {:,.0f}".format(*1e3 * own) for own in waits)
    return [kind, f"{35 * earlier:,}", f"{len(times['GET']):,}", *cells, f"{1e3 * cpu:.1f}"]


if __name__ == "__main__":
    seconds, kinds = float(sys.argv[1]) if sys.argv[1:] else 60, sys.argv[2:] or KINDS
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(f"sqlite:///{scratch}/panelwise.sqlite3", Path(scratch, "log")) as server,
    ):
        api = server.api()
        api.fitted_study(study_document("nec"), weights=nec_weights(), experts=15, scenarios=35)
        header = ["Answer", "Earlier answers", "Steps", "Next scenario", "Saving", "Assessment"]
        rows = (room(server, api, kind, earlier, seconds) for kind in kinds for earlier in EARLIER)
        print_table([*header, "CPU for a step"], rows)
