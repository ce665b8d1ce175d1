"""Each page opens on something of use, and shows as numbers what its charts show."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.installation import PASSWORD, SMALL, bearer
from tests.web.reading import page_text, table_rows, tree, word_text

WARD = "/studies/ward"


def test_a_new_password_lifts_the_lockout(api, signed_in):
    signed_in("clinician")
    visitor, name = api.using(None), {"username": "clinician"}
    for _ in range(10):
        visitor.post("/session", name | {"password": "guess"}, expect=401)
    visitor.post("/session", name | {"password": PASSWORD}, expect=429)
    user = api.get("/users")["items"][0]["id"]
    token = api.post(f"/users/{user}/reset")["link"].partition("#")[2]
    visitor.post("/tickets/use", {"token": token, "password": PASSWORD})
    visitor.post("/session", name | {"password": PASSWORD})


@pytest.mark.parametrize("query", ["model=m1&question=answer", "search=zo%C3%AB+%26+co..."])
def test_signing_in_returns_to_the_address_with_its_query(api, client, query):
    api.post("/users", {"username": "admin", "role": "admin"})
    form = client.get(f"{WARD}/results?{query}", follow_redirects=True).text
    onward = urlsplit(tree(form).get_element_by_id("sign-in").get("data-next"))
    assert (onward.path, parse_qs(onward.query)) == (f"{WARD}/results", parse_qs(query))


def test_whoever_is_told_to_keep_their_link_is_shown_it(api):
    api.post("/studies", SMALL)
    screen = api.client.get("/survey/screen", headers=bearer(api.invite()["token"])).text
    assert "Keep your link" in screen
    assert tree(screen).xpath("//input[@data-own-link]")


def test_results_open_on_the_refit_and_give_each_chart_as_numbers(api, signed_in):
    api.post("/studies", SMALL)
    api.add_answers()
    old = api.job(f"{WARD}/models", {"estimator": "firth"})["id"]
    api.post(f"{WARD}/publish", {"model": old})
    new = api.job(f"{WARD}/models", {"estimator": "ml"})["id"]
    page = signed_in().client.get(f"{WARD}/results").text
    assert f"/weights?model={new}" in page
    assert tree(page).xpath("//a[.='another one']/@href") == [f"{WARD}/results?model={old}"]

    assert len(tree(page).xpath("//summary[.='As numbers']")) == 4
    first = max(api.get(f"{WARD}/models/{new}")["importance"], key=lambda own: own["share"])
    figures = [f"{first[end]:.1%}" for end in ("share", "low", "high")]
    assert table_rows(page, "Relative importance of the factors")[1][1:] == figures
    report = api.send("GET", f"{WARD}/models/{new}/report?format=docx").content
    assert " ".join(figures) in word_text(report)


def test_groups_open_on_what_those_who_answered_can_be_compared_by(api, signed_in):
    api.post("/studies", SMALL)
    for n in range(15):
        api.invite(name=f"expert-{n}", attributes={"centre": f"Centre {n % 3}"})
    lead = signed_in().client
    waiting = tree(lead.get(f"{WARD}/groups").text)
    assert waiting.xpath("//div[@class='empty']//a/@href") == [f"{WARD}/field", f"{WARD}/results"]

    api.add_answers(experts=10)
    for n, expert in enumerate(api.get(f"{WARD}/experts")["items"][15:]):
        api.patch(f"{WARD}/experts/{expert['id']}", {"attributes": {"specialty": "AB"[n % 2]}})
    page = lead.get(f"{WARD}/groups").text
    assert "to compare yet" not in page_text(page)
    assert " to " in table_rows(page, "Importance by group")[1][1]
