import csv
import io

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, SMALL_PHONE, check_accessible
from tests.support import study_document


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def at(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)


def begin(page, admin, document, scenarios=5):
    admin.open_study(document, scenarios=scenarios)
    expert = admin.invite(document["id"])
    page.goto(expert["link"])
    button(page, "Start").click()
    at(page, "Scenario 1 of")
    return expert


def given(admin, expert):
    return [
        (a["answer"], a["comment"]) for a in admin.using(expert["token"]).get("/survey/answers")
    ]


def test_an_expert_consents_answers_goes_back_and_resumes_elsewhere(
    page, new_page, server, admin, document
):
    admin.open_study(document | {"consent": "Your answers are stored."}, scenarios=5)
    expert, addresses = admin.invite(document["id"]), []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(expert["link"])
    button(page, "Start").click()
    assert admin.using(expert["token"]).get("/survey")["needs_consent"]
    check_accessible(page)
    page.get_by_label("I have read this").check()
    button(page, "Start").click()
    at(page, "Scenario 1 of 5")
    shown = admin.using(expert["token"]).get("/survey/next")["scenario"]["factors"]
    assert page.locator(".scenario td").all_inner_texts() == [
        f"{shown['age']}\N{NO-BREAK SPACE}years",
        shown["fever"],
        shown["support"],
    ]
    page.get_by_text("Fever").click()
    expect(page.get_by_text("Above 38.5 °C")).to_be_visible()
    page.get_by_text("Add a comment").click()
    page.get_by_label("Your comment").press_sequentially("y or n?")
    check_accessible(page)
    button(page, "Admit").click()
    at(page, "Scenario 2 of 5")
    expect(button(page, "Send home")).to_be_enabled()
    page.keyboard.press("n")
    at(page, "Scenario 3 of 5")
    page.keyboard.press("ArrowLeft")
    expect(button(page, "Send home")).to_have_attribute("aria-pressed", "true")
    button(page, "Admit").click()
    at(page, "Scenario 3 of 5")
    page.go_back()
    at(page, "Scenario 2 of 5")
    assert given(admin, expert) == [("yes", "y or n?"), ("yes", "")]

    phone = new_page(server.url, viewport=PHONE)
    phone.goto(expert["link"])
    for position in (3, 4, 5):
        at(phone, f"Scenario {position} of 5")
        button(phone, "Send home").click()
    at(phone, "Thank you")
    table = admin.send("GET", f"/studies/{document['id']}/answers?format=csv").content
    seconds = [
        float(row["seconds"]) for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
    ]
    assert len(seconds) == 5
    assert min(seconds) > 0
    assert not [address for address in addresses if expert["token"] in address.partition("#")[0]]
    assert page.context.cookies() == []


def test_a_double_click_or_a_held_key_answers_one_scenario(page, admin, document):
    page.clock.install()
    expert = begin(page, admin, document)
    expect(button(page, "Admit")).to_be_enabled()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 3600"))
    page.keyboard.down("y")
    at(page, "Scenario 2 of 5")
    button(page, "Admit").click(force=True)
    page.clock.resume()
    expect(button(page, "Admit")).to_be_enabled()
    page.keyboard.down("y")
    button(page, "Back").click()
    at(page, "Scenario 1 of 5")
    assert given(admin, expert) == [("yes", "")]


def test_an_answer_that_was_not_saved_is_said_so_and_can_be_sent_again(page, admin, document):
    expert = begin(page, admin, document)
    page.route("**/survey/answers/*", lambda route: route.abort(), times=1)
    button(page, "Admit").click()
    expect(page.get_by_text("answer has not been saved")).to_be_visible()
    at(page, "Scenario 1 of 5")
    button(page, "Try again").click()
    at(page, "Scenario 2 of 5")
    expect(page.get_by_text("answer has not been saved")).to_be_hidden()
    admin.post(f"/studies/{document['id']}/close")
    button(page, "Send home").click()
    at(page, "This survey is closed")
    expect(page.get_by_text("answer has not been saved")).to_be_visible()
    assert given(admin, expert) == [("yes", "")]


def write_comment(page, text):
    if not page.get_by_label("Your comment").is_visible():
        page.get_by_text("Add a comment").click()
    page.get_by_label("Your comment").fill(text)


def test_a_stale_phone_overwrites_nothing_done_at_the_desk(page, new_page, server, admin, document):
    phone, desk = new_page(server.url, viewport=SMALL_PHONE), page
    expert = begin(phone, admin, document)
    button(phone, "Admit").click()
    at(phone, "Scenario 2 of 5")
    desk.goto(expert["link"])
    write_comment(desk, "From the desk")
    button(desk, "Send home").click()
    at(desk, "Scenario 3 of 5")
    write_comment(phone, "From the phone")
    button(phone, "Admit").click()
    expect(phone.get_by_text("on another device")).to_be_in_viewport()
    notice, answers = (phone.locator(part).bounding_box() for part in ("#elsewhere", ".answers"))
    assert notice["y"] + notice["height"] <= answers["y"]
    expect(button(phone, "Send home")).to_have_attribute("aria-pressed", "true")
    assert given(admin, expert)[1][0] == "no"
    button(phone, "Admit").click()
    at(phone, "Scenario 3 of 5")
    both = ("yes", "From the desk\nFrom the phone")

    write_comment(desk, "Third")
    button(desk, "Send home").click()
    at(desk, "Scenario 4 of 5")
    for name, position in (("Back", 2), ("Next", 3), ("Next", 4)):
        button(phone, name).click()
        at(phone, f"Scenario {position} of 5")
    assert given(admin, expert) == [("yes", ""), both, ("no", "Third")]


