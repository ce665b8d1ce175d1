import re

import pytest
from playwright.sync_api import expect

from tests.browser.checks import check_accessible, press
from tests.installation import PASSWORD

FEED = {"source": "age", "unit": "a"}


def unfold(page, name):
    factor = page.locator(".factor", has=page.locator("summary strong", has_text=name))
    factor.locator("summary").first.click()
    return factor


def save(page):
    with page.expect_navigation():
        press(page, "Save")


def stored(admin, document):
    return admin.get(f"/studies/{document['id']}")["study"]


def test_a_pick_one_study_is_defined_from_menus_and_gets_its_ids(admin_page, admin, document):
    page = admin_page
    page.goto("/new-study/define")
    page.get_by_label("Title").fill(document["id"])
    page.get_by_label("Question").fill("Which?")
    page.get_by_label("Pick one").check()
    for j, name in enumerate(("Drain", "Operate"), 1):
        page.get_by_role("textbox", name=f"Option {j}").fill(name)
    page.get_by_label("Way out").fill("Wait")
    for f, (name, levels) in enumerate([("Créatinine", "0,5\n1\n2\n4"), ("Class", 'A "x"\nB')]):
        if f:
            press(page, "Add factor")
        factor = page.locator(".factor").nth(f)
        factor.get_by_label("Name", exact=True).fill(name)
        factor.get_by_role("textbox", name="Level 1").press_sequentially(levels)
    first = page.locator(".factor").first
    for typed, reading in (("2.000", "read in two ways"), ("2", "These are numbers")):
        first.get_by_role("textbox", name="Level 3").fill(typed)
        expect(first).to_contain_text(reading)
    first.get_by_label("Direction").select_option(
        label="Later levels make being chosen less likely"
    )
    first.get_by_text("More settings").click()
    first.get_by_label("How the levels count").select_option("log")
    first.get_by_label("Highest").fill("9")
    first.get_by_label("Sacred").check()
    press(page, "Add combination")
    page.get_by_label("Comparison of condition 1").select_option(label="is one of")
    page.get_by_role("group", name="Level of condition 1").get_by_label("2").check()
    press(page, "Add interaction")
    page.get_by_label("What to group").select_option(label="The options")
    for name in ("Drain", "Operate"):
        page.get_by_label(f"Group of {name}").fill("Act")
    page.get_by_label("Language").select_option("nl")
    expect(page.locator("#preview")).to_contain_text("Créatinine")
    expect(page.locator("#size")).to_contain_text("5 weights")
    check_accessible(page)
    save(page)

    study = stored(admin, document)
    expected = {"id": "creatinine", "levels": [0.5, 1, 2, 4], "coding": "log", "accepts": [0.5, 9]}
    assert (expected | {"direction": "lowers", "sacred": True}).items() <= study["factors"][
        0
    ].items()
    assert study["forbid"] == ['creatinine in [0.5, 2] and class_2 == "A \\"x\\""']
    assert study["interactions"] == [["creatinine", "class_2"]]
    assert (study["options"], study["opt_out"]) == (["Drain", "Operate"], "Wait")
    assert study["nests"] == {"Act": ["Drain", "Operate"]}
    assert study["consent"].startswith("Wij vragen")


def test_a_rename_reaches_the_rules_and_other_keys_survive(admin_page, admin, document):
    age, *others = document["factors"]
    rules = ["50 < age and support == Some", "fever == 'Yes' and not age == 40"]
    admin.post("/studies", document | {"factors": [age | {"feed": FEED}, *others], "forbid": rules})
    before, page = stored(admin, document), admin_page
    page.goto(f"/studies/{document['id']}/define")
    expect(page.get_by_text("Fever is Yes and not (Age is 40 years)")).to_be_visible()
    support = unfold(page, "Support at home")
    support.get_by_role("textbox", name="Level 2").fill("A little")
    support.get_by_role("button", name="Move level 2 down").click()
    expect(support.get_by_role("button", name="Move level 3 down")).to_be_focused()
    save(page)
    before["factors"][2]["levels"] = ["None", "Full", "A little"]
    before["forbid"][0] = 'age > 50 and support == "A little"'
    assert stored(admin, document) == before
    assert before["factors"][0]["feed"]

    unfold(page, "Support at home").get_by_role("button", name="Remove level 3").click()
    press(page, "Save")
    expect(page.get_by_role("group", name="Combination 1")).to_contain_text("is not a level")
    assert stored(admin, document) == before


