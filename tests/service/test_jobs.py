import time
from itertools import count

from panelwise.core.jobs.kinds import Kind, by_name
from panelwise.core.jobs.runner import run_job
from panelwise.features.rules.schemas import RuleComparisonInputs
from tests.analysis.rule_cases import ward_csv
from tests.drills import until
from tests.installation import Server


def add_table(api):
    params = {"outcome": "admitted", "positive": "yes"}
    return "/case-tables/" + api.post("/case-tables", content=ward_csv(), params=params)["id"]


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


def test_a_quick_job_does_not_wait_for_long_ones(database_url, tmp_path):
    with Server(database_url, tmp_path / "server.log") as server:
        api = server.api()
        table = add_table(api)
        for _ in range(3):
            api.post(f"{table}/comparisons", {"splits": 1000})

        def statuses():
            return sorted(job["status"] for job in api.get(f"{table}/comparisons")["items"])

        until(lambda: "running" in statuses())
        api.job(f"{table}/rules", {"max_cues": 2})
        assert statuses() == ["queued", "queued", "running"]
