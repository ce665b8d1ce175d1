"""Single sign-on at a real provider. tests/service/test_sign_on.py has who gets which account."""

import socket
import time
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
import uvicorn
from joserfc import jwk
from playwright.sync_api import expect

from panelwise.app.application import create_app
from panelwise.core.settings import Settings
from tests import provider as hospital
from tests.browser.checks import check_accessible, press
from tests.installation import PASSWORD, SMALL, Api, new_key

# Canaille, not Panelwise, uses parts of Authlib that are on their way out.
pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")

BUTTON = "Sign in with your organisation"
WEIGHTS = "term,estimate\nconstant,-3\nage,0.05\nfever=Yes,1\nsupport=Some,0\nsupport=Full,0\n"


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    """Panelwise under a path prefix and its provider, both in this process: no job is needed."""
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/panelwise"
    with listener, hospital.Provider(f"{url}/sign-in/return") as provider:
        settings = Settings(
            database_url=f"sqlite:///{tmp_path_factory.mktemp('sign-on') / 'panelwise.sqlite3'}",
            public_url=url,
            oidc_issuer=provider.issuer,
            oidc_client_id=hospital.CLIENT_ID,
            oidc_client_secret=hospital.CLIENT_SECRET,
            oidc_scope="email groups",
            oidc_name_claim="email",
            oidc_role_claim="groups",
            oidc_roles="clinician=Ward doctors",
        )
        server = uvicorn.Server(uvicorn.Config(create_app(settings), log_config=None))
        serving = Thread(target=server.run, args=([listener],))
        serving.start()
        api = Api(httpx2.Client(base_url=url, timeout=60), new_key(settings.database_url))
        try:
            yield url, api, provider
        finally:
            server.should_exit = True
            serving.join()


def sign_in_at_the_provider(page, name):
    page.locator("input[name=login]").fill(name)
    page.keyboard.press("Enter")
    page.locator("input[name=password]").fill(hospital.PASSWORD)
    page.keyboard.press("Enter")


def test_a_link_keeps_its_case_and_a_wrong_reply_lets_nobody_in(
    site, new_page, caplog, monkeypatch
):
    url, api, provider = site
    api.post("/studies", SMALL)
    model = api.post("/studies/ward/models/import", content=WEIGHTS)
    api.post("/studies/ward/publish", {"model": model["id"]})
    provider.add_person("doctor", "Ward doctors")
    page, asked = new_page(url), []
    page.on("request", lambda request: asked.append(request.url))

    def refused(why):
        expect(page.get_by_role("main")).to_contain_text(why)
        assert "panelwise_session" not in {cookie["name"] for cookie in page.context.cookies()}
        page.get_by_role("link", name="Back to signing in").click()

    page.goto(f"{url}/studies/ward/assess#age=71.25&fever=Yes&support=None")
    check_accessible(page)
    press(page, BUTTON)
    provider.forged = {"iss": "http://localhost:1"}
    sign_in_at_the_provider(page, "doctor")
    expect(page.get_by_role("heading")).to_have_text("You are not signed in")
    check_accessible(page)
    refused("could not be accepted")
    assert "iss" in caplog.messages[-1]
    hour_ago = int(time.time()) - 3600
    for cause, forged in {
        "aud": {"aud": ["another-client"]},
        "nonce": {"nonce": "of-another-attempt"},
        "expired": {"iat": hour_ago - 60, "exp": hour_ago},
    }.items():
        provider.forged = forged
        press(page, BUTTON)
        refused("could not be accepted")
        assert cause in caplog.messages[-1]
    provider.forged = {}
    with monkeypatch.context() as patch:
        patch.setattr(provider, "key", jwk.RSAKey.generate_key(2048))
        press(page, BUTTON)
        refused("could not be accepted")
        assert "signature" in caplog.messages[-1]

    def with_another_state(route):
        reply = route.fetch()
        address = reply.json()["address"]
        state = parse_qs(urlsplit(address).query)["state"][0]
        route.fulfill(response=reply, json={"address": address.replace(state, f"{state}0")})

    page.route("**/api/v1/sign-on", with_another_state, times=1)
    press(page, BUTTON)
    refused("began in another browser")
    assert api.get("/users")["total"] == 0

    press(page, BUTTON)
    expect(page.get_by_label("Age")).to_have_value("71.25")
    expect(page.locator("#headline")).to_contain_text("%")
    (user,) = api.get("/users")["items"]
    assert (user["username"], user["role"]) == ("doctor@example.org", "clinician")
    assert page.evaluate("sessionStorage.length") == 0
    heard = " ".join(provider.heard)
    assert "code_challenge_method=S256" in heard
    assert "code_verifier" in heard
    assert "71.25" not in heard + caplog.text + " ".join(a.partition("#")[0] for a in asked)
    assert "studies" not in heard

    # The address that brought them in brings in nobody else.
    thief = new_page(url)
    thief.goto([address for address in asked if "/sign-in/return?" in address][-1])
    expect(thief.get_by_role("main")).to_contain_text("began in another browser")


def test_a_stranger_gets_nothing_until_a_link_connects_them_to_an_account(
    site, new_page, monkeypatch
):
    url, api, provider = site
    link = api.post("/users", {"username": "invited", "role": "member"})["link"]
    provider.add_person("stranger", "admin")
    # Many providers leave these out of the token, and give them on request.
    monkeypatch.setattr(provider, "forged", {"email": None, "groups": None})
    page = new_page(url)
    page.goto(f"{url}/sign-in")
    press(page, BUTTON)
    sign_in_at_the_provider(page, "stranger")
    expect(page.get_by_role("main")).to_contain_text("no account for stranger@example.org")

    page.goto(link)
    press(page, BUTTON)
    expect(page.locator(".viewer-name")).to_have_text("invited")
    token = link.partition("#")[2]
    assert token not in " ".join(provider.heard)
    api.post("/sign-on", {"token": token}, expect=401)


def test_a_local_account_goes_on_working_until_its_user_connects_it(site, new_page):
    url, api, provider = site
    link = api.post("/users", {"username": "local@example.org", "role": "admin"})["link"]
    api.post("/tickets/use", {"token": link.partition("#")[2], "password": PASSWORD})
    provider.add_person("local")
    page = new_page(url)
    page.goto(f"{url}/account")
    press(page, BUTTON)
    sign_in_at_the_provider(page, "local")
    expect(page.get_by_role("main")).to_contain_text("is not connected to you")

    page.get_by_role("link", name="Back to signing in").click()
    page.get_by_label("Name").fill("local@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("Your password for Panelwise").fill("not this one")
    press(page, "Connect my account")
    expect(page.get_by_role("alert")).to_contain_text("password is wrong")
    page.get_by_label("Your password for Panelwise").fill(PASSWORD)
    press(page, "Connect my account")
    page.wait_for_url("**/studies")
    press(page, "Sign out")
    press(page, BUTTON)
    expect(page.locator(".viewer-name")).to_have_text("local@example.org")
    api.post("/session", {"username": "local@example.org", "password": PASSWORD}, expect=401)
