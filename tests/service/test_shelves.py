"""A large change is written in parts. Answers commit between them, and nobody sees half of it."""

import io
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import func, select

from panelwise.core.database import parts
from panelwise.core.database.connection import Database
from panelwise.core.database.schema import metadata
from panelwise.core.database.shelves import Shelf, clear_abandoned
from panelwise.core.tables.studies import IS_SHELF, StudyRow
from panelwise.features.experts import importing
from tests.installation import SMALL

WARD = "/studies/ward"
HEADER = "expert,age,fever,support,answer"
CASES = ["40,No,None", "60,Yes,Some", "80,No,Full"]


class Killed(Exception):
    pass


def table(*experts, header=HEADER, more=""):
    rows = (f"{name},{case},yes{more}" for name in experts for case in CASES)
    return "\n".join([header, *rows])


def seen(api):
    """All that readers can tell of the study."""
    listed = [own["id"] for own in api.get("/studies")["items"]]
    if "ward" not in listed:
        return listed
    with zipfile.ZipFile(io.BytesIO(api.send("GET", f"{WARD}/archive").content)) as archive:
        stored = {name: sorted(archive.read(name).splitlines()) for name in archive.namelist()}
    views = ("", "/experts", "/answers", "/progress", "/models")
    return listed, stored, [api.get(f"{WARD}{view}") for view in views]


def counts(database):
    with database.read() as session:
        tables = (own for own in metadata().sorted_tables if own.name != "events")
        return {own.name: session.scalar(select(func.count()).select_from(own)) for own in tables}


@pytest.fixture
def between(monkeypatch):
    """Makes each step a part, and has something happen after every part but the last."""

    def arrange(happen):
        pauses = []

        def pause():
            with monkeypatch.context() as usual:
                usual.setattr(parts, "PART_SECONDS", 60)
                pauses.append(None)
                happen(len(pauses))

        monkeypatch.setattr(parts, "PART_SECONDS", 0)
        monkeypatch.setattr(parts, "pause", pause)
        return pauses

    return arrange


@pytest.fixture
def killed(between, monkeypatch):
    """Makes a change that stops after so many parts, with no chance to tidy up."""

    def run(change, after):
        def happen(pause):
            if pause == after:
                dead.setattr(Shelf, "clear", lambda *_, **__: None)
                raise Killed

        between(happen)
        with pytest.MonkeyPatch.context() as dead, pytest.raises(Killed):
            change()

    return run


def first_import(api):
    api.post("/studies", SMALL)
    api.invite(name="known")
    rows = table("known", "new", header=f"{HEADER},centre,round", more=",North,2")
    return lambda: api.post(f"{WARD}/answers", content=rows)


def roster(api):
    api.post("/studies", SMALL)
    api.invite(name="known")
    return lambda: api.post(f"{WARD}/experts/import", content="name,centre\nknown,A\nnew,B\nc,C")


def fit(api):
    api.post("/studies", SMALL)
    api.post(f"{WARD}/answers", content=table("a", "b", "c"))
    return lambda: api.post(f"{WARD}/models", {"estimator": "ml"})


def archive(api):
    fit(api)
    content = api.send("GET", f"{WARD}/archive").content
    api.delete(f"{WARD}?confirm=ward")
    return lambda: api.post("/archives", content=content)


def feedback_round(api):
    api.post("/studies", SMALL)
    api.add_answers(experts=6, scenarios=10)
    api.post(f"{WARD}/rounds", {"feedback": True})
    design = api.job(f"{WARD}/designs", {"scenarios": 2})["id"]
    return lambda: api.post(f"{WARD}/open", {"design": design})


def mailing(api):
    api.open_study()
    api.post(f"{WARD}/experts/import", content="name,email\na,a@example.org\nb,b@example.org")
    return lambda: api.post(f"{WARD}/invitations")


@pytest.mark.parametrize("prepare", [first_import, roster, fit, archive, feedback_round, mailing])
def test_others_write_between_the_parts_and_see_nothing_until_the_last(api, mail, between, prepare):
    change = prepare(api)
    before = seen(api)

    def happen(pause):
        api.post("/keys", {"scope": "admin"})
        if pause in (3, 7):
            assert seen(api) == before

    pauses = between(happen)
    change()
    assert len(pauses) >= 3
    assert seen(api) != before


