"""docs/operate/limits.md is true, and neither side of a limit can bring the server down."""

import asyncio
import io
import json
import re
import resource
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import xlsxwriter

from panelwise.app.application import BODY_BYTES
from panelwise.core.access import rate_limit
from panelwise.features.accounts import password_mail, sign_in
from panelwise.features.experts import importing
from panelwise.features.experts.service import MOST_EXPERTS
from panelwise.features.survey import enrolment
from panelwise.files import limits as files
from panelwise.files import outcomes as case_reading
from panelwise.files.limits import MB
from panelwise.presentation.assessments import records
from panelwise.web import batches, turns
from panelwise.web.batches import MOST_CASES
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.planning import sizes as planning
from panelwise_design import Coding, limits, parse_study
from tests.installation import SMALL, Server
from tests.support import ROOT

HEADROOM = 600 * MB
CPU_SECONDS = 60
JSON = {"Content-Type": "application/json"}
WARD = "/studies/ward"
CASE = {"age": 60, "fever": "Yes", "support": "None"}


def test_the_page_agrees_with_the_code(shared_app):
    document = shared_app.openapi()

    def most(schema):
        return int(re.search(r'"max(?:imum|Length|Properties)": (\d+)', json.dumps(schema))[1])

    def field(body, name):
        schema = document["components"]["schemas"][body]["properties"][name]
        return schema.get("maxProperties") or most(schema)

    def query(path, name):
        parameters = document["paths"][f"/api/v1{path}"]["get"]["parameters"]
        return most([p for p in parameters if p["name"] == name])

    expected = {
        "Factors": limits.FACTORS,
        "Levels": limits.LEVELS,
        "Terms": limits.TERMS,
        "Options": limits.OPTIONS,
        "Answers of a choice": limits.ANSWERS,
        "Further questions": limits.QUESTIONS,
        "Questions about": limits.ABOUT_QUESTIONS,
        "Answers to choose": limits.ABOUT_ANSWERS,
        "Numbers in its": limits.BANDS,
        "`forbid`": limits.CONSTRAINTS,
        "Knockouts": limits.KNOCKOUTS,
        "Characters in a rule": limits.EXPRESSION_LENGTH,
        "Nesting of a rule": limits.EXPRESSION_DEPTH,
        "Characters in a name": limits.NAME_LENGTH,
        "Characters in a longer": limits.TEXT_LENGTH,
        "A study file": files.STUDY_BYTES,
        "Nesting of YAML": files.STUDY_DEPTH,
        "Values in a study": files.STUDY_VALUES,
        "Scenarios": limits.SCENARIOS,
        "Blocks": field("NewDesign", "blocks"),
        "Repeated": field("NewDesign", "repeats"),
        "Experts in a study": MOST_EXPERTS,
        "Experts in a plan": planning.MOST_EXPERTS,
        "Attributes": field("NewExpert", "attributes"),
        "Characters in a comment": field("NewAnswer", "comment"),
        "Latent": field("NewModel", "classes"),
        "Draws": field("NewModel", "draws"),
        "A file": files.FILE_BYTES,
        "A workbook": files.UNPACKED_BYTES,
        "Answers to further": importing.MOST_FILLED_IN,
        "Rows": files.ROWS,
        "Columns": files.COLUMNS,
        "Cells in a CSV": files.CELLS,
        "Cells in a workbook": files.SHEET_CELLS,
        "Cues": limits.FACTORS,
        "Cells in a table": case_reading.MOST_CELLS,
        "Classes": case_reading.MOST_CLASSES,
        "A body": BODY_BYTES,
        "A batch": batches.BATCH_BYTES,
        "Cases": MOST_CASES,
        "Values in a batch": batches.BATCH_VALUES,
        "Seconds of processor": records.CPU_SECONDS,
        "Items": query("/studies", "limit"),
        "Seconds to": query("/studies/{study}/models/{model}", "wait"),
        "Heavy": turns.AT_ONCE,
        "Real decisions": files.DECISIONS,
        "Minutes": rate_limit.MINUTES,
        "Failed sign-ins under one name from": sign_in.AS_ONE_NAME_FROM_ONE_ADDRESS,
        "Failed sign-ins under one name": sign_in.AS_ONE_NAME,
        "Failed sign-ins from": sign_in.FROM_ONE_ADDRESS,
        "Requests for a password link under": password_mail.FOR_ONE_NAME,
        "Requests for a password link from": password_mail.FROM_ONE_ADDRESS,
        "Self-enrolments": enrolment.FROM_ONE_ADDRESS,
    }
    page = (ROOT / "docs/operate/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.+) \| ([\d,]+)( MB)? \|$", page, re.MULTILINE)
    stated = {
        max(filter(what.startswith, expected), key=len): int(n.replace(",", "")) * (MB if mb else 1)
        for what, n, mb in rows
    }
    assert stated == expected
    assert len(rows) == len(expected)


