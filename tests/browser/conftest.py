"""One real server and one Chromium for all browser tests. Tests keep apart by their study's id."""

import secrets
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.checks import CHROMIUM, DESKTOP, cookies_of, launch_chromium
from tests.installation import SMALL, QuickServer
from tests.mailbox import Mailbox
from tests.support import need

# The machine may be busy; no test depends on how long something takes.
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    need(CHROMIUM, "Chromium is not on PATH")
    with sync_playwright() as playwright, closing(launch_chromium(playwright)) as browser:
        yield browser


@pytest.fixture(scope="package")
def server_mailbox(tmp_path_factory):
    """Where `server` sends its mail."""
    with Mailbox(tmp_path_factory.mktemp("mailbox")) as mailbox:
        yield mailbox


@pytest.fixture(scope="package")
def server(browser, server_mailbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    url = f"sqlite:///{folder / 'panelwise.sqlite3'}"
    with QuickServer(url, folder / "server.log", env=server_mailbox.env) as server:
        yield server


@pytest.fixture(scope="package")
def admin(server):
    """The server's API, with an admin key."""
    return server.api()


@pytest.fixture
def document():
    """The small study, under an id of its own."""
    return SMALL | {"id": f"ward-{secrets.token_hex(4)}"}


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own. A script's error or a breach of the content security
    policy fails the test."""
    contexts, faults = [], []

    def open_page(base_url, **options):
        context = browser.new_context(**{"base_url": base_url, "viewport": DESKTOP} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page, server):
    """Nobody is signed in. Addresses may be relative to the server."""
    return new_page(server.url)


@pytest.fixture(scope="package")
def session_cookies(server, admin):
    """For each role, the cookies of a user who is signed in."""
    return {role: cookies_of(server, admin, role) for role in ("admin", "clinician")}


@pytest.fixture
def admin_page(new_page, server, session_cookies):
    page = new_page(server.url)
    page.context.add_cookies(session_cookies["admin"])
    return page


@pytest.fixture
def clinician_page(new_page, server, session_cookies):
    page = new_page(server.url)
    page.context.add_cookies(session_cookies["clinician"])
    return page
