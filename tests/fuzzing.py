"""schemathesis against a running server, with real ids fed in so that it gets past 404."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import hypothesis
import numpy as np
import schemathesis
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from tests.installation import PASSWORD, SMALL, bearer, simulated_table

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
STUDY = SMALL | {
    "factors": SMALL["factors"][:2],
    "consent": "I take part.",
    "patients": {"everyone": True},
}
CASE = {"age": 72, "fever": "Yes"}
WARD = "/studies/ward"

# Calls that take away what others need come last, in this order.
_LAST = (
    "DELETE .*/declined",
    "POST .*/(publish|link|reset|close|open)",
    "(PUT|PATCH) .*(/password|/record|/settings|/{study}|/{expert}|/{user})",
    "POST .*/(rounds|forbidden)",
    "DELETE .*/(link|session|sessions|publish|{decision})",
    "DELETE .*/(decisions|{rule}|{expert}|{key}|{issuer}|{user})",
    "POST .*/rounds",
    "DELETE .*",
)


@dataclass
class Stock:
    """What the server holds. The keys of `tokens`, `ids` and `files` are patterns of paths."""

    tokens: dict
    cookies: dict
    ids: dict
    files: dict


@dataclass
class Outcome:
    statuses: dict = field(default_factory=lambda: defaultdict(Counter))
    refused_examples: dict = field(default_factory=dict)
    faults: dict = field(default_factory=dict)


def stock_up(api):
    """A published study with one of everything that has an id."""
    design = api.open_study(STUDY, scenarios=4)["id"]
    answers = simulated_table(STUDY, np.array([-3.6, 0.05, 1.2]), experts=10, scenarios=24)
    api.post(f"{WARD}/answers", content=answers)
    for n, one in enumerate(api.get(f"{WARD}/experts")["items"]):
        api.patch(f"{WARD}/experts/{one['id']}", {"attributes": {"centre": "AB"[n % 2]}})
    model = api.job(f"{WARD}/models", {"estimator": "firth"})["id"]
    api.post(f"{WARD}/publish", {"model": model})
    api.patch(f"{WARD}/decisions/settings", {"enabled": True})
    link = api.patch(f"{WARD}/settings", {"enrolment": True})["enrolment_link"]
    expert = api.invite(attributes={"centre": "A"})
    survey = api.using(expert["token"])
    version = re.search(r'"consent_version":"(\w+)"', survey.send("GET", "/survey").text)[1]
    survey.put("/survey/consent", {"version": version})

    def ticket(username):
        made = api.post("/users", {"username": username})
        return made["id"], made["link"].partition("#")[2]

    signed_in = api.send("POST", "/tickets/use", {"token": ticket("a")[1], "password": PASSWORD})
    user, token = ticket("b")
    key = ECAlgorithm.to_jwk(ec.generate_private_key(ec.SECP256R1()).public_key(), as_dict=True)
    jwks = {"keys": [key | {"kid": "1"}]}
    columns = {
        "outcome": "answer",
        "positive": "Admit",
        "ignore": ["expert", "scenario", "simulated"],
    }
    cases = answers.replace(b",yes", b",Admit").replace(b",no", b",Send home")
    table = api.post("/case-tables", content=cases, params=columns)["id"]
    tables = f"/case-tables/{table}"
    decision = {"case": CASE, "decision": "yes", "saw_assessment": False}
    cheap = {"splits": 2, "methods": ["fft"], "shares": [0.5]}
    ids = {
        "/case-tables": {
            "rule": api.job(f"{tables}/rules", {"method": "fft"})["id"],
            "comparison": api.job(f"{tables}/comparisons", cheap)["id"],
            "model": None,
            **columns,
        },
        "/models$": {"model": "logit"},
        "/session": {"username": "a", "password": PASSWORD, "current_password": PASSWORD},
        "/survey/": {"id": survey.get("/survey/next")["scenario"]["id"], "version": version},
        "{decision}": {"decision": api.post(f"{WARD}/decisions", decision)["id"]},
        "/designs/.*/answers": {"expert": "record_id"},
        "/invitations": {"mailing": "none"},
        "/(plan|designs$)": {"scenarios": 4},
        "/frequencies": {"base_rate": 0.1, "sensitivity": 0.8, "specificity": 0.9},
        "/tickets": {"token": token, "username": None, "password": PASSWORD},
        "": {
            **dict.fromkeys(("study", "source", "confirm"), "ward"),
            **dict.fromkeys(("design", "against"), design),
            "model": model,
            "expert": expert["id"],
            "group": "centre",
            "tool": "redcap",
            "table": table,
            "user": user,
            "jwks": jwks,
            "rule": api.job(f"{WARD}/rules", {"method": "tree"})["id"],
            "comparison": api.job(f"{WARD}/comparisons", {"models": [{"model": "logit"}]})["id"],
            "suggestions": api.job(f"{WARD}/suggestions", {})["id"],
            "key": api.post("/keys", {"scope": "assess"})["id"],
            "issuer": api.post("/issuers", {"iss": "urn:example:ehr", "jwks": jwks})["id"],
        },
    }
    ids[""]["job"] = api.post(f"{WARD}/suggestions", {"seed": 1})["id"]
    api.post(f"{WARD}/copies", {"id": "gone"})
    archive = api.send("GET", "/studies/gone/archive").content
    api.delete("/studies/gone?confirm=gone")
    files = {
        "/experts/import": b"name,centre\nexpert-b,A\n",
        "/models/import": b"term,estimate,se\nconstant,-3,1\nage,0.05,0.01\nfever=Yes,1,0.5\n",
        "/designs/import": api.send("GET", f"{WARD}/designs/{design}?format=csv").content,
        "/designs/.*/answers": b"record_id,consent,S1,S2,S3,S4\n1,1,1,0,0,1\n",
        "/case-tables": cases,
        "/archives": archive,
        "/studies$": b"{id: other, title: T, question: Q, factors: [{id: a, levels: [1, 2]}]}",
        "/{study}$": api.send("GET", f"{WARD}/file").content,
        "": answers,
    }
    tokens = {
        "v1/survey": expert["token"],
        "v1/enrolment": link.partition("#")[2],
        "v1/session": None,
        "": api.key,
    }
    return Stock(tokens, dict(signed_in.cookies), ids, files)


def fuzz(api, examples, seed, only=""):
    """Each call gets its documented example, and if it matches `only`, made-up requests too."""
    stock, outcome = stock_up(api), Outcome()
    url = str(api.client.base_url).rstrip("/")
    schema = schemathesis.openapi.from_dict(api.client.get("/openapi.json").json())
    operations = [found.ok() for found in schema.get_all_operations()]
    # What was written must not break what reads it, so everything is read again in between.
    reading = [operation for operation in operations if operation.method == "get"]
    rounds = [(_rank(one), one, examples * bool(re.search(only, one.label))) for one in operations]
    rounds += [(3.5, operation, 0) for operation in reading]
    for _, operation, count in sorted(rounds, key=lambda entry: entry[0]):
        for case in _cases(operation, stock, count, seed):
            send(case, url, stock, outcome)
    return outcome


def _rank(operation):
    found = [4 + n for n, last in enumerate(_LAST) if re.fullmatch(last, operation.label)]
    return found[0] if found else 1 + (operation.method != "get")


def _for_path(table, path):
    return [value for pattern, value in table.items() if re.search(pattern, path)]


def _cases(operation, stock, count, seed):
    ids = {k: v for own in _for_path(stock.ids, operation.path)[::-1] for k, v in own.items()}
    path = {name: ids[name] for name in re.findall(r"{(\w+)}", operation.path)}
    yield _example(operation, path, ids, stock)
    for n, case in enumerate(_made_up(operation, count, seed) if count else ()):
        if n % 8 < 7:
            case.path_parameters = path
        if n % 4 < 3:
            case.query, case.body = _with_ids(case.query, ids), _with_ids(case.body, ids)
        if case.query and "wait" in case.query:
            case.query["wait"] = 0
        yield case


def _example(operation, path, ids, stock):
    definition = operation.definition.raw
    names = [p["name"] for p in definition.get("parameters", []) if p["in"] == "query"]
    parts = {"path_parameters": path, "query": {n: ids[n] for n in names if ids.get(n)}}
    content = definition.get("requestBody", {}).get("content", {})
    if (binary := "application/octet-stream") in content:
        parts |= {"body": _for_path(stock.files, operation.path)[0], "media_type": binary}
    elif content:
        body = documented_example(operation.schema.raw_schema, content["application/json"])
        parts |= {"body": _with_ids(body, ids), "media_type": "application/json"}
    return operation.Case(**parts)


def documented_example(document, media):
    """The example of a request's JSON body, or None."""
    schema = media["schema"].get("anyOf", [media["schema"]])[0]
    schema = document["components"]["schemas"].get(schema.get("$ref", "").split("/")[-1], schema)
    return media.get("example") or schema.get("examples", [None])[0]


