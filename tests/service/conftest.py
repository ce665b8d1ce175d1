import pytest
from fastapi.testclient import TestClient
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher
from sqlalchemy import select

from panelwise.app.application import create_app
from panelwise.app.work import all_kinds
from panelwise.core.database.connection import Database
from panelwise.core.jobs.runner import run_job
from panelwise.core.settings import Settings
from panelwise.core.tables.jobs import Job
from tests.in_process import Client
from tests.installation import PASSWORD, Api, new_key
from tests.service.remembering import compiling_once, fits_folder, fitting_once  # noqa: F401


@pytest.fixture(scope="session")
def shared_app(migrated_url):
    app = create_app(Settings(database_url=migrated_url))
    app.state.database.close()
    return app


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    yield database
    database.close()


@pytest.fixture
def client(shared_app, database):
    """No credential, and a cookie jar of its own."""
    shared_app.state.database = database
    with TestClient(shared_app) as started:
        yield Client(shared_app, started.portal)


@pytest.fixture
def api(client, shared_app, database, database_url):
    """An admin key. Jobs run in this process, by the worker's own runner."""

    def run_jobs():
        with database.read() as session:
            queued = session.scalars(select(Job.id).where(Job.status == "queued")).all()
        for job_id in queued:
            run_job(database, all_kinds(shared_app.state.settings), job_id)

    return Api(client, new_key(database_url), run_jobs)


@pytest.fixture
def mail(shared_app, mailbox):
    """Turns mail on for `api`, and gives the mailbox."""
    before, shared_app.state.settings = shared_app.state.settings, mailbox.settings()
    yield mailbox
    shared_app.state.settings = before


@pytest.fixture
def signed_in(api, shared_app, monkeypatch):
    """Makes a user, and gives an `Api` whose `.client` holds their session cookie."""

    # A real hash takes a seventh of a second, on purpose.
    quick = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)])
    monkeypatch.setattr("panelwise.features.accounts.sign_in._PASSWORDS", quick)

    def sign_in(role="admin", username=None):
        link = api.post("/users", {"username": username or role, "role": role})["link"]
        user = Api(Client(shared_app, api.client.portal), None, api.run_jobs)
        user.post("/tickets/use", {"token": link.partition("#")[2], "password": PASSWORD})
        return user

    return sign_in
