import re

import pytest
from playwright.sync_api import expect

from tests.browser.checks import check_accessible, printed_pages
from tests.support import study_document, study_path


@pytest.fixture
def publish(admin, document):
    """Publishes a study with these weights, and gives the address of its assessment page."""

    def published(definition, weights):
        study = admin.post("/studies", definition | {"id": document["id"]})["id"]
        model = admin.post(f"/studies/{study}/models/import", content=weights)
        admin.post(f"/studies/{study}/publish", {"model": model["id"]})
        return f"/studies/{study}/assess"

    return published


def nec(publish, **changes):
    return publish(study_document("nec") | changes, study_path("nec-weights.csv").read_bytes())


def test_the_page_follows_the_case_as_the_api_does_and_keeps_none_of_it(
    clinician_page, publish, admin, server
):
    page, address = clinician_page, nec(publish)
    case = dict.fromkeys(factor["id"] for factor in study_document("nec")["factors"])

    def agrees(**values):
        case.update(values)
        record = admin.post(f"{address}ments", {"case": case})
        expect(page.locator(".statement")).to_have_text(record["statement"])
        expect(page.get_by_text(f"{round(100 * record['probability'])} of 100")).to_be_visible()
        return {factor["factor"]: abs(factor["contribution"]) for factor in record["factors"]}

    page.goto(f"{address}#birth_weight=733&cerebral_ultrasound=Good+prognosis&sex=")
    agrees(birth_weight=733, cerebral_ultrasound="Good prognosis")
    expect(page.get_by_label("Gestational age")).to_have_accessible_description(
        re.compile("Most worth finding out")
    )
    page.get_by_label("Gestational age").fill("24.5")
    page.get_by_label("Parental preferences").select_option("In favor of surgery")
    size = agrees(gestational_age=24.5, parental_preference="In favor of surgery")
    expect(page.get_by_label("Gestational age")).to_have_accessible_description(
        f"Against: −{size['gestational_age']:.2f}"
    )
    expect(page.get_by_label("Parental preferences")).to_have_accessible_description(
        f"For: +{size['parental_preference']:.2f}"
    )
    check_accessible(page)
    assert printed_pages(page) == 1
    assert "#" not in page.url
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    assert "Good prognosis" not in server.output

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("The link is copied")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_text("Enter what you know")).to_be_visible()
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    agrees()


def test_no_result_stands_beside_a_value_that_cannot_be_used(clinician_page, publish):
    page, address = clinician_page, nec(publish)
    page.goto(address)
    page.get_by_role("link", name="Show an example").click()
    expect(page.locator(".share-value")).to_be_visible()
    page.get_by_label("Birth weight").fill("0.8")
    expect(page.get_by_label("Birth weight")).to_have_accessible_error_message(re.compile("unit"))
    expect(page.locator(".share-value, [data-colour]")).to_have_count(0)
    for fragment, named in [
        ("sex=Boy&birth_wieght=800", "birth_wieght"),
        ("sex=Unclear", "Unclear"),
    ]:
        page.goto(f"{address}#{fragment}")
        expect(page.get_by_role("alert").filter(has_text=named)).to_be_visible()
        expect(page.locator(".share-value")).to_have_count(0)
    page.goto(f"{address}#gestational_age=24&birth_weight=1500")
    expect(page.locator("#result .badge").first).to_have_text("Outside the study")
    page.route("**/assess", lambda route: route.abort(), times=1)
    page.get_by_label("Sex").select_option("Girl")
    expect(page.locator("#outcome")).to_contain_text("cannot be reached")
    expect(page.locator(".share-value")).to_have_count(0)


AORTA = {"id": "aorta", "label": "Aorta", "unit": "cm", "levels": [5, 7], "coding": "linear"}


def test_a_value_beyond_the_levels_is_marked_on_the_page_and_on_paper(
    clinician_page, publish, document
):
    page, study = clinician_page, document | {"factors": [AORTA | {"accepts": [3, 12]}]}
    page.goto(publish(study, b"term,estimate\nconstant,-5\naorta,1\n") + "#aorta=3.2")
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        expect(page.locator(".share-value")).to_have_text("50%")
        expect(page.locator(".share .badge")).to_have_text(["Outside the study", "Imported model"])
        expect(page.locator(".factor").get_by_text("taken as 5 cm")).to_be_visible()
        expect(page.locator(".statement")).to_contain_text("Aorta is 3.2 cm")
    page.emulate_media(media="screen")
    check_accessible(page)


