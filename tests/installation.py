"""Fixtures for a database, and an admin's way through the API: in process or on a real server."""

import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing

import httpx2
import numpy as np
import pytest

from tests.postgres import Postgres
from tests.support import load_study, load_weights, study_document, study_path

ON_POSTGRES = os.environ.get("PANELWISE_TEST_DATABASE") == "postgresql"
COMMAND = [sys.executable, "-m", "panelwise"]

SMALL = {
    "id": "ward",
    "title": "Admit or send home",
    "question": "Would you admit this patient?",
    "positive": "Admit",
    "negative": "Send home",
    "factors": [
        {"id": "age", "label": "Age", "unit": "years", "levels": [40, 60, 80], "coding": "linear"},
        {"id": "fever", "label": "Fever", "levels": ["No", "Yes"], "help": "Above 38.5 °C"},
        {"id": "support", "label": "Support at home", "levels": ["None", "Some", "Full"]},
    ],
}
SMALL_WEIGHTS = np.array([-3.0, 0.05, 1.2, -0.6, -1.2])
CASE = {"age": 70, "fever": "Yes", "support": "None"}
PASSWORD = "a long enough password"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_url(request, tmp_path_factory):
    from panelwise.core.database.schema import open_database

    if ON_POSTGRES:
        url = request.getfixturevalue("postgres").new_database()
    else:
        url = f"sqlite:///{tmp_path_factory.mktemp('migrated') / 'panelwise.sqlite3'}"
    open_database(url).close()
    return url


@pytest.fixture
def database_url(migrated_url, tmp_path):
    """An empty installation: on SQLite, or on PostgreSQL under `make test-postgres`."""
    from panelwise.core.database.connection import Database
    from panelwise.core.database.schema import metadata

    if not ON_POSTGRES:
        return f"sqlite:///{shutil.copy(migrated_url.removeprefix('sqlite:///'), tmp_path)}"
    with closing(Database(migrated_url)) as database, database.write() as session:
        for table in reversed(metadata().sorted_tables):
            session.execute(table.delete())
    return migrated_url


@pytest.fixture
def blank_url(request, tmp_path):
    """A database of the same kind as `database_url`, without even tables."""
    if ON_POSTGRES:
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{tmp_path / 'blank.sqlite3'}"


