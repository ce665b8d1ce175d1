"""A lead builds a team, and a site lead then works within it."""

from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.installation import PASSWORD


def test_a_site_lead_is_given_a_centre_and_adds_an_expert_to_it(admin_page, page, admin, document):
    name, base = document["id"], f"/studies/{document['id']}"
    admin.post("/studies", document)
    admin.invite(name, "expert-south", attributes={"centre": "South"})
    link = admin.post("/users", {"username": name, "role": "member"})["link"]

    admin_page.goto(f"{base}/team")
    admin_page.get_by_label("User's name").fill(name)
    admin_page.get_by_role("radio", name="Analyst").check()
    expect(admin_page.get_by_label("Centre", exact=True)).to_be_hidden()
    admin_page.get_by_role("radio", name="Site lead").check()
    admin_page.get_by_label("Centre", exact=True).fill("North")
    press(admin_page, "Give the role")
    expect(admin_page.get_by_role("main")).to_contain_text("North: no expert is at this centre yet")
    check_accessible(admin_page)

    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Continue")
    page.get_by_role("link", name=document["title"]).click()
    page.get_by_label("Name", exact=True).fill("expert-north")
    press(page, "Add expert")
    expect(page.get_by_role("rowheader")).to_have_text("expert-north North")

    admin_page.get_by_role("button", name=f"Remove {name}").click()
    admin_page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(admin_page.get_by_role("main")).to_contain_text("No team yet")
    assert page.reload().status == 403
