"""Load and faults against real servers on loopback. Tests run them small; a benchmark in full."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
from sqlalchemy import select

from panelwise.core.database.connection import Database
from panelwise.core.tables.experts import Answer, Expert, Showing
from panelwise.core.tables.jobs import Job
from tests.installation import CASE, COMMAND, SMALL, Api, Server, bearer, nec_weights, new_key
from tests.support import study_document


def until(condition, seconds=120):
    """Wait for the condition, and give how long it took."""
    start = time.monotonic()
    while not condition():
        assert time.monotonic() - start < seconds, "this never happened"
        time.sleep(0.02)
    return time.monotonic() - start


def rows(url, query):
    with closing(Database(url)) as database, database.read() as session:
        return session.execute(query).all()


class Crowd:
    """Experts who answer at once. It remembers which answers were acknowledged."""

    def __init__(self, servers, experts, scenarios, method="efficient"):
        self.servers, self.scenarios = servers, scenarios
        self.acknowledged, self.latencies, self.halted = {}, [], False
        api = servers[0].api()
        api.open_study(study_document("nec"), scenarios=scenarios, method=method)
        table = "name\n" + "".join(f"expert-{e}\n" for e in range(experts))
        api.post("/studies/nec/experts/import", content=table)
        listed = api.get("/studies/nec/experts", params={"limit": 1000})["items"]
        self.tokens = [expert["token"] for expert in listed]
        self.context = httpx2.create_ssl_context()

    def start(self, patient=False, pause=0.0):
        """`patient` experts try again while a server is down; for others any error is a failure."""
        self.pool = ThreadPoolExecutor(2 * len(self.tokens))
        self.runs = [self.pool.submit(self._answer, token, patient, pause) for token in self.tokens]
        return self

    def _answer(self, token, patient, pause):
        rng, client = random.Random(token), httpx2.Client(timeout=120, verify=self.context)

        def call(method, path, body=None):
            deadline = time.monotonic() + 120
            while True:
                url = f"{rng.choice(self.servers).url}/api/v1{path}"
                try:
                    reply = client.request(method, url, json=body, headers=bearer(token))
                    assert reply.status_code == 200, reply.text
                    self.latencies.append((method, reply.elapsed.total_seconds()))
                    return reply.json()
                except httpx2.TransportError:
                    if not patient or time.monotonic() > deadline:
                        raise
                    time.sleep(0.2)

        with client:
            while not self.halted and (scenario := call("GET", "/survey/next")["scenario"]):
                choice = rng.randrange(2)
                put = (
                    "PUT",
                    f"/survey/answers/{scenario['id']}",
                    {"answer": ["no", "yes"][choice]},
                )
                second_click = self.pool.submit(call, *put) if rng.random() < 0.3 else None
                call(*put)
                self.acknowledged[scenario["id"]] = choice
                if second_click:
                    second_click.result()
                time.sleep(pause * rng.uniform(0.5, 1.5))

    def finish(self):
        """Every acknowledged answer is stored as it was given, and no other."""
        for run in self.runs:
            run.result()
        self.pool.shutdown()
        assert stored_answers(self.servers[0].database_url) == self.acknowledged
        assert self.halted or len(self.acknowledged) == len(self.tokens) * self.scenarios


def stored_answers(url):
    answered = select(Showing.id, Answer.value).select_from(Showing).join(Expert).join(Answer)
    return dict(rows(url, answered.where(Expert.study_id == "nec")))


def kill_in_mid_survey(server, kills, experts):
    crowd = Crowd([server], experts, scenarios=200).start(patient=True, pause=0.05)
    for _ in range(kills):
        goal = len(crowd.acknowledged) + 2 * experts
        until(lambda goal=goal: len(crowd.acknowledged) >= goal)
        server.stop(signal.SIGKILL)
        acknowledged = dict(crowd.acknowledged)
        assert acknowledged.items() <= stored_answers(server.database_url).items()
        server.start()
    crowd.halted = True
    crowd.finish()
    return len(crowd.acknowledged)


def kill_during_job(server, kind):
    """`kind` is `designs` or `models`. The job is big enough to be caught running."""
    api = server.api()
    document = study_document("nec") | {"id": f"killed-{kind}"}
    api.post("/studies", document)
    if kind == "models":
        api.add_answers(document, nec_weights(), experts=20, scenarios=40)
    path = f"/studies/{document['id']}/{kind}"
    job_id = api.post(path, {"scenarios": 60} if kind == "designs" else {})["id"]
    until(lambda: api.get(f"{path}/{job_id}")["status"] != "queued")
    server.stop(signal.SIGKILL)
    state = select(Job.status, Job.attempts).where(Job.id == job_id)
    assert rows(server.database_url, state) == [("running", 1)]
    server.start()
    assert api.get(f"{path}/{job_id}", params={"wait": 120})["status"] == "done"
    assert rows(server.database_url, state) == [("done", 2)]


def outage(server, take_away, give_back):
    """A clear 503 while the database cannot be written; then answers and jobs, with no restart."""
    api = server.api()
    study = f"outage-{random.randrange(10**6)}"
    api.open_study(SMALL | {"id": study})
    me = api.using(api.invite(study)["token"])
    path = f"/survey/answers/{me.get('/survey/next')['scenario']['id']}"
    me.put(path, {"answer": "no"})
    take_away()
    try:
        # A full disk may still have room inside pages that exist, so write until it has none.
        for attempt in range(2000):
            body = {"name": f"expert-{attempt}", "attributes": {"note": os.urandom(150).hex()}}
            url = f"/api/v1/studies/{study}/experts"
            reply = api.client.post(url, json=body, headers=bearer(api.key))
            if reply.status_code != 201:
                break
        assert reply.status_code == 503, reply.text
        assert "database" in reply.json()["detail"]
    finally:
        give_back()
    until(lambda: api.client.get("/health").is_success)
    assert api.get(f"/studies/{study}/experts")["total"] == attempt + 1
    assert [seen["answer"] for seen in me.get("/survey/answers")] == ["no"]
    assert len(me.answer_all()) == 7
    api.job(f"/studies/{study}/designs", {"scenarios": 9})


def move_the_file(server):
    file = Path(server.database_url.removeprefix("sqlite:///"))
    away = file.with_name("away")
    outage(server, lambda: file.rename(away), lambda: away.rename(file))


@contextmanager
def started_together(url, folder, kind=Server):
    servers = [kind(url, folder / f"server-{n}.log") for n in range(2)]
    for server in servers:
        server.launch()
    try:
        for server in servers:
            server.wait()
        yield servers
    finally:
        for server in servers:
            server.stop()


def share_a_database(servers, jobs):
    """Gives the seconds that a publication and a revocation took to reach the other server."""
    one = servers[0].api()
    other = servers[1].api(one.key)
    first = one.fitted_study()
    asked = [(one, other)[n % 2].post("/studies/ward/models")["id"] for n in range(jobs)]
    for job_id in asked:
        assert one.get(f"/studies/ward/models/{job_id}", params={"wait": 120})["status"] == "done"
    assert {n for (n,) in rows(servers[0].database_url, select(Job.attempts))} == {1}

    key = one.post("/keys", {"scope": "assess"})

    def assess():
        path = "/api/v1/studies/ward/assessments"
        return other.client.post(path, json={"case": CASE}, headers=bearer(key["key"]))

    assert assess().json()["model"] == first["id"]
    one.post("/studies/ward/publish", {"model": asked[0]})
    published = until(lambda: assess().json()["model"] == asked[0])
    one.delete(f"/keys/{key['id']}")
    return published, until(lambda: assess().status_code == 401)


def command(url, *arguments):
    environment = os.environ | {"PANELWISE_DATABASE_URL": url}
    subprocess.run([*COMMAND, *map(str, arguments)], env=environment, check=True)


def back_up_in_mid_survey(server, file, experts):
    """Gives what a restored database must hold, for `check_restored`."""
    api = server.api()
    api.fitted_study()
    assessment = api.post("/studies/ward/assessments", {"case": CASE})
    crowd = Crowd([server], experts, scenarios=200).start(pause=0.2)
    until(lambda: len(crowd.acknowledged) >= experts)
    before = dict(crowd.acknowledged)
    command(server.database_url, "backup", file)
    crowd.halted = True
    crowd.finish()
    assert len(crowd.acknowledged) > len(before)
    return before, crowd.acknowledged, assessment, api.get("/studies/ward/answers")


def check_restored(client, url, before, after, assessment, answers):
    assert before.items() <= stored_answers(url).items() <= after.items()
    api = Api(client, new_key(url))
    assert api.post("/studies/ward/assessments", {"case": CASE}) == assessment
    assert api.get("/studies/ward/answers") == answers
