import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.jobs import lanes
from panelwise.core.jobs.kinds import Kind, by_name
from panelwise.core.jobs.queue_file import QueueFile
from panelwise.core.jobs.runner import run_job, start
from panelwise.core.jobs.service import WORKING
from panelwise.core.tables.jobs import Job
from panelwise.features.rules.schemas import RuleComparisonInputs, RuleInputs
from tests.analysis.rule_cases import ward_csv
from tests.drills import rows, until
from tests.installation import ON_POSTGRES, SMALL, QuickServer
from tests.support import need

CANCELLED = ("failed", "This was cancelled.")


def add_table(api):
    params = {"outcome": "admitted", "positive": "yes"}
    return "/case-tables/" + api.post("/case-tables", content=ward_csv(), params=params)["id"]


def cancel(api, job, **options):
    return api.post(f"/jobs/{job['id']}/cancel", **options)


def ending(job):
    return job["status"], job["error"]


def test_a_job_stops_at_its_next_step_once_its_table_is_erased(api, database, caplog):
    table, steps = add_table(api), count()

    def work(task):
        api.delete(table)
        while next(steps) < 3:
            time.sleep(0.3)
            task.progress(0.5)

    job = api.post(f"{table}/comparisons")["id"]
    run_job(database, by_name(Kind(RuleComparisonInputs, work)), job)
    assert (next(steps), caplog.text) == (1, "")


def test_whoever_may_ask_for_a_job_may_cancel_it_and_it_is_not_started_again(
    api, database, signed_in, mail
):
    api.open_study()
    api.add_answers(experts=3)
    team = {role: signed_in("member", role) for role in ("lead", "analyst", "site_lead")}
    for role in team:
        centre = {"group": "North"} if role == "site_lead" else {}
        api.post("/studies/ward/members", {"user": role, "role": role} | centre)
    team["owner"] = signed_in("researcher")

    def mailing(centre):
        about = {"centre": centre, "email": f"{centre}@example.org"}
        expert = api.invite(name=f"expert-{centre}", attributes=about)
        return api.post("/studies/ward/invitations", {"experts": [expert["id"]]})

    api.post("/studies", SMALL | {"id": "other"})
    for job, allowed in [
        (api.post("/studies/ward/designs", {"scenarios": 8}), {"lead"}),
        (api.post("/studies/ward/models"), {"lead", "analyst"}),
        (mailing("North"), {"lead", "site_lead"}),
        (mailing("South"), {"lead"}),
        (api.post(f"{add_table(team['owner'])}/comparisons"), {"owner"}),
        (api.post("/studies/other/designs", {"scenarios": 8}), set()),
    ]:
        for role in team.keys() - allowed:
            cancel(team[role], job, expect=403)
        for caller in (*(team[role] for role in allowed), api):
            assert ending(cancel(caller, job)) == CANCELLED
        assert start(database, job["id"]) is None
    assert api.get("/studies/ward/events", params={"search": "cancelled"})["total"] == 4
    cancel(api, {"id": api.get("/studies/ward")["design"]}, expect=409)
    cancel(api, {"id": "missing"}, expect=404)


