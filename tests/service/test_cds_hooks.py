import copy
import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import jwt
import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from markdown_it import MarkdownIt

from panelwise.core.database.connection import Database
from panelwise.core.errors import NoCredentialError
from panelwise.core.settings import Settings
from panelwise.features.cds.tokens import accept_token
from tests.installation import bearer
from tests.service import records as r

ISSUER, SERVICE = "https://ehr.example.org", "/cds-services/nec"
KEY, STRANGER = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
JWK = ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one"}


def token(path=SERVICE, key=KEY, algorithm="ES384", header=None, **changes):
    now = int(time.time())
    claims = {"iss": ISSUER, "aud": f"http://testserver{path}", "iat": now, "exp": now + 300}
    claims |= {"jti": str(uuid.uuid4())} | changes
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(given, key, algorithm, {"kid": "one"} | (header or {}))


@pytest.fixture
def record(api, client):
    """Calls as a record system does."""
    r.publish(api)
    api.post("/issuers", {"iss": ISSUER, "jwks": {"keys": [JWK]}})

    def send(body, path=SERVICE, status=200, key=None, **headers):
        method = "GET" if body is None else "POST"
        reply = client.request(
            method, path, json=body, headers=bearer(key or token(path)) | headers
        )
        assert reply.status_code == status, reply.text
        return reply

    return send


def card(record, **changes):
    (only,) = record(r.call(**changes)).json()["cards"]
    assert len(only["summary"]) < 140
    return only


def test_discovery_lists_published_studies_that_say_whom_they_are_for(api, record):
    api.post("/studies", r.STUDY | {"id": "unpublished"})
    r.publish(api, r.STUDY | {"id": "undeclared", "patients": None})
    (service,) = record(None, "/cds-services").json()["services"]
    assert (service["id"], service["hook"]) == ("nec", "patient-view")
    assert list(service["prefetch"]) == list(r.prefetch())
    assert service["prefetch"]["factor_weight"].startswith(
        "Observation?patient={{context.patientId}}&code=http://loinc.org|29463-7&_sort=-date"
    )
    record(r.call(), "/cds-services/undeclared", 404)


def test_a_card_gives_the_share_the_main_factors_and_the_filled_in_page(api, record):
    shown = card(record)
    # The log-odds are -4 + 0.004 × 1250 + 0.5 + 0.02 + 0.4 = 1.92.
    assert shown["summary"] == "87% of experts would choose “Surgery”, by an imported model."
    assert "“Surgery”**\n\n- Weight: 1250\u00a0g\n- age: 7–21 days\n- Scan: Good" in shown["detail"]
    assert "not guidance" in shown["detail"]
    assert shown["indicator"] == "info"
    assert shown["links"][0]["url"] == (
        "http://testserver/studies/nec/assess#weight=1250&age=7%E2%80%9321+days&sex=Girl&scan=Good"
        f"&@model={api.get('/studies/nec')['model']}"
    )


def test_a_factor_with_no_data_is_named_and_may_withhold_the_share(record):
    harmless = card(record, factor_scan=None)
    assert harmless["summary"].startswith("85%")
    assert "- Scan: not in the record" in harmless["detail"]
    for found, reason, linked in (
        (r.weight(1250, "mL"), "cannot be converted", ""),
        (
            r.valid("OperationOutcome", issue=[{"severity": "error", "code": "timeout"}]),
            "not be fetched",
            "",
        ),
        (r.weight(9, "kg"), "outside", "9000"),
    ):
        withheld = card(record, factor_weight=found)
        assert withheld["summary"].startswith("No share")
        assert "%" not in withheld["summary"] + withheld["detail"]
        assert reason in withheld["detail"]
        assert f"#weight={linked}&" in withheld["links"][0]["url"]


