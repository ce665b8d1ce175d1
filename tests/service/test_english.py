"""Experts and clinicians meet no English in a study that has another language.

The walk visits every route that routes.txt opens to them, so a new one fails until it is walked.
"""

import csv
import io
import re
import zipfile

import numpy as np
import pytest
from jinja2 import nodes
from sqlalchemy.exc import OperationalError

from panelwise.presentation import language
from panelwise.presentation.kinds import _DISPLAYS
from panelwise.presentation.templating import STATIC, TEMPLATES, environment
from panelwise_design import parse_study
from tests.centres import CENTRES, centre_table
from tests.cli.commands import run
from tests.installation import SMALL, bearer, simulated_table
from tests.patterned import HIGH, LOW, made_model, publish
from tests.service import records
from tests.service.foreign import (
    CASE,
    FEVER,
    KINDS,
    LANGUAGE,
    STUDY,
    SUPPORT,
    english_in,
    own,
    texts_of_page,
    write_language,
)
from tests.service.test_access import known_routes
from tests.web.reading import tree, word_text

pytestmark = pytest.mark.one_database

OPEN_TO_THEM = {
    *("anyone", "expert", "open link", "any key", "key for the study", "any account or key"),
    *("assess", "signed in"),
}
FOR_PROGRAMS = {
    *("/openapi.json", "/docs", "/swagger", "/static", "/health", "/api/v1/frequencies"),
    *("/api/v1/studies/{study}/case-schema", "/api/v1/studies/{study}/decisions/settings"),
    *("/api/v1/studies/{study}/rules", "/api/v1/studies/{study}/rules/{rule}"),
    *("/api/v1/studies/{study}/rules/{rule}/file", "/cds-services/{study}/feedback"),
}
"""No page shows these replies."""
ONLY_REFUSED = {
    *("/api/v1/jobs/{job}/cancel", "/api/v1/sign-on", "/api/v1/session/sign-on"),
    *("/api/v1/session", "/api/v1/session/password", "/api/v1/password-links"),
    *("/api/v1/tickets/describe", "/api/v1/tickets/use", "/sign-in/return"),
}
"""A page shows nothing of these but their refusals."""
CODES = {
    *("id", "field", "state", "kind", "language", "token", "answer", "own", "decision", "colour"),
    *("factor", "cue", "unknown", "most_informative", "question", "when", "hook", "prefetch"),
    *("positive", "negative", "attributes", "term", "source"),
    *("indicator", "uuid", "type", "consent_version", "cannot_judge", "created_at", "month"),
}
"""The keys of a JSON reply that hold nothing for people."""
NAMES_IN_SCRIPTS = {"Accept", "Authorization", "Bearer ", "Enter", "Location"}
S = "/studies/ward"


def texts_of_json(value):
    if isinstance(value, dict):
        value = [own for key, own in value.items() if key not in CODES]
    if isinstance(value, list):
        return [text for own in value for text in texts_of_json(own)]
    return [value] if isinstance(value, str) else []


class Walk:
    """Asks as a browser or its scripts would, and keeps any English in the replies."""

    def __init__(self, client):
        self.client, self.faults, self.reached, self.scripts = client, {}, set(), set()

    def read(self, where, texts):
        for text in texts:
            if english_in(text):
                self.faults.setdefault(" ".join(text.split())[:300], where)

    def page(self, address, status=200, token=None, browser="en-GB,en"):
        """From the address bar of a browser that is set to English, unless `browser` says not."""
        headers = {"Accept-Language": browser} | (bearer(token) if token else {})
        return self._read(self.client.get(address, headers=headers), status)

    def call(self, method, address, json=None, status=None, token=None, headers=None, **more):
        headers = {"Accept": "application/json", "Accept-Language": LANGUAGE, **(headers or {})}
        headers |= bearer(token) if token else {}
        reply = self.client.request(method, address, json=json, headers=headers, **more)
        return self._read(reply, status)

    def _read(self, reply, status):
        method, path = reply.request.method, reply.request.url.path
        where, kind = f"{method} {reply.request.url}", reply.headers.get("content-type", "")
        if status != "any" and (reply.status_code != status if status else reply.is_error):
            self.faults[f"{where} gave {reply.status_code}"] = reply.text[:300]
        if not reply.is_error:
            self.reached.add((method, path))
        if not reply.content:
            return reply
        if "problem" in kind:
            told = reply.json()
            self.read(where, [own["message"] for own in told["errors"]] or [told["detail"]])
        elif "json" in kind:
            self.read(where, texts_of_json(reply.json()))
        elif "html" in kind:
            page = tree(reply.text)
            whole = reply.text.lstrip().startswith("<!doctype")
            if set(page.xpath("//@lang")) != ({LANGUAGE} if whole else set()):
                self.faults[f"{where} names another language"] = page.xpath("//@lang")
            self.scripts |= {source.rpartition("/")[2] for source in page.xpath("//script/@src")}
            self.read(where, texts_of_page(reply.text))
        else:
            styles = zipfile.ZipFile(io.BytesIO(reply.content)).read("word/styles.xml").decode()
            assert set(re.findall(r'<w:lang w:val="([^"]*)', styles)) == {LANGUAGE}
            self.read(where, [word_text(reply.content)])
        return reply


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locale")
    write_language(folder)
    return folder


