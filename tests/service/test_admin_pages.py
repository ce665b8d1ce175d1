import io
from math import sqrt

import pytest
import segno
from bs4 import BeautifulSoup
from sqlalchemy import event

from panelwise.pages.accounts import own_address
from tests.installation import SMALL, bearer

ADMIN_PAGES = [
    "/new-study",
    "/new-study/define",
    "/accounts",
    "/accounts/keys",
    "/accounts/events",
    *(f"/studies/ward/{part}" for part in ("define", "design", "design/new", "field")),
    *(f"/studies/ward/field/{part}" for part in ("invite", "comments", "answers")),
]


def page_of(api, address):
    reply = api.client.get(address, headers=bearer(api.key) if api.key else {})
    assert reply.status_code == 200, (address, reply.text[-1000:])
    return BeautifulSoup(reply.text, "html.parser")


def rows_of(page, label):
    rows = page.select(f"[aria-label='{label}'] tbody tr")
    return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in rows]


@pytest.mark.parametrize(
    "asked",
    ["", "https://example.org", "//example.org", "/\\example.org", "/\t/example.org", "/../x"],
)
def test_signing_in_never_leads_to_another_site(asked):
    assert own_address(asked) in ("/studies", "/%5Cexample.org", "/%09/example.org")


def test_an_empty_installation_says_how_to_make_the_first_admin(api, signed_in):
    assert "no accounts yet" in page_of(api.using(None), "/sign-in").text
    signed_in()
    form = page_of(api.using(None), "/sign-in?next=/studies/ward/assess").select_one("#sign-in")
    assert form["data-next"] == "/studies/ward/assess"


def test_admins_pages_are_for_admins(api, client, signed_in):
    api.post("/studies", SMALL)
    clinician = signed_in("clinician")
    for address in [*ADMIN_PAGES, f"/studies/ward/field/experts/{api.invite()['id']}"]:
        assert client.get(address).headers["location"] == f"/sign-in?next={address}"
        assert clinician.client.get(address).status_code == 403
    assert "Change your password" in page_of(clinician, "/account").text


def test_a_clinician_sees_published_studies_and_goes_to_assess(api, signed_in):
    api.post("/studies", SMALL)
    api.published_nec()
    clinician = signed_in("clinician")
    links = page_of(clinician, "/studies").select("main h2 a")
    assert [link["href"] for link in links] == ["/studies/nec"]
    assert clinician.client.get("/studies/nec").headers["location"] == "/studies/nec/assess"


def test_a_study_opens_at_the_step_that_is_next(api):
    def step():
        reply = api.client.get("/studies/ward", headers=bearer(api.key))
        return reply.headers["location"].rpartition("/")[2]

    api.post("/studies", SMALL)
    assert step() == "define"
    design = api.job("/studies/ward/designs", {"scenarios": 8})
    assert step() == "design"
    api.post("/studies/ward/open", {"design": design["id"]})
    assert step() == "field"
    api.post("/studies/ward/close")
    assert step() == "results"


def test_users_text_stays_text_on_every_page(api):
    text = "<i>'\"&x</i>"
    factors = [{"id": "a", "label": text, "unit": text, "levels": [text, "b"]}, *SMALL["factors"]]
    keys = ("title", "question", "positive", "consent")
    api.open_study(SMALL | dict.fromkeys(keys, text) | {"factors": factors})
    api.patch("/studies/ward/settings", {"enrolment": True, "enrolment_attributes": [text]})
    api.post("/users", {"username": text})
    api.post("/keys", {"scope": "assess", "name": text})
    expert = api.invite(name=text, partner=text, attributes={text: text})
    own = api.using(expert["token"])
    own.put("/survey/consent", {"version": own.get("/survey")["study"]["consent_version"]})
    shown = own.get("/survey/next")["scenario"]["id"]
    own.put(f"/survey/answers/{shown}", {"answer": "yes", "comment": text})
    for address in [*ADMIN_PAGES, "/studies", f"/studies/ward/field/experts/{expert['id']}"]:
        page = page_of(api, address)
        assert not page.select("i, [style], script:not([src])"), address
        assert text in page.text or address == "/new-study/define", address


