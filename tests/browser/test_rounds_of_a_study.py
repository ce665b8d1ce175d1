"""A pilot, an amendment, a main round by mail at two sites, and feedback, on the same links."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, check_accessible, press
from tests.installation import PASSWORD, SMALL, QuickServer
from tests.mailbox import link_in

NAME, SCENARIOS = "in-rounds", 7
STUDY = f"/studies/{NAME}"
SITES = {"North": "abc", "South": "def"}


@pytest.fixture(params=["sqlite", "postgresql"])
def served(request, tmp_path):
    """A server, and where its mail goes."""
    if request.param == "sqlite":
        yield request.getfixturevalue("server"), request.getfixturevalue("server_mailbox")
        return
    url = request.getfixturevalue("postgres").new_database()
    mailbox = request.getfixturevalue("mailbox")
    with QuickServer(url, tmp_path / "server.log", env=mailbox.env) as server:
        yield server, mailbox


def signed_in(api, name, role):
    user = api.using(None)
    link = api.post("/users", {"username": name, "role": role})["link"]
    user.post("/tickets/use", {"token": link.partition("#")[2], "password": PASSWORD})
    return user


def test_a_study_goes_from_a_pilot_to_feedback_on_the_same_links(served, new_page):
    server, mailbox = served
    api, page = server.api(), new_page(server.url)
    cookies = signed_in(server.api(api.key), NAME, "admin").client.cookies.items()
    page.context.add_cookies([{"name": k, "value": v, "url": server.url} for k, v in cookies])

    api.open_study(SMALL | {"id": NAME}, scenarios=SCENARIOS)
    pilot = api.invite(NAME, name="pilot", pilot=True)
    api.using(pilot["token"]).answer_all()

    page.goto(f"{STUDY}/rounds")
    page.get_by_role("link", name="Amend the study").click()
    support = page.locator(".factor").nth(2)
    support.locator("summary").first.click()
    support.get_by_role("textbox", name="Level 3").fill("All day")
    support.get_by_role("button", name="Add level").click()
    support.get_by_role("textbox", name="Level 4").fill("Most")
    support.get_by_role("button", name="Move level 4 up").click()
    press(page, "Review the amendment")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("has a level that was removed")
    dialog.get_by_label("“All day” is “Full” reworded").check()
    expect(dialog).to_contain_text(f"{SCENARIOS} of {SCENARIOS} answers still count")
    expect(dialog).to_contain_text("the level “Most” was added")
    check_accessible(page)
    press(page, "End the round")
    page.get_by_label("Scenarios for each expert").fill(str(SCENARIOS))
    page.get_by_role("radio", name="Fixed").check()
    page.get_by_label("Everyone gets the same scenarios").check()
    press(page, "Make the design")
    expect(page.get_by_text(f"what {SCENARIOS} answers of earlier rounds taught")).to_be_visible()
    with page.expect_navigation():
        press(page, "Open the survey", confirm=True)

    links = []
    for site, names in SITES.items():
        site_lead = signed_in(server.api(api.key), site, "member")
        api.post(f"{STUDY}/members", {"user": site, "role": "site_lead", "group": site})
        for name in names:
            site_lead.invite(NAME, name=name, attributes={"email": f"{name}.{NAME}@example.org"})
        site_lead.post(f"{STUDY}/invitations", {})
        links += [link_in(mailbox.wait_for(f"{name}.{NAME}@example.org")) for name in names]
    panel = [api.using(link.partition("#")[2]) for link in links]
    # All admit a patient with a fever. Without one, only the northern site does.
    for e, expert in enumerate(panel):
        expert.answer_all(lambda s, e=e: "yes" if e < 3 or s["factors"]["fever"] == "Yes" else "no")
    assert api.using(pilot["token"]).get("/survey/next")["answered"] == 0

    page.goto(f"{STUDY}/rounds")
    press(page, "Give feedback and ask again")
    press(page, "End the round")
    page.get_by_label("Most scenarios for each expert").fill("2")
    press(page, "Make the design")
    with page.expect_navigation(url="**/field"):
        press(page, "Open the survey", confirm=True)

    phone = new_page(server.url, viewport=PHONE)
    phone.goto(links[-1])
    press(phone, "Start")
    for n in (1, 2):
        expect(phone.get_by_role("heading", name=f"Scenario {n} of 2")).to_be_visible()
        expect(phone.locator(".feedback")).to_contain_text("You answered “Send home” before.")
        expect(phone.locator(".feedback dd")).to_have_text(["50%", "50%"])
        if n == 1:
            check_accessible(phone)
        press(phone, "Admit")
    expect(phone.get_by_role("heading", name="Thank you")).to_be_visible()

    page.goto(f"{STUDY}/rounds")
    expect(page.get_by_text("40% → 47%")).to_be_visible()
    check_accessible(page)
    model = api.job(f"{STUDY}/models", {"estimator": "firth"})
    assert [(own["round"], own["answers"]) for own in model["summary"]["by_round"]] == [
        (2, 6 * SCENARIOS - 2),
        (3, 2),
    ]