@pytest.fixture(autouse=True)
def _foreign_language(folder, monkeypatch):
    language.translator("nl")
    monkeypatch.setattr(language, "LOCALE", folder)
    for module in ("presentation.language", "web.language"):
        monkeypatch.setattr(f"panelwise.{module}.LANGUAGES", (*language.LANGUAGES, LANGUAGE))
    yield
    language.translator.cache_clear()


def enrol_and_answer(walk, api, mail):
    """An expert's whole way, through a study that asks all that it can."""
    about = [
        {"id": "years", "question": own("Years"), "kind": "number", "low": 0.5, "high": 60},
        {"id": "role", "question": own("Role"), "kind": "choice", "answers": FEVER},
        {"id": "centre", "required": True},
    ]
    asks = {"about_experts": about, "also": [{"id": "call", "question": own("Call?")}]}
    api.post("/studies", STUDY | asks | {"consent": own("Consent"), "introduction": own("Hello")})
    shared = api.patch(f"{S}/settings", {"enrolment": True, "show_own_weights": True})
    link = shared["enrolment_link"].partition("#")[2]
    for address in ("/survey", "/join", "/decline"):
        walk.page(address)
        walk.page(f"{address}/screen", token="withdrawn")
    walk.page("/join/screen", token=link)
    walk.call("GET", "/api/v1/enrolment", token=link)
    for name in ("", "\x07", own("x") * 999):
        walk.call("POST", "/api/v1/enrolment", {"name": name}, 422, link)
    token = walk.call("POST", "/api/v1/enrolment", {"name": own("A")}, token=link).json()["token"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("panelwise.features.survey.enrolment.FROM_ONE_ADDRESS", 1)
        walk.call("POST", "/api/v1/enrolment", {"name": own("B")}, 429, link)

    def call(method, path, json=None, status=None):
        return walk.call(method, f"/api/v1/survey{path}", json, status, token)

    def screen(query=""):
        walk.page(f"/survey/screen{query}", token=token)

    screen()
    call("GET", "/next", status=409)
    design = api.job(f"{S}/designs", {"scenarios": 6, "blocks": 1})
    api.post(f"{S}/open", {"design": design["id"]})
    screen()
    call("GET", "/next", status=409)
    call("PUT", "/consent", {"version": "old"}, 409)
    call("PUT", "/consent", {"version": call("GET", "").json()["study"]["consent_version"]})
    call("GET", "/next", status=409)
    for wrong in ({"years": "?", "role": "?", "centre": "", "x": "1"}, {"years": "0"}):
        call("PUT", "/about", {"attributes": wrong}, 422)
    call("PUT", "/about", {"attributes": {"years": "61"}}, 422)
    call("PUT", "/about", {"attributes": {"years": "5", "role": "", "centre": own("North")}})
    first = f"/answers/{call('GET', '/next').json()['scenario']['id']}"
    screen("?position=1")
    call("PUT", first, {"answer": "yes", "question": "call"}, 409)
    for wrong in ({"answer": "?"}, {"comment": "?"}, {"answer": "no", "comment": "?" * 99_999}):
        call("PUT", first, wrong, 422)
    call("PUT", first, {"answer": "yes"})
    call("PUT", first, {"answer": "no", "seen": {}}, 409)
    second = f"/answers/{call('GET', '/next').json()['scenario']['id']}"
    call("PUT", second, {"cannot_judge": "other"})
    call("PUT", second, {"answer": "no"}, 409)
    api.using(token).answer_all()
    for query in ("", "?position=0", "?position=1"):
        screen(query)
    call("GET", "/answers")
    call("GET", "/weights", status=403)

    for method in ("PUT", "DELETE"):
        call(method, "/declined")
        walk.page("/decline/screen", token=token)
    pilot = api.invite(name=own("C"), pilot=True, attributes={"email": "c@example.org"})
    walk.page("/survey/screen", token=pilot["token"])
    api.job(f"{S}/invitations")
    (letter,) = mail.letters
    walk.read("the invitation", [letter["Subject"], letter.get_content()])
    walk.read("the letters", texts_of_json(api.post(f"{S}/mail/preview", {})))

    table = centre_table(STUDY | asks, np.array(KINDS["yes_no"][1])).decode()
    table = table.replace("Hospital", "centre")
    for centre in {*CENTRES}:
        table = table.replace(centre, own(centre))
    api.post(f"{S}/answers", content=table.encode())
    for question in ("answer", "call"):
        api.post(f"{S}/publish", {"model": api.job(f"{S}/models", {"question": question})["id"]})
    api.post(f"{S}/close")
    api.post("/studies", SMALL | {"id": "english"})
    screen()
    call("GET", "/weights")
    call("PUT", first, {"answer": "no"}, 409)
    walk.page("/survey/screen", token=pilot["token"])
    walk.page("/join/screen", token=link)
    walk.call("POST", "/api/v1/enrolment", {"name": own("B")}, 409, link)
    api.post(f"{S}/rounds")
    screen()
    return token, link


def give_feedback(walk, api):
    base = "/studies/again"
    api.open_study(STUDY | {"id": "again"}, scenarios=6)
    panel = [api.invite("again", own("E") * n)["token"] for n in range(1, 7)]
    for n, token in enumerate(panel):
        api.using(token).answer_all(lambda scenario, n=n: "yes" if n % 2 else "no")
    api.post(f"{base}/rounds", {"feedback": True})
    api.post(f"{base}/open", {"design": api.job(f"{base}/designs", {"scenarios": 6})["id"]})
    for token in (panel[0], api.invite("again", own("Late"))["token"]):
        for query in ("", "?position=1"):
            walk.page(f"/survey/screen{query}", token=token)
    walk.read("the letters", texts_of_json(api.post(f"{base}/mail/preview", {})))


def assess(walk, base, options=0, **more):
    """Known, partly known, beyond the levels, and refused."""
    walk.page(f"{base}/assess")
    walk.page(f"{base}/card")
    for changes in ({}, {"fever": None}, {"age": 99}, {"age": "?", "fever": "?"}):
        case = [CASE | changes, CASE] if options else CASE | changes
        status = 422 if "?" in changes.values() else 200
        walk.call("POST", f"{base}/assess", {"case": case} | more, status)


def use_rule(walk, api, base, **options):
    rule = f"{base}/rules/{api.job(f'{base}/rules', options)['id']}"
    api.post(f"{rule}/publish")
    for address in (rule, f"{rule}/card", f"{base}/rules"):
        walk.page(address)
    walk.page(f"{base}/frequencies?rule={rule.rpartition('/')[2]}", "any")
    cases = [CASE, CASE | {"age": None}, CASE | {"age": 99}, dict.fromkeys(CASE)]
    walk.call("POST", f"/api/v1{rule}/decisions/batch", {"cases": cases})
    return rule


def at_the_terminal(walk, folder, model, rule, options=0):
    """With a few cases and with many, since those are printed in two ways."""
    (folder / "1.json").write_bytes(model)
    (folder / "2.json").write_bytes(rule)
    printed = [run("rules", folder / "2.json")]
    for count, made in ((2, "1.json"), (6, "1.json"), (2, "2.json")):
        head, starts = ",".join(CASE), [""] * count
        if options and made == "1.json":
            head = f"scenario,option,{head}"
            starts = [f"{n},{j + 1}," for n in range(count) for j in range(options)]
        rows = [f"{s}{99 - n},{FEVER[n % 2] * (n > 0)},{SUPPORT[0]}" for n, s in enumerate(starts)]
        (folder / "3.csv").write_text("\n".join([head, *rows]), encoding="utf-8")
        printed.append(run("assess", folder / made, folder / "3.csv"))
    printed.append(run("assess", folder / made, folder / "3.csv", "-o", folder / "4.csv"))
    for result in printed:
        text = re.sub(r"\S*/\S+", "", f"{result.out} {result.err}")
        walk.read("the terminal", text.split(". "))


def each_kind(walk, api, folder):
    assert set(KINDS) == set(_DISPLAYS)
    for n, (kind, (asked, weights)) in enumerate(KINDS.items()):
        document = STUDY | asked | {"id": kind.replace("_", "-"), "consent": own("Consent")}
        base, options = f"/studies/{document['id']}", asked.get("options", 0)
        design = api.open_study(document)["id"]
        for address in ("assess", "card", "rules"):
            walk.page(f"{base}/{address}")
        walk.page(f"{base}/frequencies", 409)
        token = api.invite(document["id"], own("A"))["token"]
        version = api.using(token).get("/survey")["study"]["consent_version"]
        api.using(token).put("/survey/consent", {"version": version})
        walk.page("/survey/screen?position=1", token=token)
        for tool in ("qualtrics", "redcap"):
            file = api.send("GET", f"{base}/designs/{design}/export", params={"tool": tool})
            walk.read(tool, shown_by_tool(file.content.decode("utf-8-sig"), tool))
        api.post(f"{base}/answers", content=simulated_table(document, np.array(weights), 6, 24))
        model = api.job(f"{base}/models", {"estimator": "ml"})["id"]
        api.post(f"{base}/publish", {"model": model})
        api.patch(f"{base}/decisions/settings", {"enabled": True})
        assess(walk, base, options)
        walk.page(f"{base}/frequencies")
        cut = {"number": "2.5", "scale": "7"}.get(kind)
        method = {"method": ("evolved", "fft", "tree", "zigzag", "maxval", "score")[n]}
        rule = use_rule(walk, api, base, **method | ({"answer": cut} if cut else {}))
        files = (api.send("GET", f"{own}/file").content for own in (f"{base}/models/{model}", rule))
        at_the_terminal(walk, folder, *files, options)


def shown_by_tool(file, tool):
    """An export's columns are found again by "Scenario 3", which is Dutch too."""
    file = re.sub(r"Scenario \d+", "", file)
    if tool == "qualtrics":
        parts = re.split(r"\[\[.*?\]\]", file)
    else:
        rows = list(csv.reader(io.StringIO(file)))[1:]
        parts = [cell for row in rows for cell in (row[2], *row[4:7])]
    return [text for part in parts for text in texts_of_page(f"<div>{part}</div>")]


def under_protocol(walk, api):
    """A model with a veto and an interaction, in a study that has a knockout and a ban."""
    settled = {"when": f"fever == '{FEVER[0]}' and age < 45", "answer": "no", "reason": own("Why")}
    ruled = {"knockouts": [settled], "forbid": [f"age > 80 and support == '{SUPPORT[0]}'"]}
    study = parse_study(STUDY | ruled | {"id": "ruled"})
    term, veto = ({"age": HIGH, "support": HIGH}, -2.0), ({"support": LOW}, False, 0.7)
    base, _ = publish(api, made_model(study, KINDS["yes_no"][1], [term], [veto], error=0.1))
    assess(walk, base)
    rule = use_rule(walk, api, base)
    for changes in ({"age": 40, "fever": FEVER[0]}, {"age": None, "fever": FEVER[0]}):
        for address in (f"{base}/assess", f"/api/v1{rule}/decisions"):
            walk.call("POST", address, {"case": CASE | changes})
    return rule


def at_the_bedside(walk, api):
    assess(walk, S)
    for group in (own("North"), own("Hamlet")):
        walk.call("POST", f"{S}/assess", {"case": CASE, "group": group})
    walk.page(f"{S}/card?question=call")
    walk.call("GET", f"/api/v1{S}/card?format=docx")
    walk.call("POST", f"/api/v1{S}/assessments", {"case": CASE})
    walk.call("POST", f"/api/v1{S}/assessments/batch", {"cases": [CASE]})
    for age in ("1.500", "0.050", "101", "5000", own("5 days"), "1/2/27", "25+9", " "):
        walk.call("POST", f"{S}/assess", {"case": CASE | {"age": age}}, "any")
    decided = {"case": CASE, "decision": "yes", "saw_assessment": False}
    walk.call("POST", f"/api/v1{S}/decisions", decided, 409)
    api.patch(f"{S}/decisions/settings", {"enabled": True})
    walk.call("POST", f"/api/v1{S}/decisions", decided | {"decision": "?"}, 422)
    made = walk.call("POST", f"/api/v1{S}/decisions", decided).json()
    walk.page(f"{S}/card")
    walk.call("DELETE", f"/api/v1{S}/decisions/{made['id']}")

    rule = use_rule(walk, api, S, method="score")
    walk.call("GET", f"/api/v1{rule}/card")
    walk.call("POST", f"/api/v1{rule}/decisions", {"case": CASE})
    walk.call("POST", f"/api/v1{rule}/decisions", {"case": dict.fromkeys(CASE, "?")}, 422)
    for query in ("cue=%3F", "rule=%3F", "answer=%3F"):
        assert walk.page(f"{S}/frequencies?{query}", "any").is_client_error
    for base_rate, status in (("0.05", 200), ("20", 200), ("200", 422)):
        rates = {"base_rate": base_rate, "sensitivity": 90, "specificity": 80}
        walk.call("GET", "/frequencies/drawn", None, status, params=rates | {"language": LANGUAGE})
    for address in (S, "/", "/studies", "/account"):
        walk.page(address, "any")
    walk.call("GET", "/api/v1/studies")
    return rule


def in_the_record(walk, api):
    fed = records.STUDY["factors"][0] | {"label": own("Weight")}
    factors = [fed, STUDY["factors"][1]]
    document = STUDY | {"id": "nec", "patients": records.STUDY["patients"], "factors": factors}
    base, _ = publish(api, made_model(parse_study(document), [-4, 0.004, 0.1]))
    key = api.post("/keys", {"scope": "assess", "study": "nec"})["key"]
    walk.call("GET", "/cds-services", token=key)
    for found in ([records.weight(1250)], [records.weight(200)], []):
        sent = records.call(factor_weight=records.bundle(*found))
        assert walk.call("POST", "/cds-services/nec", sent, token=key).json()["cards"]
    api.delete(f"{base}/publish")
    return key


def refuse_everywhere(walk, tokens, rule, monkeypatch):
    """What any route can say, whatever it is for."""

    def away(*args, **kwargs):
        raise OperationalError("", None, Exception("away"))

    for (method, path), who in known_routes().items():
        if path in FOR_PROGRAMS or (method, path) == ("DELETE", "/api/v1/session"):
            continue
        address = path.replace("{study}", "ward").replace("{rule}", rule.rpartition("/")[2])
        address, token = re.sub(r"\{\w+\}", "0", address), tokens.get(who)
        if method == "GET" and not path.startswith(("/api/", "/cds-services")):
            if who not in OPEN_TO_THEM:
                walk.page(address, 403, browser="en" if "{study}" in path else LANGUAGE)
            elif "{rule}" in path:
                walk.page(path.format(study="ward", rule="0"), 404)
        elif who in OPEN_TO_THEM:
            walk.call(method, address, {}, "any", "withdrawn")
            if method in ("POST", "PUT"):
                walk.call(method, address, [], "any", token)
                walk.call(method, address, status=403, headers={"Sec-Fetch-Site": "cross-site"})
    walk.page(f"{S}/nothing", 404)
    walk.page("/studies/nothing/assess", 404, browser=LANGUAGE)
    walk.call("POST", f"{S}/assess", status=413, content=b" " * 3_000_000)
    walk.call("DELETE", f"{S}/assess", status=405)
    monkeypatch.setattr("panelwise.core.database.connection.Database.read", away)
    walk.call("POST", f"{S}/assess", {"case": CASE}, 503)
    walk.page(f"{S}/assess", 503, browser=LANGUAGE)


def sign_in(walk, api, mail):
    api.post("/users", {"username": own("new"), "role": "clinician", "email": "n@example.org"})
    api.run_jobs()
    (letter,) = mail.to("n@example.org")
    walk.read("the password link", [letter["Subject"], letter.get_content()])
    for address in ("/sign-in", "/forgotten", "/forgotten?asked=true", "/welcome"):
        walk.page(address, browser=LANGUAGE)
    walk.page("/sign-in/return", "any", browser=LANGUAGE)
    walk.call("POST", "/api/v1/session", {"username": "x", "password": "x"}, 401)
    walk.call("POST", "/api/v1/tickets/describe", {"token": "x"}, 401)
    for new in ("short", "long enough to be taken"):
        wrong = {"current_password": "x", "password": new}
        assert walk.call("PUT", "/api/v1/session/password", wrong, "any").is_client_error


def sentences_in(script, seen):
    """Its string literals that read as words, and those of the scripts that it imports."""
    if script in seen:
        return []
    seen.add(script)
    source = (STATIC / script).read_text(encoding="utf-8")
    tokens = (
        r"""//.*|/\*[\s\S]*?\*/|(?<=[(=] |.\()/(?:\\.|[^/\n])+/|"((?:\\.|[^"\n])*)"|`([^`]*)`"""
    )
    texts = (re.sub(r"\$\{.*?\}", "", a or b) for a, b in re.findall(tokens, source))
    found = [t for t in texts if re.search(r"^[A-Z][a-z]+( |[.…]?$)|[a-z]+( [a-z]+){3}|\w\.$", t)]
    for imported in re.findall(r'from "\./(.+)"', source):
        found += sentences_in(imported, seen)
    return found


def test_experts_and_clinicians_meet_no_english(api, mail, signed_in, tmp_path, monkeypatch):
    clinician = signed_in("clinician", own("nurse"))
    walk = Walk(clinician.client)
    expert, link = enrol_and_answer(walk, api, mail)
    give_feedback(walk, api)
    rule = at_the_bedside(walk, api)
    each_kind(walk, api, tmp_path)
    ruled = under_protocol(walk, api)
    key = in_the_record(walk, api)
    sign_in(walk, api, mail)

    # An admin sees more on these pages, and in the same language.
    design, walk.client = (
        api.get("/studies/choice")["design"],
        signed_in("admin", own("lead")).client,
    )
    for address in (f"{S}/assess", f"{S}/card", f"{S}/frequencies", rule, ruled):
        walk.page(address)
    walk.page(f"/studies/choice/designs/{design}/preview")
    api.delete(f"{ruled}/publish")
    for address in (ruled, f"{ruled}/card"):
        walk.page(address)

    walk.client = clinician.client
    tokens = {"expert": expert, "open link": link, "any key": key}
    refuse_everywhere(walk, tokens, rule, monkeypatch)
    seen = set()
    for script in sorted(walk.scripts):
        walk.read(script, set(sentences_in(script, seen)) - NAMES_IN_SCRIPTS)
    assert not walk.faults, "\n".join(f"{fault} ({more})" for fault, more in walk.faults.items())

    unwalked = [
        (method, path)
        for (method, path), who in known_routes().items()
        if who in OPEN_TO_THEM and path not in FOR_PROGRAMS | ONLY_REFUSED
        if not any(
            verb == method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), reached)
            for verb, reached in walk.reached
        )
    ]
    assert not unwalked


