"""A short form of `benchmarks/api_fuzz.py`."""

import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import schemathesis
import uvicorn

from tests.fuzzing import Outcome, Stock, documented_example, fuzz, send
from tests.installation import Api

NEED_ANOTHER_STATE = {
    "GET /api/v1/survey/weights",
    "POST /api/v1/password-links",
    "POST /api/v1/sign-on",
    "POST /api/v1/session/sign-on",
    "POST /api/v1/studies/{study}/invitations",
    "GET /api/v1/studies/{study}/invitations/{mailing}",
    "POST /api/v1/studies/{study}/decisions/candidate/publish",
}


@pytest.fixture
def served(api, shared_app):
    """`api` over loopback. No worker runs, so the jobs that the fuzzer starts cost nothing."""
    server = uvicorn.Server(uvicorn.Config(shared_app, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        threads.submit(server.run, [listener])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx2.Client(base_url=url, timeout=150) as client:
            yield Api(client, api.key, api.run_jobs)
        server.should_exit = True


def test_no_request_gives_a_server_error_or_a_reply_that_breaks_the_schema(served):
    outcome = fuzz(served, examples=3, seed=0, only="assessments|survey/|cds-services")
    assert outcome.faults == {}
    refused = outcome.refused_examples
    assert [f"{call} {refused[call]}" for call in refused.keys() - NEED_ANOTHER_STATE] == []


def test_a_reply_that_breaks_the_schema_is_noticed(served):
    wrong = {"description": "", "content": {"application/json": {"schema": {"type": "array"}}}}
    paths = {"/health": {"get": {"responses": {"200": wrong}}}}
    document = {"openapi": "3.1.0", "info": {"title": "", "version": ""}, "paths": paths}
    case, outcome = schemathesis.openapi.from_dict(document)["/health"]["GET"].Case(), Outcome()
    send(case, str(served.client.base_url), Stock({"": served.key}, {}, {}, {}), outcome)
    assert list(outcome.faults) == [("GET /health", "Response violates schema")]


def test_every_json_body_has_an_example(shared_app):
    document = shared_app.openapi()
    bodies = {
        (method, path): operation.get("requestBody", {}).get("content", {}).get("application/json")
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }
    examples = {call: documented_example(document, body) for call, body in bodies.items() if body}
    assert len(examples) > 40
    assert [call for call, example in examples.items() if not example] == []


def test_the_document_has_the_unfinished_erasure_and_the_idempotency_key(shared_app):
    paths = shared_app.openapi()["paths"]
    assert {"202", "204"} <= set(paths["/api/v1/studies/{study}"]["delete"]["responses"])
    for path, takes in {
        "/studies": True,
        "/studies/{study}/assessments": False,
        "/enrolment": False,
    }.items():
        names = [p["name"] for p in paths[f"/api/v1{path}"]["post"].get("parameters", [])]
        assert ("Idempotency-Key" in names) == takes
