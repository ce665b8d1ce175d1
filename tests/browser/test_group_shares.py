from playwright.sync_api import expect

from tests.browser.checks import check_accessible
from tests.centres import SOUTH, centre_table
from tests.installation import SMALL_WEIGHTS


def test_a_dutch_clinician_chooses_whose_share_to_see(clinician_page, admin, document):
    page, document = clinician_page, document | {"language": "nl"}
    study = f"/studies/{admin.post('/studies', document)['id']}"
    admin.post(f"{study}/answers", content=centre_table(document, SMALL_WEIGHTS))
    admin.post(f"{study}/publish", {"model": admin.job(f"{study}/models", {})["id"]})
    title, whose = page.locator("#outcome-title"), page.get_by_label("Voor experts van")

    page.goto(f"{study}/assess#age=60&fever=No&support=Some&@group=North")
    expect(title).to_have_text("Wat de groep “North” zou adviseren")
    expect(page.locator(".everyone")).to_contain_text("Het hele panel")
    check_accessible(page)
    whose.select_option(SOUTH)
    expect(page.locator(".statement")).to_contain_text(f"zoals die van “{SOUTH}”")
    page.reload()
    expect(title).to_contain_text(SOUTH)
    whose.select_option("")
    expect(title).to_have_text("Wat het panel zou adviseren")
    expect(page.locator(".everyone")).to_have_count(0)
    page.goto(f"{study}/assess#age=60&@group=Hamlet")
    expect(page.locator("#result .notice").first).to_contain_text("geen voor “Hamlet”")
