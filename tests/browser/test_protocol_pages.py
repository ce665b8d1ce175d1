from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.protocols import DOCUMENT, WEIGHTS_TABLE


def test_knockouts_and_frequencies_are_made_in_the_editor(admin_page, admin, document):
    page, address = admin_page, f"/studies/{document['id']}"
    factors = [factor | {"frequencies": None} for factor in DOCUMENT["factors"]]
    admin.post("/studies", DOCUMENT | {"id": document["id"], "factors": factors, "knockouts": []})
    page.goto(f"{address}/define")
    frailty = page.locator(".factor").nth(1)
    frailty.locator("summary").first.click()
    for level, typed in enumerate(("70", "24,5", ""), 1):
        frailty.get_by_label(f"How common: row {level}").fill(typed)
    for k in (1, 2):
        press(page, "Add knockout")
        knockout = page.get_by_role("group", name=f"Knockout {k}", exact=True)
    first = page.get_by_role("group", name="Knockout 1", exact=True)
    first.get_by_label("Factor of condition 1").select_option(label="Advance directive")
    first.get_by_label("Level of condition 1").select_option(label="Refuses")
    first.get_by_label("Its reason").fill("The patient has refused.")
    knockout.get_by_label("Its answer").select_option(label="Continue")
    press(page, "Save")
    expect(frailty).to_contain_text("not a number above zero")
    frailty.get_by_label("How common: row 3").fill("5.5")
    expect(frailty).to_contain_text("On the ward: Fit 70% · Mild 25% · Severe 5.5%")
    expect(knockout).to_contain_text("different answers where age is 40")
    check_accessible(page)
    press(page, "Remove knockout 2")
    page.get_by_label("What no is called").fill("Stop")
    with page.expect_navigation():
        press(page, "Save")
    saved = admin.get(address)["study"]
    assert saved["factors"][1]["frequencies"] == [70, 24.5, 5.5]
    assert saved["knockouts"] == [
        {"when": 'directive == "Refuses"', "answer": "Stop", "reason": "The patient has refused."}
    ]
    admin.post(
        f"{address}/open", {"design": admin.job(f"{address}/designs", {"scenarios": 9})["id"]}
    )
    page.reload()
    expect(page.locator("#save-state")).to_have_text("All changes are saved")
    expect(first.get_by_label("Level of condition 1")).to_be_disabled()
    first.get_by_label("Its reason").fill("Signed.")
    frailty.locator("summary").first.click()
    frailty.get_by_label("How common: row 1").fill("60")
    with page.expect_navigation():
        press(page, "Save")
    saved = admin.get(address)["study"]
    assert (saved["knockouts"][0]["reason"], saved["factors"][1]["frequencies"][0]) == (
        "Signed.",
        60,
    )


def test_assess_gives_the_protocols_answer_in_place_of_a_share(admin_page, admin, document):
    page, address = admin_page, f"/studies/{document['id']}"
    admin.post("/studies", DOCUMENT | {"id": document["id"]})
    model = admin.post(f"{address}/models/import", content=WEIGHTS_TABLE)
    admin.post(f"{address}/publish", {"model": model["id"]})
    page.goto(f"{address}/assess#age=70&frailty=Mild&organs=2")
    outcome, directive = page.locator("#outcome"), page.get_by_label("Advance directive")
    expect(directive).to_have_accessible_description("Could settle the case")
    expect(outcome).to_contain_text("A protocol may apply")
    directive.select_option("Refuses")
    expect(outcome.get_by_role("heading")).to_have_text("Settled by protocol")
    expect(outcome).to_contain_text("The patient has refused.")
    assert "%" not in page.locator(".assessment").inner_text() + page.inner_text("#headline")
    check_accessible(page)
    directive.select_option("Absent")
    expect(outcome.get_by_role("heading")).to_contain_text("would advise")
    expect(page.locator(".share-value")).to_have_text("60%")
