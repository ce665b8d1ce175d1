import pytest
from playwright.sync_api import expect

from panelwise.files.outcomes import read_case_table
from panelwise.files.tables import read_table
from panelwise.presentation.rules.views import card_html
from panelwise_analysis.rules.options import RuleOptions
from tests.analysis.rule_cases import ward_csv
from tests.browser.checks import check_accessible, press
from tests.support import SHARED_DATA, shared_data


def test_an_admin_builds_the_published_tree_by_hand_and_reads_its_frequencies(admin_page):
    page = admin_page
    shared_data("green_mehr")
    page.goto("/case-tables")
    page.get_by_label("File").set_input_files(SHARED_DATA / "green_mehr/data.csv")
    page.get_by_label("Outcome column").fill("outcome")
    page.get_by_label("Positive value").fill("yes")
    page.get_by_role("button", name="Upload").click()
    press(page, "Keep these columns")
    page.get_by_role("link", name="Build by hand").click()
    counts = page.locator("#tally .stat-value")
    for place, cue in [("", "st_elevation"), ("n", "chest_pain"), ("ny", "one_of")]:
        page.locator(f"#node-{place}").get_by_label("Cue to ask here").select_option(cue)
        page.locator(f"#node-{place}").get_by_role("button", name="Split").press("Enter")
        expect(page.locator(f"#node-{place}.question")).to_be_focused()
    page.locator("#node-nyy").get_by_role("button", name="Decide yes").click()
    expect(counts).to_have_text(["15", "35", "0", "39"])
    page.locator("#node-n").get_by_role("button", name="Prune").click()
    expect(counts).to_have_text(["13", "20", "2", "54"])
    page.get_by_role("button", name="Undo").click()
    expect(counts).to_have_text(["15", "35", "0", "39"])
    page.get_by_label("Name").fill("As published")
    page.get_by_role("button", name="Keep this tree").click()
    expect(page.locator(".side-by-side .stat-value")).to_have_text(["15", "35", "0", "39"])
    check_accessible(page)

    page.get_by_role("link", name="Frequencies").click()
    page.get_by_label("Sensitivity (%)").fill("80%")
    page.get_by_label("Specificity (%)").fill("90")
    page.get_by_role("slider").fill("1")
    expect(page.locator(".reading")).to_contain_text("8 of 107")
    check_accessible(page)


def test_no_column_is_stored_until_the_admin_confirms_it(admin, admin_page):
    page, before = admin_page, admin.get("/case-tables")["total"]
    page.goto("/case-tables")
    file = {"name": "ward.csv", "mimeType": "text/csv", "buffer": ward_csv()}
    page.get_by_label("File").set_input_files(file)
    page.get_by_label("Outcome column").fill("admitted")
    press(page, "Upload")
    expect(page.locator(".field-error")).to_contain_text("counts as positive")
    page.get_by_label("Positive value").fill("yes")
    press(page, "Upload")
    expect(page.get_by_role("checkbox", name="patient id")).not_to_be_checked()
    assert admin.get("/case-tables")["total"] == before
    check_accessible(page)
    page.get_by_role("checkbox", name="crp").uncheck()
    press(page, "Keep these columns")
    expect(page.get_by_role("heading", name="This table")).to_be_visible()
    cues = admin.get("/case-tables")["items"][0]["cues"]
    assert [cue["id"] for cue in cues] == ["age", "fever", "ward"]