def test_a_comment_outlives_a_reload_before_and_after_its_answer(page, admin, document):
    expert = begin(page, admin, document)
    write_comment(page, "Before")
    page.reload()
    expect(page.get_by_label("Your comment")).to_have_value("Before")
    button(page, "Admit").click()
    at(page, "Scenario 2 of 5")
    button(page, "Back").click()
    at(page, "Scenario 1 of 5")
    with page.expect_response("**/survey/answers/*"):
        write_comment(page, "After")
        page.reload()
    assert given(admin, expert) == [("yes", "After")]


def test_opening_the_open_link_again_on_one_phone_enrols_nobody_twice(page, admin, document):
    study = f"/studies/{document['id']}"
    admin.open_study(document)
    link = admin.patch(f"{study}/settings", {"enrolment": True})["enrolment_link"]
    links = []
    for name in ("expert-a", None, "Expert-A ", "expert-b"):
        page.goto(link)
        if name:
            page.get_by_label("Your name").fill(name)
        button(page, "Take part" if name else "That is me: continue").click()
        links.append(page.get_by_label("Your personal link").input_value())
    first, second = (expert["link"] for expert in admin.get(f"{study}/experts")["items"])
    assert links == [first, first, first, second]


def test_the_link_alone_says_who_is_answering(page, admin, document):
    first = begin(page, admin, document)
    page.get_by_text("Skip to the content").press("Enter")
    assert page.url == first["link"]
    page.goto(admin.invite(document["id"], "expert-b")["link"])
    expect(page.get_by_role("banner")).to_contain_text("expert-b")
    admin.delete(f"/studies/{document['id']}/experts/{first['id']}/link")
    page.goto(first["link"])
    at(page, "This link does not work")


def test_a_dutch_pick_one_survey_can_be_joined_by_the_open_link(page, admin, document):
    study = document["id"]
    changes = {"id": study, "language": "nl", "opt_out": "Niemand"}
    admin.open_study(study_document("triage") | changes, scenarios=8)
    settings = {"enrolment": True, "enrolment_attributes": ["Afd. centrum"]}
    page.goto(admin.patch(f"/studies/{study}/settings", settings)["enrolment_link"])
    page.get_by_label("Uw naam").fill("expert-a")
    page.get_by_label("Afd. centrum").fill("Noord")
    check_accessible(page)
    button(page, "Deelnemen").click()
    expect(page.get_by_label("Uw persoonlijke link")).to_be_visible()
    (expert,) = admin.get(f"/studies/{study}/experts")["items"]
    expect(page.get_by_label("Uw persoonlijke link")).to_have_value(expert["link"])
    button(page, "Beginnen").click()
    expect(button(page, "Optie 2")).to_be_enabled()
    check_accessible(page)
    page.keyboard.press("2")
    at(page, "Scenario 2 van 8")
    button(page, "Niemand").click()
    at(page, "Scenario 3 van 8")
    assert page.locator("html").get_attribute("lang") == "nl"
    assert expert["attributes"] == {"Afd. centrum": "Noord"}
    assert given(admin, expert) == [("2", ""), ("Niemand", "")]


def test_the_download_for_an_analyst_has_centres_and_no_emails(admin_page, admin, document):
    admin.open_study(document, scenarios=5)
    expert = admin.invite(document["id"], attributes={"Centre": "North", "email": "a@example.org"})
    admin.using(expert["token"]).answer_all()
    admin_page.goto(f"/studies/{document['id']}/field/answers")
    with admin_page.expect_download() as download:
        button(admin_page, "Answers with attributes, CSV").click()
    table = download.value.path().read_text(encoding="utf-8-sig")
    assert (table.count("North"), table.count("@")) == (5, 0)


def test_a_preview_sends_nothing(admin_page, admin, document):
    page, design = admin_page, admin.open_study(document, scenarios=5)
    page.goto(f"/studies/{document['id']}/designs/{design['id']}/preview")
    calls = []
    page.on("request", lambda request: request.resource_type == "fetch" and calls.append(request))
    button(page, "Start").click()
    button(page, "Admit").click()
    at(page, "Scenario 2 of 5")
    button(page, "Back").click()
    expect(button(page, "Admit")).to_have_attribute("aria-pressed", "true")
    assert calls == []


@pytest.mark.parametrize("shared", [False, True])
def test_a_closed_survey_shows_own_weights_only_if_the_admin_allows(page, admin, document, shared):
    study = document["id"]
    admin.open_study(document)
    admin.add_answers(document)
    expert = admin.invite(study)
    admin.using(expert["token"]).answer_all()
    admin.post(f"/studies/{study}/publish", {"model": admin.job(f"/studies/{study}/models")["id"]})
    admin.post(f"/studies/{study}/close")
    admin.patch(f"/studies/{study}/settings", {"show_own_weights": shared})
    page.goto(expert["link"])
    at(page, "You and the panel" if shared else "This survey is closed")
    assert ("more readily than the panel" in page.content()) == shared
    assert "Simulated expert" not in page.content()
    if shared:
        check_accessible(page)