def test_edits_outlive_a_fault_a_reload_and_another_admins_save(admin_page, admin, document):
    admin.post("/studies", document)
    page = admin_page
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/studies/{document['id']}/define")
    page.get_by_label("Title").fill("Mine")
    fever = unfold(page, "Fever")
    fever.get_by_role("textbox", name="Level 2").fill("No")
    page.reload()
    expect(page.get_by_label("Title")).to_have_value("Mine")
    press(page, "Save")
    expect(fever.get_by_text(re.compile("listed twice.*one.$"))).to_be_visible()
    fever.get_by_role("textbox", name="Level 2").fill("High")
    expect(fever.locator(".field-error")).to_have_count(0)

    admin.put(f"/studies/{document['id']}", document | {"title": "Theirs"})
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("Someone has saved")
    assert stored(admin, document)["title"] == "Theirs"
    with page.expect_navigation():
        press(page, "Replace")
    assert stored(admin, document)["title"] == "Mine"
    expect(page.locator("#restored")).to_be_hidden()


def test_a_frozen_study_can_be_reworded_copied_and_deleted(admin_page, admin, document):
    nests = {"nest_factor": "support", "nests": {"Helped": ["Full", "Some"]}}
    admin.open_study(document | nests | {"options": 2, "forbid": ["age>70 and fever==No"]})
    before, page = stored(admin, document), admin_page
    page.goto(f"/studies/{document['id']}/define")
    fever = unfold(page, "Fever")
    expect(unfold(page, "Age").get_by_role("textbox", name="Level 1")).to_be_disabled()
    expect(fever.get_by_role("button", name="Add level")).to_have_count(0)
    fever.get_by_label("Name", exact=True).fill("Pyrexia")
    save(page)
    before["factors"][1]["label"] = "Pyrexia"
    assert stored(admin, document) == before
    unfold(page, "Pyrexia").get_by_role("textbox", name="Level 1").fill("Absent")
    save(page)
    after = stored(admin, document)
    assert after["factors"][1]["formerly"] == [["No", "Absent"]]
    assert after["forbid"] == ['age > 70 and fever == "Absent"']

    press(page, "Make a copy")
    page.wait_for_url(f"**/{document['id']}-2/define")
    expect(page.get_by_role("button", name="Add factor")).to_be_visible()
    page.goto(f"/studies/{document['id']}/define")
    page.get_by_text("Delete this study").click()
    page.get_by_label("to confirm").fill(document["id"])
    press(page, "Delete the study", confirm=True)
    page.wait_for_url("**/studies")
    admin.get(f"/studies/{document['id']}", expect=404)


def test_nothing_can_be_typed_before_the_editor_can_keep_it(admin_page):
    page, held = admin_page, []
    page.route("**/editor/factors.js", lambda route: held.append(route))
    with page.expect_request("**/editor/factors.js"):
        page.goto("/new-study/define", wait_until="commit")
    page.locator("#save-onward").wait_for(state="attached")
    assert not page.get_by_label("Title").is_visible()
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    page.get_by_label("Title").fill("Typed at once")
    expect(page.locator(".factor").first).to_be_visible()
    expect(page.get_by_label("Title")).to_have_value("Typed at once")


def test_levels_become_words_only_when_the_admin_says_so(admin_page, admin, document):
    admin.post("/studies", document)
    page = admin_page
    page.goto(f"/studies/{document['id']}/define")
    age, support = unfold(page, "Age"), unfold(page, "Support at home")
    for factor, levels in ((age, ("−5", "+0,5", "1 500")), (support, ("0", "1", "Many"))):
        for n, level in enumerate(levels, 1):
            factor.get_by_role("textbox", name=f"Level {n}").fill(level)
    press(page, "Save")
    expect(support.locator(".field-error")).to_contain_text("“Many” is not a number")
    support.get_by_label("These levels are words").check()
    save(page)
    levels = [factor["levels"] for factor in stored(admin, document)["factors"]]
    assert levels == [[-5, 0.5, 1500], ["No", "Yes"], ["0", "1", "Many"]]
    expect(page.locator("#save-state")).to_have_text("All changes are saved")