def _made_up(operation, count, seed):
    """Requests that follow the schema, and requests that break it."""
    cases = []
    for mode in schemathesis.GenerationMode:

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def collect(case):
            cases.append(case)

        try:
            collect()
        except (hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest):
            # A call without parameters has no schema to break.
            assert mode is schemathesis.GenerationMode.NEGATIVE, operation.label
    return cases


def _with_ids(part, ids):
    if not isinstance(part, dict):
        return part
    return {name: ids.get(name, value) for name, value in part.items()}


def send(case, url, stock, outcome):
    label, token = case.operation.label, _for_path(stock.tokens, case.operation.path)[0]
    case.headers, case.cookies = {}, {}
    credential = {"headers": bearer(token)} if token else {"cookies": stock.cookies}
    reply = case.call(base_url=url, timeout=150, allow_redirects=False, **credential)
    if (
        "session" in label
        and (cookie := reply.headers.get("set-cookie"))
        and case.method != "DELETE"
    ):
        stock.cookies = dict([cookie[0].partition(";")[0].split("=", 1)])
    if label not in outcome.statuses and reply.status_code >= 300:
        outcome.refused_examples[label] = reply.content[:300]
    outcome.statuses[label][reply.status_code] += 1
    try:
        case.validate_response(reply, checks=CHECKS)
    except FailureGroup as group:
        for failure in group.exceptions:
            request = f"{reply.request.path_url} {reply.request.body!r:.600}"
            outcome.faults.setdefault((label, failure.title), f"{request}\n{failure.message:.600}")
