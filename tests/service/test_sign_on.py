"""Who gets which account. tests/browser/test_sign_on.py goes through a real provider."""

import pytest

from panelwise.core.errors import NoCredentialError, NotAllowedError
from panelwise.core.settings import Settings, load_settings
from panelwise.features.accounts.sign_in import start_session
from panelwise.features.accounts.sign_on import Identity, admit
from panelwise_design import InputError
from tests.installation import PASSWORD
from tests.postgres import free_port

ISSUER = "https://login.example.org"
PROVIDER = {"oidc_issuer": ISSUER, "oidc_client_id": "panelwise", "oidc_client_secret": "secret"}
BY_CLAIM = {"oidc_role_claim": "realm.roles", "oidc_roles": "clinician=ward; admin=cn=it,dc=org"}
ANN = {"email": "Ann@example.org", "email_verified": True}


@pytest.fixture
def sign_on(database):
    """Gives the name and the role of the account that a person comes into."""

    def enter(subject, claims, link="", issuer=ISSUER, **settings):
        who, ticket = Identity(issuer, subject, claims), link.partition("#")[2]
        with database.write() as session:
            if user := admit(session, Settings(**PROVIDER, **settings), who, ticket):
                start_session(session, user, 1)
            return user and (user.username, user.role)

    return enter


def test_a_name_claims_an_account_once_and_the_subject_counts_from_then_on(api, sign_on):
    ann = api.post("/users", {"username": "ann@example.org", "role": "researcher"})
    assert sign_on("s1", ANN) == ("ann@example.org", "researcher")
    assert sign_on("s1", {"email": "renamed@example.org"}) == ("ann@example.org", "researcher")
    api.post("/tickets/describe", {"token": ann["link"].partition("#")[2]}, expect=401)
    for subject, issuer in [("s2", ISSUER), ("s1", "https://other.example.org")]:
        with pytest.raises(NotAllowedError, match="not connected to you"):
            sign_on(subject, ANN, issuer=issuer)
    api.patch(f"/users/{ann['id']}", {"disabled": True})
    with pytest.raises(NotAllowedError, match="disabled"):
        sign_on("s1", ANN)


def test_a_name_that_nobody_vouches_for_claims_nothing(api, sign_on):
    for name in ("kim@example.org", "kim"):
        api.post("/users", {"username": name, "role": "admin"})
    for claims, settings in [
        ({"email": "kim@example.org", "preferred_username": "kim"}, {}),
        ({"email": "kim@example.org", "email_verified": "false"}, {}),
        ({"email": "kim@example.org", "email_verified": False}, {"oidc_name_claim": "email"}),
        ({"email": "\N{KELVIN SIGN}im@example.org", "email_verified": True}, {}),
        ({"upn": "kim "}, {"oidc_name_claim": "upn"}),
        ({"upn": ["kim"]}, {"oidc_name_claim": "upn"}),
    ]:
        with pytest.raises(NotAllowedError, match="does not vouch"):
            sign_on("s1", claims | {"realm": {"roles": ["ward"]}}, **settings, **BY_CLAIM)
    assert sign_on("s1", {"upn": "KIM"}, oidc_name_claim="upn") == ("kim", "admin")
    assert sign_on("kim@example.org", {}) == ("kim@example.org", "admin")


def test_an_account_that_was_in_use_is_claimed_only_by_its_link(api, sign_on, signed_in):
    signed_in("admin", "ann@example.org")
    (ann,) = api.get("/users")["items"]
    link = api.post(f"/users/{ann['id']}/reset")["link"]
    with pytest.raises(NotAllowedError, match="not connected to you"):
        sign_on("s1", ANN)
    assert sign_on("s2", {}, link) == ("ann@example.org", "admin")
    with pytest.raises(NoCredentialError):
        sign_on("s3", {}, link)
    with pytest.raises(NotAllowedError, match="another account"):
        sign_on("s2", {}, api.post("/users", {"username": "second"})["link"])

    link = api.post(f"/users/{ann['id']}/reset")["link"]
    with pytest.raises(NotAllowedError):
        sign_on("s2", {})
    api.post("/tickets/use", {"token": link.partition("#")[2], "password": PASSWORD})


def test_a_role_from_the_claim_follows_it_and_an_admins_choice_does_not(api, sign_on):
    def role_with(*values):
        entered = sign_on("s1", ANN | {"realm": {"roles": list(values)}}, **BY_CLAIM)
        return entered and entered[1]

    with pytest.raises(NotAllowedError, match="no account for ann"):
        role_with("admin", "wardrobe")
    assert api.get("/users")["total"] == 0
    assert [role_with("ward"), role_with("ward", "cn=it,dc=org")] == ["clinician", "admin"]
    assert role_with() is None
    (ann,) = api.get("/users")["items"]
    assert (ann["role"], ann["sessions"]) == ("member", 0)
    api.patch(f"/users/{ann['id']}", {"role": "researcher"})
    assert [role_with(), role_with("cn=it,dc=org")] == ["researcher"] * 2


def test_without_a_provider_there_is_no_trace_of_it_and_one_that_is_away_stops_nobody(
    api, client, signed_in, shared_app, monkeypatch
):
    signed_in()
    assert "organisation" not in client.get("/sign-in").text
    api.post("/sign-on", expect=404)
    away = Settings(**PROVIDER | {"oidc_issuer": f"http://127.0.0.1:{free_port()}"})
    monkeypatch.setitem(shared_app.state._state, "settings", away)
    assert "cannot be reached" in api.post("/sign-on", expect=503)["detail"]
    api.post("/session", {"username": "admin", "password": PASSWORD})


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"oidc_issuer": "http://login.example.org"}, "ISSUER"),
        ({"oidc_issuer": f"{ISSUER}/.well-known/openid-configuration"}, "ISSUER"),
        ({"oidc_client_secret": ""}, "CLIENT_SECRET"),
        ({"oidc_role_claim": "groups"}, "ROLES"),
        ({"oidc_role_claim": "groups", "oidc_roles": "admin"}, "ROLES"),
        ({"oidc_role_claim": "groups", "oidc_roles": "chief=it"}, "ROLES"),
    ],
)
def test_a_wrong_setting_is_named(given, named, monkeypatch):
    for name, value in (PROVIDER | given).items():
        monkeypatch.setenv(f"PANELWISE_{name.upper()}", value)
    with pytest.raises(InputError) as refusal:
        load_settings()
    assert [problem.field for problem in refusal.value.problems] == [f"PANELWISE_OIDC_{named}"]
