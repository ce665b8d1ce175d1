"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from tests.support import need


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    initdb = next(filter(None, found), None)
    need(initdb, "PostgreSQL's server is not installed")
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self, durable=False):
        self.programs, self.port, self.names = _programs(), free_port(), count()
        self.folder = Path(tempfile.mkdtemp(prefix="panelwise-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={'on' if durable else 'off'}"
        self._run("initdb", "-U", "panelwise", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def _run(self, program, *arguments, check=True):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, capture_output=True)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-o", self.options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate", check=False)

    def url(self, name):
        return f"postgresql://panelwise@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"test{next(self.names)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
