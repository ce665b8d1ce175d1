from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.browser.test_survey import at, begin, button
from tests.questions import CHANCE
from tests.support import study_document


def test_on_a_phone_the_question_stays_in_view_while_fourteen_factors_scroll(
    new_page, server, admin, document
):
    nec = study_document("nec") | {"id": document["id"]}
    for f, factor in enumerate(nec["factors"]):
        factor["section"] = "History" if f < 5 else "Findings"
    page = new_page(server.url, viewport={"width": 320, "height": 568})
    begin(page, admin, nec, scenarios=30)
    assert page.locator(".scenario .section").all_inner_texts() == ["History", "Findings"]
    last = page.locator(".scenario tr").last
    expect(last).not_to_be_in_viewport()
    for _ in range(2):
        for part in (page.locator("#asked"), button(page, "Surgery"), button(page, "Comfort care")):
            expect(part).to_be_in_viewport(ratio=1)
        page.mouse.wheel(0, 300)
    # A trial click fails if anything covers the row.
    last.click(trial=True)
    check_accessible(page)


def test_a_vignette_is_previewed_as_it_is_typed_and_read_so_by_experts(
    admin_page, page, admin, document
):
    admin.post("/studies", document | {"consent": "Read [the leaflet](https://example.org/a)."})
    editor, shown = admin_page, admin_page.locator("#preview .prose")
    editor.goto(f"/studies/{document['id']}/define")
    editor.get_by_label("The scenario as prose").fill("A {Age}-year-old, {Fevr}. Aged {age}; ")
    expect(shown.locator("mark")).to_have_text("{Fevr}")
    expect(editor.locator(".field-error").last).to_contain_text("Add {Fever}, {Support at home}.")
    editor.get_by_label("The scenario as prose").fill("A {Age}-year-old. Aged {age}; ")
    press(editor, "Put Fever in the text")
    press(editor, "Put Support at home in the text")
    editor.get_by_text("The consent as experts see it").click()
    expect(editor.get_by_role("link", name="the leaflet")).to_be_visible()
    previewed = shown.evaluate("p => [...p.children].map(level => /years/.test(level.textContent))")
    check_accessible(editor)
    press(editor, "Save")
    expect(editor.get_by_text("All changes are saved")).to_be_visible()
    study = admin.get(f"/studies/{document['id']}")["study"]
    assert study["vignette"] == "A {age}-year-old. Aged {age}; {fever}{support}"

    design = admin.job(f"/studies/{study['id']}/designs", {"scenarios": 6, "blocks": 1})
    admin.post(f"/studies/{study['id']}/open", {"design": design["id"]})
    page.goto(admin.invite(study["id"])["link"])
    leaflet = page.get_by_role("link", name="the leaflet")
    expect(leaflet).to_have_attribute("href", "https://example.org/a")
    page.get_by_label("I have read this").check()
    press(page, "Start")
    at(page, "Scenario 1 of")
    levels = page.locator(".vignette .prose strong").all_inner_texts()
    assert ["years" in level for level in levels] == previewed == [False, True, False, False]
    page.get_by_text("Definitions").click()
    expect(page.get_by_text("Above 38.5 °C")).to_be_visible()
    check_accessible(page)


def test_further_questions_are_added_asked_one_at_a_time_and_resumed(
    admin_page, page, admin, document
):
    admin.post("/studies", document | {"also": [CHANCE]})
    admin_page.goto(f"/studies/{document['id']}/define")
    press(admin_page, "Add a question")
    admin_page.keyboard.type("Call the family?")
    expect(admin_page.locator("#preview")).to_contain_text("Call the family?")
    check_accessible(admin_page)
    press(admin_page, "Save")
    expect(admin_page.get_by_text("All changes are saved")).to_be_visible()
    design = admin.job(f"/studies/{document['id']}/designs", {"scenarios": 6, "blocks": 1})
    admin.post(f"/studies/{document['id']}/open", {"design": design["id"]})
    expert = admin.invite(document["id"])
    page.goto(expert["link"])
    press(page, "Start")
    page.get_by_text("I cannot judge this patient").click()
    press(page, "It is outside my expertise")
    expect(page.get_by_text("Here is another scenario")).to_be_visible()
    press(page, "Admit")
    expect(page.get_by_role("textbox", name=CHANCE["question"])).to_be_focused()
    check_accessible(page)
    page.reload()
    page.get_by_role("textbox", name=CHANCE["question"]).fill("35")
    press(page, "Save and go on")
    press(page, "No")
    at(page, "Scenario 2 of 6")
    press(page, "Send home")
    for question in (2, 3):
        expect(page.get_by_text(f"Question {question} of 3")).to_be_visible()
        press(page, "Skip")
    at(page, "Scenario 3 of 6")
    given = admin.using(expert["token"]).get("/survey/answers")
    assert [(own["answer"], own["also"]) for own in given] == [
        ("yes", {"chance": "35", "call_the_family": "no"}),
        ("no", {}),
    ]
    assert admin.get(f"/studies/{document['id']}/unjudged")["reasons"] == {"expertise": 1}