def publish(api, study):
    api.post("/studies", study)
    rows = "".join(f"{term},0.01,0.1\n" for term in Coding(parse_study(study)).terms)
    path = f"/studies/{study['id']}"
    model = api.post(f"{path}/models/import", content=f"term,estimate,se\n{rows}")
    api.post(f"{path}/publish", {"model": model["id"]})


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """A real server that dies past a little more memory, and processor time, than it has used."""
    folder = tmp_path_factory.mktemp("capped")
    url = f"sqlite:///{folder / 'panelwise.sqlite3'}"
    # Otherwise each thread reserves 64 MB of addresses that it never uses.
    with Server(url, folder / "server.log", env={"MALLOC_ARENA_MAX": "1"}) as server:
        api, pid = server.api(), server.process.pid
        publish(api, SMALL)
        size = int(Path(f"/proc/{pid}/statm").read_text().split()[0]) * resource.getpagesize()
        resource.prlimit(pid, resource.RLIMIT_AS, (size + HEADROOM, size + HEADROOM))
        resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        yield api


def factors(count, levels):
    return [{"id": f"f{f}", "levels": list(range(levels))} for f in range(count)]


def study(**changes):
    return json.dumps(SMALL | {"id": "large"} | changes)


def aliases():
    lines = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)]
    return "\n".join(["a0: &a0 x", *lines])


def workbook(row=0, column=0):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "name")
        sheet.write(row, column, "x")
    return packed.getvalue()


