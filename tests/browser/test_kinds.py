"""A three-treatment study and a Dutch 1-to-9 study, from an empty editor to an assessment."""

import re

import numpy as np
from babel.messages.pofile import read_po
from playwright.sync_api import expect

from panelwise.presentation.language import LOCALE
from tests.browser.checks import SMALL_PHONE, check_accessible, check_fits_a_phone, press
from tests.kinds import DOCUMENTS


def define(page, title, question, factors, fill_in_the_kind):
    page.goto("/new-study/define")
    page.get_by_label("Title").fill(title)
    page.get_by_label("Question", exact=True).fill(question)
    fill_in_the_kind()
    for f, (name, levels) in enumerate(factors.items()):
        if f:
            press(page, "Add factor")
        factor = page.locator(".factor").nth(f)
        factor.get_by_label("Name", exact=True).fill(name)
        factor.get_by_role("textbox", name="Level 1").press_sequentially(levels)
    press(page, "Save and go on")
    page.get_by_label("Scenarios for each expert").fill("6")
    press(page, "Make the design")
    press(page, "Open the survey", confirm=True)
    page.wait_for_url("**/field*")
    return page.url.split("/")[-2]


def first_scenario(phone, admin, study):
    phone.goto(admin.invite(study, "A")["link"])
    phone.get_by_role("checkbox").wait_for()
    welcome = phone.inner_text("body")
    phone.get_by_role("checkbox").check()
    phone.locator("form .large").click()
    expect(phone.locator(".answer").first).to_be_enabled()
    check_fits_a_phone(phone)
    return welcome


def fit_and_publish(page, admin, study, decide):
    """Five simulated experts answer by `decide`, from the levels of a scenario and a die."""
    rng = np.random.default_rng(0)
    for name in "BCDEF":
        expert = admin.using(admin.invite(study, name, simulated=True)["token"])
        expert.put(
            "/survey/consent", {"version": expert.get("/survey")["study"]["consent_version"]}
        )
        expert.answer_all(lambda scenario: decide({*scenario["factors"].values()}, rng.random()))
    page.goto(f"/studies/{study}/results/models")
    press(page, "Fit the model")
    press(page, "Publish", confirm=True)
    expect(page.get_by_role("link", name="Assess a case").first).to_be_visible()


def test_three_treatments_from_an_empty_editor_to_an_assessment(
    admin_page, admin, new_page, server
):
    page, phone = admin_page, new_page(server.url, viewport=SMALL_PHONE)

    def three_answers():
        page.get_by_role("radio", name="Choice").check()
        page.get_by_role("textbox", name="Answer 1").press_sequentially("Withdraw\nTrial\nContinue")
        expect(page.locator("#preview .answers > *")).to_have_count(3)

    factors = {"Frailty": "Fit\nFrail", "Family": "Hopes\nDoubts\nRefuses"}
    study = define(page, "Life support", "What would you advise?", factors, three_answers)
    first_scenario(phone, admin, study)
    press(phone, "Trial")
    expect(phone.get_by_role("heading", name="Scenario 2 of")).to_be_visible()
    assert admin.get(f"/studies/{study}/answers")["items"][0]["answer"] == "Trial"

    def decide(levels, die):
        return "Trial" if die < 0.2 else "Withdraw" if "Frail" in levels else "Continue"

    fit_and_publish(page, admin, study, decide)
    page.goto(f"/studies/{study}/assess#family=Hopes")
    for level, answer in (("Frail", "Withdraw"), ("Fit", "Continue")):
        page.get_by_label("Frailty").select_option(level)
        expect(page.locator(".share-answer")).to_have_text(answer)
    expect(page.locator(".option-shares li")).to_have_count(3)
    expect(page.locator(".for-answer", has_text="Withdraw").first).to_contain_text("Against")
    check_accessible(page)


def english_in(text):
    """The words of English messages that no Dutch message has."""
    with (LOCALE / "nl.po").open("rb") as file:
        messages = [message for message in read_po(file) if message.id]

    def words(written):
        return {*re.findall(r"\b[^\W\d]{2,}\b", re.sub(r"%\(\w+\)s|\{\w+\}", "", written).lower())}

    english, dutch = (
        words(" ".join(" ".join(np.ravel(getattr(message, side))) for message in messages))
        for side in ("id", "string")
    )
    return words(text) & (english - dutch)


def test_one_to_nine_in_dutch_from_an_empty_editor_to_an_assessment(
    admin_page, clinician_page, admin, new_page, server
):
    page, phone = admin_page, new_page(server.url, viewport=SMALL_PHONE)

    def one_to_nine():
        page.get_by_role("radio", name="Scale").check()
        press(page, "Use 1 to 9")
        page.get_by_label("Language").select_option("nl")

    factors = {"Pijn": "Licht\nErnstig", "Slijtage": "Weinig\nMatig\nVeel"}
    study = define(page, "Nieuwe heup", "Hoe passend is opereren?", factors, one_to_nine)
    read = [first_scenario(phone, admin, study), phone.inner_text("body")]
    expect(phone.locator(".ends")).to_contain_text("9 = Zeer passend")
    phone.keyboard.press("7")
    expect(phone.get_by_role("heading", name="Scenario 2 van")).to_be_visible()
    assert admin.get(f"/studies/{study}/answers")["items"][0]["answer"] == 7

    fit_and_publish(
        page, admin, study, lambda own, die: int(3 * die) + (7 if "Ernstig" in own else 1)
    )
    admin.patch(f"/studies/{study}/decisions/settings", {"enabled": True})
    page = clinician_page
    page.goto(f"/studies/{study}/assess#pijn=Ernstig")
    expect(page.locator(".statement")).to_contain_text("pas een RAND/UCLA-oordeel")
    read.append(page.inner_text("main"))
    page.get_by_label("Slijtage").select_option("Veel")
    expect(page.locator(".verdict strong")).to_have_text("Passend")
    page.get_by_label("Pijn").select_option("Licht")
    expect(page.locator(".verdict strong")).to_have_text("Niet passend")
    page.locator("#record summary").click()
    check_accessible(page)

    admin.post(f"/studies/{study}/close")
    admin.patch(f"/studies/{study}/settings", {"show_own_weights": True})
    phone.reload()
    expect(phone.get_by_role("heading", name="U en het panel")).to_be_visible()
    read += [page.inner_text("body").replace("browser-clinician", ""), phone.inner_text("body")]
    assert english_in(" ".join(read)) == set()
    assert english_in("Save and go on") >= {"save", "and"}


def test_a_number_is_typed_as_in_the_studys_language(admin, document, new_page, server):
    admin.open_study(DOCUMENTS["number"] | {"id": document["id"], "language": "nl"})
    phone = new_page(server.url, viewport=SMALL_PHONE)
    phone.goto(admin.invite(document["id"])["link"])
    phone.locator("form .large").click()
    field = phone.get_by_role("textbox", name="Would you admit")
    expect(phone.get_by_role("button", name="Opslaan en verder")).to_be_enabled()
    phone.keyboard.type("135\n")
    expect(phone.get_by_text("Geef 100 of minder.")).to_be_visible()
    field.fill("37,5 %")
    field.press("Enter")
    expect(phone.get_by_role("heading", name="Scenario 2 van")).to_be_visible()
    assert admin.get(f"/studies/{document['id']}/answers")["items"][0]["answer"] == 37.5
    press(phone, "Vorige")
    expect(field).to_have_value("37,5")
