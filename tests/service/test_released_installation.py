"""A whole installation of the first release opens, and goes on where it was killed.

That release's own server wrote tests/formats/1/installation, from simulated answers. It holds
an adaptive survey under way, with an erased expert, real decisions, an updated model, a published
rule and a fit that was running; a pick-one study with an imported design and model; and a table
of cases. `expected.json` is what its API replied.
"""

import json
import re
import stat
import zipfile
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import select

from panelwise.app.work import KINDS
from panelwise.core.database.backup import restore
from panelwise.core.database.schema import metadata, open_database
from panelwise.core.jobs.runner import run_job
from panelwise.core.tables.products import DesignRow, ModelRow
from tests.installation import Api, Server, new_key
from tests.support import ROOT

KEPT = ROOT / "tests/formats/1/installation"
EXPECTED = json.loads((KEPT / "expected.json").read_text(encoding="utf-8"))
RULE = f"/studies/ward/rules/{EXPECTED['rule']['id']}"
FIT = f"/studies/ward/models/{EXPECTED['unfinished']}"


def unpacked(name, folder):
    with zipfile.ZipFile(KEPT / name) as packed:
        packed.extractall(folder)
    return folder


def check_results(api, under):
    """Every design, model, rule and comparison has its id, its state and its facts."""
    for address, was in EXPECTED["results"].items():
        if address.startswith(under):
            now = api.get(address)
            assert was["summary"].items() <= now["summary"].items(), address
            same = ("id", "status", "progress", "error", "erased_experts", "created_at")
            assert [now[key] for key in same] == [was[key] for key in same], address
            assert now.get("scenarios") == EXPECTED["designs"].get(address, now.get("scenarios"))


def check_studies(api):
    for study, was in EXPECTED["assessments"].items():
        check_results(api, f"/studies/{study}")
        now = api.post(f"/studies/{study}/assessments", {"case": was["case"]})
        assert now["model"] == was["model"]
        for figure in ("probability", "low", "high"):
            assert now[figure] == pytest.approx(was[figure], abs=1e-6)
        assert api.get(f"/studies/{study}/answers")["total"] == EXPECTED["answers"][study]
    card = api.send("GET", "/studies/ward/card").text
    assert "invited" in card
    assert "Fit again for the right figures" in card
    assert "McFadden" not in card
    assessing = api.using(api.post("/keys", {"scope": "assess"})["key"])
    assert [rule["id"] for rule in assessing.get("/studies/ward/rules")["items"]] == [
        EXPECTED["rule"]["id"]
    ]
    decided = assessing.post(f"{RULE}/decisions", {"case": EXPECTED["assessments"]["ward"]["case"]})
    assert decided["decision"] == EXPECTED["rule"]["decision"]
    imported = [m["summary"].get("imported") for m in api.get("/studies/beds/models")["items"]]
    assert imported == [True, False]


def check_survey(api, token):
    me, was = api.using(token), EXPECTED["expert"]
    waiting = me.get("/survey/next")["scenario"]
    assert (waiting["id"], waiting["factors"]) == (was["waiting"]["id"], was["waiting"]["factors"])
    assert len(me.answer_all()) == was["to_go"]


def check_installation(api):
    check_studies(api)
    check_survey(api, EXPECTED["expert"]["token"])
    decisions = api.get("/studies/ward/decisions")["items"]
    assert len(decisions) == len(EXPECTED["decisions"])
    assert all(
        was.items() <= now.items()
        for was, now in zip(EXPECTED["decisions"], decisions, strict=True)
    )
    assert api.get("/studies/ward/decisions/candidate")["summary"]["is_published"]

    # The fit is of the answers at its request, and knows that they were adaptive.
    fit = api.get(FIT, params={"wait": 120})
    assert fit["status"] == "done", fit["error"]
    assert (fit["fit"]["n"], fit["fit"]["adaptive"]) == (EXPECTED["answers"]["ward"], True)

    table = f"/case-tables/{EXPECTED['table']['id']}"
    assert api.get(table)["counts"] == EXPECTED["table"]["counts"]
    check_results(api, table)
    api.delete(table)
    for study in EXPECTED["answers"]:
        api.delete(f"/studies/{study}?confirm={study}")


def check_in_process(url, client, shared_app):
    with closing(open_database(url)) as database:
        shared_app.state.database = database
        with database.read() as session:
            designs = session.scalars(select(DesignRow).order_by(DesignRow.created_at)).all()
            assert [(d.version.number, len(d.version.factor_ids)) for d in designs[:2]] == [
                (1, 2),
                (2, 3),
            ]
            models = session.scalars(select(ModelRow).order_by(ModelRow.created_at)).all()
            origins = ["fitted", "updated", "fitted", "imported", "fitted"]
            assert [model.origin for model in models] == origins
        run_job(database, KINDS, EXPECTED["unfinished"])
        check_installation(Api(client, new_key(url)))
        with database.read() as session:
            for name in ("jobs", "designs", "models", "rules"):
                assert not session.execute(metadata().tables[name].select()).all()


def test_a_server_takes_over_a_sqlite_database_with_its_queue(tmp_path):
    folder = unpacked("sqlite.zip", tmp_path / "data")
    (folder / "panelwise.sqlite3").chmod(0o600)
    with Server(f"sqlite:///{folder / 'panelwise.sqlite3'}", tmp_path / "server.log") as server:
        check_installation(server.api())
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}
    assert modes["panelwise.sqlite3.queue"] == 0o600
    assert set(modes.values()) == {0o600}
    assert "Traceback" not in server.output


def test_a_postgresql_database_opens(postgres, client, shared_app, tmp_path):
    url = postgres.new_database()
    dump = (unpacked("postgresql.zip", tmp_path) / "postgresql.sql").read_text(encoding="utf-8")
    with psycopg.connect(url) as connection:
        connection.execute(re.sub(r"(?m)^\\(un)?restrict .*$", "", dump))
    check_in_process(url, client, shared_app)


def test_a_backup_restores(blank_url, client, shared_app, tmp_path):
    restore(unpacked("backup.zip", tmp_path) / "backup", blank_url)
    check_in_process(blank_url, client, shared_app)


def test_archives_open(api):
    for study in EXPECTED["answers"]:
        api.post("/archives", content=(KEPT / f"{study}-archive.zip").read_bytes())
    check_studies(api)
    check_survey(api, api.get("/studies/ward/experts")["items"][-1]["token"])
