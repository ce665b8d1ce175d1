"""`panelwise serve` and the commands beside it, as real processes."""

import os
import socket
import subprocess

import pytest

from panelwise.cli import main
from tests.installation import COMMAND, ON_POSTGRES, Server


def test_the_main_job_runs_on_a_real_server_whose_log_holds_no_secret(database_url, tmp_path):
    environment = os.environ | {"PANELWISE_DATABASE_URL": database_url}
    command = [*COMMAND, "key", "create", "--scope", "admin"]
    [key] = subprocess.check_output(command, env=environment, text=True).splitlines()
    with Server(database_url, tmp_path / "log") as server:
        api = server.api(key)
        api.open_study()
        token = api.invite()["token"]
        api.using(token).answer_all(lambda scenario: scenario["factors"]["fever"])
        api.add_answers()
        model = api.job("/studies/ward/models")
        api.post("/studies/ward/publish", {"model": model["id"]})
        case = {"age": 61.2345, "fever": "Yes", "support": "None"}
        assessment = api.post("/studies/ward/assessments", {"case": case})
        api.post("/studies/ward/assessments", {"case": case | {"fever": "61.2345"}}, expect=422)
        modes = {file.stat().st_mode & 0o077 for file in tmp_path.glob("*.queue*")}
    assert modes == (set() if ON_POSTGRES else {0})
    assert model["fit"]["experts"] == 9
    assert assessment["factors"][1]["colour"] == "green"
    assert not [secret for secret in ("pwk_", "pwe_", "pwt_", "61.2345") if secret in server.output]
    assert "Traceback" not in server.output


def test_a_port_that_is_taken_is_one_line(database_url, monkeypatch, capsys):
    monkeypatch.setenv("PANELWISE_DATABASE_URL", database_url)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "--port" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PANELWISE_DATABASE_URL", "mysql://localhost/x"),
        ("PANELWISE_DATABASE_URL", "panelwise.db"),
        ("PANELWISE_PUBLIC_URL", "example.org"),
        ("PANELWISE_SESSION_HOURS", "long"),
    ],
)
def test_a_bad_setting_is_named(database_url, monkeypatch, capsys, name, value):
    monkeypatch.setenv("PANELWISE_DATABASE_URL", database_url)
    monkeypatch.setenv(name, value)
    assert main(["key", "list"]) == 2
    assert name in capsys.readouterr().err


def test_a_locked_out_admin_gets_back_in_from_the_command_line(
    api, database_url, monkeypatch, capsys
):
    monkeypatch.setenv("PANELWISE_DATABASE_URL", database_url)
    assert main(["user", "add", "Organiser", "--role", "admin"]) == 0
    assert main(["user", "reset", "organiser"]) == 0
    first, second = (link.partition("#")[2] for link in capsys.readouterr().out.split())
    api.post("/tickets/describe", {"token": first}, expect=401)
    assert api.post("/tickets/describe", {"token": second})["username"] == "organiser"
