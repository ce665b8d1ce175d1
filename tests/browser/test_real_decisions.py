from playwright.sync_api import expect

from tests.browser.checks import check_accessible


def test_a_decision_goes_from_the_bedside_into_a_published_model(
    admin, admin_page, clinician_page, document
):
    model, study = admin.fitted_study(document), f"/studies/{document['id']}"
    case = f"{study}/assess#age=72&fever=Yes"
    clinician_page.goto(case)
    expect(clinician_page.locator("#result")).to_contain_text("%")
    expect(clinician_page.get_by_text("Record what was really decided")).to_have_count(0)

    admin_page.goto(f"{study}/decisions")
    admin_page.get_by_role("button", name="Turn recording on").click()
    expect(admin_page.get_by_text("No decisions yet")).to_be_visible()

    clinician_page.goto("/studies")
    clinician_page.goto(case)
    clinician_page.get_by_text("Record what was really decided").click()
    for decision in ("Admit", "Send home"):
        clinician_page.get_by_role("radio", name=decision).check()
        clinician_page.get_by_role("radio", name="Before seeing").check()
        check_accessible(clinician_page)
        clinician_page.get_by_role("button", name="Record this decision").click()
        expect(clinician_page.get_by_text("The decision is recorded.")).to_be_visible()
        if decision == "Admit":
            clinician_page.get_by_role("button", name="Undo").click()
            expect(clinician_page.get_by_text("The record is erased.")).to_be_visible()
    (stored,) = admin.get(f"{study}/decisions")["items"]
    assert stored["case"] == {"age": 72, "fever": "Yes", "support": None}
    assert (stored["decision"], stored["saw_assessment"]) == ("no", False)

    admin_page.reload()
    publish = admin_page.get_by_role("button", name="Publish the candidate")
    expect(publish).to_be_visible()
    check_accessible(admin_page)
    assert admin.get(study)["model"] == model["id"]
    publish.click()
    admin_page.get_by_role("dialog").get_by_role("button", name="Publish the candidate").click()
    expect(admin_page.get_by_text("has learnt from all of these decisions")).to_be_visible()
    assert admin.get(study)["model"] != model["id"]


def test_a_lost_reply_stores_one_record_and_a_corrected_case_keeps_its_undo(
    admin, clinician_page, document
):
    admin.fitted_study(document)
    page, study = clinician_page, f"/studies/{document['id']}"
    admin.patch(f"{study}/decisions/settings", {"enabled": True})

    def record(*, reply_lost=False):
        if reply_lost:
            page.route("**/decisions", lambda route: (route.fetch(), route.abort()), times=1)
        page.get_by_role("radio", name="Admit").check()
        page.get_by_role("radio", name="Before seeing").check()
        page.get_by_role("button", name="Record this decision").click()
        said = "No reply came" if reply_lost else "The decision is recorded."
        expect(page.get_by_text(said)).to_be_visible()

    def ages():
        return [each["case"]["age"] for each in admin.get(f"{study}/decisions")["items"]]

    def undo(saying):
        line = page.get_by_role("listitem").filter(has_text=saying)
        line.get_by_role("button", name="Undo").click()
        expect(line).to_have_count(0)

    page.goto(f"{study}/assess#age=72&fever=Yes")
    page.get_by_text("Record what was really decided").click()
    record(reply_lost=True)
    page.reload()
    record()
    assert ages() == [72]

    age = page.locator("#case [name=age]")
    age.fill("62")
    record(reply_lost=True)
    age.fill("52")
    record()
    check_accessible(page)
    assert ages() == [52, 62, 72]
    undo("No reply came")
    undo("the case as it was then")
    assert ages() == [52]
    page.reload()
    undo("Admit")
    assert ages() == []


def test_groups_are_compared_and_a_model_from_a_file_is_scored(admin, admin_page, document):
    model, study = admin.fitted_study(document, experts=10), f"/studies/{document['id']}"
    for n, expert in enumerate(admin.get(f"{study}/experts")["items"]):
        admin.patch(f"{study}/experts/{expert['id']}", {"attributes": {"centre": "AB"[n % 2]}})
    admin_page.goto(f"{study}/groups")
    expect(admin_page.get_by_text("Importance by group")).to_be_visible()
    check_accessible(admin_page)
    admin_page.get_by_role("link", name="Another panel’s model").click()
    data = admin.send("GET", f"{study}/models/{model['id']}/file").content
    file = {"name": "model.json", "mimeType": "application/json", "buffer": data}
    admin_page.get_by_label("A model.json").set_input_files(file)
    admin_page.get_by_role("button", name="Import and score").click()
    expect(admin_page.get_by_text("Brier score")).to_be_visible()
    check_accessible(admin_page)
