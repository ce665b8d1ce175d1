"""Long words on a small phone, and long results on one sheet.

Every page that a test gives to `check_accessible` is held to the small phone too.
"""

import pytest
from playwright.sync_api import expect

from panelwise.presentation.rules.views import card_html
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_design import Coding, parse_study
from tests.analysis.made_models import nec, plain
from tests.browser.checks import check_fits_a_phone, printed_pages
from tests.installation import SMALL
from tests.kinds import DOCUMENTS
from tests.support import study_document
from tests.web.reading import tree

WORDY = {
    "question": "Would you recommend hospitalisation, notwithstanding contraindications?",
    "positive": "Hospitalisation",
    "negative": "Ambulatory observation",
    "factors": [
        {
            "id": "qt",
            "label": "Electrocardiographic interval",
            "unit": "milliseconds",
            "levels": [400, 500],
        },
        {
            "id": "immune",
            "label": "Immunosuppression",
            "levels": ["Uncomplicated", "Immunocompromised"],
        },
        {
            "id": "heart",
            "label": "Comorbidity",
            "levels": ["Asymptomatic", "Decompensated cardiomyopathy"],
        },
    ],
}
TREATMENTS = ["Thrombectomy", "Anticoagulation", "Hemicraniectomy"]
RESPONSES = [
    {"kind": "choice", "answers": TREATMENTS},
    {
        "kind": "scale",
        "answers": ["Contraindicated", "Questionable", "Recommended", "Indispensable"],
    },
    *(DOCUMENTS[kind]["response"] for kind in ("certainty", "scale", "number")),
]


def open_an_example(page, admin, document):
    terms = Coding(parse_study(document)).terms
    study, weights = f"/studies/{document['id']}", "".join(f'"{t}",0.4\n' for t in terms)
    model = admin.post(f"{study}/models/import", content=f"term,estimate\n{weights}")
    admin.post(f"{study}/publish", {"model": model["id"]})
    page.goto(f"{study}/assess")
    page.get_by_role("link", name="Show an example").click()
    expect(page.locator(".share-value")).to_be_visible()


@pytest.mark.parametrize("asked", ["every kind", "pick one"])
def test_long_words_stay_whole_on_a_small_phone(admin_page, admin, document, asked):
    page, study = admin_page, document | WORDY
    if asked == "pick one":
        study = {key: own for key, own in study.items() if key not in ("positive", "negative")}
        study["options"] = TREATMENTS
    else:
        words = {key: WORDY[key] for key in ("question", "positive", "negative")}
        study["also"] = [words | {"id": f"q{n}", "response": r} for n, r in enumerate(RESPONSES)]
    admin.open_study(study, scenarios=6)
    page.goto(admin.invite(study["id"], "Wolfeschlegelsteinhausen-Bergerdorff")["link"])
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".answer").first).to_be_enabled()
    page.locator(".asking").evaluate_all("(all) => all.forEach((one) => (one.hidden = false))")
    check_fits_a_phone(page)

    open_an_example(page, admin, study)
    check_fits_a_phone(page)
    user = {"username": f"{study['id']}.wolfeschlegelsteinhausen@universitaetsklinikum.example"}
    admin.post("/users", user | {"role": "clinician"})
    own = [f"/studies/{study['id']}/{tab}" for tab in ("design", "field", "results", "card")]
    for address in own if asked == "pick one" else [*own, "/accounts", "/accounts/events"]:
        assert page.goto(address).ok
        check_fits_a_phone(page)


def test_a_long_assessment_prints_on_one_sheet(clinician_page, admin, document):
    study = study_document("nec") | {"id": document["id"], "response": RESPONSES[0]}
    admin.post("/studies", study)
    open_an_example(clinician_page, admin, study)
    assert printed_pages(clinician_page) == 1


def test_a_card_keeps_its_decisions_whole():
    study = parse_study(SMALL | WORDY)
    rule = rule_from_model(plain(study, [-1, 0.4, 0.8, 0.8]), RuleOptions())
    assert "Hospitalisation" in tree(card_html(rule)).xpath("//svg/text/text()")


def test_a_card_with_every_factor_prints_on_one_sheet(page):
    model = plain(*nec())
    for method in ("zigzag", "score"):
        page.set_content(card_html(rule_from_model(model, RuleOptions(method=method, max_cues=14))))
        assert printed_pages(page) == 1
        check_fits_a_phone(page)