def swollen():
    packed = io.BytesIO(workbook())
    with (
        zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/more.xml", "w") as member,
    ):
        for _ in range(files.UNPACKED_BYTES // MB + 1):
            member.write(bytes(MB))
    return packed.getvalue()


def names(count):
    return "name\n" + "".join(f"e{n}\n" for n in range(count))


EXPERTS, BATCH = f"{WARD}/experts/import", f"{WARD}/assessments/batch"
PAST = {
    "factors": ("/studies", lambda: study(factors=factors(101, 2)), "at most 100"),
    "levels": ("/studies", lambda: study(factors=factors(1, 51)), "at most 50"),
    "terms": ("/studies", lambda: study(factors=factors(100, 50)), "500 are supported"),
    "options": ("/studies", lambda: study(options=10**12), "2 to 20"),
    "rules": ("/studies", lambda: study(forbid=["age > 70"] * 201), "at most 200"),
    "rule length": ("/studies", lambda: study(forbid="age > 7 or " * 200), "at most 2000"),
    "rule nesting": ("/studies", lambda: study(forbid="not " * 490 + "age > 7"), "at most 20 deep"),
    "name": ("/studies", lambda: study(title="x" * 301), "300"),
    "text": ("/studies", lambda: study(introduction="x" * 20_001), "20000"),
    "study file": ("/studies", lambda: "#" * (MB + 1), "larger than 1 MB"),
    "nesting": ("/studies", lambda: "[" * 500_000, "more than 20 deep"),
    "aliases": ("/studies", aliases, "more than 50,000"),
    "scenarios": (f"{WARD}/designs", lambda: '{"scenarios": 2001}', "2000"),
    "experts": (EXPERTS, lambda: names(50_000), "at most 20,000 experts"),
    "file": (EXPERTS, lambda: (bytes(MB) for _ in range(101)), "100 MB"),
    "unpacked": (EXPERTS, swollen, "250 MB"),
    "archive": ("/archives", swollen, "250 MB"),
    "rows": (EXPERTS, lambda: "name\n" + "a\n" * 5_000_000, "more than 1,000,000 rows"),
    "columns": (EXPERTS, lambda: "a," * 5_000_000, "more than 16,384 columns"),
    "cells": (EXPERTS, lambda: ("," * 999 + "\n") * 21_000, "more than 20,000,000 cells"),
    "sheet": (EXPERTS, lambda: workbook(1_000_000, 16_000), "more than 5,000,000 cells"),
    "body": (f"{WARD}/assessments", lambda: " " * (BODY_BYTES + 1), "2 MB"),
    "keys": ("/session", lambda: json.dumps(dict.fromkeys(range(100_000))), "100 keys"),
    "batch": (BATCH, lambda: " " * (batches.BATCH_BYTES + 1), "20 MB"),
    "cases": (BATCH, lambda: json.dumps({"cases": [CASE] * 10_001}), "at most 10000"),
    "values": (BATCH, lambda: '{"cases": [' + "{}," * 6_000_000 + "{}]}", "1,000,000 values"),
}


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit_the_refusal_names_it_and_takes_little_memory(capped, limit):
    path, body, words = PAST[limit]
    status = {"experts": 409, "file": 413, "body": 413, "batch": 413}.get(limit, 422)
    assert words in capped.post(path, content=body(), headers=JSON, expect=status)["detail"]


def test_the_largest_study_is_assessed_and_planned_in_little_memory(capped):
    largest = SMALL | {"id": "largest", "factors": factors(100, 6)}
    largest["factors"][0]["levels"].pop()
    assert len(Coding(parse_study(largest)).terms) == limits.TERMS
    publish(capped, largest)
    ids, path = [factor["id"] for factor in largest["factors"]], "/studies/largest"
    unknown = capped.post(f"{path}/assessments", {"case": dict.fromkeys(ids)})
    assert unknown["unknowns"]["low"] < unknown["probability"] < unknown["unknowns"]["high"]
    cases = [dict.fromkeys(ids, 1)] * (batches.BATCH_VALUES // 102)
    reply = capped.send("POST", f"{path}/assessments/batch", {"cases": cases})
    assert reply.content.count(b'"statement"') == len(cases)
    assert 0 < capped.get(f"{path}/plan")["error"] < 0.5


def test_a_stranger_s_batch_is_not_read(client):
    for path in (BATCH, f"{WARD}/rules/r/decisions/batch"):
        assert client.post(f"/api/v1{path}", content="[", headers=JSON).status_code == 401


def test_a_request_that_takes_too_long_is_stopped(api, monkeypatch):
    publish(api, SMALL)
    monkeypatch.setattr(records, "CPU_SECONDS", -1)
    refusal = api.post(BATCH, {"cases": [CASE | {"fever": None}]}, expect=422)
    assert "fewer unknown factors" in refusal["detail"]
    assert api.post(f"{WARD}/assessments", {"case": CASE})["probability"] > 0.5


def test_unknown_factors_are_averaged_off_the_event_loop(api, monkeypatch):
    publish(api, SMALL)
    assess, on_loop = Assessor.assess, []

    def watched(*arguments):
        on_loop.append(asyncio._get_running_loop() is not None)
        return assess(*arguments)

    monkeypatch.setattr(Assessor, "assess", watched)
    api.post(f"{WARD}/assessments", {"case": CASE | {"fever": None}})
    assert on_loop == [False]


def test_heavy_requests_take_turns_while_others_go_on(api, monkeypatch):
    publish(api, SMALL)
    plan, started, release = planning.plan, threading.Semaphore(0), threading.Event()

    def held(*arguments, **options):
        started.release()
        assert release.wait(60)
        return plan(*arguments, **options)

    monkeypatch.setattr(planning, "plan", held)
    with ThreadPoolExecutor(turns.AT_ONCE + 1) as threads:
        asked = [
            threads.submit(api.get, f"{WARD}/plan?scenarios=8") for _ in range(turns.AT_ONCE + 1)
        ]
        assert all(started.acquire(timeout=60) for _ in range(turns.AT_ONCE))
        api.post(f"{WARD}/assessments", {"case": CASE})
        one_more = started.acquire(timeout=0.5)
        release.set()
    assert not one_more
    assert [reply.result()["scenarios"] for reply in asked] == [8] * len(asked)
