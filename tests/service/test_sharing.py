import io
import json
import zipfile

import numpy as np
import pytest
from sqlalchemy import func, insert, select

from panelwise.cli import main
from panelwise.core.database.schema import metadata
from panelwise.features.sharing.export import anonymous
from panelwise.features.sharing.rows import STAY_BEHIND, row_form, study_tables
from panelwise.features.sharing.zipped import zipped
from panelwise.files import limits
from panelwise_analysis.data.answers import Answers
from tests.installation import SMALL
from tests.service.archives import changed, members

CASE = {"case": {"age": 71, "fever": "Yes", "support": None}}


def row_counts(database):
    with database.read() as session:
        counts = {n: select(func.count()).select_from(t) for n, t in study_tables().items()}
        return {name: session.scalar(count) for name, count in counts.items()}


@pytest.fixture
def fielded(api):
    """A study with every kind of row, and with the word `secret` wherever it names a person."""
    api.open_study(SMALL | {"consent": "I agree."})
    api.patch("/studies/ward/settings", {"enrolment": True})
    expert = api.invite(name="secret-name", attributes={"centre": "secret-centre"})
    own = api.using(expert["token"])
    own.put("/survey/consent", {"version": own.get("/survey")["study"]["consent_version"]})
    for answer in ("yes", "no", "yes"):
        shown = own.get("/survey/next")["scenario"]["id"]
        own.put(f"/survey/answers/{shown}", {"answer": answer, "comment": "secret-comment"})
    own.get("/survey/next")
    api.add_answers()
    model = api.job("/studies/ward/models", {})
    api.post("/studies/ward/publish", {"model": model["id"]})
    return expert, model


def test_the_export_names_nobody_and_the_command_line_refits_it(api, fielded, tmp_path):
    files = members(api.send("GET", "/studies/ward/export").content)
    ids = [expert["id"] for expert in api.get("/studies/ward/experts")["items"]]
    everything = b"".join(files.values()).decode()
    assert not [word for word in ("secret", "pwe_", "pwj_", *ids) if word in everything]
    header = files["answers.csv"].decode("utf-8-sig").splitlines()[0]
    assert header == "expert,scenario,age,fever,support,answer,simulated"

    for name in ("study.yaml", "answers.csv"):
        (tmp_path / name).write_bytes(files[name])
    paths = [str(tmp_path / name) for name in ("study.yaml", "answers.csv", "model.json")]
    assert not main(["fit", *paths[:2], "-o", paths[2]])
    refit = json.loads((tmp_path / "model.json").read_text())
    shared = json.loads(files["models/published.json"])
    for key in ("estimate", "se"):
        assert [w[key] for w in refit["weights"]] == pytest.approx(
            [w[key] for w in shared["weights"]]
        )
    assert refit["simulated"]

    # Scenarios are numbered as in the design, and other scenarios have numbers of their own.
    design, answers = (
        files[f"{n}.csv"].decode("utf-8-sig").split()[1:] for n in ("design", "answers")
    )
    asked = {",".join(line.split(",")[1:5]) for line in answers}
    assert {line for line in asked if int(line.split(",")[0]) <= 8} <= set(design)
    assert len({line.split(",")[0] for line in asked}) == len(asked)


def test_shared_answers_are_the_same_whatever_the_order_of_enrolling_and_answering():
    rng = np.random.default_rng(0)
    values, choice = rng.integers(3, size=(60, 2)).astype(float), rng.integers(2, size=60)
    expert, rows = np.repeat(np.arange(6), 10), rng.permutation(60)
    one = anonymous(Answers(values, choice, expert, tuple("abcdef")))
    other = anonymous(Answers(values[rows], choice[rows], 5 - expert[rows], tuple("uvwxyz")))
    for part in ("values", "choice", "expert", "expert_ids"):
        assert np.array_equal(getattr(one, part), getattr(other, part))
    assert sorted(np.bincount(one.expert, one.choice)) == sorted(np.bincount(expert, choice))


