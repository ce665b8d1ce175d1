"""What experts say about themselves, and the groups that it makes."""

from panelwise.files.answers import read_answers
from panelwise.files.tables import read_table
from panelwise_design import parse_study
from tests.installation import SMALL

WARD = "/studies/ward"
ASKING = SMALL | {
    "about_experts": [
        {"id": "hospital", "kind": "choice", "answers": ["North", "South"], "required": True},
        {"id": "years", "question": "Years in practice?", "kind": "number", "low": 0, "high": 60},
        "role",
    ]
}


def attributes(api):
    return [expert["attributes"] for expert in api.get(f"{WARD}/experts")["items"]]


def tell(own, expect=None, **answers):
    return own.put("/survey/about", {"attributes": answers}, expect=expect)


def test_the_questions_come_after_consent_and_before_the_first_scenario(api):
    api.open_study(ASKING | {"consent": "I agree.", "language": "nl"})
    own = api.using(api.invite()["token"])
    survey = own.get("/survey")
    assert [asked["question"] for asked in survey["about"]] == [
        "hospital",
        "Years in practice?",
        "role",
    ]
    tell(own, 409, hospital="North")
    own.put("/survey/consent", {"version": survey["study"]["consent_version"]})
    own.get("/survey/next", expect=409)
    for typed in ("1.500", "6 months", "many"):
        assert "getal" in tell(own, 422, hospital="North", years=typed)["detail"]
    wrong = tell(own, 422, hospital="East", years=61, email="a@example.org")["errors"]
    assert [error["field"][11:] for error in wrong] == ["hospital", "years", "email"]
    assert attributes(api) == [{}]

    tell(own, hospital="north", years="12,5 jaar", role="")
    assert attributes(api) == [{"hospital": "North", "years": "12.5"}]
    assert [asked["answer"] for asked in own.get("/survey")["about"]] == ["North", "12.5", ""]
    assert own.get("/survey/next")["scenario"]
    tell(own, years="")
    assert attributes(api) == [{"hospital": "North"}]


def test_an_answer_cannot_undo_what_the_organiser_set(api):
    api.open_study(ASKING)
    expert = api.invite(attributes={"Centre": "South"})
    own = api.using(expert["token"])
    assert [asked["id"] for asked in own.get("/survey")["about"]] == ["years", "role"]
    tell(own, 409, hospital="North")
    tell(own, years=3, role="Fellow")
    api.post(f"{WARD}/experts/import", content=b"name,role\nexpert-a,Fellow\n")
    tell(own, 409, role="Head")
    tell(own, years=4)
    api.patch(f"{WARD}/experts/{expert['id']}", {"attributes": attributes(api)[0]})
    tell(own, 409, years="")
    assert attributes(api) == [{"Centre": "South", "role": "Fellow", "years": "4"}]


def test_the_open_link_asks_nothing_twice_and_reads_answers_in_the_same_way(api):
    api.open_study(ASKING)
    link = api.patch(f"{WARD}/settings", {"enrolment": True})["enrolment_link"]
    visitor = api.using(link.partition("#")[2])
    assert visitor.get("/enrolment")["attributes"] == ["specialty"]
    visitor.post("/enrolment", {"name": "a", "attributes": {"years": "many"}}, expect=422)
    given = {"name": "a", "attributes": {"specialty": "Surgery", "Years": "14 years"}}
    own = api.using(visitor.post("/enrolment", given)["token"])
    assert [asked["answer"] for asked in own.get("/survey")["about"]] == [None, "14", None]
    tell(own, hospital="South", years=15)
    assert attributes(api) == [{"specialty": "Surgery", "hospital": "South", "years": "15"}]


def test_a_download_carries_the_answers_to_a_fit_from_files_and_to_another_study(api):
    asking = SMALL | {"about_experts": [{"id": "beds", "kind": "number", "bands": [3]}]}
    api.post("/studies", asking)
    api.add_answers(experts=4)
    for beds, expert in enumerate(api.get(f"{WARD}/experts")["items"], 1):
        api.patch(f"{WARD}/experts/{expert['id']}", {"attributes": {"beds": beds}})
    table = api.send("GET", f"{WARD}/answers?attribute=beds&format=csv").content
    read = read_answers(parse_study(asking), read_table(table), group="beds")
    assert sorted(read.groups) == ["<3", "<3", "≥3", "≥3"]
    api.delete(WARD, params={"confirm": "ward"})
    api.post("/studies", asking)
    api.post(f"{WARD}/answers", content=table)
    assert sorted(own["beds"] for own in attributes(api)) == list("1234")


def test_a_number_is_banded_at_every_door(api, signed_in):
    api.post("/studies", SMALL)
    api.add_answers(experts=10)
    years = [14] * 5 + [2, 3, 4, 5, 6]
    for expert, own in zip(api.get(f"{WARD}/experts")["items"], years, strict=True):
        given = {"years": own, "email": "ward@example.org", "role": f"See {own}@example.org"}
        api.patch(f"{WARD}/experts/{expert['id']}", {"attributes": given})
    model = api.job(f"{WARD}/models", {"estimator": "ml"})
    api.post(f"{WARD}/publish", {"model": model["id"]})
    assert "years &lt;10 (5); years ≥10 (5)." in api.send("GET", f"{WARD}/card").text
    groups = api.get(f"{WARD}/groups?group=years")["groups"]
    assert [group["name"] for group in groups] == ["<10", "≥10"]

    def column(caller, name):
        return {
            row[name] for row in caller.get(f"{WARD}/answers?attribute={name}&limit=999")["items"]
        }

    analyst = signed_in("member")
    api.post(f"{WARD}/members", {"user": "member", "role": "analyst"})
    assert column(analyst, "years") == {"<10", "≥10"}
    assert column(api, "years") == set(map(str, years))
    assert column(api, "role") == {"See [address]"}
    api.get(f"{WARD}/answers?attribute=E-mail", expect=422)
