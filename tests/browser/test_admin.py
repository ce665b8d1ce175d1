from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.installation import PASSWORD, SMALL_WEIGHTS, simulated_table
from tests.service.test_check import PATH, fitted
from tests.support import study_document


def upload(page, label, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label(label, exact=True).set_input_files(file)


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path().read_bytes()


def test_a_new_user_sets_a_password_and_a_link_keeps_its_case_across_signing_in(
    admin_page, page, document
):
    name = document["id"]
    admin_page.goto("/accounts")
    admin_page.get_by_label("Name", exact=True).fill(name)
    admin_page.get_by_role("radio", name="Clinician").check()
    press(admin_page, "Add user")
    link = admin_page.get_by_role("textbox", name="Link to set a password").input_value()
    press(admin_page, "Done")
    expect(admin_page.get_by_role("listitem").filter(has_text=name)).to_contain_text("No password")
    check_accessible(admin_page)

    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    check_accessible(page)
    press(page, "Continue")
    page.get_by_role("link", name="Account").click()
    page.get_by_label("Present password").fill(PASSWORD)
    page.get_by_label("New password").fill(f"{PASSWORD} again")
    press(page, "Change password")
    page.wait_for_url("**/studies")
    press(page, "Sign out")
    page.wait_for_url("**/sign-in")
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("has been used")

    page.goto("/account#age=71")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    check_accessible(page)
    page.get_by_label("Password").fill(f"{PASSWORD} again")
    press(page, "Sign in")
    page.wait_for_url("**/account#age=71")


def test_a_scenario_is_struck_out_and_the_design_goes_to_another_tool(admin_page, admin, document):
    admin.post("/studies", document)
    page, base = admin_page, f"/studies/{document['id']}"
    page.goto(f"{base}/design")
    page.get_by_role("radio", name="Fixed").check()
    page.get_by_label("Everyone gets the same scenarios").check()
    page.get_by_label("Scenarios for each expert").fill("6")
    plan = admin.get(f"{base}/plan?experts=15&scenarios=6&method=efficient")
    expect(page.locator("[data-slot=error]")).to_have_text(f"{100 * plan['error']:.1f} points")
    page.get_by_label("Experts you expect").fill("0")
    expect(page.locator("[data-slot=error]")).to_be_hidden()
    page.get_by_label("Experts you expect").fill("15")
    expect(page.locator("[data-slot=error]")).to_be_visible()
    check_accessible(page)
    press(page, "Make the design")
    struck = page.locator("#scenario-3 table").inner_text()
    press(page, "Strike out scenario 3")
    expect(page.get_by_text("1 struck out and replaced")).to_be_visible()
    assert struck not in page.locator(".scenario-sheet table").all_inner_texts()
    check_accessible(page)
    assert b"scenario_6" in downloaded(page, "REDCap")

    page.goto(f"{base}/field/answers")
    page.get_by_label("Design that was asked").select_option(index=1)
    columns = ",".join(f"scenario_{n}" for n in range(1, 7))
    upload(page, "Export", "export.csv", f"record_id,{columns}\n1,1,0,1,0,1,1\n".encode())
    press(page, "Import the export")
    expect(page.locator("#outcome")).to_contain_text("Answers added: 6.")


def test_experts_are_added_changed_excluded_and_erased(admin_page, admin, document):
    admin.open_study(document)
    page, base = admin_page, f"/studies/{document['id']}"

    def expert():
        return admin.get(f"{base}/experts")["items"][0]

    page.goto(f"{base}/field/invite")
    press(page, "Make an open link")
    expect(page.get_by_alt_text("QR code")).not_to_have_js_property("naturalWidth", 0)
    check_accessible(page)
    upload(page, "Table of experts", "experts.csv", b"name;e.mail\nexpert-a;a\nexpert-b;b\n")
    press(page, "Add these experts")
    expect(page.locator("#outcome")).to_contain_text("Experts added: 2.")
    check_accessible(page)

    page.get_by_role("link", name="expert-a").click()
    page.get_by_label("Second expert of a pair").fill("expert-c")
    page.get_by_label("Another attribute").fill("centre")
    page.get_by_label("Its value").fill("North")
    with page.expect_navigation():
        press(page, "Save")
    before = expert()
    assert (before["partner"], before["attributes"]) == (
        "expert-c",
        {"e.mail": "a", "centre": "North"},
    )
    check_accessible(page)
    with page.expect_navigation():
        press(page, "Reissue", confirm=True)
    assert expert()["token"] not in (None, before["token"])
    page.get_by_label("Reason").fill("Withdrew")
    with page.expect_navigation():
        press(page, "Exclude")
    assert expert()["excluded"]
    with page.expect_navigation():
        press(page, "Erase this expert", confirm=True)
    assert expert()["name"] == "expert-b"


def test_a_study_starts_from_a_table_of_answers_and_moves_as_an_archive(
    admin_page, admin, document
):
    page, base = admin_page, f"/studies/{document['id']}"
    table = simulated_table(document, SMALL_WEIGHTS, experts=3, scenarios=12)
    page.goto("/new-study")
    check_accessible(page)
    upload(page, "Table of answers", f"{document['id']}.csv", table)
    press(page, "Draft the study")
    expect(page.locator("#outcome")).to_contain_text("import the same table")

    page.goto(f"{base}/field/answers")
    upload(page, "Table of answers", "answers.csv", table)
    press(page, "Import answers")
    expect(page.locator("#outcome")).to_contain_text("Answers added: 36.")
    check_accessible(page)
    archive = downloaded(page, "Download the archive")
    admin.delete(f"{base}?confirm={document['id']}")
    page.goto("/new-study")
    upload(page, "Archive", "study.zip", archive)
    press(page, "Bring in the study")
    page.wait_for_url(f"**{base}/results/models")
    assert admin.get(f"{base}/progress")["answers"] == 36

    page.goto(f"{base}/field")
    error = admin.get(f"{base}/precision")["error"]
    expect(page.locator("[data-slot=error]")).to_have_text(f"{100 * error:.1f} points")


def test_an_adaptive_design_is_made_once_however_often_the_button_is_clicked(
    admin_page, admin, document
):
    admin.post("/studies", document)
    page, base = admin_page, f"/studies/{document['id']}"
    page.goto(f"{base}/design")
    cookies = page.context.cookies()
    page.context.clear_cookies()
    press(page, "Make the design")
    expect(page.locator("#new-design .problem")).to_contain_text("Your session has ended")
    page.context.add_cookies(cookies)
    # The second click comes when the reply is in, and the next page is not.
    page.evaluate(
        """document.addEventListener("api:done", ({ target }) =>
             setTimeout(() => target.querySelector(".primary").click()))"""
    )
    press(page, "Make the design")
    expect(page.get_by_text("Common to all", exact=True)).to_be_visible()
    check_accessible(page)
    assert admin.get(f"{base}/designs")["total"] == 1


def test_two_quick_presses_of_strike_out_both_count(admin_page, admin, document):
    admin.post("/studies", document)
    page, study = admin_page, f"/studies/{document['id']}"
    admin.job(f"{study}/designs", {"scenarios": 8})
    page.goto(f"{study}/design")
    struck = {page.locator(f"#scenario-{n} table").inner_text() for n in (2, 5)}
    page.evaluate("for (const n of [2, 5]) document.querySelector(`#scenario-${n} button`).click()")
    expect(page.get_by_text("2 struck out and replaced")).to_be_visible()
    assert not struck & set(page.locator(".scenario-sheet table").all_inner_texts())


def test_a_fixed_design_is_varied_and_a_core_scenario_leaves_every_block(admin_page, admin):
    study = f"/studies/{admin.post('/studies', study_document('nec') | {'id': 'varied'})['id']}"
    page = admin_page
    page.goto(f"{study}/design")
    page.get_by_role("radio", name="Fixed").check()
    page.get_by_label("Scenarios for each expert").fill("10")
    expect(page.locator("#too-few")).to_be_hidden()
    page.get_by_label("Everyone gets the same scenarios").check()
    expect(page.locator("#too-few")).to_be_visible()
    expect(page.get_by_text("With one set for everyone, expect")).to_be_visible()
    page.get_by_label("Everyone gets the same scenarios").uncheck()
    expect(page.get_by_text("With one set for everyone, expect")).to_be_hidden()
    press(page, "Make the design")
    expect(page.get_by_text("143 scenarios in all")).to_be_visible()
    struck = page.locator(".scenario-sheet table").first.inner_text()
    page.locator("[data-strike]").first.click()
    expect(page.get_by_text("1 struck out and replaced")).to_be_visible()
    expect(page.get_by_text("Every block", exact=True)).to_have_count(3)
    assert struck not in page.locator(".scenario-sheet table").all_inner_texts()


def test_the_verdict_on_a_model_is_read_before_publish_is_confirmed(admin_page, admin):
    fitted(admin, veto=True, experts=30)
    page = admin_page
    page.goto(f"{PATH}/results")
    expect(page.locator("#check")).to_contain_text("Check failed")
    press(page, "Publish")
    expect(page.get_by_role("dialog")).to_contain_text("It is off where f0 is at most 0")
    check_accessible(page)
    assert admin.get(PATH)["model"] is None
