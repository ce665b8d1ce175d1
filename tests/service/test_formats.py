"""What users stored opens whole in every later version.

Each folder in tests/formats holds files as one release wrote them, from simulated answers. Never
change one: when a format changes, add a folder and the migration that keeps these tests passing.

Folder 2 is a study in its second round, with a knockout, a further question, centres, a letter, a
team and real decisions. Its `models.zip` also has a model of each kind of answer and one with a
veto. To stay small, its models keep 48 draws.
"""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import func, select

from panelwise.cli import main
from panelwise.core.database.backup import restore
from panelwise.core.database.schema import metadata, open_database
from panelwise.features.sharing.zipped import zipped
from tests.installation import Api, new_key
from tests.service.archives import changed, members
from tests.support import ROOT

FORMATS = ROOT / "tests/formats"


@pytest.fixture(scope="module", params=sorted(folder.name for folder in FORMATS.iterdir()))
def kept(request, tmp_path_factory):
    """A copy of the folder, with `backup` and the models as plain files."""
    folder = shutil.copytree(FORMATS / request.param, tmp_path_factory.mktemp("kept") / "files")
    for packed in (folder / "backup.zip", folder / "models.zip"):
        if packed.exists():
            shutil.unpack_archive(packed, folder)
    if (dump := folder / "database.sql").exists():
        with closing(sqlite3.connect(folder / "backup")) as connection:
            connection.executescript(dump.read_text(encoding="utf-8"))
    return folder


@pytest.fixture
def assess(tmp_path):
    """The record that the command gives for a file and a table of one case."""

    def assessed(file, table, *options):
        cases, result = tmp_path / "cases.csv", tmp_path / "result.json"
        cases.write_text(table)
        assert main(["assess", str(file), str(cases), "-o", str(result), *options]) == 0
        return json.loads(result.read_text(encoding="utf-8"))[0]

    return assessed


@pytest.fixture
def expected(kept):
    return json.loads((kept / "expected.json").read_text(encoding="utf-8"))


def figures(assessment):
    # Averaging over an unknown factor is exact here, so only rounding may differ.
    return pytest.approx([assessment[key] for key in ("probability", "low", "high")], abs=1e-6)


def shares(part, place=""):
    """Every share and interval of an assessment, by its place. Those of factors are left out."""
    if isinstance(part, dict | list):
        inner = part.items() if isinstance(part, dict) else enumerate(part)
        found = (shares(own, f"{place}/{key}") for key, own in inner if key != "factors")
        return {at: number for own in found for at, number in own.items()}
    return {place: part} if place.endswith(("/probability", "/median", "/low", "/high")) else {}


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


def check_database(url, expected, client, shared_app):
    with closing(open_database(url)) as database:
        with database.read() as session:
            for name, rows in expected.get("rows", {}).items():
                count = select(func.count()).select_from(metadata().tables[name])
                assert session.scalar(count) == rows, name
        shared_app.state.database = database
        check_study(Api(client, new_key(url)), expected)


def test_a_backup_restores(kept, expected, blank_url, client, shared_app):
    restore(kept / "backup", blank_url)
    check_database(blank_url, expected, client, shared_app)


def test_a_database_opens_in_place(kept, expected, client, shared_app, tmp_path):
    file = shutil.copy(kept / "backup", tmp_path / "kept.sqlite3")
    check_database(f"sqlite:///{file}", expected, client, shared_app)


def test_an_archive_opens(kept, expected, api):
    api.post("/archives", content=(kept / "archive.zip").read_bytes())
    check_study(api, expected)


def test_a_faulty_archive_of_an_earlier_revision_is_refused_whole(api):
    files = members((FORMATS / "1/archive.zip").read_bytes())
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


def test_models_rules_and_exports_open_and_newer_ones_are_refused(
    kept, expected, assess, tmp_path, capsys
):
    known, unknown = (f"age,fever,support\n72,Yes,{level}\n" for level in ("None", "unknown"))
    for estimator, numbers in expected["assessments"].items():
        assert numbers == figures(assess(kept / f"{estimator}-model.json", unknown))
    assert assess(kept / "rule.json", known)["decision"] == expected["decision"]
    for was in expected.get("models", []):
        now = shares(assess(kept / was["file"], was["cases"], *was["options"]))
        assert {at: now[at] for at in was["shares"]} == pytest.approx(was["shares"], abs=1e-4)

    with zipfile.ZipFile(kept / "export.zip") as export:
        export.extractall(tmp_path)
    refit = ["fit", tmp_path / "study.yaml", tmp_path / "answers.csv", "-o", tmp_path / "m.json"]
    assert main([*map(str, refit), "--estimator", "ml"]) == 0
    assert expected["assessments"]["ml"] == figures(assess(tmp_path / "m.json", unknown))

    for name in ("ml-model.json", "rule.json"):
        newer = json.loads((kept / name).read_text(encoding="utf-8")) | {"format": 999}
        (tmp_path / name).write_text(json.dumps(newer))
        assert main(["assess", str(tmp_path / name), str(tmp_path / "cases.csv")]) == 2
        assert "999" in capsys.readouterr().err
