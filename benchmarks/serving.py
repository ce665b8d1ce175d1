"""The server under load: `python -m benchmarks.serving`. It needs `wrk` on the PATH."""

import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.accuracy_graded import GradedTrial
from benchmarks.processes import cpu_seconds
from benchmarks.tables import print_table
from panelwise.presentation.assessments.cases import case_of
from panelwise_analysis.data.cases import random_cases
from tests import drills
from tests.installation import Server, nec_weights, simulated_table
from tests.postgres import free_port
from tests.support import load_study, study_document

ROUNDS, SECONDS, CLIENTS = 3, 3, 16
SCRIPT = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.headers["Authorization"] = "Bearer %s"
local bodies, requests, n = {%s}, {}, 0
init = function() for i, body in ipairs(bodies) do requests[i] = wrk.format(nil, nil, nil, body) end end
request = function() n = n %% #requests + 1 return requests[n] end
done = function(summary, latency)
  io.write(string.format("result %%d %%d %%d\\n", summary.requests, summary.duration, latency:percentile(99)))
end
"""  # noqa: E501


def load(url, process, script):
    """Requests a second, the 99th percentile in ms, and the server's CPU µs for a request."""
    command = ["wrk", "-t1", f"-c{CLIENTS}", f"-d{SECONDS}s", "-s", script, url]
    before = cpu_seconds(process.pid)
    output = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in output, output
    requests, microseconds, slow = map(float, re.search(r"result (.+)", output)[1].split())
    cpu = cpu_seconds(process.pid) - before
    return requests / microseconds * 1e6, slow / 1e3, cpu / requests * 1e6


def answers_up(url):
    try:
        return httpx2.post(url).is_success
    except httpx2.TransportError:
        return False


def assessment_rows(server, api, folder):
    study = load_study("nec")
    cases = [json.dumps({"case": case_of(study, row)}) for row in random_cases(study, 1000)]
    key = api.post("/keys", {"scope": "assess"})["key"]
    (script := folder / "cases.lua").write_text(SCRIPT % (key, ",".join(f"[[{c}]]" for c in cases)))
    urls = {}
    sure, sure_weights = GradedTrial("add up", 0, kind="certainty")._setting
    for name, own, weights, estimator in (
        ("`bayes`", study, nec_weights(), "bayes"),
        ("`bayes` with certainty", sure, sure_weights, "bayes"),
        ("`ml`", study, nec_weights(), "ml"),
    ):
        document = own.document() | {"id": f"assessed-{len(urls)}"}
        path = f"/studies/{api.post('/studies', document)['id']}"
        api.add_answers(document, weights, experts=15, scenarios=60)
        model = api.job(f"{path}/models", {"estimator": estimator})
        api.post(f"{path}/publish", {"model": model["id"]})
        urls[f"Panelwise, {name}"] = f"{server.url}/api/v1{path}/assessments"
    port = free_port()
    urls["statsmodels' `get_prediction`"] = f"http://127.0.0.1:{port}/statsmodels"
    urls["An empty route"] = empty = f"http://127.0.0.1:{port}/empty"
    peer = ["benchmarks.plain_routes:app", "--port", str(port), "--log-level", "warning"]
    with subprocess.Popen([sys.executable, "-m", "uvicorn", *peer]) as process:
        try:
            drills.until(lambda: answers_up(empty))
            routes = [*zip(urls.values(), [server.process] * 3 + [process] * 2, strict=True)]
            runs = [[load(*route, script) for route in routes] for _ in range(ROUNDS)]
        finally:
            process.terminate()
    medians = np.median(runs, axis=0)
    for name, (rate, slow, cpu) in zip(urls, medians, strict=True):
        ratios = (f"{rate / other:.2f}" for other in medians[-2:, 0])
        yield [name, f"{rate:,.0f}", *ratios, f"{slow:.1f} ms", f"{cpu:.0f} µs"]


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def survey_times(server, api, study, going_on):
    """How long each request takes, of experts who answer one after another."""
    times, before = [], cpu_seconds(server.process.pid)
    while going_on(times):
        me = api.using(api.invite(study)["token"])
        times.append(api.client.get("/survey").elapsed.total_seconds())
        while going_on(times):
            reply = me.send("GET", "/survey/next")
            if not (scenario := reply.json()["scenario"]):
                break
            answer = {"answer": ["no", "yes"][len(times) % 3 % 2]}
            saved = me.send("PUT", f"/survey/answers/{scenario['id']}", answer)
            times += [reply.elapsed.total_seconds(), saved.elapsed.total_seconds()]
    cpu = (cpu_seconds(server.process.pid) - before) / len(times)
    figures = np.array([*np.percentile(times, [95, 100]), cpu]) * 1e3
    return "95% within {:.0f} ms, slowest {:.0f} ms; {:.1f} ms of CPU each".format(*figures)


def study_rows(server, api):
    for experts in (60, 1000):
        document = study_document("nec") | {"id": f"of-{experts}"}
        path, table = (
            f"/studies/{document['id']}",
            simulated_table(document, nec_weights(), experts, 35),
        )
        api.open_study(document, scenarios=35, method="adaptive")
        page = {"url": f"{path}/results", "headers": {"Authorization": f"Bearer {api.key}"}}
        steps = [
            timed(lambda path=path, table=table: api.post(f"{path}/answers", content=table)),
            timed(lambda path=path: api.job(f"{path}/models")),
            timed(lambda page=page: api.client.get(**page).raise_for_status()),
        ]
        yield [
            f"{experts:,} experts × 35: import, default fit, results page",
            "{:.2f} s + {:.2f} s + {:.2f} s = {:.1f} s".format(*steps, sum(steps)),
        ]
    api.open_study(study_document("nec"), scenarios=35)
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(api.job, f"{path}/models")
        times = survey_times(server, api, "nec", lambda _: not fit.done())
    fit.result()
    yield ["A survey while those 1,000 experts are fitted", times]


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(f"sqlite:///{scratch}/panelwise.sqlite3", Path(scratch, "log")) as server,
    ):
        api = server.api()
        header = ["Route", "Requests a second", "× statsmodels", "× empty", "99th percentile"]
        print_table([*header, "CPU"], assessment_rows(server, api, Path(scratch)))
        print_table(["Work", "Time"], study_rows(server, api))