@pytest.mark.parametrize(("prepare", "at"), [(first_import, 8), (fit, 3), (archive, 8)])
def test_a_kill_halfway_shows_nothing_and_a_restart_leaves_nothing(
    api, database, database_url, killed, prepare, at
):
    change = prepare(api)
    before, rows = seen(api), counts(database)
    killed(change, at)
    assert seen(api) == before
    assert counts(database) != rows
    with closing(Database(database_url)) as restarted:
        clear_abandoned(restarted)
    assert counts(database) == rows


@pytest.mark.parametrize("what", ["study", "expert"])
def test_what_is_deleted_is_gone_at_once_and_a_restart_finishes_it(api, database, killed, what):
    empty = counts(database)
    api.open_study()
    without_expert, expert = counts(database), api.invite()
    api.using(expert["token"]).answer_all()
    address = f"{WARD}?confirm=ward" if what == "study" else f"{WARD}/experts/{expert['id']}"
    killed(lambda: api.delete(address), 2)
    assert 0 < counts(database)["showings"] < 8
    api.using(expert["token"]).get("/survey", expect=401)
    if what == "study":
        assert seen(api) == []
    else:
        assert api.get(f"{WARD}/answers")["total"] == 0
    clear_abandoned(database)
    assert counts(database) == (empty if what == "study" else without_expert)


def test_a_shelf_that_is_in_use_is_not_cleared(api, database, between):
    change = first_import(api)
    between(lambda _: clear_abandoned(database))
    assert change()["added"] == 6
    assert api.get(f"{WARD}/answers")["total"] == 6
    with database.read() as session:
        assert session.scalar(select(StudyRow.id).where(IS_SHELF)) is None


def test_an_expert_who_answers_during_an_import_of_their_own_loses_nothing(api, between):
    api.open_study()
    me = api.using(api.invite(name="known")["token"])

    def answer(pause):
        if pause in (4, 5):
            me.put(f"/survey/answers/{me.get('/survey/next')['scenario']['id']}", {"answer": "no"})

    between(answer)
    rows = f"{HEADER}\nknown,55,No,None,yes\nknown,56,No,None,yes\nnew,57,No,None,yes"
    assert api.post(f"{WARD}/answers?same_experts=true", content=rows)["added"] == 3
    own = [(step["position"], step["answer"]) for step in me.get("/survey/answers")]
    assert own == [(1, "no"), (2, "no"), (3, "yes"), (4, "yes")]


def test_a_link_keeps_the_language_of_the_studies_during_a_change(api, client, between):
    api.post("/studies", SMALL | {"language": "nl"})
    pages = []
    between(lambda _: pages.append(client.get("/survey/screen").text))
    api.post(f"{WARD}/answers", content=table("a"))
    assert {'lang="nl"' in page for page in pages} == {True}


def test_a_pilot_stays_awaited_until_their_earlier_answers_have_arrived(api, between):
    api.open_study()
    api.post(f"{WARD}/rounds", {})
    api.post(f"{WARD}/open", {"design": api.job(f"{WARD}/designs", {"scenarios": 5})["id"]})
    api.invite(name="known", pilot=True)
    address, awaited = f"{WARD}/experts?status=awaited", set()
    between(lambda _: awaited.add(api.get(address)["total"]))
    rows = table("known", header=f"{HEADER},round", more=",1")
    api.post(f"{WARD}/answers?same_experts=true", content=rows)
    assert (awaited, api.get(address)["total"]) == ({1}, 0)


def test_the_same_table_sent_twice_at_once_is_stored_once(api, between):
    api.post("/studies", SMALL)
    api.post(f"{WARD}/answers", content=table("first"))
    between(lambda pause: pause == 3 and api.post(f"{WARD}/answers", content=table("a", "b")))
    assert api.post(f"{WARD}/answers", content=table("a", "b"))["already_present"] == 6
    assert [own["number"] for own in api.get(f"{WARD}/experts")["items"]] == [1, 2, 3]


def test_an_expert_who_is_erased_while_a_fit_is_asked_for_is_not_in_it(api, between):
    change = fit(api)
    gone = api.get(f"{WARD}/experts")["items"][0]["id"]
    between(lambda pause: pause == 3 and api.delete(f"{WARD}/experts/{gone}"))
    assert change()["summary"]["by_round"] == [{"round": 1, "answers": 6, "experts": 2}]


def test_an_import_reads_the_stored_answers_of_its_own_experts_only(api, monkeypatch):
    fit(api)
    read, answers_with = [], importing.answers_with

    def noting(*given, **more):
        read.append(answers_with(*given, **more))
        return read[-1]

    monkeypatch.setattr(importing, "answers_with", noting)
    api.post(f"{WARD}/answers", content=table("a", "new"))
    assert [stored.answers.experts for stored in read] == [1]
