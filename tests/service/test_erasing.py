"""What is erased is in none of SQLite's files once the reply says so."""

import random
import sqlite3
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

from panelwise.core.database import connection, sweeping
from panelwise.core.database.connection import Database
from panelwise.core.database.sqlite_pages import zero_unused
from tests.analysis.rule_cases import ward_csv
from tests.drills import until
from tests.installation import CASE, ON_POSTGRES, SMALL

pytestmark = pytest.mark.skipif(ON_POSTGRES, reason="PostgreSQL's files are its own")

WEIGHTS = "term,estimate\nconstant,0\nage,0\nfever=Yes,1\nsupport=Some,1\nsupport=Full,1\n"


def in_files(database, *words):
    held = b"".join(f.read_bytes() for f in database.file.parent.glob(f"{database.file.name}*"))
    return [word for word in words if word.encode() in held]


@pytest.fixture
def expert(api):
    """The address of an expert, and what is private about them."""
    api.open_study()
    made = api.invite(name="private-name", attributes={"centre": "private-centre"})
    own = api.using(made["token"])
    first = own.get("/survey/next")["scenario"]["id"]
    own.put(f"/survey/answers/{first}", {"answer": "yes", "comment": "private-comment"})
    private = ["private-name", "private-centre", "private-comment", made["id"], made["token"]]
    return f"/studies/ward/experts/{made['id']}", private


@pytest.fixture
def study(expert):
    return "/studies/ward?confirm=ward", [*expert[1], SMALL["question"]]


@pytest.fixture
def decision(api):
    api.post("/studies", SMALL)
    model = api.post("/studies/ward/models/import", content=WEIGHTS)
    api.post("/studies/ward/publish", {"model": model["id"]})
    api.patch("/studies/ward/decisions/settings", {"enabled": True})
    body = {"case": CASE, "decision": "no", "saw_assessment": False}
    made = api.post("/studies/ward/decisions", body)["id"]
    return f"/studies/ward/decisions/{made}", [made]


@pytest.fixture
def decisions(decision):
    return "/studies/ward/decisions?confirm=ward", decision[1]


@pytest.fixture
def table(api):
    params = {"outcome": "admitted", "positive": "yes", "title": "private-title"}
    made = api.post("/case-tables", content=ward_csv(), params=params)["id"]
    return f"/case-tables/{made}", ["private-title"]


@pytest.mark.parametrize("what", ["expert", "study", "decision", "decisions", "table"])
def test_every_way_of_erasing_leaves_no_trace(what, api, database, request):
    address, private = request.getfixturevalue(what)
    assert in_files(database, *private) == private
    api.delete(address, expect=204)
    assert in_files(database, *private) == []


@pytest.mark.parametrize("meanwhile", [False, True])
def test_no_copy_stays_in_a_page_that_a_row_has_left(database, monkeypatch, meanwhile):
    """Rows that grow move between pages, and `secure_delete` alone leaves some of these names.

    Others write while the pages are overwritten, and bring no stale copy back.
    """
    chance, names = random.Random(1), [f"private-{n:04}" for n in range(3000)]
    with database.write() as session:
        run = session.connection().exec_driver_sql
        run("CREATE TABLE people (name TEXT PRIMARY KEY, comment TEXT)")
        run("INSERT INTO people VALUES (?, '')", [(n,) for n in chance.sample(names, 3000)])
        grown = [("x" * chance.randrange(200), n) for n in chance.sample(names, 3000)]
        run("UPDATE people SET comment = ? WHERE name = ?", grown)

    def write(letter):
        with database.write() as session:
            session.execute(text(f"UPDATE people SET comment = replace(comment, 'x', '{letter}')"))

    def with_a_writer(file, pages=None):
        if pages is None:
            write("y")
            with closing(sqlite3.connect(file)) as other:
                _, logged, copied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            assert logged > copied == 0
        zero_unused(file, pages)

    if meanwhile:
        monkeypatch.setattr(sweeping, "zero_unused", with_a_writer)
    with database.erase("admin") as session:
        session.execute(text("DELETE FROM people WHERE name LIKE '%1' OR name LIKE '%2'"))
    write("z")
    assert in_files(database, *names[1::10], *names[2::10]) == []
    kept = {
        name: c.replace("x", "y" if meanwhile else "z") for c, name in grown if name[-1] not in "12"
    }
    with closing(sqlite3.connect(database.file)) as fresh:
        assert fresh.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert dict(fresh.execute("SELECT * FROM people")) == kept


def test_the_log_is_copied_and_starts_again_though_no_commit_does_that(database):
    log = database.file.with_name(f"{database.file.name}-wal")
    with database.write() as session:
        session.execute(text(f"CREATE TABLE large AS SELECT zeroblob({2 * sweeping.LOG_BYTES})"))

    def is_short():
        with database.write() as session:
            session.execute(text("INSERT INTO large VALUES ('')"))
        return log.stat().st_size <= sweeping.LOG_BYTES

    until(is_short)


@contextmanager
def open_read(database):
    with closing(sqlite3.connect(database.file, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM experts").fetchall()
        yield


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "ERASURE_SECONDS", 0.3)


def test_during_a_long_read_the_reply_says_so_and_the_server_finishes_later(
    api, database, expert, impatient
):
    address, private = expert
    with open_read(database):
        assert "not yet" in api.delete(address, expect=202)["detail"]
        api.invite(name="not held up")
    until(lambda: not list(database.file.parent.glob("*.erasing-*")))
    assert in_files(database, *private) == []


def test_an_erasure_is_finished_after_a_restart(api, database, database_url, expert, impatient):
    address, private = expert
    with closing(Database(database_url)) as restarted, restarted.read() as idle:
        # While any connection is open, SQLite does not empty its log by itself.
        idle.execute(text("SELECT 1 FROM experts"))
        idle.rollback()
        with open_read(database):
            api.delete(address, expect=202)
            database.close()
        assert list(database.file.parent.glob("*.erasing-*"))
        restarted.resume_erasing()
        until(lambda: not list(database.file.parent.glob("*.erasing-*")))
        assert in_files(database, *private) == []