def test_a_card_says_what_a_value_beyond_the_levels_was_taken_as(api, record):
    study = copy.deepcopy(r.STUDY) | {"id": "wider"}
    study["factors"][0]["accepts"] = [300, 3000]
    r.publish(api, study)
    small, end = (
        record(r.call(factor_weight=r.weight(grams)), "/cds-services/wider").json()["cards"][0]
        for grams in (430, 500)
    )
    assert small["summary"] == f"Outside the study. {end['summary']}"
    assert (
        small["detail"].count("- Weight: 430\u00a0g (outside the study, taken as 500\u00a0g)") == 2
    )


def test_other_patients_get_no_card(record):
    assert record(r.call(patient=r.patient(400))).json() == {"cards": []}


def test_what_is_not_prefetched_is_refused_and_never_fetched(record):
    for key in ("patient", "conditions"):
        body = r.call() | {"fhirServer": "https://fhir.invalid"}
        del body["prefetch"][key]
        assert record(body, status=412).json()["errors"][0]["field"] == f"prefetch.{key}"
    record(r.call(patient=r.patient(id="someone-else")), status=412)
    record(r.call(patient={"resourceType": "Patient", "id": []}), status=412)
    record(r.call() | {"hook": "order-sign"}, status=422)


def test_a_card_speaks_the_studys_language_and_its_text_stays_text(api, record):
    study = copy.deepcopy(r.STUDY) | {"language": "nl", "positive": "Opereren " * 30}
    odd = study["factors"][0]["label"] = "![x](https://example.org/a) <b>*b*</b> &amp;"
    api.put("/studies/nec", study)
    shown = card(record)
    assert shown["summary"].startswith("87% van de experts")
    (line, *_) = (
        part.children
        for part in MarkdownIt().parse(shown["detail"])
        if part.children and "example" in part.content
    )
    assert [(part.type, part.content) for part in line] == [("text", f"{odd}: 1250\u00a0g")]


def test_a_card_from_simulated_answers_says_so_first(api, record):
    api.add_answers(r.STUDY, weights=np.array([-4, 0.004, 0.5, 0, 0.4]))
    api.post(
        "/studies/nec/publish", {"model": api.job("/studies/nec/models", {"estimator": "ml"})["id"]}
    )
    shown = card(record)
    assert shown["summary"].startswith("Simulated answers. ")
    assert "95% interval" in shown["detail"]


def test_only_a_fresh_token_of_an_allowed_issuer_for_this_address_passes(record):
    now = int(time.time())
    refused = {
        "another key": token(key=STRANGER),
        "its own key": token(key=STRANGER, header={"jku": "https://keys.invalid", "jwk": JWK}),
        "unknown kid": token(header={"kid": "two"}),
        "unknown issuer": token(iss="https://other.example.org"),
        "no signature": token(key=None, algorithm="none"),
        "shared secret": token(key=JWK["x"], algorithm="HS384"),
        "another address": token("/cds-services"),
        "expired": token(exp=now - 100),
        "endless": token(exp=now + 86400),
        "from the future": token(iat=now + 200),
        "wrong typ": token(header={"typ": "at+jwt"}),
        "not a token": "a.b.c",
        **{f"no {claim}": token(**{claim: None}) for claim in ("jti", "exp", "iat", "aud")},
    }
    for key in refused.values():
        record(r.call(), status=401, key=key)
    elsewhere = token(aud=f"http://other.example.org{SERVICE}")
    record(r.call(), status=401, key=elsewhere, host="other.example.org")
    once = token(aud=["x", f"http://testserver{SERVICE}"])
    record(r.call(), key=once)
    assert "used before" in record(r.call(), status=401, key=once).text


def test_a_token_passes_once_over_all_connections(record, database_url):
    once = token()

    def attempt(_):
        database = Database(database_url)
        try:
            accept_token(database, once, f"http://testserver{SERVICE}")
        except NoCredentialError:
            return False
        finally:
            database.close()
        return True

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(attempt, range(4))) == 1


