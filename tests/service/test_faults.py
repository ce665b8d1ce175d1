"""Short forms of the drills that `python -m benchmarks.faults` runs in full."""

import sqlite3
import sys
from contextlib import closing

import pytest

from panelwise.cli import main
from panelwise.core.database.backup import back_up
from panelwise.core.database.connection import Database
from tests import drills
from tests.installation import ON_POSTGRES, QuickServer
from tests.support import need


@pytest.fixture
def server(database_url, tmp_path):
    with QuickServer(database_url, tmp_path / "server.log") as server:
        yield server


def test_nothing_is_lost_when_the_server_is_killed(server):
    drills.kill_in_mid_survey(server, kills=1, experts=5)
    drills.kill_during_job(server, "models")


def test_a_database_that_is_away_or_full_gives_503_and_recovers(server, request):
    if ON_POSTGRES:
        postgres = request.getfixturevalue("postgres")
        drills.outage(server, postgres.stop, postgres.start)
        return
    drills.move_the_file(server)

    need(sys.platform == "linux", "a running process's file size can be limited on Linux only")
    import resource

    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    drills.outage(server, lambda: limit(1000), lambda: limit(resource.RLIM_INFINITY))


def test_two_servers_migrate_once_run_each_job_once_and_store_each_answer_once(blank_url, tmp_path):
    with drills.started_together(blank_url, tmp_path, QuickServer) as servers:
        drills.share_a_database(servers, jobs=4)
        drills.Crowd(servers, experts=12, scenarios=6, method="adaptive").start().finish()
    assert not [server.output for server in servers if "Traceback" in server.output]


def test_a_backup_in_mid_survey_restores_into_either_kind(
    server, postgres, client, shared_app, tmp_path, monkeypatch, capsys
):
    file = tmp_path / "backup"
    expected = drills.back_up_in_mid_survey(server, file, experts=4)
    for url in (f"sqlite:///{tmp_path / 'restored.sqlite3'}", postgres.new_database()):
        monkeypatch.setenv("PANELWISE_DATABASE_URL", url)
        assert main(["restore", str(file)]) == 0
        shared_app.state.database = Database(url)
        drills.check_restored(client, url, *expected)
        assert main(["restore", str(file)]) == 2
        assert "holds data" in capsys.readouterr().err


def test_a_backup_overwrites_nothing_and_a_damaged_one_restores_nothing(
    api, database_url, blank_url, tmp_path, monkeypatch, capsys
):
    api.published_nec()
    file = tmp_path / "backup"
    monkeypatch.setenv("PANELWISE_DATABASE_URL", database_url)
    assert [main(["backup", str(file)]) for _ in range(2)] == [0, 2]
    monkeypatch.setenv("PANELWISE_DATABASE_URL", blank_url)
    assert main(["backup", str(tmp_path / "of-nothing")]) == 2
    for damaged in (file.read_bytes()[:-5000], b""):
        file.write_bytes(damaged)
        assert main(["restore", str(file)]) == 2
        assert "damaged" in capsys.readouterr().err


def test_a_backup_of_a_mistyped_path_or_of_damaged_data_is_refused_and_makes_nothing(
    api, database, tmp_path, monkeypatch, capsys
):
    api.published_nec()
    whole, folder = tmp_path / "whole", tmp_path / "elsewhere"
    back_up(database.url.render_as_string(hide_password=False), whole)
    with closing(sqlite3.connect(whole)) as connection:
        root = "SELECT rootpage FROM sqlite_master WHERE name = 'models'"
        start = 4096 * (connection.execute(root).fetchone()[0] - 1)
    content = whole.read_bytes()
    torn_page = content[:start] + b"x" * 4096 + content[start + 4096 :]
    torn_value = content.replace(b'"factors":[', b'"factors"x[')
    for source, damaged, cause in [
        (folder / "mistyped", None, "there is no database at"),
        (tmp_path / "torn-page", torn_page, "are damaged"),
        (tmp_path / "torn-value", torn_value, "are damaged"),
    ]:
        if damaged:
            source.write_bytes(damaged)
        monkeypatch.setenv("PANELWISE_DATABASE_URL", f"sqlite:///{source}")
        assert main(["backup", str(tmp_path / "backup")]) == 2
        assert cause in capsys.readouterr().err
    assert not folder.exists()
    assert not (tmp_path / "backup").exists()


@pytest.mark.parametrize("command", ["key list", "key revoke 1", "member list a", "user reset a"])
def test_a_mistyped_path_gets_no_empty_database(command, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PANELWISE_DATABASE_URL", f"sqlite:///{tmp_path / 'mistyped'}")
    assert main(command.split()) == 2
    assert "there is no database at" in capsys.readouterr().err
    assert not (tmp_path / "mistyped").exists()
