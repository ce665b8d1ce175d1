import re
from contextlib import closing

from playwright.sync_api import expect

from panelwise.core.database.connection import Database
from panelwise.features.accounts.users import issue_ticket
from tests.browser.checks import PHONE, press
from tests.installation import QuickServer

FACTORS = [
    ("Age", "years", "40\n60\n80"),
    ("Fever", "", "Absent\nPresent"),
    ("Pain", "", "Mild\nSevere"),
]
SCENARIOS = 8


def follow(page, label):
    page.get_by_role("link", name=label, exact=True).first.click()


def define(page):
    follow(page, "New study")
    follow(page, "Start with an empty study")
    page.get_by_label("Title").fill("Admit or send home")
    page.get_by_label("Question").fill("Would you admit this patient?")
    page.get_by_label("What yes is called").fill("Admit")
    page.get_by_label("What no is called").fill("Send home")
    for f, (name, unit, levels) in enumerate(FACTORS):
        if f:
            press(page, "Add factor")
        factor = page.locator(".factor").nth(f)
        factor.get_by_label("Name", exact=True).fill(name)
        factor.get_by_label("Unit").fill(unit)
        factor.get_by_role("textbox", name="Level 1").press_sequentially(levels)
        factor.get_by_label("Direction").select_option(
            label="Later levels make “Admit” more likely"
        )
    press(page, "Save and go on")


def answer(page, link):
    """As an expert who admits whoever has a fever."""
    page.goto(link)
    page.get_by_label("I have read this and agree").check()
    press(page, "Start")
    for n in range(1, SCENARIOS + 1):
        expect(page.get_by_role("heading", name=f"Scenario {n} of")).to_be_visible()
        has_fever = "Present" in page.get_by_role("main").inner_text()
        press(page, "Surely: Admit" if has_fever else "Surely: Send home")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()


def test_clicks_alone_lead_from_an_empty_installation_to_an_assessment(
    new_page, database_url, tmp_path
):
    with QuickServer(database_url, tmp_path / "server.log") as server:
        # The link that `serve` prints when it runs in a terminal.
        with closing(Database(database_url)) as database, database.write() as session:
            first_link = issue_ticket(session, None, server.url)
        page = new_page(server.url, permissions=["clipboard-read", "clipboard-write"])
        page.goto(first_link)
        page.get_by_label("Name").fill("organiser")
        page.get_by_label("Password").fill("a long enough password")
        press(page, "Continue")
        define(page)

        page.get_by_label("Scenarios for each expert").fill(str(SCENARIOS))
        press(page, "Make the design")
        press(page, "Open the survey", confirm=True)

        phone = new_page(server.url, viewport=PHONE)
        for name in ("expert-a", "expert-b", "expert-c"):
            page.get_by_label("Name", exact=True).fill(name)
            with page.expect_navigation():
                press(page, "Add expert")
            press(page, f"Copy link of {name}")
            expect(page.get_by_text("The link is copied.")).to_be_visible()
            link = page.evaluate("navigator.clipboard.readText()")
            answer(phone, link)
        press(page, "Close the survey", confirm=True)
        expect(page.locator("tbody").get_by_text("Finished")).to_have_count(3)

        follow(page, "Go to the results")
        press(page, "Fit the model")
        press(page, "Publish", confirm=True)
        follow(page, "Assess a case")
        page.get_by_label("Age").fill("70")
        page.get_by_label("Pain").select_option("Mild")
        share, fever = page.locator(".share-value"), page.get_by_label("Fever")
        fever.select_option("Present")
        expect(share).to_have_text(re.compile(r"^>?[7-9]\d%"))
        fever.select_option("Absent")
        expect(share).to_have_text(re.compile(r"^<?[12]?\d%"))
        expect(page.locator(".factor", has=fever).locator("[data-colour=red]")).to_be_visible()
