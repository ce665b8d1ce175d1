"""An expert answers while a large study is worked on.

`python -m benchmarks.large_study [EXPERTS SCENARIOS [WORD…]]` runs the first import, and the steps
whose names hold a word. The application runs in this process, so that its write lock can be timed.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from fastapi.testclient import TestClient

from benchmarks.processes import peak_megabytes
from benchmarks.tables import print_header, print_row
from panelwise.app.processes import web_app
from panelwise.app.work import KINDS
from panelwise.core.jobs.runner import run_job
from tests.installation import COMMAND, SMALL, Api, bearer, nec_weights, new_key, simulated_table
from tests.support import study_document

NEC = "/studies/nec"


class TimedLock:
    """Notes the processor time that each holder uses."""

    def __init__(self):
        self._lock, self.held = threading.Lock(), []

    def __enter__(self):
        self._lock.acquire()
        self._since = time.thread_time()

    def __exit__(self, *_):
        self.held.append(time.thread_time() - self._since)
        self._lock.release()


@contextmanager
def answering(expert, showing):
    """Gives the seconds that each answer took: by the clock, and of the process's processor."""
    waits, done = [], threading.Event()

    def answer():
        for choice in cycle(("yes", "no")):
            clock, processor = time.perf_counter(), time.process_time()
            time.sleep(0.001)
            expert.put(f"/survey/answers/{showing}", {"answer": choice})
            waits.append((time.perf_counter() - clock, time.process_time() - processor))
            if done.wait(0.1):
                return

    thread = threading.Thread(target=answer)
    thread.start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()


def steps(api, database, experts, scenarios, folder):
    study = study_document("nec")
    api.post("/studies", study)
    table = simulated_table(study, nec_weights(), experts, scenarios)
    yield "Import answers", lambda: api.post(f"{NEC}/answers", content=table)
    yield "Import them again", lambda: api.post(f"{NEC}/answers", content=table)
    listed = (api.get(f"{NEC}/experts?limit=1000&offset={n}") for n in range(0, experts, 1000))
    panel = [own for page in listed for own in page["items"]]
    rows = (f"{own['name']},{own['id']}@example.org,Centre {n % 9}" for n, own in enumerate(panel))
    roster = "\n".join(["name,email,centre", *rows])
    yield "Import every expert's details", lambda: api.post(f"{NEC}/experts/import", content=roster)
    yield "List one answer", lambda: api.get(f"{NEC}/answers?limit=1")
    yield "List one expert", lambda: api.get(f"{NEC}/experts?limit=1")
    yield "Show progress", lambda: api.get(f"{NEC}/progress")
    yield "Download answers", lambda: api.send("GET", f"{NEC}/answers?format=csv")
    archive = []

    def download():
        reply = api.client.get(f"/api/v1{NEC}/archive", headers=bearer(api.key))
        archive.extend([reply.content] * reply.is_success)
        return "" if archive else " (refused)"

    yield "Download the archive", download
    yield "Ask for a fit", lambda: api.post(f"{NEC}/models", {"estimator": "ml"})
    yield "Erase an expert", lambda: api.delete(f"{NEC}/experts/{panel[0]['id']}", expect=204)

    def erase_during_backup():
        with subprocess.Popen([*COMMAND, "backup", folder / "backup"], stderr=subprocess.DEVNULL):
            while not list(folder.glob(".backup-*/draft")):
                time.sleep(0.1)
            api.delete(f"{NEC}/experts/{panel[1]['id']}")
        while list(folder.glob("*.erasing-*")):
            time.sleep(0.1)

    yield "Erase during a backup", erase_during_backup
    fewer = study["factors"][:-1]
    amended = {"study": study | {"factors": fewer}, "feedback": True}
    yield "Draft an amended feedback round", lambda: api.post(f"{NEC}/rounds", amended)
    yield "List one answer, amended", lambda: api.get(f"{NEC}/answers?limit=1")
    design = {}
    asked = {"scenarios": 10}
    yield "Ask for its design", lambda: design.update(api.post(f"{NEC}/designs", asked))
    if design:
        run_job(database, KINDS, design["id"])
        yield "Open its round", lambda: api.post(f"{NEC}/open", {"design": design["id"]})
    yield "Delete the study", lambda: api.delete(f"{NEC}?confirm=nec", expect=204)
    if archive:
        yield "Import the archive", lambda: api.post("/archives", content=archive[0])


def main(experts=10_000, scenarios=35, *only):
    with tempfile.TemporaryDirectory() as name:
        url = os.environ["PANELWISE_DATABASE_URL"] = f"sqlite:///{name}/panelwise.sqlite3"
        app = web_app()
        database, lock = app.state.database, TimedLock()
        database._turn = database._sweeper._turn = lock
        with TestClient(app) as client:
            api = Api(client, new_key(url))
            api.post("/studies", SMALL)
            run_job(
                database, KINDS, design := api.post("/studies/ward/designs", {"scenarios": 8})["id"]
            )
            api.post("/studies/ward/open", {"design": design})
            expert = api.using(api.invite()["token"])
            showing = expert.get("/survey/next")["scenario"]["id"]
            figures = ("CPU s", "Peak MB", "Longest write, CPU s", "Slowest answer, CPU s")
            print_header("Step", *figures, "Slowest answer, s")
            size = int(experts), int(scenarios)
            for n, (step, run) in enumerate(steps(api, database, *size, Path(name))):
                if n and only and not any(word in step for word in only):
                    continue
                lock.held.clear()
                peak_megabytes(os.getpid())
                before = time.process_time()
                with answering(expert, showing) as waits:
                    remark = run()
                clock, processor = map(max, zip(*waits, strict=True))
                print_row(
                    step + (remark if isinstance(remark, str) else ""),
                    f"{time.process_time() - before:.1f}",
                    f"{peak_megabytes(os.getpid()):,.0f}",
                    *(f"{seconds:.2f}" for seconds in (max(lock.held), processor, clock)),
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