def test_a_typed_threshold_is_kept_and_an_unkept_tree_asks_before_it_goes(admin, admin_page):
    table = admin.post("/case-tables?outcome=admitted&positive=yes", content=ward_csv())
    page, asked = admin_page, []
    page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.dismiss())
    page.goto(f"/case-tables/{table['id']}/tree")

    def split(place, cue):
        page.locator(f"#node-{place}").get_by_label("Cue to ask here").select_option(cue)
        page.locator(f"#node-{place}").get_by_role("button", name="Split").click()
        page.locator(f"#node-{place}").get_by_text("Change the question").click()

    split("", "age")
    page.locator("#node-").get_by_label("Threshold").fill("71")
    split("n", "crp")
    page.get_by_role("link", name="Frequencies").click(no_wait_after=True)
    page.locator("#node-n").get_by_label("Threshold").fill("33,5")
    page.get_by_label("Name").fill("Typed")
    press(page, "Keep this tree")
    page.locator(".side-by-side").get_by_role("link", name="Typed").click()
    expect(page.locator(".words")).to_contain_text("age ≥ 71")
    expect(page.locator(".words")).to_contain_text("33.5")
    assert asked == ["beforeunload"]

    page.get_by_label("age", exact=True).fill("130")
    press(page, "Apply the rule")
    beyond = "age is outside the range of the table's cases, 20 to 95."
    expect(page.locator("#cue-1 + .caution")).to_have_text(beyond)
    expect(page.locator("#decision")).to_contain_text(beyond)


@pytest.mark.parametrize("outcome", ["DEATH_30D", "WOUND_BREAKDOWN_WITHIN_30_DAYS"])
def test_every_word_of_a_card_lies_within_its_box(page, outcome):
    text = ward_csv().replace(b"admitted", outcome.encode()).replace(b"crp", b"MAXIMUM_WBC_MMOL")
    table = read_case_table(read_table(text), outcome, "yes")
    page.set_content(card_html(table.rule(RuleOptions(method="zigzag"), "Ward")))
    spilling = """(svg) => [...svg.querySelectorAll("text")].filter((text) => {
        const { x, y, width } = text.getBBox();
        const within = (b) => b.x <= x && x < b.x + b.width && b.y <= y && y < b.y + b.height;
        const box = [...svg.querySelectorAll("rect")].map((rect) => rect.getBBox()).find(within);
        return box && x + width > box.x + box.width;
    }).map((text) => text.textContent)"""
    assert page.locator(".pocket svg").evaluate(spilling) == []
    drawn = "".join(page.locator(".pocket svg text").all_text_contents())
    assert f"{outcome}=yes" in "".join(drawn.split())


def test_an_admin_makes_a_rule_and_a_clinician_applies_it(
    admin, document, admin_page, clinician_page
):
    admin.post("/studies", document)
    study = f"/studies/{document['id']}"
    weights = (
        "term,estimate\nconstant,-3\nage,0.05\nfever=Yes,1.2\nsupport=Some,-0.6\nsupport=Full,-1.2"
    )
    model = admin.post(f"{study}/models/import", content=weights)
    admin.post(f"{study}/publish", {"model": model["id"]})
    admin_page.goto(f"{study}/rules")
    admin_page.get_by_text("Settings").click()
    admin_page.get_by_label("Support at home").fill("50")
    admin_page.get_by_role("button", name="Make the rule").click()
    expect(admin_page.get_by_role("heading", name="How well it does")).to_be_visible()
    admin_page.get_by_role("button", name="Publish to clinicians").click()
    expect(admin_page.get_by_role("button", name="Withdraw")).to_be_visible()

    page = clinician_page
    page.goto(f"{study}/rules")
    page.get_by_role("link", name="Fast-and-frugal tree").click()
    form, decision = page.locator("#apply"), page.locator("#decision")
    expect(form.locator("[data-cue]")).to_have_count(2)
    form.get_by_role("button").click()
    expect(decision.locator("strong")).to_have_text("No decision")
    expect(decision).not_to_contain_text("Admit")
    form.get_by_label("Age (years)").fill("790")
    form.get_by_label("Fever").select_option("Yes")
    form.get_by_role("button").click()
    expect(form).to_contain_text("Check the unit")
    form.get_by_label("Age (years)").fill("79")
    form.get_by_role("button").click()
    expect(decision.locator("strong")).to_have_text("Admit")
    check_accessible(page)
    form.get_by_label("Age (years)").fill("41")
    expect(decision).to_be_empty()
    page.get_by_role("link", name="Pocket card").click()
    expect(page.get_by_role("article", name="Pocket card")).to_contain_text("not guidance")