def new_key(url, scope="admin", study=None):
    from panelwise.core.database.schema import open_database
    from panelwise.features.accounts.keys import create_key
    from panelwise.features.accounts.schemas import NewKey

    with closing(open_database(url)) as database, database.write() as session:
        return create_key(session, NewKey(scope=scope, study=study)).key


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Api:
    """Calls under /api/v1 with a key. A call must succeed, or give the status `expect`."""

    def __init__(self, client, key, run_jobs=lambda: None):
        self.client, self.key, self.run_jobs = client, key, run_jobs

    def using(self, key):
        return Api(self.client, key, self.run_jobs)

    def send(self, method, path, json=None, expect=None, headers=None, **options):
        headers = (bearer(self.key) if self.key else {}) | (headers or {})
        reply = self.client.request(method, f"/api/v1{path}", json=json, headers=headers, **options)
        assert reply.status_code == expect if expect else reply.is_success, (
            f"{method} {path}: {reply.status_code} {reply.text[:2000]}"
        )
        return reply

    def call(self, method, path, json=None, **options):
        reply = self.send(method, path, json, **options)
        return reply.json() if reply.content else None

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.call("POST", path, json, **options)

    def put(self, path, json=None, **options):
        return self.call("PUT", path, json, **options)

    def patch(self, path, json=None, **options):
        return self.call("PATCH", path, json, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def job(self, path, json=None, status="done", **options):
        """Start a job, and give its last state."""
        reply = self.send("POST", path, json, expect=202, **options)
        self.run_jobs()
        job = self.get(reply.headers["Location"].partition("/api/v1")[2], params={"wait": 120})
        assert job["status"] == status, job["error"]
        return job

    def open_study(self, document=SMALL, **design):
        """Create the study, and open its survey, by default on one set. Gives the design."""
        study = self.post("/studies", document)["id"]
        made = self.job(f"/studies/{study}/designs", {"scenarios": 8, "blocks": 1} | design)
        self.post(f"/studies/{study}/open", {"design": made["id"]})
        return made

    def failed_design(self):
        """Create the small study, and ask for a design under a prior that leaves no doubt."""
        self.post("/studies", SMALL)
        terms = ["constant", "age", "fever=Yes", "support=Some", "support=Full"]
        prior = [{"term": term, "estimate": 40 * (term == "constant")} for term in terms]
        return self.job("/studies/ward/designs", {"scenarios": 8, "prior": prior}, status="failed")

    def invite(self, study="ward", name="expert-a", **fields):
        """A new expert, as the API gives it."""
        return self.post(f"/studies/{study}/experts", {"name": name} | fields)

    def answer_all(self, decide=lambda scenario: "yes"):
        """With an expert's token as the key: go through the survey. Gives the scenarios."""
        seen = []
        while scenario := self.get("/survey/next")["scenario"]:
            self.put(f"/survey/answers/{scenario['id']}", {"answer": decide(scenario)})
            seen.append(scenario)
        return seen

    def add_answers(self, document=SMALL, weights=SMALL_WEIGHTS, experts=8, scenarios=16, seed=0):
        """Import a simulated panel's answers into a study that exists."""
        table = simulated_table(document, weights, experts, scenarios, seed)
        return self.post(f"/studies/{document['id']}/answers", content=table)

    def fitted_study(self, document=SMALL, **simulation):
        """Create the study, import simulated answers, fit and publish. Gives the model."""
        study = self.post("/studies", document)["id"]
        self.add_answers(document, **simulation)
        model = self.job(f"/studies/{study}/models", {})
        self.post(f"/studies/{study}/publish", {"model": model["id"]})
        return model

    def published_nec(self, **changes):
        """The NEC study with the paper's weights published, which needs no job."""
        self.post("/studies", study_document("nec") | changes)
        weights = study_path("nec-weights.csv").read_bytes()
        model = self.post("/studies/nec/models/import", content=weights)
        self.post("/studies/nec/publish", {"model": model["id"]})
        return model


def simulated_table(document, weights, experts, scenarios, seed=0):
    """CSV of a simulated panel's answers to the same random scenarios."""
    from panelwise.files.answers import answer_rows
    from panelwise.files.writing import write_table
    from panelwise_analysis.simulation import simulate_panel
    from panelwise_design import ProfileSpace, parse_study

    study = parse_study(document)
    levels = ProfileSpace(study).sample_scenarios(scenarios, np.random.default_rng(seed))
    panel = simulate_panel(study, weights, experts, seed=seed)
    answers = panel.answer(study.values(levels), seed=seed)
    return write_table(*answer_rows(study, answers), "answers.csv")


def nec_weights():
    return load_weights("nec-weights", load_study("nec"))


class Server:
    """`panelwise serve` as a real process on loopback."""

    def __init__(self, url, log, *arguments, command=(*COMMAND, "serve"), env=None, port=0):
        self.database_url, self.log, self.port = url, log, port
        self.command = [*command, *arguments]
        self.env = os.environ | {"PANELWISE_DATABASE_URL": url} | (env or {})

    def launch(self):
        self._logged = len(self.output) if self.log.exists() else 0
        with self.log.open("a") as log:
            self.process = self._run([*self.command, "--port", str(self.port)], log)

    def _run(self, words, log):
        return subprocess.Popen(words, env=self.env, cwd=self.log.parent, stdout=log, stderr=log)

    def wait(self):
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            if printed := re.search(r"http://127\.0\.0\.1:(\d+)", self.output[self._logged :]):
                self.port = int(printed[1])
            try:
                if self.port and self.client().get("/health").is_success:
                    return
            except httpx2.TransportError:
                pass
            time.sleep(0.05)
        self.process.kill()
        raise AssertionError(f"the server did not start:\n{self.output}")

    def start(self):
        self.launch()
        self.wait()
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(30)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    def client(self):
        # Plain HTTP needs no certificates, and loading them takes longer than most requests.
        return httpx2.Client(base_url=self.url, timeout=150, verify=False)

    def api(self, key=None):
        """With a new admin key, unless one is given."""
        return Api(self.client(), key or new_key(self.database_url))

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class QuickServer(Server):
    """It is forked with its imports done, and its fits have short chains."""

    def _run(self, words, log):
        multiprocessing.set_forkserver_preload(["tests.installation", "tests.preloaded"])
        process = _Forked(args=(words[len(COMMAND) :], self.env, self.log))
        process.start()
        return process


class _Forked(multiprocessing.get_context("forkserver").Process):
    """The `panelwise` command, with as much of `Popen` as a `Server` needs."""

    def run(self):
        from tests.preloaded import run

        run(*self._args)

    def poll(self):
        return self.exitcode

    def send_signal(self, how):
        if self.is_alive():
            os.kill(self.pid, how)

    def wait(self, timeout):
        self.join(timeout)
        assert not self.is_alive(), "the server did not stop"