def test_the_design_page_shows_the_design_that_the_api_gives(api):
    api.post("/studies", SMALL)
    design = api.job("/studies/ward/designs", {"scenarios": 6, "blocks": 2})
    page = page_of(api, "/studies/ward/design?experts=9")
    assert [
        [cell.text for cell in one.select(".badge, td")] for one in page.select(".scenario-sheet")
    ] == [
        [f"Block {s['block']}", f"{s['age']}\xa0years", s["fever"], s["support"]]
        for s in design["scenarios"]
    ]
    counts = [int(row[-1]) for row in rows_of(page, "Level counts")]
    assert counts == [level["count"] for level in design["report"]["level_counts"]]
    margins = dict(rows_of(page, "Margins of the weights"))
    fever = next(e["se"] for e in design["report"]["standard_errors"] if e["term"] == "fever=Yes")
    assert margins["Fever: Yes"] == f"± {1.96 * fever / sqrt(9):.2f}"

    assert "Open the survey" in page.text
    api.put("/studies/ward", SMALL | {"forbid": ["age == 40 and fever == 'Yes'"]})
    assert "Open the survey" not in page_of(api, "/studies/ward/design").text


def test_a_design_that_failed_says_why(api):
    failed = api.failed_design()
    field, _, cause = failed["error"].partition(": ")
    text = page_of(api, "/studies/ward/design").text
    assert cause.lower() in text.lower()
    assert f"{field}: " not in text


def test_an_imported_design_is_set_beside_ours(api):
    api.post("/studies", SMALL | {"options": 2, "opt_out": "Neither"})
    made = api.job("/studies/ward/designs", {"scenarios": 8})
    table = api.send("GET", f"/studies/ward/designs/{made['id']}?format=csv").content
    imported = api.post("/studies/ward/designs/import", content=table)
    api.run_jobs()
    page = page_of(api, f"/studies/ward/design?design={imported['id']}")
    assert page.find("dt", string="Efficiency").find_next("dd").text == "100%"
    assert [len(row) for row in rows_of(page, "Scenario 8")] == [3, 3, 3]


def test_experts_are_counted_and_found_by_progress_name_and_attribute(api):
    api.open_study()
    done, begun = (api.invite(name=n, attributes={"centre": "100% North"}) for n in "ab")
    api.invite(name="idle", attributes={"centre": "100 South"})
    api.using(api.invite(name="trial", pilot=True)["token"]).answer_all()
    api.using(done["token"]).answer_all()
    own = api.using(begun["token"])
    own.put(f"/survey/answers/{own.get('/survey/next')['scenario']['id']}", {"answer": "no"})

    def names(**query):
        return [
            expert["name"] for expert in api.get("/studies/ward/experts", params=query)["items"]
        ]

    assert names(status="finished") == ["a", "trial"]
    assert names(status="under-way") == ["b"]
    assert names(status="not-started") == names(search="IDLE") == ["idle"]
    assert names(status="pilot") == ["trial"]
    assert names(search="100%", status="awaited") == ["b"]
    progress = api.get("/studies/ward/progress")
    counts = [progress[key] for key in ("experts", "started", "finished", "answers", "left_out")]
    assert counts == [3, 2, 1, 9, 1]
    reminders = api.send("GET", "/studies/ward/experts?status=awaited&format=csv").text
    assert begun["link"] in reminders
    assert done["link"] not in reminders
    api.patch(f"/studies/ward/experts/{begun['id']}", {"excluded": True})
    assert names(status="awaited") == ["idle"]


def test_a_thousand_experts_take_no_more_queries_than_one_and_come_in_pages(api, database):
    api.open_study()
    api.invite()
    queries = []

    def count(connection, cursor, statement, *_):
        queries.extend([statement] * ("experts" in statement))

    event.listen(database.engine, "before_cursor_execute", count)
    page_of(api, "/studies/ward/field")
    for_one = len(queries)
    names = "\n".join(f"expert-{n}" for n in range(999))
    api.post("/studies/ward/experts/import", content=f"name\n{names}")
    queries.clear()
    page = page_of(api, "/studies/ward/field?offset=900")
    assert len(queries) == for_one
    assert [row[0] for row in rows_of(page, "List of experts")][::99] == [
        "expert-899",
        "expert-998",
    ]


def test_the_qr_code_is_that_of_the_open_link(api):
    api.post("/studies", SMALL)
    api.get("/studies/ward/enrolment/qr", expect=409)
    link = api.patch("/studies/ward/settings", {"enrolment": True})["enrolment_link"]
    expected = io.BytesIO()
    segno.make_qr(link, error="m").save(expected, kind="png", scale=20)
    assert api.send("GET", "/studies/ward/enrolment/qr").content == expected.getvalue()


def test_users_show_their_sessions_and_the_trail_can_be_searched(api, signed_in):
    signed_in("clinician", "ward-4")
    api.post("/users", {"username": "ward-5"})
    users = [(u["has_password"], u["sessions"]) for u in api.get("/users")["items"]]
    assert users == [(True, 1), (False, 0)]
    found = rows_of(page_of(api, "/accounts/events?search=ward-4 signed"), "Audit trail")
    assert [row[1:3] for row in found] == [["ward-4", "signed in"]]