def test_a_case_outlasts_back_and_a_new_model_but_not_its_sign_in(
    clinician_page, publish, document, admin
):
    page, study = clinician_page, f"/studies/{document['id']}"
    page.goto(publish(document | {"factors": [AORTA]}, b"term,estimate\nconstant,-5\naorta,1\n"))
    share, notice = (
        page.locator(".share-value"),
        page.get_by_text("Another model has been published"),
    )
    visited = []
    page.on("framenavigated", lambda frame: visited.append(frame.url))
    page.get_by_label("Aorta").fill("6")
    page.locator("#outcome").get_by_role("link", name="Model card").click()
    page.wait_for_url("**/card")
    page.go_back()
    expect(share).to_have_text("73%")
    expect(notice).to_be_hidden()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("The link is copied")).to_be_visible()

    newer = admin.post(f"{study}/models/import", content=b"term,estimate\nconstant,-4\naorta,1\n")
    admin.post(f"{study}/publish", {"model": newer["id"]})
    page.get_by_label("Aorta").fill("7")
    expect(share).to_have_text("95%")
    expect(notice).to_be_visible()
    assert not any("#" in address for address in visited)

    page.evaluate("history.replaceState({ ...history.state, signIn: 'an earlier one' }, '')")
    page.reload()
    expect(page.get_by_text("Enter what you know")).to_be_visible()
    expect(page.get_by_label("Aorta")).to_have_value("")
    expect(notice).to_be_hidden()

    page.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(share).to_have_text("88%")
    expect(notice).to_be_visible()


def test_in_dutch_a_point_is_never_taken_for_a_decimal_where_it_may_group(
    clinician_page, publish, document
):
    dose = {"id": "dose", "label": "Dosis", "unit": "mg", "levels": [0, 2000], "coding": "linear"}
    weights = b"term,estimate\nconstant,-1\ndose,1e-3\n"
    page = clinician_page
    page.goto(publish(document | {"language": "nl", "factors": [dose]}, weights) + "#dose=1.125")
    expect(page.get_by_label("Dosis")).to_have_value("1,1250")
    expect(page.get_by_text("27 van de 100 experts")).to_be_visible()
    for typed, number, advice in (("1.500", "1.500", "1,5."), ("1.200 mg", "1.200", "1,2.")):
        page.get_by_label("Dosis").fill(typed)
        refusal = page.get_by_text(f"Schrijf {number.replace('.', '')} of {advice}")
        expect(refusal).to_contain_text(f"'{number}' is op twee manieren te lezen: '.' kan")
    page.get_by_label("Dosis").fill("1499,5")
    expect(page.get_by_label("Dosis")).to_have_accessible_description("Voor: +0,50")


def test_candidates_each_get_their_share_and_many_still_print_on_one_page(clinician_page, publish):
    page, weights = clinician_page, study_path("triage-bayes.csv").read_bytes()
    address = publish(study_document("triage") | {"options": 6}, weights)
    page.goto(f"{address}#1.urgency=Low&2.urgency=High")
    expect(page.locator(".share-answer")).to_have_text("Option 2")
    shares = [int(text[:-1]) for text in page.locator(".option-shares strong").all_inner_texts()]
    assert (len(shares), min(shares), max(shares)) == (6, shares[0], shares[1])
    check_accessible(page)
    assert printed_pages(page) == 1


def test_an_admin_fits_publishes_goes_back_and_gets_the_report(admin_page, admin, document):
    page, study = admin_page, admin.post("/studies", document)["id"]
    admin.add_answers(document)
    tabs = page.get_by_role("navigation", name="Results")

    def fit(kind):
        page.goto(f"/studies/{study}/results/models")
        page.get_by_role("radio", name=re.compile(f"^{kind}")).check()
        page.get_by_role("button", name="Fit the model").click()

    def publish():
        page.get_by_role("main").get_by_role("button", name="Publish").click()
        page.get_by_role("dialog").get_by_role("button", name="Publish").click()
        expect(page.get_by_text("The model is published.")).to_be_visible()
        return admin.get(f"/studies/{study}")["model"]

    fit("Logit")
    expect(page.get_by_text("This model is not published")).to_be_visible()
    first = publish()
    for tab in ("Overview", "Weights", "Panel", "Models", "Report"):
        tabs.get_by_role("link", name=tab).click()
        expect(tabs.get_by_role("link", name=tab)).to_have_attribute("aria-current", "page")
        page.wait_for_load_state()
        check_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    assert f"Model {first}" in download.value.path().read_text("utf-8")

    fit("Mixed logit")
    expect(page.get_by_role("heading", name="Weights of a typical expert")).to_be_visible()
    assert publish() != first
    page.goto(f"/studies/{study}/results/models")
    page.get_by_role("button", name="Publish").click()
    page.get_by_role("button", name="Cancel").click()
    assert admin.get(f"/studies/{study}")["model"] != first
    assert publish() == first

    page.get_by_role("link", name="Model card").click()
    expect(page.get_by_text(f"Model {first}")).to_be_visible()
    check_accessible(page)
    assert printed_pages(page) == 1


def test_dutch_frequencies_keep_their_comma_and_their_language(clinician_page, publish):
    page = clinician_page
    page.goto(nec(publish, language="nl").replace("/assess", "/frequencies"))
    expect(page.get_by_label("Sensitiviteit (%)")).to_have_value(re.compile(r"^\d+,\d+$"))
    page.get_by_label("Voorafkans", exact=True).fill("2.5")
    expect(page.get_by_label("Voorafkans (%)")).to_have_value("2,5")
    expect(page.get_by_role("status").filter(has_text="Bij een positieve uitslag")).to_be_attached()
