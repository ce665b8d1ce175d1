"""What users stored opens whole in every later version.

Each folder in tests/formats holds files as one release wrote them, from simulated answers. Never
change one: when a format changes, add a folder and the migration that keeps these tests passing.
"""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from panelwise.cli import main
from panelwise.core.database.backup import restore
from panelwise.core.database.connection import Database
from panelwise.features.sharing.zipped import zipped
from tests.installation import Api, new_key
from tests.service.archives import changed, members
from tests.support import ROOT

pytestmark = pytest.mark.parametrize(
    "kept", sorted((ROOT / "tests/formats").iterdir()), ids=lambda folder: folder.name
)


@pytest.fixture
def expected(kept):
    return json.loads((kept / "expected.json").read_text(encoding="utf-8"))


def figures(assessment):
    # Averaging over an unknown factor is exact here, so only rounding may differ.
    return pytest.approx([assessment[key] for key in ("probability", "low", "high")], abs=1e-6)


def check_study(api, expected):
    assessment = api.post("/studies/ward/assessments", {"case": expected["case"]})
    assert expected["assessments"]["bayes"] == figures(assessment)
    assert api.get("/studies/ward/answers")["total"] == expected["answers"]
    for kind in ("designs", "models", "rules"):
        for listed in api.get(f"/studies/ward/{kind}")["items"]:
            assert api.get(f"/studies/ward/{kind}/{listed['id']}")["status"] == "done"
    me = api.using(api.get("/studies/ward/experts")["items"][0]["token"])
    assert (
        me.get("/survey/next")["scenario"]["factors"] == expected["waiting"]["scenario"]["factors"]
    )
    assert len(me.answer_all()) == 3


def test_a_database_opens(kept, expected, blank_url, client, shared_app, tmp_path):
    with closing(sqlite3.connect(tmp_path / "kept.sqlite3")) as connection:
        connection.executescript((kept / "database.sql").read_text(encoding="utf-8"))
    restore(tmp_path / "kept.sqlite3", blank_url)
    shared_app.state.database = Database(blank_url)
    check_study(Api(client, new_key(blank_url)), expected)


def test_an_archive_opens(kept, expected, api):
    api.post("/archives", content=(kept / "archive.zip").read_bytes())
    check_study(api, expected)


def test_a_faulty_archive_of_an_earlier_revision_is_refused_whole(kept, api):
    files = members((kept / "archive.zip").read_bytes())
    newer = json.loads(files["archive.json"]) | {"tables": "9999"}
    for content, words in [
        (zipped(files | {"archive.json": json.dumps(newer)}), "newer"),
        (zipped(files | {"experts.jsonl": files["experts.jsonl"] * 2}), "twice"),
        (changed(files, "experts", {"number": "first"}), "experts.jsonl, line 1, number"),
        (changed(files, "studies", {"state": "paused"}), "state"),
        (changed(files, "studies", {"model_id": "gone"}), "outside the archive"),
        (changed(files, "showings", {"expert_id": "stranger"}), "outside the archive"),
        (changed(files, "showings", {"scenario": "AAAA"}), "cannot be read"),
        (changed(files, "showings", {"choice": 2}), "not one of the study's"),
        (changed(files, "jobs", {"inputs": []}), "cannot be read"),
        (changed(files, "jobs", {"status": "queued"}), "cannot be moved"),
    ]:
        assert words in api.post("/archives", content=content, expect=422)["detail"], words
    assert api.get("/studies")["total"] == 0


def test_models_rules_and_exports_open_and_newer_ones_are_refused(kept, expected, tmp_path, capsys):
    cases, result = tmp_path / "cases.csv", tmp_path / "result.json"

    def assess(file, support):
        cases.write_text(f"age,fever,support\n72,Yes,{support}\n")
        assert main(["assess", str(file), str(cases), "-o", str(result)]) == 0
        return json.loads(result.read_text(encoding="utf-8"))[0]

    for estimator, numbers in expected["assessments"].items():
        assert numbers == figures(assess(kept / f"{estimator}-model.json", "unknown"))
    assert assess(kept / "rule.json", "None")["decision"] == expected["decision"]

    with zipfile.ZipFile(kept / "export.zip") as export:
        export.extractall(tmp_path)
    refit = ["fit", tmp_path / "study.yaml", tmp_path / "answers.csv", "-o", tmp_path / "m.json"]
    assert main([*map(str, refit), "--estimator", "ml"]) == 0
    assert expected["assessments"]["ml"] == figures(assess(tmp_path / "m.json", "unknown"))

    for name in ("ml-model.json", "rule.json"):
        newer = json.loads((kept / name).read_text(encoding="utf-8")) | {"format": 999}
        (tmp_path / name).write_text(json.dumps(newer))
        assert main(["assess", str(tmp_path / name), str(cases)]) == 2
        assert "999" in capsys.readouterr().err
