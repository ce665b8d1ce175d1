from playwright.sync_api import expect

from tests.browser.checks import check_accessible
from tests.browser.test_assessment import printed_pages
from tests.patterned import publish, told_model


def test_a_veto_is_told_and_shown_in_red_while_it_applies(admin_page, admin, document):
    page, (address, _) = admin_page, publish(admin, told_model(), document["id"])
    page.goto(f"{address}/results")
    expect(page.get_by_text("About 7 in 10 experts would choose “Comfort”")).to_be_visible()
    check_accessible(page)
    page.goto(f"{address}/assess#scan=Bad&weeks=28&lungs=Good&heart=Good&gut=Good")
    outcome = page.locator("#outcome")
    expect(outcome).to_contain_text("A pattern may apply")
    page.get_by_label("Wish").select_option("Comfort care")
    expect(outcome).to_contain_text("A pattern applies. About 7 in 10 experts")
    expect(page.locator("[data-colour=red]")).to_have_count(2)
    assert printed_pages(page) == 1
    page.get_by_label("Ultrasound").select_option("Good")
    expect(outcome).not_to_contain_text("A pattern")
