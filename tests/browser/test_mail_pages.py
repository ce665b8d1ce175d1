"""From the lead's letter to the expert's first scenario, with the questions about them."""

from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.installation import PASSWORD
from tests.mailbox import link_in

ABOUT = [
    {"id": "centre", "kind": "choice", "answers": ["Noord", "Zuid"], "required": True},
    {"id": "years", "question": "Hoeveel jaar werkt u?", "kind": "number", "low": 0, "high": 60},
]


def test_a_lead_edits_and_sends_the_invitation_and_an_expert_declines_and_returns(
    admin_page, page, admin, document, server_mailbox
):
    study, address = document["id"], f"{document['id']}@example.org"
    admin.open_study(document | {"language": "nl", "about_experts": ABOUT}, scenarios=5)
    admin.invite(study, attributes={"email": address, "centre": "Zuid"})
    admin.invite(study, "expert-b", attributes={"email": "b at example.org"})
    admin_page.goto(f"/studies/{study}/field/mail")
    text = admin_page.locator("[name=invitation_text]")
    text.fill("Dag {name}")
    expect(admin_page.get_by_role("alert")).to_contain_text("{link}")
    text.fill("Dag {name}, <b>doe mee</b>: {link}")
    expect(admin_page.locator("#invitation-preview")).to_contain_text("<b>doe mee</b>: http")
    press(admin_page, "Send invitations", confirm=True)
    expect(admin_page.get_by_role("alert")).to_contain_text("Save your changes")
    press(admin_page, "Save the invitation")
    expect(admin_page.locator("#toast")).to_contain_text("saved")
    press(admin_page, "Send invitations", confirm=True)
    expect(admin_page.locator("#toast")).to_have_text("Sent: 1. Failed: 1.")
    expect(admin_page.get_by_text("is not an email address")).to_be_visible()
    check_accessible(admin_page)

    def expert():
        return admin.get(f"/studies/{study}/experts")["items"][0]

    [letter] = server_mailbox.to(address)
    assert letter.get_content().startswith("Dag expert-a, <b>doe mee</b>")
    page.goto(link_in(letter, "decline"))
    expect(page.get_by_role("heading", level=1)).to_have_text(document["title"])
    check_accessible(page)
    assert expert()["declined_at"] is None
    press(page, "Ik doe niet mee")
    expect(page.get_by_role("heading", level=1)).to_have_text("U hebt zich afgemeld")
    assert expert()["declined_at"]
    press(page, "Ik wil toch meedoen")

    years = page.get_by_label("Hoeveel jaar werkt u?")
    years.fill("6 maanden")
    expect(page.get_by_label("Centrum")).to_have_count(0)
    page.locator("form.welcome button").click()
    expect(page.locator(".field-error")).to_contain_text("getal")
    check_accessible(page)
    years.fill("12,5 jaar")
    years.press("Enter")
    expect(page.locator("[data-showing]")).to_be_visible()
    assert expert()["attributes"] == {"email": address, "centre": "Zuid", "years": "12.5"}
    assert expert()["declined_at"] is None


def test_questions_about_the_experts_are_made_in_the_editor_and_follow_the_open_link(
    admin_page, page, admin, document
):
    study = document["id"]
    admin.open_study(document, scenarios=5)
    admin_page.goto(f"/studies/{study}/define")
    for _ in range(2):
        press(admin_page, "Add a question about the experts")
    centre, years = admin_page.locator("#about-questions > [role=group]").all()
    centre.get_by_label("Short name").fill("centre")
    for a, name in enumerate(("North", "South"), 1):
        centre.get_by_role("textbox", name=f"Answer {a}").fill(name)
    centre.get_by_label("An answer is required").check()
    years.get_by_label("Short name").fill("years")
    years.get_by_label("Answered with").select_option("number")
    years.get_by_label("Bands begin at").fill("15, 2,5")
    press(admin_page, "Save")
    expect(years.locator(".field-error")).to_contain_text("low to high")
    check_accessible(admin_page)
    years.get_by_label("Bands begin at").fill("2,5; 15")
    with admin_page.expect_navigation():
        press(admin_page, "Save")
    expect(admin_page.locator("#save-state")).to_have_text("All changes are saved")
    saved = admin.get(f"/studies/{study}")["study"]["about_experts"]
    assert (saved[0]["required"], saved[1]["bands"]) == (True, [2.5, 15])

    page.goto(admin.patch(f"/studies/{study}/settings", {"enrolment": True})["enrolment_link"])
    page.get_by_label("Your name").fill("expert-a")
    expect(page.get_by_label("Centre")).to_have_count(0)
    press(page, "Take part")
    page.get_by_label("Centre").select_option("South")
    press(page, "Start")
    expect(page.locator("[data-showing]")).to_be_visible()
    assert admin.get(f"/studies/{study}/experts")["items"][0]["attributes"] == {"centre": "South"}


def test_a_forgotten_password_is_set_anew_by_mail(page, server, admin, server_mailbox):
    user = admin.post("/users", {"username": "forgetful"})
    chosen = {"token": user["link"].partition("#")[2], "password": PASSWORD}
    server.api(admin.key).post("/tickets/use", chosen)
    admin.patch(f"/users/{user['id']}", {"email": "forgetful@example.org"})
    page.goto("/sign-in")
    page.get_by_role("link", name="Forgotten your password?").click()
    page.get_by_label("Name or email address").fill("forgetful")
    check_accessible(page)
    press(page, "Mail me a link")
    expect(page.get_by_role("heading", level=1)).to_have_text("Look in your mail")
    page.goto(link_in(server_mailbox.wait_for("forgetful@example.org"), "welcome"))
    page.get_by_label("Password", exact=True).fill("another long password")
    press(page, "Continue")
    page.wait_for_url("**/studies")