def test_shared_adaptive_answers_stay_in_order_after_the_common_scenarios():
    values = np.array([1, 0, 9, 3, 0, 1, 8, 7], dtype=float)[:, None]
    answers = Answers(values, np.zeros(8, int), np.repeat([0, 1], 4), ("a", "b"), adaptive=True)
    first, second = anonymous(answers).values.reshape(2, 4).tolist()
    assert sorted([first, second]) == [[0, 1, 8, 7], [0, 1, 9, 3]]


def test_a_draft_can_be_exported_and_moved(api):
    api.post("/studies", SMALL)
    files = members(api.send("GET", "/studies/ward/export").content)
    assert set(files) == {"README.txt", "study.yaml"}
    archive = api.send("GET", "/studies/ward/archive").content
    assert api.post("/archives", content=archive)["id"] == "ward-2"
    assert api.get("/studies/ward-2")["study"]["id"] == "ward-2"


def test_a_moved_study_gives_the_same_answers_and_assessments(api, database, fielded):
    expert, model = fielded
    rule = api.job("/studies/ward/rules", {"method": "fft"})

    def seen():
        experts = api.get("/studies/ward/experts")["items"]
        return (
            api.get("/studies/ward/answers?limit=1000&everyone=true"),
            api.post("/studies/ward/assessments", CASE),
            api.get(f"/studies/ward/models/{model['id']}/panel"),
            [own | {"token": bool(own["token"]), "link": None} for own in experts],
            api.get(f"/studies/ward/rules/{rule['id']}"),
            row_counts(database),
        )

    before, archive = seen(), api.send("GET", "/studies/ward/archive").content
    assert b"pwe_" not in (everything := b"".join(members(archive).values()))
    assert b"pwj_" not in everything
    assert "here already" in api.post("/archives", content=archive, expect=409)["detail"]
    api.delete("/studies/ward?confirm=ward")
    api.post("/archives", content=archive)
    assert seen() == before

    api.using(expert["token"]).get("/survey/next", expect=401)
    token = api.get("/studies/ward/experts")["items"][0]["token"]
    assert len(api.using(token).answer_all()) == 5
    assert api.get("/studies/ward")["enrolment_link"]


def test_an_adaptive_pick_one_study_and_an_imported_model_move_too(api):
    api.published_nec()
    api.open_study(SMALL | {"options": 2, "opt_out": "Neither"}, method="adaptive", scenarios=3)
    api.using(api.invite()["token"]).answer_all(lambda scenario: "Neither")
    for study in ("nec", "ward"):
        before = api.send("GET", f"/studies/{study}/export").content
        archive = api.send("GET", f"/studies/{study}/archive").content
        api.delete(f"/studies/{study}?confirm={study}")
        api.post("/archives", content=archive)
        assert api.send("GET", f"/studies/{study}/export").content == before
    assert members(before)["answers.csv"].count(b"Neither") == 3


def test_an_archive_leaves_out_real_decisions_keys_and_other_studies(api, database, fielded):
    api.post("/keys", {"scope": "assess", "study": "ward", "name": "stays-key"})
    api.post("/studies", SMALL | {"id": "other"})
    api.invite("other", "stays-expert")
    decision = {"study_id": "ward", "number": 1, "month": "2027-01", "factors": {"age": "stays"}}
    decision |= {
        "answer": "yes",
        "saw_assessment": False,
        "model_id": fielded[1]["id"],
        "shares": {},
    }
    job = {"study_id": "ward", "status": "done", "inputs": {"decisions": ["stays-id"]}}
    with database.write() as session:
        session.execute(insert(metadata().tables["decisions"]), decision)
        jobs, models = (metadata().tables[name] for name in ("jobs", "models"))
        base = session.execute(select(models)).one()
        session.execute(insert(jobs), job | {"kind": "candidate", "result": {"stays": 1}})
        updated = {"study_id": "ward", "base_id": base.id, "result": base.result}
        session.execute(insert(models), updated | {"version_id": base.version_id})
    assert b"stays" not in b"".join(
        members(api.send("GET", "/studies/ward/archive").content).values()
    )
    shared = members(api.send("GET", "/studies/ward/export").content)
    assert [name for name in shared if name.startswith("models/")] == ["models/published.json"]


def test_every_table_of_a_study_can_be_archived():
    assert set(STAY_BEHIND) <= set(metadata().tables)
    assert {"experts", "consents", "showings", "jobs", "job_answers"} <= set(study_tables())
    for table in study_tables().values():
        assert set(row_form(table).model_fields) == set(table.columns.keys())