def test_the_fits_of_further_questions_are_cancelled_with_the_main_one(api, database_url):
    also = [{"id": "scan", "question": "Would you order a scan?"}]
    api.open_study(SMALL | {"also": also})
    me = api.using(api.invite()["token"])
    path = f"/survey/answers/{me.get('/survey/next')['scenario']['id']}"
    me.put(path, {"answer": "yes"})
    me.put(path, {"answer": "no", "question": "scan"})
    cancel(api, api.post("/studies/ward/models"))
    fits = select(Job.status, Job.error).where(Job.kind != "design")
    assert rows(database_url, fits) == [CANCELLED] * 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_jobs_that_never_report_stop_within_two_seconds_and_make_way_for_a_quick_one(
    api, database, database_url, tmp_path, monkeypatch
):
    need(sys.platform == "linux", "the job is handed over by a fork")
    monkeypatch.setattr(lanes, "QUICK_SECONDS", 0.0)

    def deaf(task):
        (tmp_path / task.job.id).symlink_to(f"/proc/{os.getpid()}")
        time.sleep(60)

    before = set(multiprocessing.active_children())
    worker = lanes.Lanes(database_url, by_name(Kind(RuleInputs, deaf)))
    try:
        table, running = add_table(api), []
        with ThreadPoolExecutor() as threads:
            for _ in range(lanes.AT_ONCE["quick"]):
                job = api.post(f"{table}/rules", {})
                threads.submit(worker.run, database, job["id"], "quick")
                until((tmp_path / job["id"]).exists)
                running.append(job)

            def seconds_to_stop(job):
                return until(lambda: not (tmp_path / job["id"]).exists(), 20)

            quick = api.post(f"{table}/rules", {})
            assert seconds_to_stop(running[-1]) < 2
            with database.read() as session:
                jobs = [session.get(Job, job["id"]) for job in (*running, quick)]
            assert [job.status for job in jobs] == ["running", "running", "queued", "queued"]
            assert [worker.lane_of(job) for job in jobs[2:]] == ["long", "quick"]

            cancel(api, running[0])
            assert seconds_to_stop(running[0]) < 2
            assert (tmp_path / running[1]["id"]).exists()
            api.delete(table)
            assert seconds_to_stop(running[1]) < 2
    finally:
        for keeper in set(multiprocessing.active_children()) - before:
            keeper.kill()


def test_a_quick_job_does_not_wait_for_long_ones_even_after_a_damaged_queue(database_url, tmp_path):
    queue = Path(database_url.removeprefix("sqlite:///") + ".queue")
    if not ON_POSTGRES:
        queue.write_bytes(b"damaged" * 1000)
    with QuickServer(database_url, tmp_path / "server.log") as server:
        api = server.api()
        table = add_table(api)
        long = [api.post(f"{table}/comparisons", {"splits": 1000}) for _ in range(3)]

        def statuses():
            return sorted(job["status"] for job in api.get(f"{table}/comparisons")["items"])

        until(lambda: "running" in statuses())
        api.job(f"{table}/rules", {"max_cues": 2})
        assert statuses() == ["queued", "queued", "running"]
        assert api.client.get("/health").json() == {"status": "ok"}
        cancel(api, long[0])
        until(lambda: statuses() == ["failed", "queued", "running"])


def test_a_queue_that_is_damaged_or_removed_in_use_is_noticed(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'data'}")) as database:
        for harm in (lambda path: path.write_bytes(b"damaged" * 1000), Path.unlink):
            queue = QueueFile(database)
            assert queue.is_sound
            harm(queue.path)
            assert not queue.is_sound


def test_health_tells_when_no_worker_runs(client, database):
    assert client.get("/health").json() == {"status": "starting"}
    with database.lock(WORKING):
        assert client.get("/health").json() == {"status": "ok"}
    reply = client.get("/health")
    assert (reply.status_code, reply.json()["detail"][:20]) == (503, "No worker is running")
    assert client.get("/health?jobs=false").json() == {"status": "ok"}


def test_a_lock_outlasts_the_idle_timeout_and_its_loss_is_noticed(postgres):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    postgres.execute(f"ALTER DATABASE {name} SET idle_session_timeout = '500ms'")
    with closing(Database(url)) as one, closing(Database(url)) as other, ExitStack() as held:
        held.enter_context(suppress(SQLAlchemyError))
        held.enter_context(one.lock("worker"))
        time.sleep(0.8)
        with other.lock("worker", wait=False) as taken:
            assert not taken
        one.check_locks()
        sessions = f"FROM pg_stat_activity WHERE datname = '{name}'"
        postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) {sessions}")
        with pytest.raises(UNAVAILABLE):
            one.check_locks()