def test_the_preview_has_the_surveys_buttons_and_no_two_factors_share_a_name(
    admin_page, admin, document
):
    asked = {key: document[key] for key in ("id", "title", "question", "factors")}
    admin.post(
        "/studies", asked | {"language": "nl", "response": {"kind": "yes_no", "certainty": True}}
    )
    page = admin_page
    page.goto(f"/studies/{document['id']}/define")
    buttons = page.locator("#preview .answers span")
    expect(buttons.first).to_have_text("Zeker niet")
    page.get_by_label("What yes is called").fill("Opnemen")
    expect(buttons.first).to_have_text("Zeker: Nee")
    expect(buttons.last).to_have_text("Zeker: Opnemen")
    unfold(page, "Support at home").get_by_label("Name", exact=True).fill("age ")
    press(page, "Save")
    expect(page.locator(".field-error")).to_contain_text("An earlier factor has this name")


def lose_a_reply(page, address):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(address, lose, times=1)


def test_a_save_or_a_copy_that_is_retried_after_a_lost_reply_makes_one_study(
    admin_page, admin, document
):
    page, before = admin_page, admin.get("/studies")["total"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/new-study/define")
    page.get_by_label("Title").fill(document["id"])
    page.get_by_label("Question").fill("First?")
    page.get_by_label("Name", exact=True).fill("Fever")
    page.get_by_role("textbox", name="Level 1").press_sequentially("No\nYes")
    lose_a_reply(page, "**/studies?rename=true")
    press(page, "Save")
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    page.reload()
    page.get_by_label("Question").fill("Second?")
    save(page)
    assert stored(admin, document)["question"] == "Second?"
    assert stored(admin, document)["response"]["certainty"] is True

    lose_a_reply(page, "**/copies")
    press(page, "Make a copy")
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    press(page, "Make a copy")
    page.wait_for_url(f"**/{document['id']}-2/define")
    assert admin.get("/studies")["total"] == before + 2


def test_a_draft_comes_back_only_to_its_author(admin_page, admin, document, session_cookies):
    admin.post("/studies", document)
    page, address = admin_page, f"/studies/{document['id']}/define"
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(address)
    page.get_by_label("Title").fill("Mine")
    link = admin.post("/users", {"username": document["id"], "role": "admin"})["link"]
    ticket = {"token": link.partition("#")[2], "password": PASSWORD}
    assert page.request.post("/api/v1/tickets/use", data=ticket).ok
    page.reload()
    expect(page.get_by_label("Title")).to_have_value(document["title"])
    page.context.add_cookies(session_cookies["admin"])
    page.reload()
    expect(page.get_by_label("Title")).to_have_value("Mine")


@pytest.mark.parametrize("as_new_study", [True, False])
def test_a_draft_outlives_the_opening_of_the_survey(admin_page, admin, document, as_new_study):
    admin.post("/studies", document)
    page, study = admin_page, f"/studies/{document['id']}"
    page.goto(f"{study}/define")
    page.get_by_label("Title").fill("Mine")
    unfold(page, "Fever").get_by_role("textbox", name="Level 2").fill("High")
    admin.add_answers(document, experts=1)
    save(page)
    expect(page.locator("#overtaken")).to_be_in_viewport()
    with page.expect_navigation():
        if as_new_study:
            press(page, "Save as a new study")
        else:
            page.locator("#keep-wording").click()
            press(page, "Keep the wording")
    if not as_new_study:
        save(page)
    found = admin.get(f"{study}-2" if as_new_study else study)["study"]
    assert found["title"] == "Mine"
    assert found["factors"][1]["levels"] == ["No", "High" if as_new_study else "Yes"]
