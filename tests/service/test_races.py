"""Admins act while experts answer and jobs end. On PostgreSQL these run side by side."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from panelwise.core.jobs.kinds import Kind, Outcome, by_name
from panelwise.core.jobs.runner import run_job
from panelwise.core.jobs.service import JobView
from panelwise.core.tables.products import DesignRow
from panelwise.features.designs.stored import DesignInputs
from tests.installation import ON_POSTGRES, bearer

WARD = "/studies/ward"
INSTANT = by_name(
    Kind(DesignInputs, lambda task: Outcome(JobView.model_validate(task.job)), DesignRow)
)


def dawdle(database, seed):
    """A pause after each write or lock makes a rare overlap a usual one."""
    rng = random.Random(seed)

    @event.listens_for(database.engine, "after_cursor_execute")
    def pause(connection, cursor, statement, *_):
        if "UPDATE" in statement or statement.startswith(("INSERT", "DELETE")):
            time.sleep(rng.uniform(0, 0.04))


@pytest.mark.parametrize("seed", [0])
def test_no_action_of_an_admin_deadlocks_with_answers_or_jobs(api, database, seed, caplog):
    api.open_study(blocks=2)
    experts = [api.invite(name=f"expert-{n}") for n in range(8)]
    if ON_POSTGRES:
        dawdle(database, seed)
    faults = []

    def send(method, path, body=None, key=api.key):
        reply = api.client.request(method, f"/api/v1{path}", json=body, headers=bearer(key))
        if reply.status_code >= 500:
            faults.append(f"{method} {path}: {reply.text}")
        return reply.json() if reply.is_success and reply.content else {}

    def answer(expert):
        if scenario := send("GET", "/survey/next", key=expert["token"]).get("scenario"):
            send("PUT", f"/survey/answers/{scenario['id']}", {"answer": "yes"}, expert["token"])

    def edit(expert):
        send("PATCH", f"{WARD}/experts/{expert['id']}", {"attributes": {"centre": "North"}})

    def reissue(expert):
        send("POST", f"{WARD}/experts/{expert['id']}/link")

    def erase(expert):
        send("DELETE", f"{WARD}/experts/{expert['id']}")

    def close(_):
        send("POST", f"{WARD}/close")
        send("POST", f"{WARD}/open", {})

    def design(_):
        if job := send("POST", f"{WARD}/designs", {"scenarios": 8}):
            run_job(database, INSTANT, job["id"])

    def delete(_):
        send("DELETE", f"{WARD}?confirm=ward")

    rng = random.Random(seed)

    def race(acts):
        def late(delay, act, expert):
            time.sleep(delay)
            act(expert)

        with ThreadPoolExecutor(len(acts)) as threads:
            for run in [threads.submit(late, rng.uniform(0, 0.05), *act) for act in acts]:
                run.result()

    for expert, act in zip(experts, (erase, erase, erase, reissue, close), strict=False):
        race([(own, expert) for own in (answer, answer, edit, act, design)])
    race([(own, e) for e in experts[4:] for own in (answer, edit, design)] + [(delete, None)])
    assert (faults, caplog.text) == ([], "")
    api.get(WARD, expect=404)