def test_a_faulty_archive_is_refused_whole(api, database, fielded, monkeypatch):
    archive = api.send("GET", "/studies/ward/archive").content
    files = members(archive)
    api.delete("/studies/ward?confirm=ward")
    api.post("/studies", SMALL | {"id": "other"})
    bystander, before = api.invite("other")["id"], row_counts(database)

    no_level = "4 99 9"
    faulty = [
        (b"not a zip", "not a whole archive"),
        (archive[:-40], "not a whole archive"),
        (api.send("GET", "/studies/other/export").content, "not a whole archive"),
        (zipped(files | {"archive.json": '{"format": 2}'}), "another version"),
        (zipped(files | {"users.jsonl": ""}), "not those of a study"),
        (zipped(files | {"studies.jsonl": files["studies.jsonl"] * 2}), "one study"),
        (changed(files, "studies", {"state": "paused"}), "state"),
        (changed(files, "studies", {"id": "../x"}), "id"),
        (changed(files, "studies", {"document": {"title": "T"}}), "question"),
        (changed(files, "studies", {"model_id": "gone"}), "outside the archive"),
        (changed(files, "experts", {"study_id": "other"}), "outside the archive"),
        (changed(files, "experts", {"name": "a\0b"}), "cannot be read"),
        (changed(files, "experts", {"attributes": {"a": []}}), "experts cannot be read"),
        (changed(files, "experts", {"number": 2**40}), "number"),
        (changed(files, "showings", {"expert_id": bystander}), "outside the archive"),
        (changed(files, "answers", {"value": 2}), "not one of the study's"),
        (changed(files, "study_versions", {"factor_ids": [1, 1, 1]}), "same id"),
        (changed(files, "rounds", {"ended_at": "2026-01-01T00:00:00Z"}), "no round"),
        (changed(files, "showings", {"position": 99}), "a gap"),
        (changed(files, "showings", {"scenario": ""}), "not whole"),
        (changed(files, "showings", {"scenario": no_level}), "no level of fever"),
        (changed(files, "jobs", {"status": "queued"}), "cannot be moved"),
        (changed(files, "jobs", {"study_id": None}), "not the study's"),
        (changed(files, "designs", {"result": {"levels": []}}), "cannot be read"),
        (changed(files, "models", {"result": {"format": 1}}), "not a Panelwise model"),
        (changed(files, "jobs", {"case_table_id": "t"}), "outside the archive"),
        (changed(files, "job_answers", {"answers": "AAAA"}), "cannot be read"),
    ]
    for content, words in faulty:
        assert words in api.post("/archives", content=content, expect=422)["detail"], words
        assert row_counts(database) == before
    monkeypatch.setattr(limits, "UNPACKED_BYTES", len(archive))
    assert "at most" in api.post("/archives", content=archive, expect=422)["detail"]


def test_only_an_admin_of_the_whole_installation_brings_a_study_in(api):
    api.post("/studies", SMALL)
    archive = api.send("GET", "/studies/ward/archive").content
    limited = api.using(api.post("/keys", {"scope": "admin", "study": "ward"})["key"])
    limited.post("/archives", content=archive, expect=403)
    assessing = api.using(api.post("/keys", {"scope": "assess"})["key"])
    for part in ("export", "archive"):
        assessing.get(f"/studies/ward/{part}", expect=403)


def test_an_archive_that_is_too_large_is_refused_before_a_row_is_read(api, monkeypatch):
    api.post("/studies", SMALL)
    api.add_answers(experts=10, scenarios=16)
    with zipfile.ZipFile(io.BytesIO(api.send("GET", "/studies/ward/archive").content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    monkeypatch.setattr(limits, "UNPACKED_BYTES", size)
    api.send("GET", "/studies/ward/archive")
    monkeypatch.setattr("panelwise.features.sharing.archive.row_form", None)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", int(0.8 * size))
    assert "at most" in api.get("/studies/ward/archive", expect=422)["detail"]
    monkeypatch.setattr(limits, "ROWS", 159)
    assert "159 showings" in api.get("/studies/ward/archive", expect=422)["detail"]