@pytest.mark.parametrize("part", ["survey", "assessments"])
def test_no_branch_of_their_templates_holds_bare_words(part):
    """For the states that the walk does not reach."""
    for path in (TEMPLATES / part).glob("*.html"):
        parsed = environment().parse(path.read_text(encoding="utf-8"))
        markup = " ".join(own.data for own in parsed.find_all(nodes.TemplateData))
        assert not english_in(re.sub(r"<[^>]*>|&\w+;", "", markup)), path.name


def test_a_dutch_refusal_names_its_cause_and_an_outsider_learns_no_language(api, signed_in):
    """The walk would also pass on the general sentence that stands in for an unmarked message."""
    api.published_nec(language="nl")
    nurse, outsider = signed_in("clinician"), signed_in("member")
    case = dict.fromkeys(api.get("/studies/nec/case-schema")["required"]) | {"birth_weight": 50_000}
    told = [
        nurse.post(
            "/studies/nec/assessments", {"case": case}, expect=422, headers={"Accept-Language": x}
        )["errors"][0]["message"]
        for x in ("nl", "nl-NL,nl;q=0.9")
    ]
    assert told[0].startswith("50000 valt buiten het toegestane bereik")
    assert told[0].endswith("Controleer de eenheid.")
    assert told[1].startswith("50000 is outside")
    there, absent = (outsider.client.get(f"/studies/{id}/assess") for id in ("nec", "none"))
    assert (there.status_code, there.text) == (403, absent.text)
    assert "geen toegang" in nurse.client.get("/studies/nec/results").text
