"""Refusals as a page words them, and saves that hang."""

from playwright.sync_api import expect

from tests.browser.checks import press
from tests.browser.test_survey import at, begin, button
from tests.web.reading import program_words


def hold(page, address):
    held = []
    page.route(address, lambda route: held.append(route), times=1)
    return held


def test_an_answer_that_hangs_does_not_look_accepted(page, admin, document):
    begin(page, admin, document)
    held, waiting = hold(page, "**/survey/answers/*"), page.get_by_text("Not saved yet")
    button(page, "Admit").click()
    expect(waiting).to_be_visible()
    expect(button(page, "Admit")).to_have_css("border-top-style", "dashed")
    held[0].continue_()
    at(page, "Scenario 2 of")
    expect(waiting).to_be_hidden()

    button(page, "Back").click()
    at(page, "Scenario 1 of")
    page.route("**/survey/answers/*", lambda route: route.abort(), times=1)
    page.get_by_text("Add a comment").click()
    page.get_by_label("Your comment").fill("Frail")
    expect(page.locator("#comment-unsaved")).to_be_visible()

    admin.post(f"/studies/{document['id']}/close")
    button(page, "Send home").click()
    at(page, "This survey is closed")
    expect(page.get_by_text("Your last answer has not been saved")).to_be_visible()
    expect(page.get_by_text("The answers that you gave before it closed")).to_be_visible()


def test_the_editor_tells_at_once_what_leaves_no_design(admin_page, admin, document):
    admin.post("/studies", document | {"forbid": ["age == 40 and fever == Yes"]})
    page = admin_page
    page.goto(f"/studies/{document['id']}/define")
    press(page, "Add interaction")
    page.get_by_label("First factor of interaction 1").select_option(label="Support at home")
    page.get_by_label("Factor of condition 1").select_option(label="Support at home")
    expect(page.locator("#interactions .field-error")).to_have_text(
        "This interaction cannot be estimated, because the rules never show "
        "'Support at home: None' with 'Fever: Yes'. Remove it, or loosen combination 1."
    )
    press(page, "Remove interaction 1")
    held = hold(page, f"**/studies/{document['id']}?*")
    press(page, "Save")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    expect(page.locator("#save-state")).to_have_text("Unsaved changes")
    held[0].continue_()
    expect(page.locator("#save-state")).to_have_text("All changes are saved")


def test_a_form_names_options_by_their_labels_and_no_field_by_its_id(admin_page, admin, document):
    admin.post("/studies", document)
    page, study = admin_page, f"/studies/{document['id']}"
    page.goto(f"{study}/design")
    page.get_by_text("More settings").click()
    page.get_by_label("Repeated scenarios").fill("15")
    press(page, "Make the design")
    expect(page.locator("#new-design .problem")).to_have_text(
        "“Repeated scenarios” cannot be more than “Scenarios for each expert”."
    )
    # A job's refusal stands beside its field too.
    page.get_by_label("Repeated scenarios").fill("0")
    page.locator("[value=efficient]").check()
    page.get_by_label("Blocks").fill("3")
    press(page, "Make the design")
    expect(page.locator("#field-scenarios ~ .field-error")).to_contain_text("this study is 18")

    page.goto(f"{study}/field/answers")
    table = b"expert,age,fever,support,answer\nA,40,No,None,1\nA,60,No,Full,2\n"
    form = page.locator("form", has=page.locator("#answers-file"))
    form.locator("#answers-file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": table}
    )
    press(form, "Import answers")
    expect(form.locator(".problem")).to_contain_text("Row 3, answer: '2' is a code")
    expect(form.locator(".problem")).to_contain_text(
        "as with 1 under “Code for Admit” and 2 under “Code for Send home”."
    )
    expect(form.get_by_label("Code for Admit")).to_be_visible()
    assert program_words(form.locator(".problem").inner_text()) == []