def test_behind_a_proxy_the_audience_is_the_public_address(record, monkeypatch):
    public = "https://panel.example.org"
    for module in ("web.context", "features.cds.access"):
        monkeypatch.setattr(
            f"panelwise.{module}.settings_of", lambda _: Settings(public_url=public)
        )
    record(r.call(), status=401)
    reply = record(r.call(), key=token(aud=public + SERVICE))
    assert reply.json()["cards"][0]["links"][0]["url"].startswith(f"{public}/studies/nec/assess#")


def test_keys_can_be_replaced_and_an_issuer_removed(api, record):
    new = rsa.generate_private_key(65537, 2048)
    jwks = json.dumps(
        {"keys": [RSAAlgorithm.to_jwk(new.public_key(), as_dict=True) | {"kid": "one"}]}
    )
    issuer = api.post("/issuers", {"iss": ISSUER, "jwks": jwks})
    record(r.call(), status=401)
    record(r.call(), key=token(key=new, algorithm="RS384"))
    api.delete(f"/issuers/{issuer['id']}")
    record(r.call(), status=401, key=token(key=new, algorithm="RS384"))


def test_only_sound_public_keys_are_stored(api):
    weak = RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 1024).public_key(), as_dict=True)
    private = ECAlgorithm.to_jwk(KEY, as_dict=True)
    unsound = [
        weak,
        private,
        {"kty": "oct", "k": "c2VjcmV0"},
        JWK | {"x": "AA"},
        JWK | {"alg": "none"},
    ]
    sets = [{"keys": [key | {"kid": "k"}]} for key in unsound]
    for jwks in (*sets, {"keys": [JWK, JWK]}, {"keys": [3]}, "https://keys.invalid/jwks.json"):
        api.post("/issuers", {"iss": ISSUER, "jwks": jwks}, expect=422)
    assert api.get("/issuers")["total"] == 0


def test_an_api_key_is_held_to_its_study_and_a_cookie_never_counts(api, record, signed_in):
    r.publish(api, r.STUDY | {"id": "other"})
    key = api.post("/keys", {"scope": "assess", "study": "other"})["key"]
    assert [s["id"] for s in record(None, "/cds-services", key=key).json()["services"]] == ["other"]
    record(r.call(), "/cds-services/other", key=key)
    record(r.call(), status=403, key=key)
    assert signed_in().client.get("/cds-services").status_code == 401


def test_a_browser_may_call_the_services_and_nothing_else(client, record):
    asks = {"origin": ISSUER, "access-control-request-method": "POST"}
    reply = client.options(
        SERVICE, headers=asks | {"access-control-request-headers": "authorization"}
    )
    assert reply.headers["access-control-allow-headers"] == "authorization"
    for reply in (
        record(r.call(), origin=ISSUER),
        record({}, status=401, key="a.b", origin=ISSUER),
    ):
        assert reply.headers["access-control-allow-origin"] == "*"
        assert "access-control-allow-credentials" not in reply.headers
    assert (
        "access-control-allow-origin" not in client.options("/api/v1/studies", headers=asks).headers
    )


def test_feedback_that_arrives_twice_counts_once(api, record):
    item = {"card": card(record)["uuid"], "outcome": "overridden"}
    body = {"feedback": [item | {"outcomeTimestamp": "2027-01-02T10:05:31Z"}] * 2}
    for _ in range(2):
        record(body, f"{SERVICE}/feedback")
    assert api.get("/studies/nec/record")["feedback"] == {"accepted": 0, "overridden": 1}


def test_the_set_up_takes_effect_on_the_published_model_and_can_be_turned_off(api, record):
    setup = api.get("/studies/nec/record")
    assert setup["service"] == f"http://testserver{SERVICE}"
    api.put(
        "/studies/nec/record", {"patients": {"everyone": True}, "factors": setup["factors"][:3]}
    )
    assert "Scan: not linked" in card(record, conditions=None)["detail"]
    assert api.put("/studies/nec/record", {"patients": None})["service"] is None
    record(r.call(), status=404)
