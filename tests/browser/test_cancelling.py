from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.service.test_jobs import add_table


def test_a_job_is_cancelled_from_its_page(admin_page, admin):
    table, page = add_table(admin), admin_page
    admin.post(f"{table}/comparisons", {"splits": 1000})
    try:
        page.goto(f"{table}/comparison")
        expect(page.get_by_role("progressbar")).to_be_visible()
        check_accessible(page)
        press(page, "Cancel")
        expect(page.get_by_role("alert")).to_have_text("This was cancelled.")
        assert admin.get(f"{table}/comparisons")["items"][0]["status"] == "failed"
        admin.post(f"{table}/comparisons", {"splits": 1000})
        page.reload()
        expect(page.get_by_role("progressbar")).to_be_visible()
    finally:
        admin.delete(table)
    expect(page.get_by_role("alert")).to_have_text("This has been deleted in the meantime.")
