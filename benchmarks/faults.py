"""The drills of `tests/drills.py` at full size, on both databases: `python -m benchmarks.faults`.

It needs root, to mount the small file system that it fills.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from tests import drills
from tests.installation import Server
from tests.postgres import Postgres


@contextmanager
def small_disk():
    """A folder, and the functions that fill its disk and free it again."""
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=60m,mode=777", "tmpfs", name], check=True
        )
        filler = Path(name, "filler")

        def fill():
            with suppress(OSError), filler.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(4096))

        try:
            yield Path(name), fill, filler.unlink
        finally:
            subprocess.run(["umount", "--lazy", name], check=True)


class Site:
    """Makes empty databases of one kind, and servers on them."""

    def __init__(self, kind, postgres, folder):
        self.kind, self.postgres, self.folder = kind, postgres, folder

    def url(self, kind=None):
        if (kind or self.kind) == "PostgreSQL":
            return self.postgres.new_database()
        return f"sqlite:///{tempfile.mkdtemp(dir=self.folder)}/panelwise.sqlite3"

    def server(self, url=None):
        return Server(url or self.url(), self.folder / "server.log")


def crowd(site, method):
    with site.server() as server:
        experts = drills.Crowd([server], experts=200, scenarios=35, method=method)
        start = time.monotonic()
        experts.start().finish()
        seconds = time.monotonic() - start
    slow = np.percentile([taken for _, taken in experts.latencies], 95)
    clicks = sum(verb == "PUT" for verb, _ in experts.latencies)
    stored = len(experts.acknowledged)
    return f"{stored:,} answers from {clicks:,} clicks in {seconds:.0f} s; 95% within {slow:.1f} s"


def kills(site):
    with site.server() as server:
        count = drills.kill_in_mid_survey(server, kills=20, experts=20)
        for kind in ("designs", "models"):
            drills.kill_during_job(server, kind)
    return f"all {count:,} acknowledged answers kept; both jobs finished"


def away(site):
    with site.server() as server:
        if site.kind == "PostgreSQL":
            drills.outage(server, site.postgres.stop, site.postgres.start)
        else:
            drills.move_the_file(server)
    return "503, then recovered"


def full(site):
    with small_disk() as (folder, fill, free):
        url = f"sqlite:///{folder}/panelwise.sqlite3"
        if site.kind == "PostgreSQL":
            (folder / "space").mkdir()
            shutil.chown(folder / "space", site.postgres.user)
            site.postgres.execute(f"CREATE TABLESPACE small LOCATION '{folder}/space'")
            url = site.postgres.new_database("TABLESPACE small")
        with site.server(url) as server:
            drills.outage(server, fill, free)
        if site.kind == "PostgreSQL":
            site.postgres.execute(f"DROP DATABASE {url.rpartition('/')[2]} (FORCE)")
            site.postgres.execute("DROP TABLESPACE small")
    return "503, then recovered"


def two_servers(site):
    with drills.started_together(site.url(), site.folder) as servers:
        published, revoked = drills.share_a_database(servers, jobs=20)
    return f"20 jobs ran once each; publication in {published:.1f} s, revocation in {revoked:.1f} s"


def backup(site):
    file = Path(tempfile.mkdtemp(dir=site.folder), "backup")
    with site.server() as server:
        expected = drills.back_up_in_mid_survey(server, file, experts=30)
    for kind in ("SQLite", "PostgreSQL"):
        drills.command(url := site.url(kind), "restore", file)
        with site.server(url) as server:
            drills.check_restored(server.api().client, url, *expected)
    return "the same answers and assessment in both kinds"


DRILLS = {
    "200 experts at once, fixed design": lambda site: crowd(site, "efficient"),
    "200 experts at once, adaptive design": lambda site: crowd(site, "adaptive"),
    "SIGKILL 20 times, then during a design and a fit": kills,
    "The database goes away": away,
    "The disk is full": full,
    "Two servers and two workers, started together": two_servers,
    "Backup during a survey, then restore": backup,
}

if __name__ == "__main__":
    wanted = sys.argv[1:] or [""]
    with Postgres(durable=True) as postgres, tempfile.TemporaryDirectory() as scratch:
        sites = [Site(kind, postgres, Path(scratch)) for kind in ("SQLite", "PostgreSQL")]
        chosen = (name for name in DRILLS if any(word in name for word in wanted))
        rows = ([name, *map(DRILLS[name], sites)] for name in chosen)
        print_table(["Drill", "SQLite", "PostgreSQL"], rows)
